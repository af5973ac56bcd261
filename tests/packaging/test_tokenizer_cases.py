"""The cases that `package` shares with `bundleFromTokenizer`.

A case is a byte-level tokenizer whose id 0 is the EOS `</s>`, followed by `pieces`. `model`, `file`, `added`
and `config` change it. The expected `tokens` start at id 1, with `%XX` for a byte. `needs_packaging` is a
phrase of the error with which `bundleFromTokenizer` refuses what `package` repairs.
"""

from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

from tests.packaging.support import CONFIG, read_json, refusal, tokens_of, warning_codes, write_json
from webconstrain import package

CASES = read_json(Path(__file__).with_name("tokenizer-cases.json"))


def write_model(folder, case):
    pieces = ["</s>", *case.get("pieces", ["a"])]
    vocab = {piece: token_id for token_id, piece in enumerate(pieces) if piece is not None}
    file = {
        "model": {"type": "BPE", "vocab": vocab, "merges": []} | case.get("model", {}),
        "decoder": {"type": "ByteLevel"},
        "added_tokens": [{"id": 0, "content": "</s>", "special": True}, *case.get("added", [])],
    }
    eos = {} if case.get("no_eos") else {"eos_token": {"content": "</s>"}}
    stops = {field: case.get(field) for field in ("stop_token_ids", "stop_str")}
    conversation = stops | case.get("conv_template", {})
    write_json(folder / "tokenizer.json", file | case.get("file", {}))
    write_json(folder / "tokenizer_config.json", eos | case.get("config", {}))
    stated = {field: case.get(field) for field in ("vocab_size", "eos_token_id")}
    write_json(folder / CONFIG, {"conv_template": conversation} | stated)


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    case = CASES[name]
    write_model(tmp_path, case)
    if expected := case.get("error"):
        error = refusal(tmp_path)
        assert (error.code, expected["phrase"] in str(error)) == (expected["code"], True), error
        return

    bundle = package(tmp_path)
    expected = {"warnings": []} | case["expect"]
    if "tokens" in expected:
        expected["tokens"] = list(map(unquote_to_bytes, expected["tokens"]))
    found = {
        "tokens": tokens_of(bundle)[1:],
        "control": {str(token_id): text for token_id, text in bundle.control_tokens.items()},
        "stops": bundle.stop_token_ids,
        "type": bundle.manifest.vocab_type,
        "strips": bundle.manifest.strips_leading_space,
        "chat_template": bundle.manifest.model_dump()["chat_template"],
        "warnings": warning_codes(bundle),
    }
    assert {fact: found[fact] for fact in expected} == expected
