"""tiktoken rank files: a line of base64 and rank for each token.

tiktoken's own loader is not used: it caches by path, so it goes on serving a file that has changed.
"""

import base64
import codecs
import re
from contextlib import suppress
from typing import Any

from ...files import malformed, numbered_lines
from ..vocabulary import Claim, Vocabulary

_FIRST_LINE = re.compile(rb"\s*[A-Za-z0-9+/]+={0,2}[ \t]+\d+\s*\n")


def _numbered(stem: str, start: int, stop: int) -> list[str]:
    return [f"<|{stem}_{number}|>" for number in range(start, stop)]


def _named(names: str) -> list[str]:
    return [f"<|{name}|>" for name in names.split()]


# Control tokens are in the publisher's code, which is never run. These are the ones that follow the ranks
# of well-known files, each file told by its number of ranks and its last token.
_CONTROL_NAMES = {
    (128_000, "锦"): [  # Llama 3
        *_named("begin_of_text end_of_text"),
        *_numbered("reserved_special_token", 0, 2),
        *_named("finetune_right_pad_id step_id start_header_id end_header_id eom_id eot_id python_tag image"),
        *_numbered("reserved_special_token", 2, 246),
    ],
    (151_643, "⽗"): [*_named("endoftext im_start im_end"), *_numbered("extra", 0, 205)],  # Qwen
}


def is_rank_file(data: bytes) -> bool:
    return _FIRST_LINE.match(data[:200].removeprefix(codecs.BOM_UTF8)) is not None


def read_ranks(data: bytes, source: str) -> Vocabulary:
    vocabulary = Vocabulary(source, "raw", knows_control_ids=False)
    for number, line in numbered_lines(data, source):
        try:
            encoded, rank = line.split()
            token_id, token = int(rank), base64.b64decode(encoded, validate=True)
        except ValueError as error:
            raise malformed(source, f"line {number} is not a base64 token and its rank") from error
        if token_id in vocabulary:
            raise malformed(source, f"line {number} repeats the rank {token_id}")
        vocabulary.put_bytes(token_id, token)
    return vocabulary


def from_encoding(encoding: Any, source: str) -> Vocabulary:
    vocabulary = Vocabulary(source, "raw")
    for token in encoding.token_byte_values():
        vocabulary.put_bytes(encoding.encode_single_token(token), token)
    for name in sorted(encoding.special_tokens_set):
        (token_id,) = encoding.encode(name, allowed_special={name}, disallowed_special=())
        vocabulary.put_control(token_id, name)
    with suppress(KeyError):
        vocabulary.eos.append(Claim(encoding.eot_token, f"{source}: eot_token"))
    return vocabulary


def add_well_known_control_tokens(vocabulary: Vocabulary) -> None:
    """Fills the ids that the model's own files leave unnamed."""
    rank_count = len(vocabulary.text) - len(vocabulary.added & vocabulary.text.keys())
    names = _CONTROL_NAMES.get((rank_count, vocabulary.name(rank_count - 1)), [])
    taken = set(vocabulary.pieces.values())
    for token_id, name in enumerate(names, rank_count):
        if token_id not in vocabulary and name not in taken:
            vocabulary.put_control(token_id, name)
