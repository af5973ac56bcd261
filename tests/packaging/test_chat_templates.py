"""Chat templates: where they are found, what they may do, and what the audit learns from them."""

import json
import re
import shutil
from pathlib import Path

import pytest
import transformers

from tests.packaging.support import (
    CONFIG,
    read_json,
    refusal,
    update_json,
    warning_codes,
    write_json,
)
from tests.support.bundles import tokenizer_folder
from tests.support.paths import corpus
from webconstrain import package
from webconstrain.sandbox import client
from webconstrain.sandbox.features import UNSUPPORTED, unsupported_features
from webconstrain.sandbox.samples import render_sample

CHATML = """{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
WITH_TOOLS = "{{ tools | tojson }}" + CHATML
BOTH = {"default": CHATML, "tool_use": WITH_TOOLS}
AS_LIST = [{"name": name, "template": text} for name, text in BOTH.items()]
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_bytes(content.encode())
        else:
            update_json(folder / name, **content)


@pytest.mark.parametrize(
    ("files", "templates"),
    [
        ({"chat_template.jinja": "\ufeff" + CHATML.replace("\n", "\r\n")}, {"default": CHATML}),
        (
            {"tokenizer_config.json": {"chat_template": CHATML}, "chat_template.jinja": "\n"},
            {"default": CHATML},
        ),
        ({"tokenizer_config.json": {"chat_template": AS_LIST}}, BOTH),
        (
            {"tokenizer_config.json": {"chat_template": AS_LIST}, "chat_template.jinja": CHATML},
            {"default": CHATML},
        ),
        ({"chat_template.jinja": CHATML, "additional_chat_templates/tool_use.jinja": WITH_TOOLS}, BOTH),
        ({"chat_template.json": {"chat_template": CHATML}}, {"default": CHATML}),
    ],
)
def test_wherever_the_model_keeps_them(model, files, templates):
    write_files(model, files)
    manifest = package(model, strict=True).manifest
    assert manifest.chat_template.templates == templates
    assert any(name in manifest.sources["chat_template"] for name in files)


def test_a_model_without_one(model):
    assert package(model, strict=True).manifest.chat_template is None


@pytest.mark.parametrize("added_tokens_decoder", [None, {}])
def test_special_tokens_are_those_of_transformers(model, added_tokens_decoder):
    fields = {
        "chat_template": AS_LIST,
        "added_tokens_decoder": added_tokens_decoder,
        "add_bos_token": True,
        "bos_token": {"__type": "AddedToken", "content": "<|im_start|>"},
        "image_token": "<think>",
        "extra_special_tokens": {"audio_token": "</think>"},
    }
    write_files(
        model, {"tokenizer_config.json": fields, "special_tokens_map.json": {"pad_token": "<|im_end|>"}}
    )
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(model)
    expected = {"templates": BOTH, "special_tokens": tokenizer.special_tokens_map}
    assert len(tokenizer.special_tokens_map) == 5
    for given in (model, tokenizer):
        assert package(given).manifest.chat_template.model_dump() == expected


def test_a_file_that_the_user_names(cli, model, tmp_path):
    write_files(model, {"chat_template.jinja": "{% broken %}"})
    write_files(tmp_path, {"mine.jinja": "{{ bos_token }}" + CHATML})
    write_json(tmp_path / "base.json", {"chat_template": AS_LIST, "bos_token": "<s>", "eos_token": "</s>"})

    printed = json.loads(cli("package", model, "--chat-template", "mine.jinja", "--strict", "--json").out)
    assert [note["code"] for note in printed["notes"]] == ["special-token-unstated"]
    assert printed["sample_prompt"].endswith("France?<|im_end|>\n<|im_start|>assistant\n")

    carried = package(model, chat_template=tmp_path / "base.json", strict=True).manifest.chat_template
    tokens = carried.special_tokens
    assert (carried.templates, tokens["bos_token"], tokens["eos_token"]) == (BOTH, "<s>", "<|im_end|>")

    assert refusal(model, chat_template=CHATML).code == "not-found"
    assert refusal(model, chat_template=model / CONFIG).code == "chat-template-broken"
    assert refusal(model, chat_template=model / "chat_template.jinja").code == "chat-template-broken"
    assert "--chat-template" in str(refusal(model, template=tmp_path / "mine.jinja"))


def test_a_tokenizer_file_alone_gives_its_own_special_tokens(tmp_path):
    write_files(tmp_path, {"mine.jinja": "{{ bos_token + messages[0].content + eos_token }}"})
    bundle = package(tokenizer_folder("mistral-spm"), chat_template=tmp_path / "mine.jinja")
    assert bundle.manifest.chat_template.special_tokens == {"bos_token": "<s>", "eos_token": "</s>"}


def test_a_login_that_was_saved_beside_the_tokens_is_not_published(model):
    fields = {"chat_template": "{{ cue_token }}" + CHATML, "use_auth_token": "hf_private", "cue_token": "Q:"}
    update_json(model / "tokenizer_config.json", **fields)
    bundle = package(model)
    assert b"hf_private" not in bundle.manifest.to_bytes()
    assert bundle.manifest.chat_template.special_tokens["cue_token"] == "Q:"


def test_inspect_shows_a_sample_prompt(cli, model):
    write_files(model, {"chat_template.jinja": "\x1b[2J" + CHATML})
    cli("package", model, "-o", "out")
    shown = cli("inspect", "out").out
    assert r"sample prompt   \x1b[2J<|im_start|>user\n" in shown
    assert r"What is the capital of France?<|im_end|>\n" in shown


@pytest.mark.parametrize(
    ("template", "phrase"),
    [
        ("\n{% if %}", "not valid Jinja at line 2"),
        ("{{ raise_exception('Only poems, please') }}", '"Only poems, please"'),
        ("{{ lipsum.__globals__.os.getcwd() }}", "unsafe"),
        ("{% include 'tokenizer.json' %}", "no loader"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
        ("{% for _ in range(99999) %}{{ messages }}{% endfor %}", "more than 100,000 characters"),
        ("{{ messages[0].role * 2 ** 30 }}", "MiB of memory"),
        ("{% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}", "does not finish"),
    ],
)
def test_a_broken_template_is_a_warning_that_says_how(model, monkeypatch, template, phrase):
    monkeypatch.setattr(client, "MAX_RENDER_SECONDS", 1)
    write_files(model, {"chat_template.jinja": template})
    (warning,) = package(model).manifest.warnings
    assert (warning.code, phrase in warning.message) == ("chat-template-broken", True), warning.message


@pytest.mark.parametrize(
    ("templates", "phrase"),
    [({"default": "{{ 1 / 0 }}"}, "division by zero"), ({"rag": CHATML}, "named 'default'")],
)
def test_inspect_says_why_there_is_no_sample(cli, model, templates, phrase):
    update_json(model / "tokenizer_config.json", chat_template=templates)
    assert phrase in cli("package", model, "-o", "out").err
    assert re.search(f"sample prompt +none: .*{phrase}", cli("inspect", "out").out)


def test_a_template_that_no_manifest_can_hold(model):
    write_files(model, {"chat_template.jinja": CHATML, "additional_chat_templates/rag.jinja": "x" * 2**20})
    assert refusal(model).code == "too-large"


def test_a_template_that_reads_only_parts_and_marks_its_generation():
    template = (
        "{% for m in messages %}{% generation %}{{ m.content[0].text }}!{% endgeneration %}{% endfor %}"
    )
    assert render_sample(template, {}).after_last_answer == "!"


@pytest.mark.parametrize("options", [{"stop_tokens": [0]}, {"template": "redpajama_chat"}])
def test_the_users_stop_tokens_gain_the_end_of_turn(model, options):
    update_json(model / CONFIG, conv_template=None)
    write_files(model, {"chat_template.jinja": CHATML})
    bundle = package(model, **options)
    assert (bundle.stop_token_ids, warning_codes(bundle)) == ([0, 2], ["stop-token-repaired"])


@pytest.mark.parametrize(
    ("name", "eos", "stops"),
    [
        ("qwen3", "<|endoftext|>", [151643, 151645]),
        pytest.param("gemma3", "<eos>", [1, 106], marks=pytest.mark.slow),
    ],
)
def test_a_chat_model_that_kept_its_base_models_eos(tmp_path, name, eos, stops):
    shutil.copytree(tokenizer_folder(name), tmp_path, dirs_exist_ok=True)
    update_json(tmp_path / "tokenizer_config.json", eos_token=eos)
    bundle = package(tmp_path)
    assert (bundle.stop_token_ids, warning_codes(bundle)) == (stops, ["stop-token-repaired"])
    assert f'"eos_token_id": {stops}' in bundle.manifest.warnings[0].message


# The EOS of each publisher's base model, and the token that ends the chat model's turn.
ENDINGS = read_json(Path(__file__).with_name("turn-endings.json"))


@pytest.mark.parametrize(("name", "endings"), ENDINGS.items())
def test_published_templates(model, name, endings):
    template = (corpus() / f"chat-templates/{name}.jinja").read_text()
    added = read_json(model / "tokenizer.json")["added_tokens"]
    markers = {endings[0], *re.findall(r"<[^<>\s'\"]+>|\[/?[A-Z_]+\]", template)}
    markers -= {token["content"] for token in added}
    added += [added[0] | {"id": i, "content": text} for i, text in enumerate(sorted(markers), 489)]
    update_json(model / "tokenizer.json", added_tokens=added)
    (model / CONFIG).unlink()
    update_json(
        model / "tokenizer_config.json", chat_template=template, eos_token=endings[0], bos_token="<s>"
    )
    bundle = package(model)
    assert {stop.text for stop in bundle.manifest.stop_tokens} == set(endings)
    assert warning_codes(bundle) == ["stop-token-repaired"] * (len(endings) - 1)

    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(model)
    expected = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True, tokenize=False)
    assert render_sample(template, bundle.manifest.chat_template.special_tokens).prompt == expected


@pytest.mark.parametrize(("feature", "example"), UNSUPPORTED.items())
def test_each_feature_that_the_engines_lack_is_found(feature, example):
    assert unsupported_features(f"a\n{example}") == {feature: 2}


def test_what_only_looks_like_such_a_feature_is_not_found():
    source = """{% with a = 1, b = 2 %}{% set c, d = a, b %}{% endwith %}{# {% include 'a' %} #} 0x10, é
    {% for block, random in x.items() if f(1, 2) %}{{ x.center ~ x.print ~ '| pprint' }}{% endfor %}
    {{ x | selectattr('test') | map(attribute='slice') | join('filter') }}{% raw %}{{ 1, 2 }}{% endraw %}"""
    assert unsupported_features(source) == {}
    by_name = "{{ x | map('pprint') | selectattr('a', 'escaped') }}"
    assert unsupported_features(by_name).keys() == {"the filter `pprint`", "the test `escaped`"}


def test_a_template_that_the_engines_cannot_run_is_refused(model):
    write_files(model, {"chat_template.jinja": CHATML + "{% if tools %}{{ tools | pprint }}{% endif %}"})
    error = refusal(model)
    assert (error.code, "the filter `pprint` (line 6)" in str(error)) == ("chat-template-broken", True)
    write_files(model, {"chat_template.jinja": CHATML + "{#" + "x" * 200_000 + "#}"})
    assert refusal(model).code == "too-large"
