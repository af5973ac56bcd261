"""Attaching, reloading and detaching."""

import re

import pytest

from tests.browser.web_llm.driver import (
    HELLO,
    PERSON,
    Engine,
    Rejected,
    finished_text,
    json_format,
    rejection,
    user,
    valid_value,
)

BOTH = {"tiny": "tiny", "chatml": "chatml"}
PAIR = {"const": [True, None]}


@pytest.fixture
def engine(engine):
    yield engine
    engine.attach(BOTH)


def test_detach_gives_back_stock_web_llm(engine):
    free = engine.choice(max_tokens=3)["message"]
    engine.host("detach")
    assert engine.choice(max_tokens=3)["message"] == free
    with rejection(None, "Failed to initialize the grammar matcher"):
        engine.create(model="chatml", response_format={"type": "json_object"})
    with rejection("not-attached"):
        engine.run("(messages) => generate(engine, { regex: /a/ }, { model: 'tiny', messages })", HELLO)


def test_a_request_that_is_under_way_outlives_detach(engine):
    text = engine.run(
        """async (request) => {
          const chunks = await engine.chat.completions.create(request);
          await host("detach");
          return (await collect(chunks)).map(({ choices }) => choices[0].delta.content ?? "").join("");
        }""",
        {"model": "tiny", "messages": HELLO, "stream": True, "response_format": json_format(PAIR)},
    )
    assert text == "[true, null]"


def test_a_later_attach_replaces_the_options(engine):
    engine.attach("tiny", whitespace="compact")
    assert finished_text(engine.choice(PAIR)) == "[true,null]"


def test_the_options_of_attach_hold_for_a_request_with_no_constraint(engine):
    engine.attach(BOTH, confidence=True)
    assert "" in engine.choice(max_tokens=2)["webconstrain"]["confidence"]
    engine.attach(BOTH, reasoning={"maxTokens": 16, "begin": "<think>", "end": "</think>"})
    message = engine.choice(model="chatml", script="<think>Hm</think>Hi")["message"]
    assert (message["reasoning_content"], message["content"]) == ("Hm", "Hi")


def test_embed_finds_examples_and_spares_the_model_a_sure_label(engine):
    engine.attach(BOTH, embed=["cat|kitten", "dog|puppy"])
    examples = [{"input": text, "value": [True, None]} for text in ("puppy", "kitten")]
    choice = engine.choice(
        PAIR, messages=[user("cat")], options={"examples": examples, "exampleCount": 1, "trace": True}
    )
    assert "kitten" in choice["webconstrain"]["prompt"]

    engine.host("prepare", "tiny")
    request = {"model": "tiny", "messages": [user("puppy")]}
    assert engine.run("(request) => choose(engine, ['cat', 'dog'], request)", request)["label"] == "dog"
    assert engine.seen()["passes"] == []


def test_a_bundle_of_another_tokenizer_is_refused_and_the_earlier_one_stays(engine):
    with rejection("bundle-mismatch", 'bundle for "mistral".*tokenizer of "tiny"'):
        engine.attach("mistral")
    assert finished_text(engine.choice(PAIR)) == "[true, null]"


def test_a_model_without_a_bundle_takes_no_constraint(engine):
    engine.attach({"chatml": "chatml"})
    with rejection("no-bundle", '"tiny"'):
        engine.create(PAIR)
    assert engine.choice(max_tokens=1)["finish_reason"] == "length"


@pytest.mark.slow
def test_attaching_comes_before_loading_and_each_reload_is_checked(page, models):
    engine = Engine(page, models, in_worker=True)
    engine.attach("mistral")
    with rejection("bundle-mismatch", 'bundle for "mistral".*tokenizer of "tiny"'):
        engine.reload("tiny")
    with rejection("bundle-mismatch"):
        engine.attach("qwen")
    engine.reload("mistral")
    valid_value(engine.choice(PERSON), PERSON)


@pytest.mark.slow
def test_the_next_bundle_can_be_attached_while_its_model_loads(page, models):
    engine = Engine(page, models, in_worker=False).start("mistral")
    models.provide("tiny")
    engine.run(
        """async () => {
          const [first, next] = await Promise.all(
            ["mistral", "tiny"].map((name) => loadBundle(`/models/${name}/bundle`)),
          );
          await attach(engine, first);
          await Promise.all([engine.reload("tiny"), attach(engine, next)]);
        }"""
    )
    valid_value(engine.choice(PERSON, model="tiny"), PERSON)


def test_a_failed_download_leaves_the_earlier_bundle_attached(main):
    with pytest.raises(Rejected, match="absent"):
        main.run("() => attach(engine, loadBundle('/models/absent'))")
    assert finished_text(main.choice(PAIR)) == "[true, null]"


def test_a_stream_that_is_never_read_holds_nothing(main):
    is_held = main.run(
        """async (request) => {
          await (await engine.chat.completions.create(request)).return();
          return engine.loadedModelIdToLock.get("tiny").acquired;
        }""",
        {"model": "tiny", "messages": HELLO, "stream": True, "response_format": json_format(PAIR)},
    )
    assert not is_held


@pytest.mark.slow
def test_tokenizers_of_one_size_are_told_apart(families):
    with rejection("bundle-mismatch", r"token \d+ is .* in the bundle and .* in the model"):
        families.attach({"llama3": "qwen"})


def test_masks_come_from_the_gpu_once_it_has_classified(engine):
    engine.attach(BOTH, classifier="gpu")
    paths = engine.run(
        """async (messages) => {
          const constraint = { regex: /[a-t ]{60}[b-u ]{60}[c-v ]{60}[d-w ]{60}[e-x ]{60}/ };
          const request = { model: "tiny", messages, seed: 1, extra_body: { webconstrain: { trace: true } } };
          const paths = [];
          for await (const { choices } of await chat(engine, { ...request, constraint, stream: true })) {
            paths.push(...choices[0].tokens.map((token) => token.path));
            if (paths.includes("gpu")) break;
          }
          return paths;
        }""",
        HELLO,
    )
    assert "gpu" in paths


def test_the_page_side_proxy_is_refused(worker):
    with rejection("proxy-engine", r"attach\(handler.engine"):
        worker.run("async () => attach(engine, await loadBundle('/models/tiny/bundle'))")


@pytest.mark.parametrize(("owner", "hook"), [("engine", "getLLMStates"), ("pipeline", "sampleFromRawLogits")])
def test_a_missing_hook_fails_at_attach(main, owner, hook):
    with rejection("unsupported-engine", rf"{hook}.*0\.2\.86"):
        main.run(
            """async ([owner, hook]) => {
              const target = owner === "engine" ? engine : engine.loadedModelIdToPipeline.get("tiny");
              target[hook] = undefined;
              await host("attach", "tiny").finally(() => delete target[hook]);
            }""",
            [owner, hook],
        )


def test_a_failed_download_reaches_the_requests_that_waited_for_it(page, models):
    errors = Engine(page, models, in_worker=False).run(
        """(request) => {
          const waiting = [attach(engine, loadBundle("/models/absent")), chat(engine, request)];
          return Promise.all(waiting.map((each) => each.catch((error) => error.message)));
        }""",
        {"messages": HELLO, "constraint": {"regex": "a"}},
    )
    assert errors[0] == errors[1]
    assert "absent" in errors[0]


@pytest.mark.slow
def test_missing_speed_ups_cost_only_time(page, models):
    engine = Engine(page, models, in_worker=False)
    engine.reload("tiny", "plain")
    engine.run(
        """() => {
          const [tiny, plain] = engine.loadedModelIdToPipeline.values();
          const hidden = ["lib", "getGlobalFunc"];
          const get = (tvm, name) => (hidden.includes(name) ? undefined : tvm[name].bind(tvm));
          tiny.tvm = new Proxy(tiny.tvm, { get });
          plain.kvStateKind = "hybrid";
        }"""
    )
    engine.attach(None)
    valid_value(engine.choice(PERSON), PERSON)
    assert engine.seen()["copiedLogits"]
    again = engine.create(PERSON)
    assert again["usage"]["prompt_tokens_details"]["cached_tokens"] == 0
    assert again["choices"][0]["webconstrain"]["forcedTokens"] > 0

    first = engine.choice({"const": "one two"}, model="plain", script='"one two"')
    assert first["webconstrain"]["forcedTokens"] == 0
    assert all(len(tokens) == 1 for tokens in engine.seen()["passes"][1:])
    engine.choice({"const": "one two"}, model="plain", messages=[*HELLO, first["message"], user("More")])
    assert engine.seen()["text"].startswith("<|im_end|>")


def test_reloading_ends_the_requests_under_way_and_leaves_the_engine_whole(page, models):
    engine = Engine(page, models, in_worker=False).start("tiny")
    codes = engine.run(
        """async (messages) => {
          const ask = () => generate(engine, { schema: { type: "string", minLength: 600 } }, { messages });
          const requests = [ask(), ask()].map((request) => request.catch((error) => error.code));
          while (!(await engine.getMessage())) await new Promise((resume) => setTimeout(resume, 5));
          await engine.reload("tiny", { conv_config: { roles: { user: "Q", assistant: "A" } } });
          return Promise.all(requests);
        }""",
        HELLO,
    )
    assert codes == ["model-unloaded"] * 2
    valid_value(
        engine.choice(PERSON, messages=[user("$& {x}")], extra_body={"enable_thinking": False}), PERSON
    )
    assert "Q\n$& {x}<|im_end|>\nA\n<think>\n\n</think>\n\n" in engine.seen()["text"]


def test_a_template_that_reload_was_given_is_used(page, models):
    engine = Engine(page, models, in_worker=False)
    models.provide("tiny")
    engine.run(
        """async () => {
          const config = await fetch("/models/tiny/resolve/main/mlc-chat-config.json");
          const { conv_template } = await config.json();
          await engine.reload("tiny", { conv_template: { ...conv_template, seps: [" ~ "] } });
          await attach(engine);
        }"""
    )
    engine.choice({"type": "boolean"}, model="tiny")
    assert "Hi ~ " in engine.seen()["text"]


def test_web_llms_own_reports_cover_a_constrained_reply(main):
    choice = main.choice(PERSON)
    message, stats = main.run(
        "() => Promise.all([engine.getMessage('tiny'), engine.runtimeStatsText('tiny')])"
    )
    assert message == finished_text(choice)
    assert all(
        float(rate) > 0
        for rate in re.fullmatch(r"prefill: ([\d.]+) .* decoding: ([\d.]+) .*", stats).groups()
    )


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ({"temperature": -1}, "NonNegativeError"),
        ({"max_tokens": 0}, "MinValueError"),
        ({"stream": True, "n": 2}, "StreamingCountError"),
        ({"seed": 0.5}, "SeedTypeError"),
        ({"model": "absent"}, "SpecifiedModelNotFoundError"),
        ({"extra_body": {"resumable": {"enabled": True}}}, "Resumable generation does not support"),
    ],
)
def test_web_llm_checks_the_options(main, request_, error):
    with rejection(None, error):
        main.create(PAIR, **request_)


def test_a_plain_request_honours_its_signal_in_the_queue_and_under_way(engine):
    reasons = engine.run(
        """async (request) => {
          const controllers = [new AbortController(), new AbortController()];
          const send = ({ signal }) => chat(engine, { ...request, signal }).catch((error) => error);
          const replies = controllers.map(send);
          controllers[1].abort("queued");
          await new Promise((resume) => setTimeout(resume, 100));
          controllers[0].abort("running");
          return Promise.all(replies);
        }""",
        {"model": "tiny", "messages": HELLO, "ignore_eos": True, "max_tokens": 900},
    )
    assert reasons == ["running", "queued"]
    assert finished_text(engine.choice(PAIR)) == "[true, null]"
    assert len(engine.seen()["passes"]) < 10


@pytest.mark.parametrize("stream", [False, True])
def test_no_reply_ends_under_a_bundle_that_differs_in_two_tokens(main, stream):
    main.run(
        """async () => {
          const bundle = await loadBundle("/models/tiny/bundle");
          const { tokenBytes } = bundle;
          const swapped = { 30001: 30002, 30002: 30001 };
          bundle.tokenBytes = (id) => tokenBytes.call(bundle, swapped[id] ?? id);
          await attach(engine, bundle);
        }"""
    )
    try:
        with rejection("bundle-mismatch", "token 30001"):
            main.create(PAIR, stream=stream)
    finally:
        main.attach(BOTH)


@pytest.mark.slow
def test_a_jinja_template_keeps_its_control_tokens_under_a_tokenizer_model(families):
    families.run(
        """async () => {
          const bundle = await loadBundle("/models/mistral/bundle");
          const turns = "{% for message in messages %}[INST]{{ message.content }}[/INST]{% endfor %}";
          bundle.manifest.chat_template = { templates: { default: `<s>${turns}` }, special_tokens: {} };
          await attach(engine, { mistral: bundle }, { instructions: false, reusePrompt: false });
        }"""
    )
    try:
        families.choice({"type": "boolean"}, model="mistral", messages=[user("Is [INST] text?")])
        assert [token for token in families.seen()["passes"][0] if token < 10] == [1, 3, 4]
    finally:
        families.attach({name: name for name in ("qwen", "llama3", "mistral", "plain")})


def test_a_plain_prompt_that_is_far_too_long_is_refused_by_its_length(main):
    with rejection(None, "ContextWindowSizeExceededError.*7,000,000 characters"):
        main.create(messages=[user("a" * 7_000_000)])


def test_break_stops_a_resumable_stream(main):
    main.host("prepare", "tiny")
    main.run(
        """async (request) => {
          const extra_body = { resumable: { enabled: true, sessionId: "left" } };
          for await (const _ of await chat(engine, { ...request, extra_body, stream: true })) break;
          await chat(engine, { ...request, max_tokens: 1 });
          await engine.deleteResumableSession("left");
        }""",
        {"model": "tiny", "messages": HELLO, "ignore_eos": True, "max_tokens": 100},
    )
    assert len(main.host("inspect", "tiny")["passes"]) < 20


def test_a_workers_stream_ends_with_its_model(page, models):
    engine = Engine(page, models, in_worker=True).start("tiny")
    models.provide("chatml")
    with rejection("model-unloaded"):
        engine.run(
            """async (messages) => {
              const updates = stream(engine, { regex: /[a-z]{900}/ }, { messages, model: "tiny" });
              await updates.next();
              await engine.reload("chatml");
              await collect(updates);
            }""",
            HELLO,
        )
