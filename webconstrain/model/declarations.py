"""What the files beside a tokenizer add to it: more tokens, special flags, and the tokens' roles."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..files import ModelFiles, validate
from ..pieces import METASPACE, is_bracketed
from .vocabulary import Addition, Claim, Vocabulary

TOKENIZER_CONFIG, _MAP, _ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
DECLARATION_NAMES = (TOKENIZER_CONFIG, _MAP, _ADDED)
ROLES = ("eos_token", "bos_token", "unk_token", "pad_token", "sep_token", "cls_token", "mask_token")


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
    auto_map: Any = None

    def special_names(self) -> set[str]:
        roles = [getattr(self, role) for role in ROLES]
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
    # The source of the additions that transformers reads. Only those can rename a piece.
    chief_source: str = ""
    # A live tokenizer, or a model's own tokenizer class, has the ids that are stated even if they skip some.
    has_true_ids: bool = False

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

    def _rename_pieces(self, vocabulary: Vocabulary) -> None:
        """As in transformers, two pieces may swap names, but none takes a name that is still in use."""
        names = {each.token_id: each for each in self.additions if each.source == self.chief_source}
        kept = {piece for token_id, piece in vocabulary.pieces.items() if token_id not in names}
        for addition in names.values():
            if vocabulary.contradicts(addition) and addition.piece not in kept:
                vocabulary.rename(addition.token_id, addition.piece)
            kept.add(addition.piece)

    def _add_tokens(self, vocabulary: Vocabulary) -> None:
        if vocabulary.is_renamable:
            self._rename_pieces(vocabulary)
        # transformers appends each token that is new, whatever its id. Beside a rank file it fills the gaps.
        is_counted = vocabulary.knows_control_ids and not self.has_true_ids
        known, next_id = set(vocabulary.pieces.values()), vocabulary.size
        for addition in self.additions:
            token_id, piece = addition.token_id, addition.piece
            is_chief, is_new = addition.source == self.chief_source, token_id not in vocabulary
            is_misplaced = is_new and (piece in known or (is_counted and token_id != next_id))
            if token_id in vocabulary.placeholders:
                vocabulary.put_control(token_id, piece)
            elif is_misplaced and is_chief and piece not in known:
                raise addition.misnumbered(next_id)
            elif is_misplaced or vocabulary.contradicts(addition):
                vocabulary.clashes.append(addition)
                next_id += is_chief and piece not in known
            else:
                _put_addition(vocabulary, addition)
                next_id += is_new
            known.add(piece)


def _put_addition(vocabulary: Vocabulary, addition: Addition) -> None:
    token_id, piece = addition.token_id, addition.piece
    if addition.special:
        vocabulary.put_control(token_id, piece)
    elif token_id not in vocabulary:
        vocabulary.put_piece(token_id, piece, added=True)
    else:
        vocabulary.pieces.setdefault(token_id, piece)
        vocabulary.added.add(token_id)


def read_declarations(files: ModelFiles) -> Declarations:
    stated = {name: files.optional_json(name, dict[str, Any]) for name in (TOKENIZER_CONFIG, _MAP)}
    config, token_map = (validate(fields, _TokenizerConfig, name) for name, fields in stated.items())
    flagged = sorted((config.added_tokens_decoder or {}).items())
    additions = [Addition(i, token.content, token.special, TOKENIZER_CONFIG) for i, token in flagged]
    unflagged = sorted((i, piece) for piece, i in files.optional_json(_ADDED, dict[str, int]).items())
    additions += [Addition(token_id, piece, False, _ADDED) for token_id, piece in unflagged]

    eos = [
        Claim(file.eos_token, f"{name}: eos_token")
        for name, file in ((TOKENIZER_CONFIG, config), (_MAP, token_map))
        if file.eos_token
    ]
    # In transformers the map overrides only a config from before `added_tokens_decoder`.
    in_config, in_map = map(special_tokens_in, stated.values())
    is_legacy = config.added_tokens_decoder is None
    return Declarations(
        additions,
        special_names=config.special_names() | token_map.special_names(),
        eos=eos[:1],
        sentinel_count=config.extra_ids or 0,
        special_tokens=in_config | in_map if is_legacy else in_map | in_config,
        chief_source=_ADDED if is_legacy else TOKENIZER_CONFIG,
        has_true_ids=bool(config.auto_map),
    )


def special_tokens_in(fields: object) -> dict[str, str | None]:
    """The tokens that transformers hands a template: each `*_token` field, and the named extra ones."""
    if not isinstance(fields, dict):
        return {}
    roles = {name: token for name, token in fields.items() if name.endswith("_token")}
    if isinstance(extra := fields.get("extra_special_tokens"), dict):
        roles |= extra
    texts = {name: _content(token) for name, token in roles.items()}
    return {name: text for name, text in texts.items() if text is None or isinstance(text, str)}
