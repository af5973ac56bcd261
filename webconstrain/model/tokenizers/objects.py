"""Reads a tokenizer object. Its kind is told by its classes' names, so that no library is imported here."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from ...errors import PackagingError
from ..declarations import Declarations, special_tokens_in
from ..vocabulary import Addition, Claim, Vocabulary
from .sentencepiece_model import from_processor
from .tekken import from_tekkenizer
from .tiktoken_ranks import from_encoding
from .tokenizer_json import read_tokenizer_json
from .vocab_json import from_piece_ids, mark_unmerged

# Where wrappers keep the real one: vLLM, transformers and its processors, mistral-common, mlx-lm and others.
_INNER_NAMES = (
    *("get_tokenizer", "backend_tokenizer", "sp_model", "tokenizer", "instruct_tokenizer"),
    *("_tokenizer", "_model", "model"),
)
_MAX_OBJECTS_SEARCHED = 64
_PROBE_TEXT = "Zürich, café"

_Reader = Callable[[Any, str], Vocabulary]

# By library and class.
_READERS: dict[tuple[str, str], _Reader] = {
    ("tokenizers", "Tokenizer"): lambda live, source: read_tokenizer_json(live.to_str(), source),
    # Its pickled state is its tokenizer.json, which it has no other way to give.
    ("tokenizers", "CompiledTokenizer"): lambda live, source: read_tokenizer_json(
        live.__reduce__()[1][0], source
    ),
    ("sentencepiece", "SentencePieceProcessor"): from_processor,
    ("tiktoken", "Encoding"): from_encoding,
    ("mistral_common", "Tekkenizer"): from_tekkenizer,
}


def unwrap_tokenizer(live: object) -> Any:
    """The tokenizer inside any wrappers.

    One of transformers comes first: a wrapper that forwards attributes also shows its backend, which knows
    neither the EOS nor the added tokens.
    """
    found = _find(live, is_transformers)
    if found is None:
        found = _find(live, _reader)
    if found is None:
        raise PackagingError(
            f"Cannot read a vocabulary from an object of type {type(live).__name__}. Give a folder, a "
            "Hugging Face id, a tokenizer of transformers, tokenizers, sentencepiece, tiktoken or "
            "mistral-common, or a wrapper with one in `get_tokenizer()` or `tokenizer`.",
            code="unknown-tokenizer",
        )
    return found


def is_transformers(live: object) -> bool:
    return ("transformers", "PreTrainedTokenizerBase") in _classes(live)


def read_live_tokenizer(live: Any) -> tuple[Vocabulary, Declarations]:
    """`live` comes from `unwrap_tokenizer`."""
    source = f"the {type(live).__name__} object"
    backend = _find(live, _reader)
    reader = _reader(backend)
    vocabulary = reader(backend, source) if reader else _from_table(live, source)
    if not vocabulary.text:
        raise PackagingError(f"There are no tokens in {source}. Load its model first.", code="malformed")
    if not is_transformers(live):
        return vocabulary, Declarations()

    if reader is from_processor and getattr(live, "sp_model", None) is backend:
        vocabulary = _renumbered(vocabulary, live.get_vocab())
    declarations = _declarations(live, source)
    declarations.apply(vocabulary)
    _undo_class_defaults(live, vocabulary)
    return vocabulary, declarations


def _classes(live: object) -> list[tuple[str, str]]:
    return [(cls.__module__.partition(".")[0], cls.__name__) for cls in type(live).__mro__]


def _reader(live: object) -> _Reader | None:
    return next((_READERS[cls] for cls in _classes(live) if cls in _READERS), None)


def _find(outer: object, is_wanted: Callable[[object], object]) -> Any:
    """Breadth first, and bounded, since wrappers can refer to each other or make up attributes."""
    queue = [outer]
    for live in islice(queue, _MAX_OBJECTS_SEARCHED):
        if is_wanted(live):
            return live
        if not isinstance(live, type):
            inners = (_inner(live, name) for name in _INNER_NAMES)
            queue += [inner for inner in inners if inner is not None and inner is not live]
    return None


def _inner(wrapper: object, name: str) -> object:
    # Another library's getter can fail in any way, and the next name may still hold the tokenizer.
    with suppress(Exception):
        inner = getattr(wrapper, name)
        if name != "get_tokenizer":
            return inner
        if not inspect.iscoroutinefunction(inner):
            return inner()
    return None


def _declarations(live: Any, source: str) -> Declarations:
    added = _inner(live, "added_tokens_decoder")
    if not isinstance(added, dict):  # the Mistral backend cannot add tokens
        added = {}
    return Declarations(
        additions=[Addition(i, token.content, token.special, source) for i, token in added.items()],
        special_names={name for name in live.all_special_tokens if isinstance(name, str)},
        eos=[] if live.eos_token_id is None else [Claim(live.eos_token_id, f"{source}: eos_token_id")],
        special_tokens={"bos_token": None, "eos_token": None}
        | special_tokens_in(_inner(live, "special_tokens_map")),
        chief_source=source,
        has_true_ids=True,
    )


def _undo_class_defaults(live: Any, vocabulary: Vocabulary) -> None:
    """Against its files, transformers 5 flags Gemma's `<mask>` special, as a default of the class."""
    defaults = [parameter.default for parameter in inspect.signature(type(live).__init__).parameters.values()]
    as_loaded = getattr(live, "init_kwargs", {}).get("added_tokens_decoder") or {}
    for token_id, token in as_loaded.items():
        if not getattr(token, "special", True) and token.content in defaults:
            vocabulary.put_piece(token_id, token.content, added=True)


def _renumbered(vocabulary: Vocabulary, ids: dict[str, int]) -> Vocabulary:
    """A transformers class can give a SentencePiece model's pieces other ids, as those from fairseq do."""
    moved = Vocabulary(vocabulary.source, vocabulary.type, vocabulary.strips_leading_space, vocabulary.decode)
    moved.is_renamable = True
    own_ids = {piece: token_id for token_id, piece in vocabulary.pieces.items()}
    for piece, token_id in ids.items():
        own_id = own_ids.get(piece, -1)
        if own_id in vocabulary.control:
            moved.put_control(token_id, piece)
        else:
            moved.put_piece(token_id, piece, added=own_id < 0 or own_id in vocabulary.added)
            moved.put_bytes(token_id, vocabulary.text.get(own_id, moved.text[token_id]))
    return moved


def _from_table(live: Any, source: str) -> Vocabulary:
    """A pure-Python tokenizer decodes in code of its own, so our reading of its table is tried on a text."""
    try:
        vocabulary = from_piece_ids(live.get_vocab(), source)
        probe_ids = live.encode(_PROBE_TEXT, add_special_tokens=False)
        theirs = live.decode(probe_ids, clean_up_tokenization_spaces=False)
        ours = b"".join(vocabulary.text.get(i, b"") for i in probe_ids).decode(errors="replace")
    except (AttributeError, NotImplementedError, TypeError):
        ours, theirs = "", None
    if theirs is None or theirs not in (ours, ours.removeprefix(" ")):
        raise PackagingError(
            f"Cannot tell the bytes of each token from {source}, which decodes in a way of its own. "
            "Give the model's folder or its fast tokenizer.",
            code="unsupported-tokenizer",
        )
    vocabulary.strips_leading_space = ours != theirs
    if merges := getattr(live, "bpe_ranks", None):
        mark_unmerged(vocabulary, {"".join(pair) for pair in merges})
    return vocabulary
