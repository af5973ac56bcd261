"""Mistral's tekken.json, read as plain JSON so that mistral-common is not needed."""

import base64
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from ...files import malformed, parse_json
from ..vocabulary import Claim, Vocabulary

# Files up to version 7 list no special tokens and mean these.
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]"),
    *("[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_BOS, _EOS = "<s>", "</s>"  # fixed by the format


class _Config(BaseModel):
    default_vocab_size: NonNegativeInt
    default_num_special_tokens: NonNegativeInt


class _Token(BaseModel):
    rank: NonNegativeInt
    token_bytes: str


class _SpecialToken(BaseModel):
    rank: int
    token_str: str


class _File(BaseModel):
    config: _Config
    vocab: list[_Token]
    special_tokens: list[_SpecialToken] | None = None


def is_tekken_file(data: bytes) -> bool:
    return b'"default_num_special_tokens"' in data


def read_tekken(data: bytes, source: str) -> Vocabulary:
    file = parse_json(data, _File, source)
    size, special_count = file.config.default_vocab_size, file.config.default_num_special_tokens
    names = dict(enumerate(_EARLY_SPECIAL_TOKENS))
    if file.special_tokens is not None:
        names = {token.rank: token.token_str for token in file.special_tokens}

    vocabulary = _empty_vocabulary(source)
    for token_id in range(special_count):
        if token_id in names:
            vocabulary.put_control(token_id, names[token_id])
        else:
            vocabulary.put_placeholder(token_id, f"<SPECIAL_{token_id}>")
    # The file lists more ranks than the model uses. `token_str` is lossy, so only `token_bytes` counts.
    for token in file.vocab:
        if special_count + token.rank < size:
            try:
                token_bytes = base64.b64decode(token.token_bytes, validate=True)
            except ValueError as error:
                raise malformed(source, f"has bad base64 at rank {token.rank}") from error
            vocabulary.put_bytes(special_count + token.rank, token_bytes)
    if special_count + len(vocabulary.text) != size:
        raise malformed(source, f"does not list the {size:,} tokens that its default_vocab_size says")
    return vocabulary


def from_tekkenizer(tekkenizer: Any, source: str) -> Vocabulary:
    """Its `vocab()` is as lossy as `token_str`, so bytes are asked for one id at a time."""
    vocabulary = _empty_vocabulary(source)
    for token_id in range(tekkenizer.num_special_tokens):
        vocabulary.put_control(token_id, tekkenizer.id_to_piece(token_id))
    for token_id in range(tekkenizer.num_special_tokens, tekkenizer.n_words):
        vocabulary.put_bytes(token_id, tekkenizer.id_to_byte_piece(token_id))
    return vocabulary


def _empty_vocabulary(source: str) -> Vocabulary:
    eos = [Claim(_EOS, f"{source}: end-of-sequence token")]
    return Vocabulary(source, "raw", eos=eos, special_tokens={"bos_token": _BOS, "eos_token": _EOS})
