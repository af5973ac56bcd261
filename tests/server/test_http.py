"""What the server answers: types, caching, ranges, CORS, and what it keeps to itself."""

import hashlib
import http.client
import shutil
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.paths import WEB
from tests.support.serve import TINY_MODEL, serve
from webconstrain import package

WEIGHTS = bytes(range(256)) * 40
LIBRARY = b"\0asm\1\0\0\0"
SHARD = "/models/tiny/resolve/main/params_shard_0.bin"
MANIFEST = "/bundles/tiny/webconstrain.json"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    model = shutil.copytree(TINY_MODEL, home / "tiny")
    (model / "params_shard_0.bin").write_bytes(WEIGHTS)
    (model / "ndarray-cache.json").write_text('{"records": [{"dataPath": "weights/part.bin"}]}')
    (model / "weights").mkdir()
    for name in ("weights/part.bin", "weights/optimizer.bin", "train.jsonl", "mlc-model-manifest.json"):
        (model / name).write_text(name)
    (model / "params_shard_1.bin").symlink_to(model / ".env")
    (model / "params_shard_2.bin").symlink_to(home / "private.txt")
    (model / "page.html").write_text("<h1>not a page of ours</h1>")
    (home / "library.wasm").write_bytes(LIBRARY)
    package(model, home / "made here")
    onnx = shutil.copytree(TINY_MODEL, home / "exported", ignore=shutil.ignore_patterns("mlc-*"))
    (onnx / "onnx").mkdir()
    (onnx / "config.json").write_text('{"vocab_size": 512, "eos_token_id": 2}')
    for name in ("model.onnx", "onnx/model_q4.onnx", "onnx/model_q4.onnx_data", "onnx/model_q4.onnx_data_1"):
        (onnx / name).write_text(name)
    (onnx / "notes.txt").write_text("private")
    (onnx / "onnx/model_fp16.onnx").symlink_to(home / "private.txt")
    for private in (home / "private.txt", model / ".env", home / "made here/notes.txt"):
        private.write_text("private")
    (model / "link.txt").symlink_to(home / "private.txt")
    (model / "up").symlink_to(home)
    return home


@pytest.fixture(scope="module")
def client(home):
    flags = ["--allow-origin", "https://App.example.com:443/", "--allow-host", "dev.example.com"]
    with (
        serve(
            home / "tiny", home / "made here", home / "exported", "--model-lib", home / "library.wasm", *flags
        ) as server,
        httpx.Client(base_url=server.url) as client,
    ):
        yield client


@pytest.mark.parametrize("name", ["tiny", "made-here"])
def test_a_served_bundle_is_the_one_that_package_writes(client, home, name):
    manifest = client.get(f"/bundles/{name}/", follow_redirects=True)
    assert manifest.content == (home / "made here/webconstrain.json").read_bytes()
    assert manifest.headers["cache-control"] == "no-cache"
    facts = manifest.json()["payload"]
    payload = client.get(f"/bundles/{name}/{facts['name']}")
    assert hashlib.sha256(payload.content).hexdigest() == facts["sha256"]
    assert "immutable" in payload.headers["cache-control"]
    assert "content-encoding" not in payload.headers


def test_the_listing_gives_a_model_record_that_resolves(client):
    tiny, bundle, _ = client.get("/bundles/").json()["bundles"]
    assert bundle["web_llm"] is None
    record = tiny["web_llm"]
    assert client.get(record["model_lib"]).content == LIBRARY
    assert client.get(record["model"] + "params_shard_0.bin").content == WEIGHTS
    assert client.get(record["model"] + "tensor-cache.json").json() == {
        "records": [{"dataPath": "weights/part.bin"}]
    }


def test_the_listing_gives_an_onnx_folder_as_transformers_js_asks_for_it(client):
    tiny, _, exported = client.get("/bundles/").json()["bundles"]
    assert (tiny["transformers"], exported["web_llm"]) == (None, None)
    model = exported["transformers"]
    assert (model["dtypes"], model["external_data"]) == (["q4", "fp32"], {"model_q4.onnx": 2})
    assert client.get(model["model"] + "onnx/model.onnx").text == "model.onnx"
    assert client.get(model["model"] + "onnx/model_q4.onnx_data_1").text == "onnx/model_q4.onnx_data_1"
    assert client.get(model["model"] + "config.json").json()["vocab_size"] == 512


@pytest.mark.parametrize(
    ("path", "media_type"),
    [
        ("/", "text/html"),
        ("/runtime/index.js", "text/javascript"),
        (MANIFEST, "application/json"),
        ("/models/tiny/model.wasm", "application/wasm"),
        ("/models/tiny/resolve/main/mlc-chat-config.json", "application/json"),
        (SHARD, "application/octet-stream"),
    ],
)
def test_types_and_etags(client, path, media_type):
    response = client.get(path)
    assert response.headers["content-type"].split(";")[0] == media_type
    assert response.headers["cache-control"] == "no-cache"
    etag = response.headers["etag"]
    assert client.get(path, headers={"if-none-match": f'"other", W/{etag}'}).status_code == 304
    assert client.get(path, headers={"if-none-match": '"other"'}).content == response.content
    assert int(client.head(path).headers["content-length"]) == len(response.content)


def test_the_playgrounds_files_are_typed_and_immutable(client):
    types = {}
    for asset in (WEB / "demo/dist/assets").iterdir():
        headers = client.head(f"/assets/{asset.name}").headers
        types[asset.suffix] = headers["content-type"].split(";")[0]
        assert "immutable" in headers["cache-control"]
    assert types == {
        ".css": "text/css",
        ".js": "text/javascript",
        ".md": "text/markdown",
        ".wasm": "application/wasm",
        ".mjs": "text/javascript",
        ".svg": "image/svg+xml",
        ".woff2": "font/woff2",
    }


def test_ranges(client):
    part = client.get(SHARD, headers={"range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, WEIGHTS[100:200])
    assert part.headers["content-range"] == f"bytes 100-199/{len(WEIGHTS)}"
    assert client.get(SHARD, headers={"range": "bytes=-7"}).content == WEIGHTS[-7:]
    assert client.get(SHARD, headers={"range": "bytes=99999-"}).status_code == 416
    resume = {"range": "bytes=100-"}
    assert client.get(SHARD, headers={**resume, "if-range": part.headers["etag"]}).content == WEIGHTS[100:]
    assert client.get(SHARD, headers={**resume, "if-range": '"older"'}).content == WEIGHTS


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("http://localhost:5173", True),
        ("http://127.0.0.1:3000", True),
        ("http://[::1]:3000", True),
        ("https://app.example.com", True),
        ("http://app.example.com", False),
        ("http://localhost.example.com", False),
        ("null", False),
    ],
)
def test_cors(client, origin, allowed):
    asking = {"access-control-request-method": "GET", "access-control-request-headers": "range"}
    for response in (
        client.get(MANIFEST, headers={"origin": origin}),
        client.get("/bundles/absent/webconstrain.json", headers={"origin": origin}),
        client.options(SHARD, headers={"origin": origin, **asking}),
    ):
        assert response.headers.get("access-control-allow-origin") == (origin if allowed else None)


def test_a_cached_response_is_not_reused_for_another_origin(client):
    assert "origin" in client.get(SHARD).headers["vary"].lower()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:8000", 200),
        ("dev.example.com:8443", 200),
        ("other.example.com", 400),
        ("localhost.example.com", 400),
        ("other.example.com@localhost", 400),
        ("192.0.2.1", 400),
    ],
)
def test_the_host_header_is_checked(client, host, status):
    response = client.get(MANIFEST, headers={"host": host})
    assert response.status_code == status
    assert ("--allow-host" in response.text) == (status == 400)


@pytest.mark.parametrize(
    "path",
    [
        "/models/tiny/resolve/main/../private.txt",
        "/models/tiny/resolve/main/%2e%2e%2fprivate.txt",
        "/models/tiny/resolve/main/{home}/private.txt",
        "/models/tiny/resolve/main/link.txt",
        "/models/tiny/resolve/main/up/private.txt",
        "/models/tiny/resolve/main/.env",
        "/models/tiny/resolve/main/train.jsonl",
        "/models/tiny/resolve/main/page.html",
        "/models/tiny/resolve/main/weights/optimizer.bin",
        "/models/tiny/resolve/main/params_shard_1.bin",
        "/models/tiny/resolve/main/params_shard_2.bin",
        "/models/tiny/resolve/main/a%00b",
        "/models/tiny/resolve/main/" + "a" * 300,
        "/models/tiny/resolve/main/",
        "/models/made-here/resolve/main/notes.txt",
        "/models/exported/resolve/main/notes.txt",
        "/models/exported/resolve/main/onnx/model_fp16.onnx",
        "/bundles/made-here/notes.txt",
        "/runtime/..%2fpackage.json",
        "/assets/..",
        "/docs",
    ],
)
def test_nothing_else_is_served(client, home, path):
    # httpx would tidy the dots away.
    connection = http.client.HTTPConnection(urlsplit(str(client.base_url)).netloc)
    connection.request("GET", path.format(home=home))
    assert connection.getresponse().status == 404
    connection.close()


@pytest.mark.parametrize("name", ["weights/part.bin", "mlc-model-manifest.json"])
def test_all_that_web_llm_loads_is_served(client, name):
    assert client.get(f"/models/tiny/resolve/main/{name}").text == name
