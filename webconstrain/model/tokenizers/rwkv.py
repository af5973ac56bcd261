"""RWKV's World vocabulary: its own text file, and the MessagePack table that MLC makes of it."""

import ast
import codecs
import re

from ...files import malformed, numbered_lines, validate
from ..vocabulary import Claim, Vocabulary

# An id, a Python literal and its length in bytes.
_LINE = re.compile(r"""\s*(\d+) (b?(?:'.*'|".*")) (\d+)\s*""")
_END_OF_TEXT = 0  # fixed by the format, and left out of the file


def is_rwkv_file(data: bytes) -> bool:
    return re.match(rb"""\s*\d+ b?['"]""", data[:200].removeprefix(codecs.BOM_UTF8)) is not None


def read_rwkv(data: bytes, source: str) -> Vocabulary:
    vocabulary = _empty_vocabulary(source)
    for number, line in numbered_lines(data, source):
        entry = _parse(line)
        if entry is None or entry[0] in vocabulary:
            raise malformed(source, f"line {number} is not a new id, a string literal and its length")
        vocabulary.put_bytes(*entry)
    return vocabulary


def read_packed_rwkv(data: bytes, source: str) -> Vocabulary:
    import msgpack  # type: ignore[import-untyped]

    try:
        table = msgpack.unpackb(data, strict_map_key=False)
    except (ValueError, TypeError) as error:
        raise malformed(source, "is not a whole MessagePack table of RWKV tokens") from error
    vocabulary = _empty_vocabulary(source)
    for token_id, token in validate(table, dict[int, bytes], source).items():
        if token_id != _END_OF_TEXT:
            vocabulary.put_bytes(token_id, token)
    return vocabulary


def _empty_vocabulary(source: str) -> Vocabulary:
    vocabulary = Vocabulary(source, "raw", eos=[Claim(_END_OF_TEXT, f"{source}: end-of-text id")])
    vocabulary.put_placeholder(_END_OF_TEXT, "<|endoftext|>")
    return vocabulary


def _parse(line: str) -> tuple[int, bytes] | None:
    if not (match := _LINE.fullmatch(line)):
        return None
    try:
        # RWKV's own loader calls eval here, which would run whatever the file holds.
        value = ast.literal_eval(match[2])
        token = value.encode() if isinstance(value, str) else value
        return (int(match[1]), token) if isinstance(token, bytes) and len(token) == int(match[3]) else None
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None
