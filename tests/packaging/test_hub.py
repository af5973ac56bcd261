"""The real hub client, against a local server that answers as the hub does."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.packaging.support import TINY_MODEL, contents
from tests.support.paths import ROOT, WEB
from webconstrain import package
from webconstrain.model.reader import repository_of

COMMIT = "c0ffee" * 6 + "c0de"
TEMPLATES = dict.fromkeys(
    ["chat_template.jinja", "additional_chat_templates/tool_use.jinja"], b"<|im_start|>{{ messages }}"
)
FILES = contents(TINY_MODEL) | TEMPLATES | {"params_shard_0.bin": b"weights", "model.py": b"code"}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.is_down:
            return  # the connection closes with no answer
        path = self.path.partition("?")[0]
        name = path.rpartition("/")[2]
        if "/missing" in path:
            self.answer(401, {"X-Error-Code": "RepoNotFound"})
        elif name == "no-such-branch":
            self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name, "size": len(data)} for name, data in FILES.items()]
            self.answer(200, {}, json.dumps({"id": "a/b", "sha": COMMIT, "siblings": siblings}).encode())
        elif name == self.server.lost_file:
            self.answer(400, {})
        elif "/gated" in path:
            self.answer(401, {"X-Error-Code": "GatedRepo"})
        else:
            self.server.fetched.add(path)
            name = path.partition(f"/{COMMIT}/")[2]
            etag = hashlib.sha256(FILES[name]).hexdigest()
            self.answer(200, {"X-Repo-Commit": COMMIT, "ETag": f'"{etag}"'}, FILES[name])

    do_HEAD = do_GET

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fetched, server.is_down, server.lost_file = set(), False, None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    # The client reads its settings when it is imported, so each run is a process of its own.
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "cache"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }

    def run(*arguments):
        command = [
            sys.executable,
            "-m",
            "webconstrain",
            "package",
            *arguments,
            "--json",
            "-o",
            tmp_path / "out",
        ]
        result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=60)
        assert "Traceback" not in result.stderr
        printed = json.loads(result.stdout)
        assert result.returncode == ("error" in printed)
        return printed

    yield SimpleNamespace(server=server, package=run)
    server.shutdown()
    server.server_close()


def test_only_config_and_tokenizer_files_are_fetched_and_then_cached(hub):
    printed = hub.package("owner/tiny", "--revision", "v1")
    assert (printed["model"], printed["revision"]) == ("owner/tiny", COMMIT)
    assert printed["payload"]["name"] == package(TINY_MODEL).manifest.payload.name
    assert printed["chat_template"]["templates"].keys() == {"default", "tool_use"}
    wanted = [path.name for path in TINY_MODEL.glob("*.json")] + list(TEMPLATES)
    assert hub.server.fetched == {f"/owner/tiny/resolve/{COMMIT}/{name}" for name in wanted}

    hub.server.is_down = True
    assert hub.package("https://huggingface.co/owner/tiny/tree/v1") == printed | {"changed": False}


def test_a_download_that_was_cut_short_is_not_taken_for_the_model(hub):
    hub.server.lost_file = "chat_template.jinja"
    assert hub.package("owner/tiny")["error"]["code"] == "hub-unreachable"
    hub.server.is_down = True
    assert "error" in hub.package("owner/tiny")


def test_a_web_llm_id_is_fetched_from_its_repository(hub):
    assert hub.package("tiny-q4f16_1-MLC-1k")["model"] == "mlc-ai/tiny-q4f16_1-MLC"
    assert f"/mlc-ai/tiny-q4f16_1-MLC/resolve/{COMMIT}/tokenizer.json" in hub.server.fetched


def test_every_id_in_web_llms_list_names_its_repository():
    source = (WEB / "node_modules/@mlc-ai/web-llm/lib/index.js").read_text()
    records = re.findall(r'model: "https://huggingface.co/([^"]+)",\s*model_id: "([^"]+)"', source)
    assert len(records) > 100
    assert [repository_of(model_id) for _, model_id in records] == [(repo, None) for repo, _ in records]
    assert repository_of("gpt2") == ("gpt2", None)


@pytest.mark.parametrize(
    ("arguments", "is_down", "code", "phrase"),
    [
        (["owner/missing"], False, "not-found", "Check the spelling"),
        (["owner/gated"], False, "hub-gated", "HF_TOKEN"),
        (["owner/tiny", "--revision", "no-such-branch"], False, "not-found", "no revision"),
        (["owner/tiny"], True, "hub-unreachable", "Check the network"),
    ],
)
def test_a_failure_says_which(hub, tmp_path, arguments, is_down, code, phrase):
    hub.server.is_down = is_down
    error = hub.package(*arguments)["error"]
    assert (error["code"], phrase in error["message"]) == (code, True)
    assert not (tmp_path / "out").exists()
