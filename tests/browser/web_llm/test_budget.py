"""Answers finish within `max_tokens` and the context window, and reasoning within a budget of its own."""

import pytest

from tests.browser.web_llm.driver import TEXT, finished_text, joined, rejection, user, valid_value

RAMBLE = '{"text": "' + "and so on " * 40
THINK = {"begin": "<think>", "end": "</think>"}
REPORT = {"onCut": "report"}
CONTEXT_WINDOW = 1024


def test_a_rambling_answer_is_closed_in_time(main):
    reply = main.create(TEXT, model="chatml", script=RAMBLE, max_tokens=16, options=REPORT | {"trace": True})
    [choice] = reply["choices"]
    assert valid_value(choice, TEXT)["text"].startswith("and so on and")
    assert reply["usage"]["completion_tokens"] == len(choice["tokens"]) <= 16
    assert choice["webconstrain"]["budgetShaped"]
    assert {token["kind"] for token in choice["tokens"]} - {"drafted"} == {"forced", "sampled", "budget"}


def test_a_roomy_budget_changes_nothing(main):
    choice = main.choice(TEXT, model="chatml", script='{"text": "short"}')
    assert valid_value(choice, TEXT) == {"text": "short"}
    assert not choice["webconstrain"]["budgetShaped"]


def test_the_budget_can_be_turned_off(main):
    reply = main.create(TEXT, model="chatml", script=RAMBLE, max_tokens=2, options={"budget": False})
    assert reply["choices"][0]["finish_reason"] == "length"
    assert reply["usage"]["completion_tokens"] == 2


def test_min_tokens_is_enough_and_less_is_refused_up_front(main):
    least = main.run(
        """async (schema) =>
          compile(await loadBundle("/models/tiny/bundle"), { schema }, { whitespace: "spaced" }).minTokens""",
        TEXT,
    )
    valid_value(main.choice(TEXT, max_tokens=least, options=REPORT), TEXT)
    with rejection("budget-too-small", f"needs {least} tokens", "/max_tokens"):
        main.create(TEXT, max_tokens=least - 1)
    assert main.seen()["passes"] == []


def test_the_context_window_is_a_budget_too(main):
    def padded(word_count):
        system = {"role": "system", "content": "You are helpful."}
        messages = [system, user(" a" * word_count)]
        return {"messages": messages, "max_tokens": None, "options": REPORT | {"instructions": False}}

    with rejection("budget-too-small", "context window", "/messages"):
        main.create(TEXT, model="chatml", **padded(1004))
    reply = main.create(TEXT, model="chatml", script=RAMBLE, **padded(990))
    valid_value(reply["choices"][0], TEXT)
    assert reply["choices"][0]["webconstrain"]["budgetShaped"]
    assert CONTEXT_WINDOW - 3 <= reply["usage"]["total_tokens"] <= CONTEXT_WINDOW


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.slow
def test_a_reasoning_model_thinks_first(families, stream):
    script = '<think>\nSay {hi}.\n</think>\n\n{"text": "hi"}'
    reply = families.create(
        TEXT, model="qwen", script=script, stream=stream, options={"reasoning": {"maxTokens": 20}}
    )
    choice = joined(reply) if stream else reply["choices"][0]
    assert finished_text(choice) == '{"text": "hi"}'
    assert choice["message"]["reasoning_content"] == "Say {hi}."


def test_thinking_leaves_room_for_the_answer(main):
    reply = main.create(TEXT, max_tokens=28, options=REPORT | {"reasoning": {"maxTokens": 1000, **THINK}})
    valid_value(reply["choices"][0], TEXT)
    assert reply["usage"]["completion_tokens"] <= 28


def test_reasoning_needs_markers(main):
    with rejection("invalid-option", "no reasoning markers"):
        main.create(TEXT, options={"reasoning": {"maxTokens": 16}})
