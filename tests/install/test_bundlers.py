"""The manual's worker and examples/react, built by each bundler with no config, run a model in Chromium."""

import json
import os
import re

import pytest
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import expect

from tests.install.projects import app_in, example_file
from tests.install.shell import dev_server, run
from tests.model.onnx import onnx_model_folder
from tests.support.browser import serve_app, serve_folders
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

RESULT = 'Result: [{"ok":true},true,true,"model-unloaded"]'
WEBPACK = """require("webpack")({}, (error, stats) => {
  console.log(error ?? stats.toString("errors-warnings"));
  process.exitCode = error || stats.hasErrors() ? 1 : 0;
})"""


@pytest.fixture(scope="module")
def own_hub(newest):
    """Lines for a worker's start, with which any model is the random one and nothing comes from a CDN."""
    server = FastAPI()
    server.add_middleware(CORSMiddleware, allow_origins=["*"], allow_headers=["*"], expose_headers=["*"])
    server.mount("/model", StaticFiles(directory=onnx_model_folder("noise")))
    server.mount("/runtime", StaticFiles(directory=newest / "node_modules/onnxruntime-web/dist"))
    with serve_app(server) as origin:
        runtime = f"{origin}/runtime/ort-wasm-simd-threaded.asyncify"
        yield f"""import {{ env }} from "@huggingface/transformers";
            Object.assign(env, {{ remoteHost: "{origin}", remotePathTemplate: "model" }});
            env.backends.onnx.wasm.wasmPaths = {{ mjs: "{runtime}.mjs", wasm: "{runtime}.wasm" }};
        """


@pytest.fixture
def app(newest, own_hub, request):
    worker = own_hub + example_file("docs/transformers.md", "worker.js")
    return app_in(newest, re.sub(r"\W", "-", request.node.name), "bundled", {"src/worker.js": worker})


def result_at(page, url):
    page.goto(url)
    return page.get_by_text("Result:").inner_text(timeout=60_000)


@pytest.mark.parametrize("vite", ["vite-6", "vite-7", "vite"])
def test_vite(newest, app, page, vite):
    run("node", newest / "node_modules" / vite / "bin/vite.js", "build", cwd=app)
    with serve_folders({"": app / "dist"}) as origin:
        assert result_at(page, f"{origin}/index.html") == RESULT


def test_webpack(app, page):
    run("node", "-e", WEBPACK, cwd=app)
    (app / "dist/index.html").write_text('<!doctype html><script defer src="main.js"></script>')
    with serve_folders({"": app / "dist"}) as origin:
        assert result_at(page, f"{origin}/index.html") == RESULT


def test_next(newest, app, page):
    command = ["node", newest / "node_modules/next/dist/bin/next"]
    shell = {"cwd": app, "env": os.environ | {"NEXT_TELEMETRY_DISABLED": "1"}}
    run(*command, "build", **shell)
    with dev_server(*command, "start", "--hostname", "127.0.0.1", **shell) as origin:
        assert result_at(page, origin) == RESULT


@pytest.mark.parametrize("mode", ["dev", "preview"])
def test_the_react_example(newest, own_hub, page, mode):
    source = ROOT / "examples/react"
    app = app_in(newest, f"react-{mode}", source, {"worker.js": own_hub + (source / "worker.js").read_text()})
    vite = ["node", newest / "node_modules/vite/bin/vite.js"]
    if mode == "preview":
        run(*vite, "build", cwd=app)
    with dev_server(*vite, mode, "--host", "127.0.0.1", "--strictPort", cwd=app) as origin:
        page.goto(origin)
        status = page.get_by_role("status")
        expect(status).to_have_text("Ready.", timeout=90_000)
        assert page.locator("progress").evaluate("({ value, max }) => value === max && max > 1e6")
        page.get_by_role("button").click()
        expect(status).to_have_text("Done.", timeout=90_000)
        assert list(json.loads(page.locator("pre").inner_text())) == ["name", "age", "city"]
        # In development React mounts twice, and the first worker must be gone.
        assert len(page.workers) == 1
