"""The shape of webconstrain.json."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..limits import MAX_CONTENT_BYTES, MAX_VOCAB_SIZE

FORMAT = 1
MANIFEST_NAME = "webconstrain.json"
PAYLOAD_NAME_PATTERN = r"^vocab-[0-9a-f]{16}\.bin$"

VocabType = Literal["byte_level", "byte_fallback", "raw"]
ToolFormat = Literal["hermes", "llama3", "mistral", "mistral-args", "json"]


class Finding(BaseModel):
    code: str
    message: str


class StopToken(BaseModel):
    id: int
    text: str
    source: str


class Reasoning(BaseModel):
    begin: str
    end: str


class Template(BaseModel):
    name: str
    family: str
    tool_format: ToolFormat
    reasoning: Reasoning | None


class ChatTemplates(BaseModel):
    templates: dict[str, str]
    special_tokens: dict[str, str]


class Payload(BaseModel):
    name: Annotated[str, Field(pattern=PAYLOAD_NAME_PATTERN)]
    sha256: str
    size: int
    content_sha256: str
    content_size: Annotated[int, Field(ge=0, le=MAX_CONTENT_BYTES)]


class Manifest(BaseModel):
    format: int
    model: str
    revision: str | None = None
    vocab_size: Annotated[int, Field(gt=0, le=MAX_VOCAB_SIZE)]
    vocab_type: VocabType
    strips_leading_space: bool
    stop_token_ids: Annotated[list[int], Field(min_length=1)]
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
