"""The server follows its files, and no client ever sees half a change."""

import hashlib
import http.client
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.bundles import tokenizer_folder
from tests.support.serve import ENVIRONMENT, serve, set_stop_token, wait_for
from webconstrain import package

CLIENT_COUNT = 50


def manifest(server):
    return httpx.get(server.bundles[0]["url"] + "webconstrain.json").json()


def entry(server):
    return httpx.get(server.url + "bundles/").json()["bundles"][0]


def test_a_broken_edit_keeps_the_last_good_bundle_until_it_is_mended(model):
    (model / "tensor-cache.json").write_text("{}")
    with serve(model) as server:
        first, first_entry = manifest(server), entry(server)
        (model / "mlc-chat-config.json").write_text('{"vocab_size": ')
        assert "mlc-chat-config.json" in wait_for(lambda: entry(server)["error"])
        assert manifest(server) == first

        set_stop_token(model, 0, "<|endoftext|>")
        wait_for(lambda: entry(server)["error"] is None)
        assert manifest(server)["stop_token_ids"] == [0]
        assert entry(server)["web_llm"]["model"] != first_entry["web_llm"]["model"]
        assert "last good bundle" in server.log.read_text()


def test_a_bundle_is_read_again_when_it_is_replaced(model, tmp_path):
    package(model, tmp_path / "bundle")
    with serve(tmp_path / "bundle") as server:
        old_payload = manifest(server)["payload"]["name"]
        shutil.rmtree(tmp_path / "bundle")
        wait_for(lambda: entry(server)["error"])
        package(model, tmp_path / "bundle", vocab_size=640)
        wait_for(lambda: manifest(server)["vocab_size"] == 640)
        assert httpx.get(server.bundles[0]["url"] + old_payload).status_code == 200


def test_a_tokenizer_file_is_watched_and_its_neighbours_are_not_served(model):
    with serve(model / "tokenizer.json") as server:
        set_stop_token(model, 0, "<|endoftext|>")
        wait_for(lambda: manifest(server)["stop_token_ids"] == [0])
        assert httpx.get(server.url + "models/tiny/resolve/main/mlc-chat-config.json").status_code == 404


def fetch_bundles(url, stopped):
    """Loads the bundle over and over on one connection, and returns each one's vocabulary size."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)

    def get(name):
        connection.request("GET", parts.path + name)
        response = connection.getresponse()
        assert response.status == 200
        return response.read()

    sizes = []
    is_last = False
    while not is_last:
        is_last = stopped.is_set()
        facts = json.loads(get("webconstrain.json"))
        assert hashlib.sha256(get(facts["payload"]["name"])).hexdigest() == facts["payload"]["sha256"]
        sizes.append(facts["vocab_size"])
    connection.close()
    return sizes


@pytest.mark.parametrize("seconds", [3, pytest.param(30, marks=pytest.mark.soak)])
def test_fifty_clients_fetch_across_repackaging(tmp_path, seconds):
    folder = shutil.copytree(tokenizer_folder("smollm2"), tmp_path / "smollm2")
    config = json.loads((folder / "config.json").read_text())
    sizes = [config["vocab_size"]]
    stopped = threading.Event()
    with serve(folder) as server, ThreadPoolExecutor(CLIENT_COUNT) as pool:
        clients = [pool.submit(fetch_bundles, server.bundles[0]["url"], stopped) for _ in range(CLIENT_COUNT)]
        began = time.monotonic()
        try:
            while time.monotonic() < began + seconds:
                time.sleep(1)
                sizes.append(sizes[-1] + 32)
                (folder / "config.json").write_text(json.dumps(config | {"vocab_size": sizes[-1]}))
                wait_for(lambda: manifest(server)["vocab_size"] == sizes[-1])
        finally:
            stopped.set()
        seen = [client.result() for client in clients]
        took = time.monotonic() - began
        assert "Traceback" not in server.log.read_text()

    for each in seen:
        assert each == sorted(each)
        assert (each[0], each[-1]) == (sizes[0], sizes[-1])
    print(f"\n{sum(map(len, seen))} whole bundles in {took:.0f} s, across {len(sizes) - 1} repackagings")


def test_only_a_file_that_a_runtime_loads_gives_the_model_a_new_address(model):
    (model / "tensor-cache.json").write_text('{"records": [{"dataPath": "part.bin"}]}')
    with serve(model) as server:
        first = entry(server)
        (model / "notes.txt").write_text("to do")
        (model / "config.json").write_text("{")  # its error shows that the notes were seen
        wait_for(lambda: entry(server)["error"])
        (model / "config.json").unlink()
        wait_for(lambda: entry(server) == first)

        (model / "part.bin").write_bytes(b"weights")
        wait_for(lambda: entry(server)["web_llm"] != first["web_llm"])


def test_a_folder_that_is_moved_away_is_not_looked_up_on_the_hub(model):
    (model / "tensor-cache.json").write_text("{}")
    with serve(model.name, cwd=model.parent, env={**ENVIRONMENT, "HF_HUB_OFFLINE": "1"}) as server:
        moved = model.rename(model.with_name("elsewhere"))
        assert wait_for(lambda: entry(server)["error"]).startswith("tiny was moved or removed")
        assert entry(server)["web_llm"]["model"] in server.bundles[0]["web_llm"]["model"]
        moved.rename(model)
        wait_for(lambda: entry(server)["error"] is None)
