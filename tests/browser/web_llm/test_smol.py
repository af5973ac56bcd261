"""The real SmolLM2-135M-Instruct, through `attach`. Run with `make test-smol`; it takes minutes."""

import pytest

from tests.browser.web_llm.driver import Engine, valid_value

PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}},
    "required": ["name", "age", "city"],
}
PROMPT = "Give this person's name, age and city as JSON.\n\nMaria Lopez is 34 years old and lives in Lisbon."


@pytest.mark.smol
def test_smollm2_extracts_a_person(page, models):
    engine = Engine(page, models, in_worker=True).start("smol")
    reply = engine.create(
        PERSON, messages=[{"role": "user", "content": PROMPT}], temperature=0, max_tokens=64
    )
    [choice] = reply["choices"]
    print(choice["message"]["content"], choice["webconstrain"], reply["usage"])
    assert valid_value(choice, PERSON) == {"name": "Maria Lopez", "age": 34, "city": "Lisbon"}
    assert choice["webconstrain"]["forcedTokens"] > 0
