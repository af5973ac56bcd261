"""Hugging Face's tokenizer.json, read as plain JSON so that no version of `tokenizers` is needed.

The file's decoder says what a piece means. Merges only matter for encoding, so their form does not.
"""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from ...bundle.manifest import VocabType
from ...errors import PackagingError
from ...files import malformed, parse_json, validate
from ...pieces import METASPACE, from_byte_fallback, from_byte_level, utf8
from ..vocabulary import Addition, Claim, Vocabulary


class _AddedToken(BaseModel):
    id: int
    content: str
    special: bool = False
    control: bool = False


class _Step(BaseModel):
    """A decoder, pre-tokenizer or normalizer, with the fields that bear on decoding."""

    type: str = ""
    decoders: list["_Step"] = []
    pretokenizers: list["_Step"] = []
    normalizers: list["_Step"] = []
    pattern: dict[str, Any] = {}
    content: str = ""
    replacement: str = METASPACE
    prepend_scheme: str | None = None
    prepend: str | None = None
    add_prefix_space: bool | None = None
    start: int = 0
    stop: int = 0

    def flattened(self) -> Iterator["_Step"]:
        if self.type != "Sequence":
            yield self
        for step in (*self.decoders, *self.pretokenizers, *self.normalizers):
            yield from step.flattened()


class _Model(BaseModel):
    type: str | None = None
    vocab: Any
    unk_token: str | None = None
    unk_id: int | None = None
    byte_fallback: bool = False
    byte_level: bool = False
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None


class _File(BaseModel):
    model: _Model
    added_tokens: list[_AddedToken] | None = None
    decoder: _Step | None = None
    pre_tokenizer: _Step | None = None
    normalizer: _Step | None = None
    # Version 2.0 of the format, which `tokenizers` 1 writes, adds these two.
    piece_normalizer: _Step | None = None
    role_to_token: dict[str, str] | None = None


def word_piece_refusal(source: str, kind: str = "WordPiece") -> PackagingError:
    return PackagingError(
        f"{source} is a {kind} tokenizer. Its tokens have no fixed bytes, because the decoder adds or drops "
        "spaces by their neighbours, and the models that use it do not generate free text. "
        "Package a text-generation model.",
        code="unsupported-tokenizer",
    )


def read_tokenizer_json(data: bytes | str, source: str) -> Vocabulary:
    file = parse_json(data, _File, source)
    model = file.model
    if model.type == "WordPiece" or model.continuing_subword_prefix:
        raise word_piece_refusal(source)
    if model.end_of_word_suffix or (model.type == "WordLevel" and not file.decoder):
        raise word_piece_refusal(source, "word-based")

    vocabulary = _empty_vocabulary(list(file.decoder.flattened()) if file.decoder else _implied(file), source)
    if isinstance(model.vocab, list):
        scored = validate(model.vocab, list[tuple[str, Any]], f"model.vocab in {source}")
        put_pieces(vocabulary, ((piece, token_id) for token_id, (piece, _) in enumerate(scored)))
        ids = {piece: token_id for token_id, piece in vocabulary.pieces.items()}
        unknown_id = model.unk_id
    else:
        ids = validate(model.vocab, dict[str, int], f"model.vocab in {source}")
        put_pieces(vocabulary, iter(ids.items()))
        unknown_id = ids.get(model.unk_token) if model.unk_token else None

    _put_added_tokens(vocabulary, file.added_tokens or [], ids)
    if unknown_id is not None and unknown_id in vocabulary:
        vocabulary.put_control(unknown_id, vocabulary.pieces[unknown_id])
    vocabulary.special_tokens = file.role_to_token or {}
    if eos := vocabulary.special_tokens.get("eos_token"):
        vocabulary.eos.append(Claim(eos, f"{source}: role_to_token.eos_token"))
    return vocabulary


def _put_added_tokens(vocabulary: Vocabulary, tokens: list[_AddedToken], ids: dict[str, int]) -> None:
    """Transformers.js takes the ids as they are written. `tokenizers`, and so web-llm, counts them anew."""
    next_id = len(vocabulary.pieces)
    for token in tokens:
        added = Addition(token.id, token.content, token.special or token.control, vocabulary.source)
        if not added.piece:  # `tokenizers` skips it
            continue
        true_id = ids.setdefault(added.piece, next_id)
        is_clash = vocabulary.contradicts(added)
        if added.special:
            vocabulary.put_control(added.token_id, added.piece)
        else:
            vocabulary.put_piece(added.token_id, added.piece, added=True)
        if added.token_id != true_id:
            raise added.misnumbered(true_id)
        if is_clash:
            raise malformed(vocabulary.source, f"gives the id {true_id} to both {added.piece!r} and another")
        next_id = max(next_id, true_id + 1)


def put_pieces(vocabulary: Vocabulary, entries: Iterator[tuple[str, int]]) -> None:
    for piece, token_id in entries:
        if token_id in vocabulary.pieces:
            other = vocabulary.pieces[token_id]
            raise malformed(vocabulary.source, f"gives the id {token_id} to both {other!r} and {piece!r}")
        vocabulary.put_piece(token_id, piece)


def _implied(file: _File) -> list[_Step]:
    """For a file without a decoder, the steps that undo what its encoder does."""
    if file.model.byte_level:
        return [_Step(type="ByteLevel")]
    parts = (file.normalizer, file.piece_normalizer, file.pre_tokenizer)
    encoder = [step for part in parts if part for step in part.flattened()]
    steps = [step for step in encoder if step.type in ("ByteLevel", "Metaspace")]
    if any(step.type == "Replace" and step.content == METASPACE for step in encoder):
        prepends = any(step.type == "Prepend" for step in encoder)
        steps.append(_Step(type="Metaspace", add_prefix_space=prepends))
    return [*steps, _Step(type="ByteFallback")] if file.model.byte_fallback else steps


def _empty_vocabulary(decoder: list[_Step], source: str) -> Vocabulary:
    replacements: list[tuple[str, str]] = []
    to_bytes: Callable[[str], bytes] = utf8
    strips = False
    for step in decoder:
        if step.type == "ByteLevel":
            to_bytes = from_byte_level
        elif step.type == "ByteFallback":
            to_bytes = from_byte_fallback
        elif step.type == "Metaspace":
            replacements.append((step.replacement, " "))
            strips |= (
                "never" not in (step.prepend_scheme, step.prepend) and step.add_prefix_space is not False
            )
        elif step.type == "Replace" and (literal := _literal(step.pattern)):
            replacements.append((literal, step.content))
        elif step.type == "Strip" and step.content == " " and step.start <= 1 and step.stop == 0:
            strips |= step.start == 1
        elif step.type == "WordPiece":
            raise word_piece_refusal(source)
        elif step.type != "Fuse":
            raise PackagingError(
                f"{source} has a {step.type or 'nameless'} decoder step under which a token has no fixed "
                "bytes. Byte-level, byte-fallback and Metaspace decoders are supported.",
                code="unsupported-tokenizer",
            )

    def decode(piece: str) -> bytes:
        for old, new in replacements:
            piece = piece.replace(old, new)
        return to_bytes(piece)

    vocab_type: VocabType = "raw"
    if to_bytes is from_byte_level:
        vocab_type = "byte_level"
    elif to_bytes is from_byte_fallback or replacements:
        vocab_type = "byte_fallback"
    return Vocabulary(source, vocab_type, strips, decode)


def _literal(pattern: dict[str, Any]) -> str | None:
    """A regular expression could match across tokens; the one that converters write cannot."""
    regex, literal = pattern.get("Regex"), pattern.get("String")
    if (regex.get("pattern") if isinstance(regex, dict) else regex) == METASPACE:
        return METASPACE
    return literal if isinstance(literal, str) else None
