"""Skipping forced tokens saves forward passes and changes nothing else."""

from collections import Counter

import pytest

from tests.browser.web_llm.driver import HELLO, PERSON, finished_text, joined, user, valid_value

ADA = '{"full_name": "Ada", "age_in_years": 36}'
BRIEFLY = [{"role": "system", "content": "Be brief."}, *HELLO]


def test_forced_tokens_are_fed_counted_streamed_and_penalised(main):
    options = {"trace": True, "drafts": False, "reusePrompt": False}
    chunks = main.create(PERSON, stream=True, stream_options={"include_usage": True}, options=options)
    choice, usage, seen = joined(chunks), chunks[-1]["usage"], main.seen()
    valid_value(choice, PERSON)
    written = [token["id"] for token in choice["tokens"][:-1]]
    kinds = [token["kind"] for token in choice["tokens"]]
    last_sampled = max(index for index, kind in enumerate(kinds) if kind != "forced")

    assert "".join(token["text"] for token in choice["tokens"]) == finished_text(choice)
    assert usage["completion_tokens"] == len(choice["tokens"])
    assert choice["webconstrain"]["forcedTokens"] == kinds.count("forced") >= 8
    assert len(seen["passes"]) == choice["webconstrain"]["passes"] < len(kinds) - 6
    assert [token for each in seen["passes"] for token in each][usage["prompt_tokens"] :] == written[
        :last_sampled
    ]
    assert seen["cached"] == usage["prompt_tokens"] + last_sampled
    assert dict(seen["penalised"]) == Counter(written)


def test_the_next_turn_finds_the_same_cache_as_after_single_steps(main):
    def next_turn(jumps):
        options = {"jumpForward": jumps, "instructions": False}
        first = main.choice(PERSON, model="chatml", messages=BRIEFLY, script=ADA, options=options)
        assert finished_text(first) == ADA
        passes = main.seen()["passes"]
        messages = [*BRIEFLY, first["message"], user("More")]
        likeliest = main.likeliest(messages, constrained=False, model="chatml")
        assert "Ada" not in main.seen()["text"]
        return len(passes), likeliest

    (few, jumped), (many, stepped) = next_turn(True), next_turn(False)
    assert few < many / 2
    assert jumped == pytest.approx(stepped, abs=1e-3)


def test_several_constrained_turns(main):
    first = main.choice(PERSON, model="chatml", script=ADA)
    messages = [*HELLO, first["message"], user("Another")]
    valid_value(main.choice(PERSON, model="chatml", messages=messages, script=ADA), PERSON)
    before, _ = main.seen()["text"].split("<|im_end|>\n<|im_start|>user\nAnother")
    # The first reply's last tokens needed no pass of their own, so they are run now.
    assert "36}".endswith(before)


def test_a_forced_run_longer_than_a_prefill_chunk(main):
    schema = {"const": "word " * 200}
    valid_value(main.choice(schema, max_tokens=None), schema)
    assert len(main.seen()["passes"]) < 10


@pytest.mark.parametrize("model", ["llama3", "mistral"])
@pytest.mark.slow
def test_other_tokenizers_force_their_own_tokens(families, model):
    schema = {"const": {"markup": "<s> and <|eot_id|> are only text"}}
    choice = families.choice(schema, model=model, max_tokens=64)
    valid_value(choice, schema)
    assert choice["webconstrain"]["forcedTokens"] > 0
