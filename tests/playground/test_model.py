"""The model view, on the real web-llm and a model of random weights."""

import json
import re
import shutil

import jsonschema
import pytest
from playwright.sync_api import expect

from tests.model import model_folder
from tests.playground.driver import PHONE, SLOW, Playground
from tests.playground.hub import stand_in_hub
from tests.support.serve import serve

SCHEMA = {
    "type": "object",
    "properties": {"description": {"type": "string"}},
    "required": ["description"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def loaded(browser):
    with serve(model_folder("tiny")) as server, browser.new_context() as context:
        playground = Playground(context.new_page())
        playground.open(server.url)
        playground.tab("Run a model")
        playground.press("Load")
        expect(playground["#load-progress"]).to_be_visible()
        expect(playground["#model-status"]).to_contain_text("is loaded in a worker", **SLOW)
        yield playground
        assert playground.errors == []


def test_an_answer_beside_stock_web_llm(loaded):
    loaded.write("JSON Schema", json.dumps(SCHEMA))
    jsonschema.validate(json.loads(loaded.generate("Hi", 16)), SCHEMA)
    expect(loaded["#ours .status"]).to_have_text("Valid, but cut short")
    for kind in ("sampled", "forced", "budget"):
        assert loaded[f"#ours .token.{kind}"].count() > 0, kind
    try:
        jsonschema.validate(json.loads(loaded["#stock .transcript"].text_content()), SCHEMA)
        expect(loaded["#stock .status"]).to_have_text("Valid")
    except json.JSONDecodeError:
        expect(loaded["#stock .status"]).to_have_text("Invalid: cut off")
    for side in ("ours", "stock"):
        expect(loaded[f"#{side} .figures"]).to_contain_text(re.compile(r"First token[\d.]+ m?s"))
    loaded.page.set_viewport_size(PHONE)
    assert loaded.fits_its_window()


def test_a_regex_and_a_budget_that_is_too_small(loaded):
    loaded.write("Regex", "[0-9]{4}")
    assert re.fullmatch("[0-9]{4}", loaded.generate("Hi", 5))
    expect(loaded["#stock .hint"]).to_contain_text("runs unconstrained")
    loaded.enter("#maxTokens", 1)
    expect(loaded["#generate"]).to_have_attribute("aria-disabled", "true")
    loaded.press("Raise the budget to 5")
    expect(loaded["#generate"]).to_have_attribute("aria-disabled", "false")


def test_a_tool_call(loaded):
    loaded.write("Tools", '[{"type": "function", "function": {"name": "ping"}}]')
    assert '"name": "ping"' in loaded.generate("Hi", 64)
    expect(loaded["#ours .status"]).to_have_text("Valid")
    expect(loaded["#stock .status"]).to_have_text("Refused")


def test_extract_after_stock_web_llm_had_the_engine(loaded):
    loaded.write("JSON Schema", '{"type": "string", "pattern": "^O"}')
    loaded.tab("Extract")
    loaded.paste_passage("In Oslo")
    assert loaded.extract() == {"(all)": '"Oslo"'}
    assert loaded.marked("") == "Oslo"
    loaded.tab("Run a model")


def test_stop(loaded):
    loaded.write("Regex", "[0-9]{900}")
    loaded["#maxTokens"].fill("1000")
    loaded.press("Generate")
    expect(loaded["#ours .token"].first).to_be_visible(**SLOW)
    loaded.press("Stop")
    expect(loaded["#ours .status"]).to_have_text("Stopped")
    expect(loaded["#stock .status"]).to_have_text("Not run")
    expect(loaded["#generate"]).to_have_attribute("aria-disabled", "false")


def test_a_schema_that_breaks_stock_web_llm_costs_only_a_reload(loaded):
    loaded.write("JSON Schema", '{"type": "string", "pattern": "^(?=a)[ab]$"}')
    assert json.loads(loaded.generate("Hi", 8)) == "a"
    expect(loaded["#stock .status"]).to_have_text("Failed")
    loaded.write("Regex", "ok")
    assert loaded.generate("Hi", 4) == "ok"


def test_a_prebuilt_model_after_a_failed_download(playground):
    playground.tab("Run a model")
    expect(playground["#model option"].first).to_have_text("SmolLM2-135M-Instruct-q0f32-MLC")
    assert all(name.startswith("SmolLM2") for name in playground["#model option"].all_text_contents()[:-1])

    def find_file(path):
        return model_folder("tiny") / ("model.wasm" if path.endswith(".wasm") else path.rpartition("/")[2])

    with stand_in_hub(playground.page.context, find_file) as hub:
        hub.cut.set()
        playground.press("Load")
        expect(playground["#model-status"]).to_contain_text("Could not download SmolLM2-135M", **SLOW)
        playground.tab("Step through")
        playground.finish()

        hub.whole.set()
        playground.tab("Run a model")
        playground.press("Load")
        expect(playground["#model-status"]).to_contain_text("is loaded in a worker", **SLOW)


def test_a_folder_with_no_library(page, tmp_path):
    ignore = shutil.ignore_patterns("*.wasm", "resolve")
    folder = shutil.copytree(model_folder("tiny"), tmp_path / "mine", ignore=ignore)
    with serve(folder) as server:
        playground = Playground(page)
        playground.open(server.url)
        playground.tab("Run a model")
        expect(playground["#model-status"]).to_contain_text("--model-lib")


def test_with_no_webgpu_the_rest_still_works(page, server):
    page.add_init_script("delete Navigator.prototype.gpu")
    playground = Playground(page)
    playground.open(server.url)
    playground.choose("Compute on", "WebGPU")
    expect(playground["#mask-note"]).to_contain_text("no WebGPU")
    expect(playground["#mask-path"]).to_have_text("CPU")
    playground.finish()
