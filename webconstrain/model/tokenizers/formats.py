"""Picks a model's tokenizer file and the reader for it."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from ...errors import PackagingError
from ...files import ModelFiles
from ..declarations import Declarations
from ..vocabulary import Vocabulary
from .rwkv import is_rwkv_file, read_packed_rwkv, read_rwkv
from .sentencepiece_model import read_sentencepiece
from .tekken import is_tekken_file, read_tekken
from .tiktoken_ranks import add_well_known_control_tokens, is_rank_file, read_ranks
from .tokenizer_json import read_tokenizer_json, word_piece_refusal
from .vocab_json import read_vocab_json

Format = Literal["tokenizer.json", "vocab.json", "tekken", "sentencepiece", "tiktoken", "rwkv", "packed-rwkv"]

_READERS: dict[Format, Callable[[bytes, str], Vocabulary]] = {
    "tokenizer.json": read_tokenizer_json,
    "tekken": read_tekken,
    "sentencepiece": read_sentencepiece,
    "tiktoken": read_ranks,
    "rwkv": read_rwkv,
    "packed-rwkv": read_packed_rwkv,
}

# Best first. web-llm too takes tokenizer.json before tokenizer.model.
_PATTERNS = (
    *("tokenizer.json", "tekken.json", "tokenizer.model", "vocab.json", "spiece.model", "*tekken*.json"),
    *("*.model.v[0-9]*", "*.tiktoken", "*rwkv_vocab*.txt", "tokenizer_model", "*.model", "vocab.txt"),
)
# fairseq models shift this file's ids in code, so it does not say what an id means.
_UNRELIABLE = "sentencepiece.bpe.model"


def choose_tokenizer_file(files: ModelFiles, listed: Sequence[str]) -> str:
    """`listed` is the MLC config's `tokenizer_files`, which the engine goes by."""
    usable = [name for name in files.names if name != _UNRELIABLE and not name.startswith(".")]
    for names in ([name for name in usable if name in listed], usable):
        for pattern in _PATTERNS:
            matches = [name for name in names if fnmatchcase(name, pattern)]
            if len(matches) > 1:
                raise PackagingError(
                    f"{files.place} has several tokenizers: {', '.join(matches)}. "
                    "Give the path of the model's own one in place of the folder.",
                    code="ambiguous-tokenizer",
                )
            if matches:
                return matches[0]
    raise PackagingError(
        f"{files.place} has no tokenizer file. Add the model's tokenizer.json, tekken.json, tokenizer.model, "
        "vocab.json with merges.txt, tiktoken rank file or RWKV vocabulary.",
        code="no-tokenizer",
    )


def identify_format(name: str, data: bytes) -> Format:
    """A name alone can mislead: Llama 3's tokenizer.model is a rank file."""
    if name.endswith("vocab.json"):
        return "vocab.json"
    if name.endswith(".json"):
        return "tekken" if "tekken" in name or is_tekken_file(data) else "tokenizer.json"
    if name.endswith(".tiktoken") or is_rank_file(data):
        return "tiktoken"
    if name == "tokenizer_model":
        return "packed-rwkv"
    if name == "vocab.txt" and not is_rwkv_file(data):
        raise word_piece_refusal(name)
    return "rwkv" if name.endswith(".txt") else "sentencepiece"


def read_vocabulary(files: ModelFiles, name: str, declarations: Declarations) -> Vocabulary:
    data = files.read(name)
    kind = identify_format(name, data)
    vocabulary = read_vocab_json(data, name, files) if kind == "vocab.json" else _READERS[kind](data, name)
    if not vocabulary.text:
        raise PackagingError(f"{name} holds no tokens. Fetch the file again.", code="malformed")
    declarations.apply(vocabulary)
    if not vocabulary.knows_control_ids:
        add_well_known_control_tokens(vocabulary)
    return vocabulary
