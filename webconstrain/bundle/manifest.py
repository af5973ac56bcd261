"""The shape of webconstrain.json. The runtime checks it by the same rules, and the two share test cases."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ..limits import MAX_CONTENT_BYTES, MAX_VOCAB_SIZE

FORMAT = 1
MANIFEST_NAME = "webconstrain.json"

VocabType = Literal["byte_level", "byte_fallback", "raw"]
ToolFormat = Literal["hermes", "llama3", "mistral", "mistral-args", "json"]


def as_integer(value: object) -> object:
    """To JavaScript, 512.0 is a whole number."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


_Integer = Annotated[int, BeforeValidator(as_integer)]
_TokenId = Annotated[_Integer, Field(ge=0, lt=MAX_VOCAB_SIZE)]
_Size = Annotated[_Integer, Field(gt=0, le=MAX_CONTENT_BYTES)]
_Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)


class Finding(_Part):
    code: str
    message: str


class StopToken(_Part):
    id: _TokenId
    text: str
    source: str


class Reasoning(_Part):
    begin: str
    end: str


class Template(_Part):
    name: str
    family: str
    # A `ToolFormat` as this version writes it. Like `vocab_type`, a later one may have other values.
    tool_format: str
    reasoning: Reasoning | None


class ChatTemplates(_Part):
    templates: dict[str, str]
    special_tokens: dict[str, str]


class Payload(_Part):
    # A bare file name: a manifest must not send the reader elsewhere.
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$")]
    sha256: _Hash
    size: _Size
    content_sha256: _Hash
    content_size: _Size


class Manifest(_Part):
    format: _Integer
    model: str
    revision: str | None = None
    vocab_size: Annotated[_Integer, Field(gt=0, le=MAX_VOCAB_SIZE)]
    vocab_type: str
    strips_leading_space: bool
    stop_token_ids: Annotated[list[_TokenId], Field(min_length=1)]
    stop_tokens: list[StopToken]
    sources: dict[str, str]
    template: Template | None
    chat_template: ChatTemplates | None = None
    warnings: list[Finding]
    notes: list[Finding] = []
    payload: Payload

    def to_bytes(self) -> bytes:
        text = json.dumps(self.model_dump(), indent=2, ensure_ascii=False) + "\n"
        return text.encode(errors="replace")

    def hash(self) -> str:
        """Of all that a runtime acts on, as docs/bundle-format.md defines it. Pages are pinned to it."""
        template, jinja = self.template, self.chat_template
        reasoning = template.reasoning if template else None
        markers = [reasoning.begin, reasoning.end] if reasoning else [None, None]
        facts = [
            self.payload.content_sha256,
            self.strips_leading_space,
            self.stop_token_ids,
            [template.tool_format, *markers] if template else None,
            [_pairs(jinja.templates), _pairs(jinja.special_tokens)] if jinja else None,
        ]
        text = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _pairs(texts: dict[str, str]) -> list[tuple[str, str]]:
    """In JavaScript's order."""
    return sorted(texts.items(), key=lambda pair: pair[0].encode("utf-16-be", "replace"))
