"""What the files beside a tokenizer add to it: more tokens, special flags, and the tokens' roles."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..files import ModelFiles, validate
from ..pieces import METASPACE, is_bracketed
from .vocabulary import Addition, Claim, Vocabulary

TOKENIZER_CONFIG, _MAP, _ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
DECLARATION_NAMES = (TOKENIZER_CONFIG, _MAP, _ADDED)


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
    # By role, such as bos_token. None says that the model has no such token.
    special_tokens: dict[str, str | None] = field(default_factory=dict)

    def apply(self, vocabulary: Vocabulary) -> None:
        if self.sentinel_count and "<extra_id_0>" not in vocabulary.pieces.values():
            for number in reversed(range(self.sentinel_count)):
                vocabulary.put_control(vocabulary.size, f"<extra_id_{number}>")
        self._add_tokens(vocabulary)
        # Some models pad with an ordinary token such as "!", which must stay text.
        for token_id, piece in list(vocabulary.pieces.items()):
            if piece in self.special_names and (
                is_bracketed(piece.lstrip(METASPACE)) or (token_id in vocabulary.added and piece.strip())
            ):
                vocabulary.put_control(token_id, piece)
        # A declared EOS overrides the tokenizer file's own, as in transformers, unless it is unusable.
        usable = any(vocabulary.is_marker(i) for claim in self.eos for i in vocabulary.find(claim.token))
        vocabulary.eos = self.eos + ([] if usable else vocabulary.eos)

    def _add_tokens(self, vocabulary: Vocabulary) -> None:
        for addition in self.additions:
            token_id, piece = addition.token_id, addition.piece
            if token_id in vocabulary.placeholders:
                vocabulary.put_control(token_id, piece)
            elif vocabulary.contradicts(addition):
                vocabulary.clashes.append(addition)
            elif addition.special:
                vocabulary.put_control(token_id, piece)
            elif token_id not in vocabulary:
                vocabulary.put_piece(token_id, piece, added=True)
            else:
                vocabulary.pieces.setdefault(token_id, piece)
                vocabulary.added.add(token_id)


def read_declarations(files: ModelFiles) -> Declarations:
    stated = {name: files.optional_json(name, dict[str, Any]) for name in (TOKENIZER_CONFIG, _MAP)}
    config, token_map = (validate(fields, _TokenizerConfig, name) for name, fields in stated.items())
    flagged = (config.added_tokens_decoder or {}).items()
    additions = [Addition(i, token.content, token.special, TOKENIZER_CONFIG) for i, token in flagged]
    unflagged = files.optional_json(_ADDED, dict[str, int]).items()
    additions += [Addition(token_id, piece, False, _ADDED) for piece, token_id in unflagged]

    eos = [
        Claim(file.eos_token, f"{name}: eos_token")
        for name, file in ((TOKENIZER_CONFIG, config), (_MAP, token_map))
        if file.eos_token
    ]
    # In transformers the map overrides only a config from before `added_tokens_decoder`.
    in_config, in_map = map(special_tokens_in, stated.values())
    special_tokens = in_config | in_map if config.added_tokens_decoder is None else in_map | in_config
    special_names = config.special_names() | token_map.special_names()
    return Declarations(additions, special_names, eos[:1], config.extra_ids or 0, special_tokens)


def special_tokens_in(fields: object) -> dict[str, str | None]:
    """The tokens that transformers hands a template: each `*_token` field, and the named extra ones."""
    if not isinstance(fields, dict):
        return {}
    roles = {name: token for name, token in fields.items() if name.endswith("_token")}
    if isinstance(extra := fields.get("extra_special_tokens"), dict):
        roles |= extra
    texts = {name: _content(token) for name, token in roles.items()}
    return {name: text for name, text in texts.items() if text is None or isinstance(text, str)}
