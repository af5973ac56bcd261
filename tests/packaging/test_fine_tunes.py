"""Fine-tunes as transformers saves them. tokenizer-cases.json has the faults that need only small files."""

import io
import json

import pytest
import sentencepiece
import transformers

from tests.packaging.support import (
    CONFIG,
    TINY_MODEL,
    read_json,
    refusal,
    tokens_of,
    update_json,
    warning_codes,
    write_json,
)
from webconstrain import package


def template_of(opening, closing):
    turn = opening + "{{ m.role }}\n{{ m.content }}" + closing
    return "{% for m in messages %}" + turn + "{% endfor %}"


@pytest.fixture
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(TINY_MODEL)


def test_new_markers_need_resized_embeddings(tokenizer, tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
    tokenizer.add_tokens(["<|go|>", "<|done|>"], special_tokens=True)
    tokenizer.chat_template = template_of("<|go|>", "<|done|>")
    tokenizer.save_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    for error in (refusal(tmp_path, verify=True), refusal(tokenizer, vocab_size=model.config.vocab_size)):
        assert (error.code, "resize_token_embeddings" in str(error)) == ("tokenizer-too-large", True)

    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.save_pretrained(tmp_path)
    assert package(tmp_path, verify=True).stop_token_ids == [2, 490]


def test_a_live_tokenizer_stops_where_its_folder_does(tokenizer, tmp_path):
    tokenizer.eos_token = "<|endoftext|>"
    tokenizer.chat_template = template_of("<|im_start|>", "<|im_end|>")
    generation = transformers.GenerationConfig(eos_token_id=0)
    tokenizer.save_pretrained(tmp_path)
    generation.save_pretrained(tmp_path)
    live = package(tokenizer, stop_tokens=generation.eos_token_id)
    assert live.stop_token_ids == package(tmp_path).stop_token_ids == [0, 2]


def test_another_models_eos_id_bans_no_text_of_a_live_tokenizer(tokenizer):
    assert refusal(tokenizer, stop_tokens=[5]).code == "stop-token-ordinary"
    assert package(tokenizer, stop_tokens=["#"]).stop_token_ids == [5]


@pytest.mark.parametrize("ids", [(489, 490, 491, 492), (489, 489, 495, 496), (489, 489, 491, 490)])
def test_saving_again_mends_the_ids_of_added_tokens(model, tmp_path, ids):
    added = read_json(model / "tokenizer.json")["added_tokens"]
    names = ("<|spare|>", "<|spare|>", "<|done|>", "pear")
    added += [
        added[0] | {"id": i, "content": name, "special": name != "pear"}
        for i, name in zip(ids, names, strict=True)
    ]
    update_json(model / "tokenizer.json", added_tokens=added)
    update_json(model / "tokenizer_config.json", eos_token="<|done|>")
    error = refusal(model)
    assert (error.code, "save_pretrained" in str(error)) == ("added-token-ids", True)

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.save_pretrained(tmp_path / "saved")
    for bundle in (package(tmp_path / "saved", verify=True), package(tokenizer)):
        assert bundle.stop_token_ids == [tokenizer.eos_token_id]
        assert bundle.token_bytes(tokenizer.convert_tokens_to_ids("pear")) == b"pear"


def test_a_tokenizer_class_of_the_models_own_may_skip_ids(model):
    added = {"495": {"content": "<|done|>", "special": True}}
    update_json(
        model / "tokenizer_config.json", added_tokens_decoder=added, auto_map={"AutoTokenizer": "a.B"}
    )
    assert package(model).control_tokens[495] == "<|done|>"


@pytest.mark.parametrize(
    "names",
    [
        {3: "<|im_end|>", 4: "<|im_start|>", 5: "<think>"},
        {2: "<|im_end|>", 3: "<|im_start|>"},
        {3: "<|im_start|>", 4: "<|im_end|>", 1: "</s>", 2: "<s>"},
    ],
)
def test_renamed_sentencepiece_pieces(tmp_path, names):
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["yes no yes no yes"] * 5),
        model_writer=written,
        model_type="bpe",
        vocab_size=273,
        byte_fallback=True,
        user_defined_symbols=["<spare0>", "<spare1>", "<spare2>"],
        minloglevel=2,
    )
    (tmp_path / "tokenizer.model").write_bytes(written.getvalue())
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "added_tokens_decoder": {i: {"content": name, "special": i != 5} for i, name in names.items()},
        "eos_token": "<|im_end|>",
        "chat_template": template_of("<|im_start|>", "<|im_end|>"),
    }
    write_json(tmp_path / "tokenizer_config.json", config)
    bundle, theirs = package(tmp_path, strict=True), transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert bundle.stop_token_ids == [theirs.eos_token_id]
    ours = [bundle.control_tokens.get(i) or tokens_of(bundle)[i].decode() for i in range(6)]
    assert ours == theirs.convert_ids_to_tokens(range(6))


@pytest.mark.parametrize("kind", ["qwen2_5_omni", "qwen3_omni_moe", "gemma3", "llava", "t5gemma"])
def test_the_size_is_the_one_that_transformers_finds(model, kind):
    (model / CONFIG).unlink()
    config = transformers.AutoConfig.for_model(kind)
    config.get_text_config(decoder=True).vocab_size = 640
    (model / "config.json").write_text(json.dumps(config.to_dict(), default=str))
    assert package(model, stop_tokens=[2]).vocab_size == 640


def test_the_user_says_which_of_two_templates_is_right(model):
    (model / "chat_template.jinja").write_text(template_of("<think>", "</think>"))
    assert refusal(model).code == "template-clash"
    bundle = package(model, chat_template=model / "chat_template.jinja")
    assert (bundle.stop_token_ids, warning_codes(bundle)[-1]) == ([2, 488], "template-clash")
