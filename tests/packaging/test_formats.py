"""Each reader, on small files that hold the hard cases."""

import base64
import io

import msgpack
import pytest
import sentencepiece

from tests.packaging.support import read_json, refusal, tokens_of, update_json, warning_codes, write_json
from webconstrain import package

FALLBACK_STEPS = [
    {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
    {"type": "ByteFallback"},
    {"type": "Fuse"},
]
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def tokenizer_json(folder, pieces, decoder, *, model=None, **fields):
    """Id 0 is the EOS, and the pieces follow it."""
    vocab = {piece: token_id for token_id, piece in enumerate(["</s>", *pieces]) if piece is not None}
    added = [{"id": 0, "content": "</s>", "special": True}, *fields.pop("added", [])]
    model = {"type": "BPE", "vocab": vocab, "merges": []} | (model or {})
    write_json(
        folder / "tokenizer.json", {"model": model, "decoder": decoder, "added_tokens": added} | fields
    )
    write_json(folder / "tokenizer_config.json", {"eos_token": {"content": "</s>"}})
    return folder


def b64(token):
    return base64.b64encode(token).decode()


def test_byte_level_with_a_hole_and_added_tokens(tmp_path):
    added = [{"id": 5, "content": "<think>"}, {"id": 6, "content": "a 你"}, {"id": 7, "content": "Ġthe"}]
    bundle = package(tokenizer_json(tmp_path, ["Ġthe", None, "âĢ", "Ā"], {"type": "ByteLevel"}, added=added))
    assert tokens_of(bundle) == [b"", b" the", b"", b"\xe2\x80", b"\0", b"<think>", "a 你".encode(), b" the"]
    assert (bundle.manifest.vocab_type, dict(bundle.control_tokens)) == ("byte_level", {0: "</s>"})


@pytest.mark.parametrize("strips", [False, True])
def test_byte_fallback(tmp_path, strips):
    decoder = {"type": "Sequence", "decoders": FALLBACK_STEPS + [STRIP] * strips}
    bundle = package(tokenizer_json(tmp_path, ["<0x80>", "<0x65>", "e", "▁\ufffd", "a▁▁", "<0xZZ>"], decoder))
    assert tokens_of(bundle)[1:] == [b"\x80", b"e", b"e", b" \xef\xbf\xbd", b"a  ", b"<0xZZ>"]
    assert (bundle.manifest.vocab_type, bundle.manifest.strips_leading_space) == ("byte_fallback", strips)


@pytest.mark.parametrize(
    ("fields", "strips"),
    [
        ({"prepend_scheme": "first"}, True),
        ({"prepend_scheme": "never"}, False),
        ({"add_prefix_space": False}, False),
    ],
)
def test_unigram_with_metaspace(tmp_path, fields, strips):
    vocab = [["</s>", 0], ["<unk>", 0], ["▁yes", -1.5], ["<0x41>", -2], ["▁yes", -3]]
    model = {"type": "Unigram", "vocab": vocab, "unk_id": 1}
    bundle = package(tokenizer_json(tmp_path, [], {"type": "Metaspace"} | fields, model=model))
    assert tokens_of(bundle) == [b"", b"", b" yes", b"<0x41>", b" yes"]
    assert bundle.manifest.strips_leading_space == strips


@pytest.mark.parametrize(
    ("piece", "fields"),
    [
        ("Ġa", {"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "ByteLevel"}]}}),
        ("Ġa", {"model": {"byte_level": True}}),
        ("▁a", {"pre_tokenizer": {"type": "Metaspace"}}),
        ("▁a", {"piece_normalizer": {"type": "Metaspace", "prepend": "never"}}),
        ("▁a", {"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}}),
    ],
)
def test_without_a_decoder_the_encoder_tells(tmp_path, piece, fields):
    bundle = package(tokenizer_json(tmp_path, [piece], None, **fields))
    assert (bundle.token_bytes(1), warning_codes(bundle)) == (b" a", [])


def test_version_2_of_tokenizer_json(tmp_path):
    split = {"type": "Split", "pattern": {"Regex": {"pattern": r"\s+", "syntax": "fancy_regex"}}}
    fields = {"pre_tokenizer": split, "role_to_token": {"eos_token": "<end>"}}
    added = [{"id": 2, "content": "<end>", "special": False, "control": True}]
    tokenizer_json(tmp_path, ["a"], {"type": "ByteLevel"}, added=added, **fields)
    (tmp_path / "tokenizer_config.json").unlink()
    assert package(tmp_path).stop_token_ids == [2]


def test_a_decoder_that_belies_its_pieces_is_reported(tmp_path):
    decoder = {"type": "Sequence", "decoders": [*FALLBACK_STEPS, STRIP]}
    bundle = package(tokenizer_json(tmp_path, ["Ġthe", "Ċ"], decoder))
    assert (tokens_of(bundle), warning_codes(bundle)) == ([b"", b" the", b"\n"], ["decoder-clash"])


def test_merges_as_strings_or_as_pairs(model):
    as_strings = package(model)
    inner = read_json(model / "tokenizer.json")["model"]
    update_json(model / "tokenizer.json", model=inner | {"merges": [m.split(" ") for m in inner["merges"]]})
    assert package(model).files() == as_strings.files()


@pytest.mark.parametrize(
    ("decoder", "model", "reason"),
    [
        (None, {"type": "WordPiece"}, "WordPiece"),
        ({"type": "WordPiece"}, {"type": None}, "WordPiece"),
        ({"type": "BPEDecoder"}, {"end_of_word_suffix": "</w>"}, "word-based"),
        ({"type": "CTC"}, {}, "CTC"),
        ({"type": "Replace", "pattern": {"Regex": " +"}, "content": " "}, {}, "Replace"),
    ],
)
def test_tokens_without_fixed_bytes_are_refused(tmp_path, decoder, model, reason):
    error = refusal(tokenizer_json(tmp_path, ["a"], decoder, model=model))
    assert error.code == "unsupported-tokenizer"
    assert reason in str(error)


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


@pytest.mark.parametrize("special", [False, True])
def test_an_added_token_does_not_take_the_id_of_a_learned_one(tmp_path, special):
    added = [{"id": 1, "content": "<tool>", "special": special}]
    bundle = package(tokenizer_json(tmp_path, ["a"], {"type": "ByteLevel"}, added=added))
    assert (tokens_of(bundle), warning_codes(bundle)) == ([b"", b"a"], ["added-token-clash"])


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
