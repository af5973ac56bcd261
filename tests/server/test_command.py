"""Starting and stopping `webconstrain serve`, and what it says when it cannot start."""

import json
import shutil
import signal
import socket
import subprocess

import httpx
import pytest

from tests.support.serve import COMMAND, ENVIRONMENT, serve
from webconstrain import package


def refusal(*arguments):
    line = [*COMMAND, "serve", "--json", "--port", "0", *map(str, arguments)]
    result = subprocess.run(line, env=ENVIRONMENT, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    error = json.loads(result.stdout)["error"]
    assert result.stderr.endswith(f"error: {error['message']}\n")
    return error


def test_a_busy_port_is_explained(model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        error = refusal(model, "--port", port)
    assert error["code"] == "port-busy"
    assert f"Port {port}" in error["message"]
    assert "--port" in error["message"]


def test_bad_arguments_are_explained(model, tmp_path):
    assert refusal(tmp_path / "absent")["code"] == "not-found"
    assert refusal(model, "--allow-origin", "app.example.com")["code"] == "bad-origin"
    assert "not WebAssembly" in refusal(model, "--model-lib", model / "tokenizer.json")["message"]


def test_it_takes_the_flags_that_an_audit_advises(model, tmp_path):
    (tmp_path / "mine.jinja").write_text("{{ messages }}")
    flags = ["--stop-token", "0", "--vocab-size", 640, "--chat-template", tmp_path / "mine.jinja"]
    with serve(model, *flags) as server:
        manifest = httpx.get(server.bundles[0]["url"] + "webconstrain.json").json()
    assert (manifest["stop_token_ids"], manifest["vocab_size"]) == ([0], 640)
    assert manifest["chat_template"]["templates"] == {"default": "{{ messages }}"}
    package(model, tmp_path / "bundle")
    assert "webconstrain package" in refusal(tmp_path / "bundle", "--stop-token", "0")["message"]


def test_with_no_arguments_it_serves_the_bundles_folder_or_the_example(model, tmp_path):
    with serve(cwd=tmp_path) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert [bundle["name"] for bundle in server.bundles] == ["tiny-model"]
    package(model, tmp_path / "bundles/mine")
    with serve(cwd=tmp_path) as server:
        assert [bundle["name"] for bundle in server.bundles] == ["mine"]


def test_any_folder_name_gives_a_url_of_its_own(model, tmp_path):
    folders = [shutil.copytree(model, tmp_path / parent / "modèle #1") for parent in "ab"]
    with serve(*folders) as server:
        assert [bundle["name"] for bundle in server.bundles] == ["modèle-1", "modèle-1-2"]
        for bundle in server.bundles:
            assert httpx.get(bundle["url"] + "webconstrain.json").json()["model"] == "modèle #1"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly_and_leaves_nothing_behind(model, tmp_path, stop):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    before = sorted(tmp_path.rglob("*"))
    with serve(model, cwd=tmp_path, env={**ENVIRONMENT, "TMPDIR": str(scratch)}) as server:
        httpx.get(server.url + "bundles/").raise_for_status()
        server.process.send_signal(stop)
        assert server.process.wait(30) == 0
        assert "Traceback" not in server.log.read_text()
    assert sorted(tmp_path.rglob("*")) == before
