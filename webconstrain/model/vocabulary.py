"""What a tokenizer says about its ids, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..bundle.manifest import VocabType
from ..errors import PackagingError
from ..limits import MAX_VOCAB_SIZE, check_limit
from ..pieces import from_byte_level, is_bracketed, looks_byte_level, utf8


@dataclass(frozen=True)
class Claim:
    """A file's statement that a token, given by id or by name, ends the output."""

    token: int | str
    source: str


@dataclass(frozen=True)
class Addition:
    """A file's statement that an id is a token that was put in whole."""

    token_id: int
    piece: str
    special: bool
    source: str

    def misnumbered(self, true_id: int) -> PackagingError:
        """`true_id` is the one that `tokenizers` gives it: that library goes by order, and not by id."""
        return PackagingError(
            f"{self.source} gives {self.piece!r} the id {self.token_id}, but transformers reads it as "
            f"{true_id}, because an added token is listed twice, is out of order or skips an id. Runtimes "
            "disagree on such a tokenizer, so no bundle fits them all. If the model was trained with "
            "transformers, save its ids with `AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)`, "
            "and ship those files. Otherwise list each added token once, and give each skipped id a token.",
            code="added-token-ids",
        )


@dataclass
class Vocabulary:
    source: str
    type: VocabType
    strips_leading_space: bool = False
    # The tokenizer's decoder, for one piece in the middle of a text.
    decode: Callable[[str], bytes] = utf8
    # An id is in `text`, or in `control`, or is a hole.
    text: dict[int, bytes] = field(default_factory=dict)
    control: set[int] = field(default_factory=set)
    # The tokenizer's own spelling of each id, where the format has one. Every control token has one.
    pieces: dict[int, str] = field(default_factory=dict)
    # Ids that were put in whole, not learned from text.
    added: set[int] = field(default_factory=set)
    # Control tokens that the format reserves but does not name. A declaration may name them.
    placeholders: set[int] = field(default_factory=set)
    # The format cannot add tokens, so fine-tunes give its pieces new names in the files beside it.
    is_renamable: bool = False
    # Additions that were not made, because their id is another token's, or their token has another id.
    clashes: list[Addition] = field(default_factory=list)
    eos: list[Claim] = field(default_factory=list)
    # The format's own special tokens, by the names that chat templates use: bos_token, eos_token.
    special_tokens: dict[str, str] = field(default_factory=dict)
    # The pieces were read as byte-level, against the file's decoder.
    overrules_decoder: bool = False
    # False where control tokens exist that no file names, so that an unknown id may be one.
    knows_control_ids: bool = True
    size: int = 0

    def put_bytes(self, token_id: int, token: bytes) -> None:
        self._cover(token_id)
        self.text[token_id] = token

    def put_piece(self, token_id: int, piece: str, *, added: bool = False) -> None:
        self.put_bytes(token_id, self.decode(piece))
        self.control.discard(token_id)
        self.pieces[token_id] = piece
        if added:
            self.added.add(token_id)

    def put_control(self, token_id: int, name: str) -> None:
        self._cover(token_id)
        self.text.pop(token_id, None)
        self.control.add(token_id)
        self.pieces[token_id] = name

    def put_placeholder(self, token_id: int, name: str) -> None:
        self.put_control(token_id, name)
        self.placeholders.add(token_id)

    def rename(self, token_id: int, piece: str) -> None:
        roles = self.special_tokens.items()
        self.special_tokens = {role: piece if old == self.pieces[token_id] else old for role, old in roles}
        self.put_piece(token_id, piece, added=True)

    def repair_decoder(self) -> None:
        """transformers 5 imposes each class's own decoder, so Llama's can land on a byte-level vocabulary."""
        if self.type == "byte_level" or not looks_byte_level(self.pieces.values()):
            return
        self.type, self.strips_leading_space, self.overrules_decoder = "byte_level", False, True
        for token_id in self.text:
            self.text[token_id] = from_byte_level(self.pieces[token_id])

    def __contains__(self, token_id: int) -> bool:
        return token_id in self.text or token_id in self.control

    def contradicts(self, addition: Addition) -> bool:
        token_id = addition.token_id
        return token_id in self and addition.piece not in (self.pieces.get(token_id), self.name(token_id))

    def is_marker(self, token_id: int) -> bool:
        """A control token, or an added one such as Phi-3's `</s>` that only lacks the flag.

        Being added is not enough: Gemma and GPT-NeoX add their runs of whitespace.
        """
        return token_id in self.control or (token_id in self.added and is_bracketed(self.pieces[token_id]))

    def markers(self) -> list[int]:
        return sorted(filter(self.is_marker, self.control | self.added))

    def name(self, token_id: int) -> str:
        if token_id in self.control:
            return self.pieces[token_id]
        return self.text.get(token_id, b"").decode(errors="backslashreplace")

    def find(self, name: int | str) -> list[int]:
        """An id as it is. For a name: the markers with it, or else the ids with this text or spelling."""
        if isinstance(name, int):
            return [name]
        spelled = sorted(token_id for token_id, piece in self.pieces.items() if piece == name)
        markers = [token_id for token_id in spelled if self.is_marker(token_id)]
        wanted = utf8(name)
        return markers or sorted(i for i, token in self.text.items() if token and token == wanted) or spelled

    def _cover(self, token_id: int) -> None:
        if token_id >= self.size:
            check_limit(f"An id in {self.source}", token_id, MAX_VOCAB_SIZE - 1)
            self.size = token_id + 1
        elif token_id < 0:
            raise PackagingError(
                f"{self.source} has the negative id {token_id}. Correct the file or fetch it again.",
                code="malformed",
            )
