"""What the files beside a tokenizer add to it: more tokens, special flags, the EOS and a chat template."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..audit import Audit
from ..files import ModelFiles, decode_text
from .pieces import METASPACE, is_bracketed
from .vocabulary import Addition, Claim, Vocabulary

_CONFIG, _MAP, _ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
_CHAT_TEMPLATE = "chat_template.jinja"
DECLARATION_NAMES = (_CONFIG, _MAP, _ADDED)


def _content(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token


def _values(tokens: Any) -> Any:
    return list(tokens.values()) if isinstance(tokens, dict) else tokens or []


_Name = Annotated[str | None, BeforeValidator(_content)]
_Names = Annotated[list[_Name], BeforeValidator(_values)]


class _AddedToken(BaseModel):
    content: str
    special: bool = False


class _TokenizerConfig(BaseModel):
    """Also fits special_tokens_map.json, which has a subset of these fields."""

    added_tokens_decoder: dict[int, _AddedToken] | None = None
    eos_token: _Name = None
    bos_token: _Name = None
    unk_token: _Name = None
    pad_token: _Name = None
    sep_token: _Name = None
    cls_token: _Name = None
    mask_token: _Name = None
    additional_special_tokens: _Names = []
    extra_special_tokens: _Names = []
    extra_ids: int | None = None
    chat_template: Any = None

    def special_names(self) -> set[str]:
        roles = [self.eos_token, self.bos_token, self.unk_token, self.pad_token]
        roles += [self.sep_token, self.cls_token, self.mask_token]
        return {name for name in roles + self.additional_special_tokens + self.extra_special_tokens if name}


@dataclass
class Declarations:
    additions: list[Addition] = field(default_factory=list)
    special_names: set[str] = field(default_factory=set)
    eos: list[Claim] = field(default_factory=list)
    # T5's sentinels, which follow the SentencePiece model's ids in falling order.
    sentinel_count: int = 0
    chat_template: str = ""

    def apply(self, vocabulary: Vocabulary, audit: Audit) -> None:
        if self.sentinel_count and "<extra_id_0>" not in vocabulary.pieces.values():
            for number in reversed(range(self.sentinel_count)):
                vocabulary.put_control(vocabulary.size, f"<extra_id_{number}>")
        self._add_tokens(vocabulary, audit)
        # Some models pad with an ordinary token such as "!", which must stay text.
        for token_id, piece in list(vocabulary.pieces.items()):
            if piece in self.special_names and (
                is_bracketed(piece.lstrip(METASPACE)) or (token_id in vocabulary.added and piece.strip())
            ):
                vocabulary.put_control(token_id, piece)
        # A declared EOS overrides the tokenizer file's own, as in transformers, unless it is unusable.
        usable = any(vocabulary.is_marker(i) for claim in self.eos for i in vocabulary.find(claim.token))
        vocabulary.eos = self.eos + ([] if usable else vocabulary.eos)

    def _add_tokens(self, vocabulary: Vocabulary, audit: Audit) -> None:
        clashes = vocabulary.clashes
        for addition in self.additions:
            token_id, piece = addition.token_id, addition.piece
            if token_id in vocabulary.placeholders:
                vocabulary.put_control(token_id, piece)
            elif vocabulary.contradicts(addition):
                clashes.append(addition)
            elif addition.special:
                vocabulary.put_control(token_id, piece)
            elif token_id not in vocabulary:
                vocabulary.put_piece(token_id, piece, added=True)
            else:
                vocabulary.pieces.setdefault(token_id, piece)
                vocabulary.added.add(token_id)
        if clashes:
            first, count = clashes[0], len({clash.token_id for clash in clashes})
            audit.warn(
                "added-token-clash",
                f"{first.source} says that id {first.token_id} is {first.piece!r}, but {vocabulary.source} "
                f"has {vocabulary.name(first.token_id)!r} there (ids that differ: {count}). The bundle "
                "keeps that token, as the tokenizer does. Check that both come from the same model.",
            )


def read_declarations(files: ModelFiles) -> Declarations:
    config = files.optional_json(_CONFIG, _TokenizerConfig)
    token_map = files.optional_json(_MAP, _TokenizerConfig)
    flagged = (config.added_tokens_decoder or {}).items()
    additions = [Addition(token_id, token.content, token.special, _CONFIG) for token_id, token in flagged]
    unflagged = files.optional_json(_ADDED, dict[str, int]).items()
    additions += [Addition(token_id, piece, False, _ADDED) for piece, token_id in unflagged]

    eos = [
        Claim(file.eos_token, f"{name}: eos_token")
        for name, file in ((_CONFIG, config), (_MAP, token_map))
        if file.eos_token
    ]
    chat_template = chat_template_text(config.chat_template)
    if _CHAT_TEMPLATE in files:
        chat_template = decode_text(files.read(_CHAT_TEMPLATE), _CHAT_TEMPLATE)
    special_names = config.special_names() | token_map.special_names()
    return Declarations(additions, special_names, eos[:1], config.extra_ids or 0, chat_template)


def chat_template_text(template: object) -> str:
    """A template may be several, in a list or a table. It is only searched, never rendered."""
    return str(template) if template else ""
