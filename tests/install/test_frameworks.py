"""The AI SDK, the openai client, LangChain.js and both ends of our peer ranges, on random weights."""

import json
import os

import pytest

from tests.browser.behaviour import CASE_FILES
from tests.install.projects import PINS, app_in, example_file, examples
from tests.install.shell import run
from tests.model.onnx import onnx_model_folder
from tests.support.paths import WEB

pytestmark = pytest.mark.slow


def vitest(project, name, files=None, **variables):
    app = app_in(project, name, "frameworks", files)
    [models] = {onnx_model_folder(model).parent for model in ("noise", "recurrent", "stateless")}
    command = [project / "node_modules/.bin/vitest", "run", f"{name}.test", "--testTimeout=60000"]
    run(*command, cwd=app, env=os.environ | {"MODELS": str(models), **variables})


@pytest.fixture(params=["oldest", "newest"])
def end(request):
    return request.getfixturevalue(request.param)


def test_the_pins_are_the_ends_of_the_peer_ranges():
    ranges = json.loads((WEB / "package.json").read_text())["peerDependencies"]
    for name in ("ai", "@huggingface/transformers"):
        majors = ranges[name].split(" || ")
        assert majors[0] == f"^{PINS['oldest'][name]}"
        assert majors[-1].startswith(f"^{PINS['newest'][name].split('.')[0]}.")


def test_transformers(end):
    vitest(end, "transformers", CASE_FILES)


def test_the_ai_sdk(end):
    vitest(end, "ai-sdk", AI_PACKAGES=" ".join(name for name in PINS[end.name] if name.split("-")[0] == "ai"))


def test_openai_and_langchain(newest):
    vitest(newest, "openai")


def test_the_manual_for_openai_clients(newest):
    # Random weights would never end their prose. Token 2 is the stop token.
    stopping = "runTools({ logit_bias: { 2: 100 },"
    texts = [text.replace("runTools({", stopping) for text in examples("docs/openai.md")]
    scripts = {f"example-{index}.js": text for index, text in enumerate(texts)}
    test = """import { test } from "vitest";
        globalThis.engine = (await import("./engine.js")).engine;"""
    test += "".join(f'test("{name}", () => import("./{name}"));' for name in scripts)
    vitest(newest, "manual", scripts | {"manual.test.js": test})


def test_the_manual_for_unit_tests(newest):
    vitest(newest, "refund", {"refund.test.js": example_file("docs/apps.md", "refund.test.js")})


def test_types(end):
    pages = examples("docs/openai.md") if end.name == "newest" else []
    engine = 'declare const engine: import("webconstrain/transformers").Engine;\n'
    files = {f"example-{index}.ts": engine + text for index, text in enumerate(pages)}
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext"]
    app = app_in(end, "types", "frameworks", files)
    run(WEB / "node_modules/.bin/tsc", *flags, "types.ts", *files, cwd=app)
