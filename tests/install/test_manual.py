"""The examples of the README and the engine's pages, run as written in an installed app, on real weights."""

import json
import shutil

import pytest

from tests.install.projects import examples
from tests.install.shell import run
from tests.model.onnx import onnx_model_folder
from tests.support.bundles import bundle_path
from tests.support.paths import ROOT, WEB

# Models come from the exported folders, and each printed value becomes a line of JSON.
SET_UP = """
import { env } from "@huggingface/transformers";
Object.assign(env, { localModelPath: "./models/", allowRemoteModels: false });
console.info = () => {};
console.log = (...values) => process.stdout.write(`${JSON.stringify(values)}\\n`);
"""
ON_GRANITE = """
import * as transformers from "@huggingface/transformers";
import { createEngine } from "webconstrain/transformers";
globalThis.engine = await createEngine(transformers, transformers.pipeline("text-generation", "granite"));
"""


@pytest.fixture(scope="module")
def app(packed_app, tmp_path_factory):
    app = shutil.copytree(packed_app, tmp_path_factory.mktemp("manual") / "app", symlinks=True)
    links = {f"node_modules/{name}": WEB / "node_modules" / name for name in ("@huggingface", "ai", "zod")}
    links["models/HuggingFaceTB/SmolLM2-135M-Instruct"] = onnx_model_folder("smol135-lean")
    links["bundle"] = bundle_path("smollm2")
    for name, target in links.items():
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).symlink_to(target)
    return app


@pytest.fixture(scope="module")
def granite(app):
    (app / "models/granite").symlink_to(onnx_model_folder("granite"))
    return app / "models/granite"


def printed(app, *scripts):
    for index, script in enumerate([SET_UP, *scripts]):
        (app / f"example-{index}.js").write_text(script)
    main = "".join(f'await import("./example-{index}.js");' for index in range(len(scripts) + 1))
    return [json.loads(line) for line in run("node", "--input-type=module", "-e", main, cwd=app).splitlines()]


def test_the_first_examples(app):
    # The web-llm one needs a browser, and is run with that host's pages.
    quick_start, _, bundle = examples("README.md")
    scripts = [quick_start, bundle.replace('"/bundle"', '"./bundle"'), examples("docs/transformers.md")[0]]
    extracted = [[{"name": "Maria Lopez", "age": 34}], [{"start": 0, "end": 11}]]
    assert printed(app, *scripts) == [*extracted, [[2]], ["1969"]]


@pytest.mark.slow
def test_the_engine_and_the_ai_sdk(app, granite):
    lines = printed(app, ON_GRANITE, *examples("docs/engine.md"), *examples("docs/ai-sdk.md"))
    [refund], *_, [streamed], (label, _), [capital], (tortoise, doubted), (person, sure) = lines
    assert refund == streamed == {"order": 4417, "euros": 25}
    assert label == "billing"
    assert capital.startswith(" Oslo")
    assert tortoise["age"] <= 99 and doubted["masked"] > 0.5
    assert person == {"name": "Maria Lopez", "age": 34} and sure["/age"]["masked"] < 0.1


@pytest.mark.slow
def test_extraction(app, granite):
    [invoice], [issued], *_, (menu, finished, share) = printed(
        app, ON_GRANITE, *examples("docs/extraction.md")
    )
    assert invoice == {"seller": "Harbour Supply", "issued": "2025-03-03", "total": 1249.99}
    assert issued == "3 March 2025"
    assert menu == {"items": [{"name": "Espresso", "price": 2.5}, {"name": "Croissant", "price": 3.2}]}
    assert (finished, share) == (True, 1)


@pytest.mark.slow
def test_labels_and_examples(app, granite):
    pool, by_meaning, _ = examples("docs/examples.md")
    download = 'import { env } from "@huggingface/transformers"; env.allowRemoteModels = true;'
    (described, _), *rest = printed(app, ON_GRANITE, *examples("docs/labels.md"), pool, download, by_meaning)
    assert [described, *rest] == ["billing", ["dairy"], [{"dish": "pizza", "count": 2}], ["stolen_card"]]


@pytest.mark.slow
def test_the_invoice_app(app, granite):
    shutil.copy(ROOT / "examples/invoice/main.js", app)
    invoice, _, _, call, *answer = run("node", "main.js", granite, cwd=app).split("\n")
    value = json.loads(invoice)
    assert [(item["quantity"], item["unit_price"]) for item in value.pop("items")] == [(1, 899.99), (2, 175)]
    assert value == {"number": "A-1042", "customer": "Maria Lopez", "issued": "2025-03-03", "total": 1249.99}
    assert call.startswith('payment_status({"invoice_number": "A-1042"}) gave {"paid":true')
    assert "17" in "".join(answer)
