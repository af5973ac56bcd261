"""How tokenizers spell bytes as text. A piece is such a spelling; a token is the bytes."""

import re
from collections.abc import Collection

# GPT-2's alphabet: printable Latin-1 stands for itself, and the other bytes take U+0100 onwards.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(256) if byte not in _PRINTABLE]
_CHAR_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(0x100 + index) for index, byte in enumerate(_MOVED)
}
_BYTE_OF_CHAR = {char: byte for byte, char in _CHAR_OF_BYTE.items()}

_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_MARKER = re.compile(r"<.+>|\[.+\]")

METASPACE = "▁"


def utf8(piece: str) -> bytes:
    """Empty, so banned, for a piece with half a surrogate pair: no decoder can write one."""
    try:
        return piece.encode()
    except UnicodeEncodeError:
        return b""


def is_whole_text(token: bytes) -> bool:
    return token.decode(errors="ignore").encode() == token


def to_byte_level(token: bytes) -> str:
    return token.decode("latin-1").translate(_CHAR_OF_BYTE)


def from_byte_level(piece: str) -> bytes:
    """As in the `tokenizers` decoder, a piece with a character outside the alphabet stands for itself."""
    try:
        return bytes([_BYTE_OF_CHAR[char] for char in piece])
    except KeyError:
        return utf8(piece)


def from_byte_fallback(piece: str) -> bytes:
    match = _BYTE_PIECE.fullmatch(piece)
    return bytes.fromhex(match[1]) if match else utf8(piece)


def from_metaspace(piece: str) -> bytes:
    return utf8(piece.replace(METASPACE, " "))


def is_bracketed(piece: str) -> bool:
    return _MARKER.fullmatch(piece) is not None


def looks_byte_level(pieces: Collection[str]) -> bool:
    """In a learned vocabulary, a good share of the pieces start with a space. No language has as many Ġs."""
    return sum(piece.startswith(_CHAR_OF_BYTE[0x20]) for piece in pieces) > len(pieces) / 20
