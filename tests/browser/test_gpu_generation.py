"""Seeded generations on SmolLM2's vocabulary, with both kernels in the loop."""

import pytest

from tests.browser.calls import call, run_docs_example
from tests.support.ajv import invalid_texts
from tests.support.bundles import bundle_path
from tests.support.rounds import rounds

STOP = 2  # <|im_end|>
CONTROL_IDS = set(range(17))  # <|endoftext|> is 0, and is not a stop token
RUNS_PER_SCHEMA = rounds(40)


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


SCHEMAS = {
    "record": record(name={"type": "string", "maxLength": 24}, age={"type": "integer", "minimum": 0}),
    "list": {"type": "array", "items": {"enum": ["é", "日本", 1.5, None]}, "minItems": 2, "maxItems": 4},
    "union": {"anyOf": [record(ok={"const": True}), {"type": "number"}, {"type": "string", "minLength": 3}]},
    "recursive": record(next={"anyOf": [{"type": "null"}, {"type": "boolean"}, {"$ref": "#"}]}),
    "pattern": record(file={"type": "string", "pattern": "^[A-Za-z ]{1,12}\\.[a-z]{2,8}$"}),
}


@pytest.mark.parametrize("name", SCHEMAS)
def test_generations_are_valid_and_end_in_the_stop_token(page, site, name):
    bundle_path("smollm2")
    first_seed = list(SCHEMAS).index(name) * RUNS_PER_SCHEMA
    seeds = list(range(first_seed, first_seed + RUNS_PER_SCHEMA))
    request = {"schema": SCHEMAS[name], "seeds": seeds, "stepLimit": 400}
    result = call(page, site, "gpu-generation", "generate", request)

    assert result["errors"] == []
    for output in result["outputs"]:
        assert output["ids"][-1] == STOP and CONTROL_IDS.isdisjoint(output["ids"][:-1])
    texts = [bytes(output["bytes"]).decode() for output in result["outputs"]]
    assert invalid_texts(SCHEMAS[name], texts) == []
    assert len(texts) == RUNS_PER_SCHEMA and len(set(texts)) > RUNS_PER_SCHEMA / 2
    if name == "pattern":
        assert result["classification"]["path"] == "gpu" and result["gpuMasks"] > 0


def test_docs_example(page, site):
    bundle_path("smollm2")
    [[classification]] = run_docs_example(page, site, "gpu.md", exports=["device", "logits", "bundle"])
    assert classification["path"] in ("gpu", "cpu")
    allowed = page.evaluate("""async () => {
        const { readFloats } = await import("/pages/gpu-support.js");
        const logits = await readFloats(example.device, example.logits);
        const ids = [...logits.keys()].filter((id) => logits[id] === 0);
        return ids.map((id) => new TextDecoder().decode(example.bundle.tokenBytes(id)));
    }""")
    assert " the" in allowed and "The" not in allowed and "" not in allowed
