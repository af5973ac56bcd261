"""The cases of pages/behaviour/, on Transformers.js in a browser. web_llm/ and web/test run them too."""

import pytest

from tests.browser.behaviour import CASE_NAMES, run_case
from tests.model.onnx import onnx_model_folder

OPEN = """async ({ device, inWorker }) => {
  const script = "/pages/transformers-engine.js";
  const { connectEngine } = await import("/dist/transformers.js");
  globalThis.engine = inWorker
    ? connectEngine(new Worker(script, { type: "module", name: device }))
    : await (await import(script)).engineOn(device);
}"""


# A software adapter takes seconds for each case.
ON_WEBGPU = [
    pytest.param(name, marks=() if name.startswith("a signal") else pytest.mark.slow)
    for name in CASE_NAMES
    if name.startswith(("a shared start", "confidence", "a signal"))
]


def open_engine(browser, site, **setup):
    onnx_model_folder("noise")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site)
        page.evaluate(OPEN, setup)
        yield page


@pytest.fixture(scope="module")
def wasm(browser, site):
    yield from open_engine(browser, site, device="wasm", inWorker=True)


@pytest.fixture(scope="module")
def webgpu(browser, site):
    yield from open_engine(browser, site, device="webgpu", inWorker=False)


@pytest.mark.parametrize("name", CASE_NAMES)
def test_wasm_in_a_worker(wasm, name):
    run_case(wasm, "transformers", name)


@pytest.mark.parametrize("name", ON_WEBGPU)
def test_webgpu_on_the_page(webgpu, name):
    run_case(webgpu, "transformers", name)


def test_a_worker_that_cannot_start_rejects_its_requests(page, site):
    page.goto(site)
    code = page.evaluate(
        """async () => {
          const { chat, connectEngine } = await import("/dist/transformers.js");
          const engine = connectEngine(new Worker("/absent.js", { type: "module" }));
          return chat(engine, { messages: [{ role: "user", content: "Hi" }] }).catch(({ code }) => code);
        }"""
    )
    assert code == "worker-failed"


def test_a_slow_way_to_load_the_model_is_named_once(page, site):
    graph = onnx_model_folder("noise") / "onnx/model_quantized.onnx"
    page.route("**/model_q4.onnx", lambda route: route.fulfill(path=graph))
    page.goto(site)
    codes = page.evaluate(
        """async () => {
          const { engineOn } = await import("/pages/transformers-engine.js");
          const codes = { q8: [], q4: [] };
          for (const dtype in codes) {
            const onWarning = ({ code }) => codes[dtype].push(code);
            const engine = await engineOn("wasm", { onWarning }, { dtype });
            await engine.chatCompletion({ messages: [{ role: "user", content: "Hi" }], max_tokens: 1 });
          }
          return codes;
        }"""
    )
    assert codes == {"q8": ["one-thread"], "q4": ["slow-dtype", "one-thread"]}
