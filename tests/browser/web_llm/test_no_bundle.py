"""`attach(engine)` makes each model's bundle from the model's own files."""

import pytest

from tests.browser.web_llm.driver import PERSON, Engine, finished_text, rejection, valid_value

PAIR = {"const": [True, None]}


def test_it_follows_reload_and_downloads_no_tokenizer_twice(page, models):
    requested = []
    page.on("request", lambda request: requested.append(request.url.removeprefix(models.origin)))
    engine = Engine(page, models, in_worker=False)
    engine.reload("tiny")
    engine.attach("tiny")
    with_bundle = engine.choice(PERSON)["message"]

    engine.attach(None)
    assert engine.choice(PERSON)["message"] == with_bundle
    assert requested.count("/models/tiny/resolve/main/tokenizer.json") == 1

    page.route("**/models/**", lambda route: route.abort())
    engine.attach(None, whitespace="compact")
    assert finished_text(engine.choice(PAIR)) == "[true,null]"
    page.unroute("**/models/**")

    engine.reload("llama2")
    valid_value(engine.choice(PERSON), PERSON)
    assert engine.seen()["passes"][0][0] == 1
    assert "[INST]" in engine.seen()["text"]


def test_a_stop_id_that_is_text_is_repaired_with_one_warning(page, models):
    engine = Engine(page, models, in_worker=False)
    engine.reload("chatml")
    engine.run("() => attach(engine, undefined, { onWarning: (each) => (self.told ??= []).push(each) })")
    assert [finished_text(engine.choice({"const": "#"})) for _ in range(2)] == ['"#"'] * 2
    [warning] = engine.run("() => told")
    assert (warning["code"], '"#"' in warning["message"]) == ("stop-token-repaired", True)


def test_only_a_field_that_shapes_the_prompt_replaces_the_jinja_template(page, models):
    engine = Engine(page, models, in_worker=False)
    engine.reload("tiny")
    template = "{% for m in messages %}<|im_start|>{{ m.content }} in Jinja<|im_end|>{% endfor %}"
    config = {"eos_token": "<|im_end|>", "chat_template": template}
    page.route("**/tokenizer_config.json", lambda route: route.fulfill(json=config))
    engine.attach(None)
    stops = {"stop_token_ids": [0, 2], "stop_str": ["END"], "seps": ["<|im_end|>\n"]}
    for conv_config, expected in [(stops, "Hi in Jinja"), ({"seps": [" ~ "]}, "Hi ~ ")]:
        engine.run("(conv_config) => engine.reload('tiny', { conv_config })", conv_config)
        engine.choice({"type": "boolean"})
        assert expected in engine.seen()["text"]


@pytest.mark.slow
def test_another_store_than_the_cache_api(page, models):
    engine = Engine(page, models, in_worker=False)
    engine.run("() => { engine.appConfig.cacheBackend = 'indexeddb'; }")
    engine.attach(None)
    engine.reload("tiny")
    valid_value(engine.choice(PERSON), PERSON)
    assert engine.run("() => caches.keys()") == []

    page.route("**/tokenizer.json", lambda route: route.fulfill(status=500))
    with rejection("no-bundle", "tokenizer.json.*500.*webconstrain package tiny"):
        engine.attach(None)

    with rejection("no-bundle", "has no tokenizer.json.*webconstrain package mistral"):
        engine.reload("mistral")
    assert engine.choice(max_tokens=1)["finish_reason"] == "length"


def test_a_template_that_cannot_be_fetched_is_not_taken_for_absent(page, models):
    engine = Engine(page, models, in_worker=False)
    engine.reload("tiny")
    page.route("**/tokenizer_config.json", lambda route: route.fulfill(json={"eos_token": "<|im_end|>"}))
    page.route("**/chat_template.jinja", lambda route: route.fulfill(status=503))
    with rejection("no-bundle", "chat_template.jinja.*503"):
        engine.attach(None)

    page.route("**/chat_template.jinja", lambda route: route.fulfill(status=403))
    engine.attach(None)
    page.route("**/chat_template.jinja", lambda route: route.fulfill(status=503))
    with rejection("no-bundle", "chat_template.jinja.*503"):
        engine.attach(None)

    # That the file does not exist is remembered, so the app also starts offline.
    page.route("**/chat_template.jinja", lambda route: route.fulfill(status=404))
    engine.attach(None)
    page.route("**/models/**", lambda route: route.abort())
    engine.attach(None)
    assert finished_text(engine.choice(PAIR)) == "[true, null]"
