"""Each kind of tokenizer object gives the vocabulary that its files give."""

from types import SimpleNamespace

import pytest
import sentencepiece
import tiktoken
import tokenizers
import transformers
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from tiktoken.load import load_tiktoken_bpe

from tests.packaging.support import TINY_MODEL, digest, refusal, tokens_of
from tests.support.bundles import TOKENIZERS, tokenizer_folder
from webconstrain import package


def auto(folder):
    return transformers.AutoTokenizer.from_pretrained(folder)


def slow_sentencepiece(folder):
    return transformers.SentencePieceBackend(vocab_file=str(folder / "tokenizer.model"), eos_token="</s>")


def qwen_encoding(folder):
    names = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *(f"<|extra_{n}|>" for n in range(205))]
    special = {name: token_id for token_id, name in enumerate(names, 151643)}
    ranks = load_tiktoken_bpe(str(folder / "qwen.tiktoken"))
    return tiktoken.Encoding("qwen", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens=special)


@pytest.mark.parametrize(
    ("name", "load", "stops"),
    [
        ("smollm2", auto, [2]),
        ("llama2", auto, [2]),
        ("t5", auto, [1]),
        pytest.param("gemma3", auto, [106], marks=pytest.mark.slow),
        ("mistral-spm", slow_sentencepiece, [2]),
        pytest.param(
            "tekken", transformers.MistralCommonBackend.from_pretrained, [2], marks=pytest.mark.slow
        ),
        ("tekken", lambda folder: MistralTokenizer.from_file(folder / "tekken.json"), [2]),
        ("mistral-spm", lambda _: MistralTokenizer.v3(), [2]),
        (
            "mistral-spm",
            lambda folder: sentencepiece.SentencePieceProcessor(f"{folder}/tokenizer.model"),
            [2],
        ),
        ("qwen-tiktoken", qwen_encoding, [151643]),
    ],
)
def test_the_same_as_its_files(name, load, stops):
    bundle = package(load(tokenizer_folder(name)), strict=True)
    assert (digest(bundle), bundle.stop_token_ids) == (TOKENIZERS[name]["sha256"], stops)
    assert bundle.manifest.strips_leading_space == (name in ("llama2", "mistral-spm", "t5"))
    assert "/" not in bundle.manifest.model


def test_a_tokenizers_object_declares_no_eos():
    live = tokenizers.Tokenizer.from_file(str(TINY_MODEL / "tokenizer.json"))
    assert refusal(live).code == "no-stop-token"
    bundle = package(live, stop_tokens=["<|im_end|>"], vocab_size=512)
    assert bundle.manifest.payload == package(TINY_MODEL).manifest.payload


def test_the_folder_that_a_tokenizer_came_from_is_not_published(tmp_path):
    live = auto(TINY_MODEL)
    live.name_or_path = str(tmp_path / "removed since")
    assert package(live).manifest.model == "removed since"


class Engine:
    def __init__(self, inner):
        self.get_tokenizer = lambda: inner


class AsyncEngine:
    def __init__(self, inner):
        self.tokenizer = inner

    async def get_tokenizer(self):
        return self.tokenizer


class Forwarder:
    def __init__(self, inner):
        self._tokenizer = inner

    def __getattr__(self, name):
        return getattr(self._tokenizer, name)


@pytest.mark.parametrize(
    "wrap",
    [
        Forwarder,
        lambda inner: Engine(Forwarder(inner)),
        Engine,
        AsyncEngine,
        lambda inner: SimpleNamespace(tokenizer_id="tiny", tokenizer=inner, lora_tokenizers={}),
        lambda inner: Engine(SimpleNamespace(tokenizer=inner)),
    ],
)
def test_serving_wrappers(wrap):
    assert (
        package(wrap(auto(TINY_MODEL)), vocab_size=512).manifest.payload
        == package(TINY_MODEL).manifest.payload
    )


def test_tokens_added_after_loading():
    live = auto(TINY_MODEL)
    live.add_tokens(["plain"])
    live.add_special_tokens({"eos_token": "<done>"})
    bundle = package(live)
    assert (tokens_of(bundle)[489:], bundle.stop_token_ids) == ([b"plain", b""], [490])


def test_a_class_with_the_wrong_decoder_for_its_files():
    live = transformers.LlamaTokenizer.from_pretrained(tokenizer_folder("smollm2"))
    assert digest(package(live)) == TOKENIZERS["smollm2"]["sha256"]


def test_a_pure_python_tokenizer_is_read_only_if_its_decoding_agrees():
    class Letters(transformers.PreTrainedTokenizer):
        pieces = ("</s>", *"Zürich, afé")
        vocab_size = len(pieces)

        def get_vocab(self):
            return {piece: token_id for token_id, piece in enumerate(self.pieces)}

        def _tokenize(self, text):
            return list(text)

        def _convert_token_to_id(self, token):
            return self.pieces.index(token)

        def _convert_id_to_token(self, index):
            return self.pieces[index]

        def convert_tokens_to_string(self, tokens):
            return "".join(tokens)

    assert tokens_of(package(Letters(eos_token="</s>")))[:3] == [b"", b"Z", "ü".encode()]
    assert refusal(transformers.ByT5Tokenizer()).code == "unsupported-tokenizer"
