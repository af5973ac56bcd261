"""The cases of pages/behaviour.js, on Transformers.js in a browser. web_llm/ and web/test run them too."""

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


@pytest.fixture(scope="module", params=["wasm in a worker", "webgpu on the page"])
def engine_page(request, browser, site):
    onnx_model_folder("noise")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site)
        page.evaluate(OPEN, {"device": request.param.split()[0], "inWorker": "worker" in request.param})
        yield page


@pytest.mark.parametrize("name", CASE_NAMES)
def test_behaviour(engine_page, name):
    run_case(engine_page, "transformers", name)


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
