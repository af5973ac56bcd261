"""Each reader, on small files that hold the hard cases. tokenizer-cases.json has more."""

import base64
import io

import msgpack
import pytest
import sentencepiece

from tests.packaging.support import read_json, refusal, tokens_of, update_json, warning_codes, write_json
from webconstrain import package


def b64(token):
    return base64.b64encode(token).decode()


def test_merges_as_strings_or_as_pairs(model):
    as_strings = package(model)
    inner = read_json(model / "tokenizer.json")["model"]
    update_json(model / "tokenizer.json", model=inner | {"merges": [m.split(" ") for m in inner["merges"]]})
    assert package(model).files() == as_strings.files()


def test_a_bare_word_piece_list_is_refused(tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\nthe\n##ing\n")
    assert "WordPiece" in str(refusal(tmp_path))


def test_vocab_json_with_merges_and_added_tokens(tmp_path):
    write_json(tmp_path / "vocab.json", {"Ġ": 0, "a": 1, "Ġa": 2, "#": 3, "#a": 4, "<|endoftext|>": 5})
    (tmp_path / "merges.txt").write_bytes("\ufeff#version: 0.2\r\nĠ a\r\n# a\r\n".encode())
    write_json(tmp_path / "added_tokens.json", {"<tool>": 6, "<pad>": 7})
    write_json(tmp_path / "special_tokens_map.json", {"pad_token": "<pad>"})
    write_json(tmp_path / "config.json", {"eos_token_id": 5})
    bundle = package(tmp_path)
    assert tokens_of(bundle) == [b" ", b"a", b" a", b"#", b"#a", b"", b"<tool>", b""]
    assert bundle.stop_token_ids == [5]


def test_an_ordinary_pad_token_stays_text(model):
    update_json(model / "tokenizer_config.json", pad_token="!")
    assert b"!" in tokens_of(package(model))


def test_added_tokens_that_contradict_the_tokenizer_are_reported(model):
    write_json(model / "added_tokens.json", {"<other>": 1})
    bundle = package(model)
    assert (bundle.control_tokens[1], warning_codes(bundle)) == ("<|im_start|>", ["added-token-clash"])


def test_sentencepiece(tmp_path):
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["yes no yes no yes"] * 5),
        model_writer=written,
        model_type="bpe",
        vocab_size=272,
        byte_fallback=True,
        control_symbols=["[INST]"],
        user_defined_symbols=["<end_of_turn>"],
        minloglevel=2,
    )
    (tmp_path / "tokenizer.model").write_bytes(written.getvalue())
    bundle = package(tmp_path)
    assert dict(bundle.control_tokens) == {0: "<unk>", 1: "<s>", 2: "</s>", 3: "[INST]"}
    assert tokens_of(bundle)[4:261] == [b"<end_of_turn>", *(bytes([byte]) for byte in range(256))]
    assert (bundle.stop_token_ids, bundle.manifest.strips_leading_space) == ([2], True)

    write_json(tmp_path / "tokenizer_config.json", {"eos_token": "<end_of_turn>"})
    assert package(tmp_path).stop_token_ids == [4]


@pytest.mark.parametrize("name", ["tekken.json", "renamed.json"])
def test_tekken(tmp_path, name):
    names = ["<unk>", "<s>", "</s>", "[INST]", "[TOOL_CALLS]", "[ARGS]", "[THINK]", "[/THINK]"]
    ranks = [b"a", b"\xe2\x80", b"past the model's size"]
    file = {
        "config": {"default_vocab_size": 11, "default_num_special_tokens": 9},
        "vocab": [{"rank": i, "token_bytes": b64(token), "token_str": None} for i, token in enumerate(ranks)],
        "special_tokens": [
            {"rank": i, "token_str": name, "is_control": True} for i, name in enumerate(names)
        ],
    }
    write_json(tmp_path / name, file)
    bundle = package(tmp_path / name)
    assert tokens_of(bundle) == [b""] * 9 + ranks[:2]
    assert list(bundle.control_tokens.values()) == [*names, "<SPECIAL_8>"]
    template = bundle.manifest.template
    assert (template.tool_format, template.reasoning.end) == ("mistral-args", "[/THINK]")


def test_an_unknown_rank_file_takes_its_control_ids_from_outside(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(f"\ufeff{b64(b'a')} 0\r\n{b64(bytes([255]))} 1\r\n".encode())
    assert "--vocab-size" in str(refusal(tmp_path, stop_tokens=[3]))
    assert tokens_of(package(tmp_path, stop_tokens=[3], vocab_size=4)) == [b"a", b"\xff", b"", b""]

    write_json(tmp_path / "config.json", {"vocab_size": 4, "eos_token_id": 2})
    write_json(tmp_path / "tokenizer_config.json", {"eos_token": "[EOS]"})
    assert package(tmp_path, strict=True).stop_token_ids == [2]

    (tmp_path / "config.json").unlink()
    added = {"2": {"content": "[EOS]", "special": True}}
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": added, "eos_token": "[EOS]"})
    assert package(tmp_path).stop_token_ids == [2]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("rwkv_vocab_v20230424.txt", "\ufeff1 'é ' 3\r\n2 b'\\x80' 1\r\n3 \"'\\n\" 2\r\n".encode()),
        ("vocab.txt", "1 'é ' 3\n2 b'\\x80' 1\n3 \"'\\n\" 2".encode()),
        ("tokenizer_model", msgpack.packb({1: "é ".encode(), 2: b"\x80", 3: b"'\n"})),
    ],
)
def test_rwkv(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    write_json(tmp_path / "added_tokens.json", {"<s>": 0})
    bundle = package(tmp_path)
    assert tokens_of(bundle) == [b"", "é ".encode(), b"\x80", b"'\n"]
    assert (bundle.stop_token_ids, bundle.control_tokens[0], warning_codes(bundle)) == ([0], "<s>", [])


def test_an_rwkv_line_is_never_run(tmp_path):
    witness = tmp_path / "ran"
    (tmp_path / "rwkv_vocab.txt").write_text(f"1 'a' + str(open({str(witness)!r}, 'w')) + '' 1\n")
    assert "line 1" in str(refusal(tmp_path))
    assert not witness.exists()
