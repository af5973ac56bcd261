"""Stop tokens, size and template, from each generation of config."""

import numpy
import pytest

from tests.packaging.support import (
    CONFIG,
    note_codes,
    read_json,
    refusal,
    tokens_of,
    update_json,
    warning_codes,
    write_json,
)
from webconstrain import package
from webconstrain.model.families import built_in_templates

REPAIRED = ["stop-token-repaired"]


def conversation(ids, stop_str=(), name="custom"):
    return {"name": name, "stop_token_ids": ids, "stop_str": stop_str}


def forget_eos(model):
    update_json(model / CONFIG, eos_token_id=None)
    update_json(model / "tokenizer_config.json", eos_token=None)


@pytest.mark.parametrize(
    ("fields", "options", "stops", "warnings"),
    [
        ({}, {}, [2], []),
        ({}, {"stop_tokens": ["<|endoftext|>", 1]}, [0, 1], []),
        ({}, {"stop_tokens": "#"}, [5], ["stop-token-ordinary"]),
        ({}, {"template": "redpajama_chat"}, [2], []),
        ({"conv_template": conversation([0], ["<|im_end|>"])}, {}, [0, 2], REPAIRED),
        ({"conv_template": conversation([0], ["#", "<|im_end|> "])}, {}, [0], []),
        ({"conv_template": conversation([0, 0, 2])}, {}, [0, 2], []),
        ({"conv_template": conversation([0.0]), "eos_token_id": 2.0}, {}, [0], []),
        ({"conv_config": {"stop_token_ids": [1]}}, {}, [1, 2], REPAIRED),
        ({"conv_config": {"stop_token_ids": [1], "stop_str": []}}, {}, [1], []),
        ({"conv_config": {"system_message": "Hello"}}, {}, [2], []),
        ({"conv_template": "chatml", "conv_config": {"stop_tokens": [0], "stop_str": "x"}}, {}, [0], []),
        ({"conv_template": "redpajama_chat"}, {}, [0], []),
        ({"conv_template": "chatml"}, {"template": "redpajama_chat"}, [0], []),
        ({"conv_template": conversation([], name="redpajama_chat")}, {}, [0], []),
        ({"conv_template": "vicuna_v1.1"}, {}, [2], ["template-unknown"]),
        ({"conv_template": None, "eos_token_id": [0]}, {}, [0, 2], []),
        ({"conv_template": None, "eos_token_id": 5}, {}, [2], REPAIRED),
        ({"conv_template": conversation([5], ["<|endoftext|>", "###"])}, {}, [0, 2], REPAIRED),
        ({"conv_template": conversation([1, 9999])}, {}, [1, 2], REPAIRED),
        ({"conv_template": conversation([-1])}, {}, [2], REPAIRED),
        ({"conv_template": conversation([511])}, {}, [2], REPAIRED),
        ({"conv_template": conversation([5])}, {"template": "redpajama_chat"}, [0], REPAIRED),
        ({"conv_template": "qwen2"}, {}, [0, 2], REPAIRED),
    ],
)
def test_stop_tokens(model, fields, options, stops, warnings):
    update_json(model / CONFIG, **fields)
    bundle = package(model, **options)
    assert (bundle.stop_token_ids, warning_codes(bundle)) == (stops, warnings)
    assert [bundle.token_bytes(stop) for stop in stops] == [b""] * len(stops)


def test_a_repair_shows_both_sides_and_the_line_to_change(model, tmp_path):
    update_json(model / CONFIG, conv_template=conversation([5], ["<|im_end|>"]))
    bundle = package(model, tmp_path / "out")
    (warning,) = read_json(tmp_path / "out/webconstrain.json")["warnings"]
    for part in ("conv_template.stop_token_ids", "'#'", "2 '<|im_end|>'", '"stop_token_ids": [2]'):
        assert part in warning["message"]
    assert bundle.token_bytes(5) == b"#"

    assert refusal(model, output=tmp_path / "strict", strict=True).code == "stop-token-repaired"
    assert not (tmp_path / "strict").exists()


def test_an_added_marker_is_a_sound_stop_without_the_special_flag(model):
    marker = tokens_of(package(model)).index(b"</think>")
    update_json(model / CONFIG, conv_template=conversation([marker]))
    bundle = package(model, strict=True)
    assert (bundle.stop_token_ids, bundle.control_tokens[marker]) == ([marker], "</think>")
    assert note_codes(bundle) == ["stop-token-unlisted"]


def test_the_named_template_repairs_when_nothing_else_can(model):
    forget_eos(model)
    update_json(model / CONFIG, conv_template=conversation([5], ["<human>"], "redpajama_chat"))
    assert package(model).stop_token_ids == [0]


@pytest.mark.parametrize("conv_template", [None, "retired", conversation([5])])
def test_a_name_alone_never_makes_a_stop_token(model, conv_template):
    forget_eos(model)
    update_json(model / CONFIG, conv_template=conv_template)
    error = refusal(model)
    assert error.code == "no-stop-token"
    assert "--stop-token" in str(error) and "2 '<|im_end|>'" in str(error)


@pytest.mark.parametrize(
    ("token", "code"), [(512, "stop-token-range"), ("<|eot|>", "stop-token-unknown"), (2.0, "bad-option")]
)
def test_a_bad_stop_option(model, token, code):
    assert refusal(model, stop_tokens=[token]).code == code


@pytest.mark.parametrize("size", [0, -1, "512", 512.0, True])
def test_a_bad_size_option(model, size):
    assert refusal(model, vocab_size=size).code == "bad-option"


@pytest.mark.parametrize("stops", [numpy.int64(1), numpy.array(1), numpy.array([1]), [numpy.array(1)]])
def test_options_may_be_an_array_librarys_numbers(model, stops):
    bundle = package(model, stop_tokens=stops, vocab_size=numpy.int64(640))
    assert (bundle.stop_token_ids, bundle.vocab_size) == ([1], 640)


@pytest.mark.parametrize("section", ["text_config", "llm_config", "language_config"])
def test_a_plain_hugging_face_model(model, section):
    (model / CONFIG).unlink()
    write_json(model / "generation_config.json", {"eos_token_id": [0]})
    write_json(model / "config.json", {section: {"vocab_size": 500, "eos_token_id": 1}})
    manifest = package(model).manifest
    assert manifest.vocab_size == 500
    assert [(stop.id, stop.source) for stop in manifest.stop_tokens] == [
        (0, "generation_config.json: eos_token_id"),
        (1, f"config.json: {section}.eos_token_id"),
        (2, "tokenizer_config.json: eos_token"),
    ]


@pytest.mark.parametrize(
    ("fields", "options", "size", "warnings"),
    [
        ({}, {}, 512, []),
        ({}, {"vocab_size": 640}, 640, []),
        ({"vocab_size": None}, {}, 489, []),
        ({"vocab_size": None, "model_config": {"vocab_size": 496}}, {}, 496, []),
        ({"model_config": {"vocab_size": 496}}, {}, 512, ["vocab-size-clash"]),
        ({"vocab_size": 32000}, {}, 32000, ["vocab-size-padding"]),
    ],
)
def test_the_size_is_the_models_and_padding_is_empty(model, fields, options, size, warnings):
    update_json(model / CONFIG, **fields)
    bundle = package(model, **options)
    assert (bundle.vocab_size, warning_codes(bundle)) == (size, warnings)
    assert not any(tokens_of(bundle)[489:])


def test_only_a_control_token_that_is_no_stop_may_lie_past_the_model(model):
    added = {i: {"content": f"<{i}>", "special": True} for i in range(489, 513)}
    update_json(model / "tokenizer_config.json", added_tokens_decoder=added)
    assert note_codes(package(model)) == ["control-tokens-dropped"]
    assert refusal(model, vocab_size=488).code == "tokenizer-too-large"
    update_json(model / CONFIG, eos_token_id=512)
    assert refusal(model).code == "tokenizer-too-large"


@pytest.mark.parametrize(
    ("fields", "findings"),
    [
        ({"tokenizer_info": None}, ["vocab-type-unstated"]),
        ({"tokenizer_info": None, "token_table_postproc_method": "byte_level"}, []),
        ({"tokenizer_info": None, "token_table_postproc_method": "byte_fallback"}, ["vocab-type-clash"]),
        ({"tokenizer_info": {"token_postproc_method": "byte_fallback"}}, ["vocab-type-clash"]),
        (
            {"tokenizer_info": {"token_postproc_method": "byte_level", "strip_space_in_decode": True}},
            ["leading-space-clash"],
        ),
    ],
)
def test_the_tokenizer_decides_the_type_whatever_the_config_says(model, fields, findings):
    expected = package(model).manifest.payload
    update_json(model / CONFIG, **fields)
    bundle = package(model)
    assert (bundle.manifest.payload, bundle.manifest.vocab_type) == (expected, "byte_level")
    assert warning_codes(bundle) + note_codes(bundle) == findings


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (CONFIG, {"use_embedding_model": True}),
        (CONFIG, {"model_task": "embedding"}),
        ("config.json", {"model_type": "xlm-roberta"}),
        ("config.json", {"architectures": ["Qwen2ForSequenceClassification"]}),
        ("config_sentence_transformers.json", {}),
    ],
)
def test_embedding_models_are_refused(model, name, fields):
    update_json(model / name, **fields)
    assert refusal(model).code == "embedding-model"


def test_every_built_in_template_has_stop_tokens():
    assert len([spec for spec in built_in_templates().values() if spec.stop_token_ids]) == 53


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.toml", '\ufeffstop_str = ["<|endoftext|>"]\r\ntool_format = "llama3"\r\n'),
        ("family.toml", 'tool_format = "llama3"\n[templates.mine]\nstop_token_ids = [0]\n'),
        ("t.json", '{"name": "mine", "stop_token_ids": [0], "seps": ["x"], "tool_format": "llama3"}'),
        ("mine.JSON", '\ufeff{"name": null, "stop_token_ids": 0, "tool_format": "llama3"}'),
        ("mine", '{"conv_template": {"stop_tokens": [0], "tool_format": "llama3"}}'),
    ],
)
def test_a_users_own_template(model, tmp_path, name, text):
    update_json(model / CONFIG, conv_template=None)
    (tmp_path / name).write_bytes(text.encode())
    manifest = package(model, template=tmp_path / name, strict=True).manifest
    assert (manifest.stop_token_ids, manifest.template.name) == ([0], "mine")
    assert (manifest.template.tool_format, manifest.template.reasoning) == ("llama3", None)


def test_a_mistyped_template_or_field_is_named(model, tmp_path):
    assert "llama-3" in str(refusal(model, template="llama3"))
    (tmp_path / "mine.toml").write_text("stop_ids = [0]")
    assert "stop_ids" in str(refusal(model, template=tmp_path / "mine.toml"))
    for text in ("", '{"name": "mine", "stop_ids": [0]}'):
        (tmp_path / "mine").write_text(text)
        assert "describes no template" in str(refusal(model, template=tmp_path / "mine"))


def test_a_templates_stop_string_that_is_no_token_is_reported(model, tmp_path):
    update_json(model / CONFIG, conv_template=None)
    (tmp_path / "mine.toml").write_text('stop_str = ["<|im_ned|>"]')
    bundle = package(model, template=tmp_path / "mine.toml")
    assert (bundle.stop_token_ids, warning_codes(bundle)) == ([2], REPAIRED)
    assert "template mine: stop_str has '<|im_ned|>'" in bundle.manifest.warnings[0].message


def test_the_tokenizers_markers_refine_a_named_template(model):
    update_json(model / CONFIG, conv_template="llama-2")
    template = package(model).manifest.template
    assert (template.name, template.tool_format, template.reasoning.begin) == ("llama-2", "hermes", "<think>")
    template = package(model, template="llama-2").manifest.template
    assert (template.tool_format, template.reasoning) == ("json", None)
