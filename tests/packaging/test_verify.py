"""Python XGrammar takes a bundle, and --verify notices when a bundle is wrong."""

import sys

import pytest
import xgrammar

from tests.packaging.support import refusal, tokens_of
from tests.support.bundles import bundle_path, tokenizer_folder
from webconstrain import Bundle, package, pieces
from webconstrain.model.tokenizers import tokenizer_json


@pytest.mark.parametrize("name", ["smollm2", "llama2", "tekken", "rwkv"])
def test_a_bundle_becomes_a_tokenizer_info(name):
    bundle = Bundle.load(bundle_path(name))
    info, tokens = bundle.to_xgrammar(), tokens_of(bundle)
    assert (info.decoded_vocab, info.stop_token_ids) == (tokens, bundle.stop_token_ids)

    matcher = xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(info).compile_regex("a.*"))
    (stop,) = bundle.stop_token_ids
    assert not matcher.accept_token(stop)
    assert matcher.accept_token(tokens.index(b"a"))
    assert set(info.special_token_ids) == bundle.control_tokens.keys() - {stop}
    assert matcher.accept_token(stop) and matcher.is_terminated()


@pytest.mark.parametrize(
    ("name", "file", "phrase"),
    [
        ("smollm2", "vocab.json", "decodes all 49,135"),
        ("llama2", "", "decodes all 31,997"),
        ("t5", "", "21,987 ids that it reads unlike transformers"),
        ("mistral-spm", "", "decodes all 32,017"),
        pytest.param("tekken", "", "decodes all 130,072", marks=pytest.mark.slow),
        ("rwkv", "", "not against transformers"),
    ],
)
def test_real_tokenizers_verify(name, file, phrase):
    assert phrase in " ".join(package(tokenizer_folder(name) / file, verify=True).verified)


def test_verifying_does_not_change_the_bundle(model):
    assert package(model, verify=True).files() == package(model).files()


@pytest.mark.parametrize(
    ("piece", "misread", "phrase"),
    [("Ġthe", b"the", "transformers decodes ' the'"), ("¡", b"\xa2", r"XGrammar reads b'\xa1'")],
)
def test_a_misread_token_is_reported(cli, model, monkeypatch, tmp_path, piece, misread, phrase):
    def faulty(given):
        return misread if given == piece else pieces.from_byte_level(given)

    monkeypatch.setattr(tokenizer_json, "from_byte_level", faulty)
    result = cli("package", model, "--verify", "-o", "out")
    assert (result.code, phrase in result.err, (tmp_path / "out").exists()) == (1, True, False)


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgrammar", None)
    assert "pip install" in str(refusal(model, verify=True))
