"""A fine-tune's changed files, under web-llm's own tokenizer."""

import shutil

import pytest

from tests.browser.web_llm.driver import Engine, finished_text, rejection
from tests.packaging.support import CONFIG, read_json, update_json
from webconstrain import package

pytestmark = pytest.mark.slow


@pytest.fixture
def tuned(page, models):
    """Loads the Llama 2 variant, whose ids from 32000 are padding, with one of its files changed."""
    models.provide("llama2")
    files = models.folder / "llama2/resolve/main"
    package(files, models.folder / "llama2/bundle")

    def load(name, change):
        fields = read_json(files / name)
        change(fields)
        page.route(f"**/llama2/**/{name}", lambda route: route.fulfill(json=fields))
        engine = Engine(page, models, in_worker=False)
        engine.reload("llama2")
        return engine

    return load


def adding(token_id, content):
    def change(file):
        token = file["added_tokens"][0] | {"id": token_id, "content": content, "special": False}
        file["added_tokens"].append(token)

    return change


def test_a_bundle_from_before_a_token_was_added_in_the_padding(tuned):
    engine = tuned("tokenizer.json", adding(32000, "quince"))
    with rejection("bundle-mismatch", 'token 32000 is unused in the bundle and "quince" in the model'):
        engine.attach("llama2")
    engine.attach(None)


def test_web_llm_closes_a_gap_in_the_ids(tuned):
    engine = tuned("tokenizer.json", adding(32005, "quince"))
    assert (
        engine.run("() => engine.loadedModelIdToPipeline.get('llama2').tokenizer.idToToken(32000)")
        == "quince"
    )
    with rejection("needs-packaging", "the id 32005, but transformers reads it as 32000"):
        engine.attach(None)


def test_two_templates_with_different_markers(tuned):
    template = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}</s>{% endfor %}"
    engine = tuned("tokenizer_config.json", lambda config: config.update(chat_template=template))
    with rejection("needs-packaging", r"marks turns with .\[INST\]"):
        engine.attach(None)


def test_markers_that_a_tokenizer_model_has_under_other_names(page, models):
    models.provide("mistral")
    files = shutil.copytree(models.folder / "mistral/resolve/main", models.folder / "renamed")
    update_json(files / CONFIG, conv_template=None)
    added = {10: "<|im_start|>", 11: "<|im_end|>", 32768: "<|cue|>"}
    update_json(
        files / "tokenizer_config.json",
        added_tokens_decoder={i: {"content": name, "special": True} for i, name in added.items()},
        chat_template="{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}<|cue|>",
    )
    package(files, files / "bundle")
    engine = Engine(page, models, in_worker=False)
    engine.reload("mistral")
    engine.run("async () => void (await attach(engine, await loadBundle('/models/renamed/bundle')))")
    assert finished_text(engine.choice({"const": 1})) == "1"
    prompt = engine.seen()["passes"][0]
    assert (prompt[0], 11 in prompt, 32768 in prompt) == (10, True, True)
