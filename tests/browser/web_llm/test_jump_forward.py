"""Skipping forced tokens saves forward passes and changes nothing else."""

from collections import Counter

import pytest

from tests.browser.web_llm.driver import HELLO, PERSON, finished_text, joined, valid_value

ADA = '{"full_name": "Ada", "age_in_years": 36}'


def test_forced_tokens_are_fed_counted_streamed_and_penalised(engine):
    chunks = engine.create(
        PERSON, stream=True, stream_options={"include_usage": True}, options={"trace": True}
    )
    choice, usage, seen = joined(chunks), chunks[-1]["usage"], engine.seen()
    valid_value(choice, PERSON)
    written = [token["id"] for token in choice["tokens"][:-1]]
    forced = [token for token in choice["tokens"] if token["kind"] == "forced"]

    assert "".join(token["text"] for token in choice["tokens"]) == finished_text(choice)
    assert usage["completion_tokens"] == len(choice["tokens"])
    assert choice["webconstrain"]["forcedTokens"] == len(forced) >= 8
    assert len(seen["passes"]) == usage["completion_tokens"] - len(forced)
    assert [token for each in seen["passes"] for token in each][usage["prompt_tokens"] :] == written
    assert seen["cached"] == usage["prompt_tokens"] + len(written)
    assert dict(seen["penalised"]) == Counter(written)


def test_the_next_turn_finds_the_same_cache_as_after_single_steps(main):
    def next_turn(jumps):
        first = main.choice(PERSON, model="chatml", script=ADA, options={"jumpForward": jumps})
        assert finished_text(first) == ADA
        passes = main.seen()["passes"]
        messages = [*HELLO, first["message"], {"role": "user", "content": "More"}]
        reply = main.create(model="chatml", messages=messages, max_tokens=1, logprobs=True, top_logprobs=5)
        assert "Ada" not in main.seen()["text"]
        top = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        return len(passes), {entry["token"]: entry["logprob"] for entry in top}

    (few, jumped), (many, stepped) = next_turn(True), next_turn(False)
    assert few < many / 2
    assert jumped == pytest.approx(stepped, abs=1e-3)


def test_several_constrained_turns(engine):
    first = engine.choice(PERSON)
    messages = [*HELLO, first["message"], {"role": "user", "content": "Another"}]
    valid_value(engine.choice(PERSON, messages=messages, seed=2), PERSON)
    assert engine.seen()["text"].startswith("<|im_start|>user\nAnother")


def test_a_forced_run_longer_than_a_prefill_chunk(main):
    schema = {"const": "word " * 200}
    valid_value(main.choice(schema, max_tokens=None), schema)
    assert len(main.seen()["passes"]) < 10


@pytest.mark.parametrize("model", ["llama3", "mistral"])
def test_other_tokenizers_force_their_own_tokens(families, model):
    schema = {"const": {"markup": "<s> and <|eot_id|> are only text"}}
    choice = families.choice(schema, model=model, max_tokens=64)
    valid_value(choice, schema)
    assert choice["webconstrain"]["forcedTokens"] > 0
