"""Reusing, cutting and handing over the KV cache saves work, and never changes what the model computes."""

import math

import pytest

from tests.browser.web_llm.driver import HELLO, PERSON, finished_text, json_format, user

SYSTEM = {"role": "system", "content": "Keep to the facts of the text. " * 4}
ADA = '{"full_name": "Ada", "age_in_years": 36}'
MODEL = {"model": "chatml"}
BARE = {"instructions": False}


def afresh(engine, messages, **request):
    engine.run("() => engine.resetChat(false, 'chatml')")
    return pytest.approx(engine.likeliest(messages, **MODEL, **request), abs=1e-3)


def test_a_shared_start_is_run_once(main):
    main.likeliest([SYSTEM, user("One thing")], **MODEL)
    reused = main.likeliest([SYSTEM, user("Another")], **MODEL)
    assert main.seen()["text"].startswith("Another")
    assert main.seen()["resetCount"] == 1
    assert reused == afresh(main, [SYSTEM, user("Another")])
    assert "Keep to" in main.seen()["text"]
    assert reused != afresh(main, [user("Another")])


def test_warm_gives_the_gpu_one_pass_at_a_time(main):
    script = """async (request) => {
      const { device } = engine.loadedModelIdToPipeline.get(request.model);
      const { sync } = device;
      const events = [];
      device.sync = () => sync.call(device).then(() => events.push("waited"));
      await engine.resetChat(false, request.model);
      await warm(engine, { ...request, onPromptProgress: () => events.push("progress") });
      device.sync = sync;
      return events;
    }"""
    events = main.run(script, {"messages": [SYSTEM], **MODEL})
    assert events[-2:] == ["waited", "progress"]


def test_the_search_through_a_date_does_not_reset_a_processor(main):
    main.run("() => engine.resetChat(false, 'chatml')")
    response_format = {"type": "json_object", "schema": '{"type": "string", "format": "date"}'}
    main.choice(messages=HELLO, response_format=response_format, **MODEL)
    assert main.seen()["resetCount"] == 1


def test_a_choice_of_a_label_resets_a_processor_once(main):
    main.choice(messages=HELLO, **MODEL)
    main.host("prepare", "chatml", None, False)
    main.run(
        "(request) => choose(engine, ['bug report', 'billing'], request)",
        {"messages": [SYSTEM, *HELLO], **MODEL},
    )
    assert main.seen()["resetCount"] == 1


def test_a_constrained_turn_carries_on_from_a_plain_one(main):
    first = main.choice(messages=[SYSTEM, *HELLO], script="Good day", **MODEL)
    messages = [SYSTEM, *HELLO, first["message"], user("More")]
    reused = main.likeliest(messages, options=BARE, **MODEL)
    assert main.seen()["text"].startswith("<|im_end|>\n<|im_start|>user\nMore")
    assert main.seen()["resetCount"] == 0
    assert reused == afresh(main, messages, options=BARE)


@pytest.mark.parametrize("reply", [ADA, "Not what the model wrote"])
def test_a_plain_turn_carries_on_from_a_constrained_one(main, reply):
    main.choice(PERSON, messages=[SYSTEM, *HELLO], script=ADA, options=BARE, **MODEL)
    messages = [SYSTEM, *HELLO, {"role": "assistant", "content": reply}, user("More")]
    reused = main.likeliest(messages, constrained=False, **MODEL)
    assert not any(word in main.seen()["text"] for word in ("Keep to", "Ada"))
    assert reused == afresh(main, messages, constrained=False)


def test_a_plain_turn_does_not_carry_on_from_what_a_constrained_one_replaced(main):
    first = main.choice(script="Good day", **MODEL)
    main.choice(PERSON, messages=[SYSTEM, user("Else")], script=ADA, **MODEL)
    messages = [*HELLO, first["message"], user("More")]
    assert main.likeliest(messages, constrained=False, **MODEL) == afresh(main, messages, constrained=False)


@pytest.mark.parametrize(
    "meddling",
    [
        "engine.completions.create({ model, prompt: 'Once', max_tokens: 2 })",
        "engine.forwardTokensAndSample([500, 600], true, model)",
        "(engine.resetChat(false, model), engine.forwardTokensAndSample(Array(99).fill(7), true, model))",
        """(async () => {
          const controller = new AbortController();
          const pipeline = engine.loadedModelIdToPipeline.get(model);
          pipeline.device.sync = () => {
            delete pipeline.device.sync;
            controller.abort();
          };
          const messages = [system, { role: "user", content: "long ".repeat(300) }];
          const request = { model, messages, signal: controller.signal };
          const error = await generate(engine, { regex: /a+/ }, request).catch((error) => error);
          if (error.name !== "AbortError") throw error;
        })()""",
    ],
    ids=["completion", "forward", "reset", "abort between chunks"],
)
def test_the_cache_is_never_stale(main, meddling):
    expected = afresh(main, [SYSTEM, *HELLO])
    main.run(f"([model, system]) => {meddling}", ["chatml", SYSTEM])
    assert main.likeliest([SYSTEM, *HELLO], **MODEL) == expected


def test_resetting_the_chat_waits_for_the_reply(main):
    request = {"model": "tiny", "messages": HELLO, "seed": 1, "stream": True, "max_tokens": 24}
    quiet, disturbed = main.run(
        """async (request) => {
          const texts = ["", ""];
          for (const index of [0, 1]) {
            for await (const { choices } of await engine.chat.completions.create(request)) {
              texts[index] += choices[0].delta.content ?? "";
              if (index === 1) await engine.resetChat(false, "tiny");
            }
          }
          return texts;
        }""",
        request | {"response_format": json_format({"type": "string", "minLength": 20, "maxLength": 20})},
    )
    assert quiet == disturbed
    assert main.host("inspect", "tiny")["cached"] == 0


def test_drafted_and_stepwise_logits_agree(main):
    text = "the quick brown fox jumps over the lazy dog and runs far away from the old farm"
    # A new attachment has not yet learnt that drafts are dear on a software adapter.
    main.attach({"tiny": "tiny", "chatml": "chatml"})

    def scores(script, drafts):
        grammar = {"type": "grammar", "grammar": "root ::= [a-z ]+"}
        options = {"drafts": drafts, "trace": True}
        request = {"messages": [user(f"Say: {text}")], "response_format": grammar, "options": options}
        choice = main.choice(script=script, **request, **MODEL)
        assert finished_text(choice) == script
        assert any(token["kind"] == "drafted" for token in choice["tokens"]) == drafts
        return main.seen()["scores"]

    # The script leaves the prompt's text, so some guesses are wrong and must be cut from the cache.
    script = text.replace("jumps", "hops").replace("runs", "walks")
    drafted, stepped = scores(script, True), scores(script, False)
    assert len(set(stepped)) > 10
    assert drafted == pytest.approx(stepped, abs=1e-3)


STEPWISE_SCORES = """async ([prompt, labels]) => {
  const { logitProcessor, tokenizer } = engine.loadedModelIdToPipeline.get("chatml");
  let row;
  logitProcessor.processLogits = (logits) => (row = logits.slice());
  const scores = [];
  for (const label of labels) {
    await engine.resetChat(false, "chatml");
    let [fed, score] = [prompt, 0];
    for (const id of [...tokenizer.encode(label), 2]) {
      await engine.forwardTokensAndSample(fed, fed.length > 1, "chatml");
      score += row[id] - Math.log(row.reduce((sum, logit) => sum + Math.exp(logit), 0));
      fed = [id];
    }
    scores.push(score);
  }
  delete logitProcessor.processLogits;
  return scores;
}"""


def test_the_rows_of_one_pass_equal_web_llms_own_steps(main):
    # Each is longer than the 8 rows that the library has room for.
    labels = ["one two three four five six seven eight nine", "one two three ten nine eight seven six five"]
    request = {"messages": HELLO, "extra_body": {"webconstrain": BARE | {"reusePrompt": False}}, **MODEL}
    main.host("prepare", "chatml")
    chosen = main.run("([labels, request]) => choose(engine, labels, request)", [labels, request])
    passes = main.host("inspect", "chatml")["passes"]
    assert len(passes) == 3

    first, second = main.run(STEPWISE_SCORES, [passes[0][:-7], labels])
    odds = chosen["probabilities"][labels[0]] / chosen["probabilities"][labels[1]]
    assert math.log(odds) == pytest.approx(first - second, abs=1e-2)
