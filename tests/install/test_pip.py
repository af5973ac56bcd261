"""The main job runs outside the checkout, with no Node, after each way of installing with pip."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.install.shell import run
from tests.support.paths import ROOT
from tests.support.serve import TINY_MODEL, serve

pytestmark = pytest.mark.slow

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@pytest.fixture(scope="module")
def sources(repository, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", dist, cwd=repository)
    return {
        "wheel": next(dist.glob("*.whl")),
        "sdist": next(dist.glob("*.tar.gz")),
        "git": f"git+{repository.as_uri()}",
    }


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """It gets only what the package declares. The installs share it, to download that only once."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    for tool in ("git", "sh"):
        (folder / "bin" / tool).symlink_to(shutil.which(tool))
    return folder


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_main_job_runs_after_pip_install(sources, venv, kind, tmp_path, page):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["PATH"] = str(venv / "bin")
    shell = {"cwd": tmp_path, "env": env}
    run("pip", "uninstall", "--yes", "webconstrain", **shell)
    run("pip", "install", "--no-compile", sources[kind], **shell)
    assert run("webconstrain", "--version", **shell).split() == ["webconstrain", VERSION]

    # Only the installed templates can tell the stop token of a config that merely names one.
    model = shutil.copytree(TINY_MODEL, tmp_path / "model")
    config = {"vocab_size": 512, "conv_template": "chatml"}
    (model / "mlc-chat-config.json").write_text(json.dumps(config))
    with serve(command=["webconstrain"], **shell) as server:
        assert [bundle["name"] for bundle in server.bundles] == ["tiny-model"]
    run("webconstrain", "package", "model", **shell)
    manifest = json.loads((tmp_path / "bundles/model/webconstrain.json").read_text())
    assert (manifest["template"]["name"], manifest["stop_token_ids"]) == ("chatml", [2])

    # `check` needs Node, and must work inside a project whose own modules are CommonJS.
    (venv / "package.json").write_text('{"type": "commonjs"}')
    (tmp_path / "schema.json").write_text('{"type": "boolean"}')
    with_node = env | {"PATH": os.pathsep.join([env["PATH"], str(Path(shutil.which("node")).parent)])}
    verdict = run(
        "webconstrain", "check", "schema.json", "--bundle", "bundles/model", cwd=tmp_path, env=with_node
    )
    assert "schema.json: ok" in verdict

    with serve(command=["webconstrain"], **shell) as server:
        for entry in ("index", "gpu", "web-llm", "xgrammar", "transformers"):
            httpx.get(f"{server.url}runtime/{entry}.js").raise_for_status()
        page.goto(server.url)
        page.get_by_role("button", name="Finish at random").click()
        expect(page.locator("#step-status")).to_contain_text("Complete and valid", timeout=30_000)
