"""GPT-2's pair of files: vocab.json and merges.txt."""

from ...files import ModelFiles, malformed, numbered_lines, parse_json
from ...pieces import METASPACE, from_byte_fallback, from_byte_level, to_byte_level
from ..vocabulary import Vocabulary
from .tokenizer_json import put_pieces, word_piece_refusal

MERGES_NAME = "merges.txt"


def read_vocab_json(data: bytes, name: str, files: ModelFiles) -> Vocabulary:
    ids = parse_json(data, dict[str, int], name)
    vocabulary = from_piece_ids(ids, name)
    if MERGES_NAME in files:
        mark_unmerged(vocabulary, _merged_pieces(files, ids))
    return vocabulary


def from_piece_ids(ids: dict[str, int], source: str) -> Vocabulary:
    """No decoder comes with a bare table, so the way that it spells a space gives its type."""
    if sum(piece.endswith(("</w>", "@@")) for piece in ids) > len(ids) / 10:
        raise word_piece_refusal(source, "word-based")
    if sum(piece.startswith("##") for piece in ids) > len(ids) / 10:
        raise word_piece_refusal(source)
    byte_level_count = sum(piece.startswith(to_byte_level(b" ")) for piece in ids)
    if sum(piece.startswith(METASPACE) for piece in ids) > byte_level_count:
        vocabulary = Vocabulary(source, "byte_fallback", decode=_from_sentencepiece)
    elif byte_level_count:
        vocabulary = Vocabulary(source, "byte_level", decode=from_byte_level)
    else:
        vocabulary = Vocabulary(source, "raw")
    put_pieces(vocabulary, iter(ids.items()))
    return vocabulary


def mark_unmerged(vocabulary: Vocabulary, merged: set[str]) -> None:
    """A longer piece that no merge makes was put in whole, as `<|endoftext|>` is."""
    vocabulary.added.update(
        token_id
        for token_id, token in vocabulary.text.items()
        if len(token) > 1 and vocabulary.pieces[token_id] not in merged
    )


def _from_sentencepiece(piece: str) -> bytes:
    return from_byte_fallback(piece.replace(METASPACE, " "))


def _merged_pieces(files: ModelFiles, ids: dict[str, int]) -> set[str]:
    merged = set()
    for number, line in numbered_lines(files.read(MERGES_NAME), MERGES_NAME):
        if line.startswith("#version"):
            continue
        piece = "".join(line.strip(" ").split(" ")[:2])
        if piece not in ids:
            raise malformed(MERGES_NAME, f"line {number} makes {piece!r}, which vocab.json does not have")
        merged.add(piece)
    return merged
