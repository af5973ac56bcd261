"""Attaching, reloading and detaching."""

import pytest

from tests.browser.web_llm.driver import (
    HELLO,
    PERSON,
    Engine,
    Rejected,
    finished_text,
    json_format,
    rejection,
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


def test_a_bundle_of_another_tokenizer_is_refused_and_the_earlier_one_stays(engine):
    with rejection("bundle-mismatch", 'bundle for "mistral".*tokenizer of "tiny"'):
        engine.attach("mistral")
    assert finished_text(engine.choice(PAIR)) == "[true, null]"


def test_a_model_without_a_bundle_takes_no_constraint(engine):
    engine.attach({"chatml": "chatml"})
    with rejection("no-bundle", '"tiny"'):
        engine.create(PAIR)
    assert engine.choice(max_tokens=1)["finish_reason"] == "length"


def test_attaching_comes_before_loading_and_each_reload_is_checked(page, models):
    engine = Engine(page, models, in_worker=True)
    engine.attach("mistral")
    with rejection("bundle-mismatch", 'bundle for "mistral".*tokenizer of "tiny"'):
        engine.reload("tiny")
    with rejection("bundle-mismatch"):
        engine.attach("qwen")
    engine.reload("mistral")
    valid_value(engine.choice(PERSON), PERSON)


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


def test_a_stream_that_is_never_read_leaves_no_hooks(main):
    hooked = main.run(
        """async (request) => {
          await (await engine.chat.completions.create(request)).return();
          return Object.hasOwn(engine.loadedModelIdToPipeline.get("tiny"), "prefillStep");
        }""",
        {"model": "tiny", "messages": HELLO, "stream": True, "response_format": json_format(PAIR)},
    )
    assert not hooked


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
