"""RWKV's World vocabulary: a line of id, Python literal and byte length for each token."""

import ast
import re

from ..files import malformed, numbered_lines
from .vocabulary import Claim, Vocabulary

_LINE = re.compile(r"""\s*(\d+) (b?(?:'.*'|".*")) (\d+)\s*""")
_END_OF_TEXT = 0  # fixed by the format, and left out of the file


def read_rwkv(data: bytes, source: str) -> Vocabulary:
    vocabulary = Vocabulary(source, "raw", eos=[Claim(_END_OF_TEXT, f"{source}: end-of-text id")])
    vocabulary.put_control(_END_OF_TEXT, "<|endoftext|>")
    for number, line in numbered_lines(data, source):
        entry = _parse(line)
        if entry is None or entry[0] in vocabulary:
            raise malformed(source, f"line {number} is not a new id, a string literal and its length")
        vocabulary.put_bytes(*entry)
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
