"""Runs the examples of the web-llm pages as they are written, with the test model under SmolLM2's name."""

import json
import re

import pytest
from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles

from tests.support.browser import serve_app
from tests.support.paths import ROOT, WEB

MODULES = {
    "@mlc-ai/web-llm": "/examples/web-llm.js",
    "webconstrain": "/dist/index.js",
    "webconstrain/web-llm": "/dist/web-llm.js",
    "zod": "/node_modules/zod/index.js",
}
WEB_LLM = """
import { prebuiltAppConfig } from "/node_modules/@mlc-ai/web-llm/lib/index.js";
export * from "/node_modules/@mlc-ai/web-llm/lib/index.js";
const real = prebuiltAppConfig.model_list.find((each) => each.model_id === "SmolLM2-135M-Instruct-q0f32-MLC");
const files = { model: `${location.origin}/tiny/`, model_lib: "/tiny/resolve/main/model.wasm" };
prebuiltAppConfig.model_list = [{ model_id: real.model_id, ...files }];
"""
RUN = """async (name) => {
  const printed = [];
  // web-llm prints too.
  console.log = (...values) => new Error().stack.split("\\n")[2].includes(name) && printed.push(values);
  await import(`/examples/${name}`);
  return printed;
}"""


def examples():
    scripts = {"web-llm.js": WEB_LLM}
    for page in (
        *(ROOT / f"docs/{name}.md" for name in ("web-llm", "tools", "jump-forward")),
        ROOT / "README.md",
    ):
        blocks = re.findall(r"```js\n(.*?)```", page.read_text(), re.S)
        for index, block in enumerate(block for block in blocks if "web-llm" in block):
            name = "worker.js" if block.startswith("// worker.js") else f"{page.stem}-{index}.js"
            scripts[name] = re.sub(
                r'from "(.*)";', lambda found: f"from {json.dumps(MODULES[found[1]])};", block
            )
    scripts["web-llm-0.js"] += "globalThis.engine = engine;"
    return scripts


@pytest.mark.slow
def test_every_example_prints_what_its_page_says(page, models):
    models.provide("tiny")
    scripts = examples()
    app = FastAPI()
    app.get("/")(lambda: Response("<!doctype html>", media_type="text/html"))
    app.get("/examples/{name}")(lambda name: Response(scripts[name], media_type="text/javascript"))
    folders = {"/tiny": models.folder / "tiny", "/bundle": models.folder / "tiny/bundle"}
    for prefix, folder in (folders | {"/dist": WEB / "dist", "/node_modules": WEB / "node_modules"}).items():
        app.mount(prefix, StaticFiles(directory=folder, follow_symlink=True))
    with serve_app(app) as origin:
        page.goto(origin)
        printed = {
            name: page.evaluate(RUN, name) for name in scripts if name not in ("web-llm.js", "worker.js")
        }

    first, in_worker, tools, jumped, readme = printed.values()
    assert first in ([[{"happy": True}]], [[{"happy": False}]])
    assert in_worker == [["invalid-schema", "/type"]]
    assert tools[0] in (["weather", "Oslo"], ["weather", "Rome"])
    assert isinstance(tools[1][0], str)
    [[tokens, passes]] = jumped
    assert passes < tokens / 2
    assert readme == []
