"""SentencePiece models, read through their own library."""

import re
from typing import Any

from ...files import malformed
from ...pieces import METASPACE, from_byte_fallback, from_metaspace, is_bracketed
from ..vocabulary import Claim, Vocabulary

# In protobuf's wire format, each piece is this tag, a length and that many bytes.
_PIECE_TAG = b"\x0a"
_VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


def read_sentencepiece(data: bytes, source: str) -> Vocabulary:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor()
    try:
        processor.LoadFromSerializedProto(data)
    except (RuntimeError, OSError, ValueError) as error:
        raise malformed(source, "is neither a whole SentencePiece model nor a tiktoken rank file") from error
    if _holds_only_pieces(data):
        raise malformed(source, "is not a whole SentencePiece model: it is truncated among its pieces")
    return from_processor(processor, source)


def _holds_only_pieces(model: bytes) -> bool:
    """A model's settings follow its pieces. The library also loads one that is cut between two pieces."""
    offset = 0
    while model.startswith(_PIECE_TAG, offset):
        length = _VARINT.match(model, offset + 1)
        assert length  # the library has parsed it
        offset = length.end() + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(length[0]))
    return offset >= len(model)


def from_processor(processor: Any, source: str) -> Vocabulary:
    vocabulary = Vocabulary(source, "byte_fallback", decode=from_metaspace, is_renamable=True)
    for token_id in range(processor.GetPieceSize()):
        piece = processor.IdToPiece(token_id)
        if processor.IsControl(token_id) or processor.IsUnknown(token_id) or processor.IsUnused(token_id):
            vocabulary.put_control(token_id, piece)
        elif processor.IsByte(token_id):
            vocabulary.put_bytes(token_id, from_byte_fallback(piece))
            vocabulary.pieces[token_id] = piece
        else:
            # The library has no test for a user-defined piece, but it always encodes one whole.
            added = is_bracketed(piece) and token_id in processor.EncodeAsIds(piece)
            vocabulary.put_piece(token_id, piece, added=added)

    words = (i for i, piece in vocabulary.pieces.items() if piece[0] == METASPACE and piece[1:].isalpha())
    if (word := next(words, None)) is not None:
        vocabulary.strips_leading_space = not processor.DecodeIds([word]).startswith(" ")
    roles = {"bos_token": processor.bos_id(), "eos_token": processor.eos_id()}
    vocabulary.special_tokens = {role: vocabulary.pieces[i] for role, i in roles.items() if i >= 0}
    if processor.eos_id() >= 0:
        vocabulary.eos.append(Claim(processor.eos_id(), f"{source}: eos_id"))
    return vocabulary
