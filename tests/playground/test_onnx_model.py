"""The model view on Transformers.js, in a browser with no WebGPU."""

import json
import re

import jsonschema
import pytest
from playwright.sync_api import expect

from tests.browser.calls import IMPORTS
from tests.model.onnx import onnx_model_folder
from tests.playground.driver import PHONE, SLOW, Playground
from tests.playground.hub import stand_in_hub
from tests.support.browser import serve_folders
from tests.support.paths import WEB
from tests.support.serve import serve

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "country": {"enum": ["France", "Norway", "Peru"]}},
    "required": ["city", "country"],
}
TWO_CITIES = SCHEMA | {"properties": SCHEMA["properties"] | {"city": {"enum": ["Oslo", "Lima"]}}}
RUN_MODULE = """async (code) => {
    const { env } = await import("@huggingface/transformers");
    const runtime = `${location.origin}/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify`;
    env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };
    const logged = [];
    console.log = (value) => logged.push(value);
    await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    return logged;
}"""


def without_webgpu(page, url):
    page.add_init_script("delete Navigator.prototype.gpu")
    playground = Playground(page)
    playground.open(url)
    playground.tab("Run a model")
    return playground


@pytest.mark.parametrize(
    ("model", "schema"), [("noise", TWO_CITIES), pytest.param("smol135-lean", SCHEMA, marks=pytest.mark.slow)]
)
def test_a_model_from_a_served_folder(page, model, schema):
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    with serve(onnx_model_folder(model)) as server:
        playground = without_webgpu(page, server.url)
        playground.write("JSON Schema", json.dumps(schema))
        assert not [url for url in urls if re.search(r"worker|\.wasm", url)]
        playground["#load"].dblclick()
        expect(playground["#model-status"]).to_contain_text("is loaded in a worker, on the CPU", **SLOW)
    assert page.evaluate("crossOriginIsolated")
    assert [url for url in urls if not url.removeprefix("blob:").startswith(server.url)] == []

    answer = json.loads(playground.generate("I live in Oslo, Norway. Where do I live?", 16))
    jsonschema.validate(answer, schema)
    if model == "smol135-lean":
        assert answer == {"city": "Oslo", "country": "Norway"}
    expect(playground["#ours .status"]).to_have_text("Valid")
    for kind in ("sampled", "forced"):
        assert playground[f"#ours .token.{kind}"].count() > 0, kind
    expect(playground["#confidence td:first-child"]).to_have_text(["/city", "/country"])
    expect(playground["#confidence td:nth-child(2)"]).to_have_text(
        [json.dumps(value) for value in answer.values()]
    )
    assert re.search(
        r"<\|im_start\|>user\n.*in Oslo.*assistant\n$", playground["#exact-prompt"].text_content(), re.S
    )
    expect(playground["#stock .figures"]).to_contain_text(re.compile(r"Total[\d.]+ m?s"))
    expect(playground["#speed"]).to_contain_text("times the speed")
    page.set_viewport_size(PHONE)
    assert playground.fits_its_window()

    for change in (lambda: playground.choose("Key order", "Any"), lambda: playground["#prompt"].fill("Hi")):
        change()
        expect(playground["#ours .status"]).to_have_text("Out of date")
        playground.press("Undo the last change")
        expect(playground["#ours .status"]).to_have_text("Valid")
    assert playground.errors == []


@pytest.mark.slow
def test_stop_while_the_prompt_is_read_keeps_the_model(page):
    with serve(onnx_model_folder("smol135-lean")) as server:
        playground = without_webgpu(page, server.url)
        playground.write("JSON Schema", json.dumps(TWO_CITIES))
        playground.press("Load")
        expect(playground["#load"]).to_have_text("Loaded", **SLOW)
    playground["#prompt"].fill("Oslo and Lima. " * 400)
    playground.press("Generate")
    expect(playground["#ours .status"]).to_have_text(re.compile(r"Reading the prompt: [1-9]"), **SLOW)
    playground.press("Stop")
    expect(playground["#ours .status"]).to_have_text("Stopped")
    expect(playground["#stock .status"]).to_have_text("Not run")
    jsonschema.validate(json.loads(playground.generate("I live in Oslo.", 16)), TWO_CITIES)


@pytest.mark.slow
def test_stop_inside_a_list_rates_only_its_finished_items(page, onnx_server):
    playground = without_webgpu(page, onnx_server.url)
    items = [{"enum": ["price", "quality"]}, {"type": "string", "pattern": "^[0-9]{900}$"}]
    playground.write("JSON Schema", json.dumps({"type": "array", "prefixItems": items, "minItems": 2}))
    playground.enter("#maxTokens", 1000)
    playground.press("Load")
    expect(playground["#load"]).to_have_text("Loaded", **SLOW)
    playground.press("Generate")
    expect(playground["#ours .transcript"]).to_contain_text(re.compile(r"\d{3}"), **SLOW)
    playground.press("Stop")
    expect(playground["#ours .status"]).to_have_text("Stopped")
    expect(playground["#confidence td:nth-child(2)"]).to_have_text([re.compile('^"(price|quality)"$')])


@pytest.mark.slow
def test_a_download_from_the_hub_that_fails_half_way_and_then_works(page, server):
    def find_file(path):
        return onnx_model_folder("stateless") / path.removeprefix("/someone/noise/resolve/main/").lstrip("/")

    playground = without_webgpu(page, server.url)
    status = playground["#model-status"]
    playground.choose("Bundle", "odd")
    with stand_in_hub(page.context, find_file) as hub:
        playground["#repository"].fill("https://huggingface.co/someone/noise")
        playground.press("Load")
        expect(status).to_contain_text("no public ONNX files for someone/noise in this precision")

        playground.choose("Precision", "fp32")
        playground.press("Load")
        expect(status).to_contain_text(re.compile(r"Downloading: \d+ of \d+ MB"))
        hub.cut.set()
        expect(status).to_contain_text("Could not download someone/noise from huggingface.co")

        hub.whole.set()
        playground.press("Load")
        expect(status).to_contain_text("is not that of odd, so it uses its own", **SLOW)
    playground.write("JSON Schema", json.dumps(SCHEMA))
    jsonschema.validate(json.loads(playground.generate("Hi", 24)), SCHEMA)

    playground.write("Regex", "a")
    playground.enter("#maxTokens", 4096)
    playground.press("Generate")
    expect(playground["#stock .transcript"]).not_to_be_empty()
    playground.press("Stop")
    expect(playground["#stock .status"]).to_have_text("Stopped")
    expect(playground["#generate"]).to_have_attribute("aria-disabled", "false")


def test_the_copied_code_runs(page, onnx_server):
    playground = without_webgpu(page, onnx_server.url)
    playground.write("JSON Schema", json.dumps(TWO_CITIES))
    playground.enter("#maxTokens", 64)
    playground.refuse_clipboard()
    playground.press("Copy code")
    expect(playground["#notices"]).to_contain_text("The code is selected")
    code = page.evaluate("getSelection().toString()")

    with serve_folders({"/dist": WEB / "dist", "/node_modules": WEB / "node_modules"}) as site:
        page.goto(site)
        page.add_script_tag(type="importmap", content=json.dumps({"imports": IMPORTS}))
        [value] = page.evaluate(RUN_MODULE, code)
    jsonschema.validate(value, TWO_CITIES)
