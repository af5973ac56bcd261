"""Who answers: how each contender is asked, what its answers depend on, and how its reply is read."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bench.quality.rows import Json, Row
from tests.support.paths import BENCH, WEB

RUNNER = BENCH / "quality"
LIBRARIES = [
    WEB / f"node_modules/@huggingface/{package}/package.json"
    for package in ("transformers", "transformers-structured-output")
]
UNREADABLE = object()
GRANITE_CALL_MARKER = 100270


def digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@dataclass(frozen=True)
class Engine:
    """The built library on Transformers.js, given the user's message as it is."""

    name: str = "webconstrain"
    options: Json = None
    # Gives the fields of a request that this variant changes.
    vary: Callable[[Row], Json] = lambda _: {}
    module = "engine.ts"

    def version(self) -> str:
        return digest([RUNNER / self.module, *LIBRARIES, *sorted(WEB.glob("dist/*.js"))])

    def request(self, row: Row) -> Json:
        task = {"tools": row.tools} if row.schema is None else {"constraint": {"schema": row.schema}}
        request = {"messages": row.messages, "temperature": 0, "max_tokens": row.max_tokens}
        request |= task | self.vary(row)
        options = {"confidence": True} | (self.options or {}) | request.pop("options", {})
        return request | {"extra_body": {"webconstrain": options}}

    def read(self, row: Row, reply: Json) -> Json:
        message = reply["message"]
        if row.schema is not None:
            return first_object(message["content"])
        calls = [call["function"] for call in message.get("tool_calls", [])]
        return [call | {"arguments": first_object(call["arguments"])} for call in calls]


@dataclass(frozen=True)
class Peer:
    """Transformers.js as a careful user drives it: tools go to the template, and a schema is pasted in."""

    name: str
    masks: bool
    module = "peers.ts"

    def version(self) -> str:
        return digest([RUNNER / self.module, *LIBRARIES])

    def request(self, row: Row) -> Json:
        if row.schema is None:
            return {"messages": row.messages, "tools": row.tools, "max_tokens": row.max_tokens}
        *earlier, last = row.messages
        pasted = (
            f"{last['content']}\n\nAnswer with JSON that fits this JSON Schema:\n{json.dumps(row.schema)}"
        )
        request = {"messages": [*earlier, last | {"content": pasted}], "max_tokens": row.max_tokens}
        # The peer refuses formats, and leaves objects open unless told.
        enforced = _without("format", row.schema, {"additionalProperties": False})
        return request | {"schema": enforced} if self.masks else request

    def read(self, row: Row, reply: Json) -> Json:
        return first_object(reply["text"]) if row.schema is not None else written_calls(reply["text"])


def _without(keyword: str, schema: Json, for_objects: Json = None) -> Json:
    """A copy with no such keyword at any depth, in which each object gains the keywords `for_objects`."""
    schema = {key: value for key, value in schema.items() if key != keyword}
    if "properties" in schema:
        inner = {name: _without(keyword, each, for_objects) for name, each in schema["properties"].items()}
        schema |= {"properties": inner} | (for_objects or {})
    if "items" in schema:
        schema["items"] = _without(keyword, schema["items"], for_objects)
    return schema


def first_object(text: str) -> Json:
    """The JSON at the first brace, whatever prose or fence surrounds it."""
    with suppress(ValueError):
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    return UNREADABLE


def written_calls(text: str) -> list[Json]:
    """The calls in granite's markers. A closing marker may be missing, and arguments may be JSON text."""
    calls = [first_object(block) for block in text.split("<tool_call>")[1:]]
    for call in calls:
        if call is not UNREADABLE and isinstance(call.get("arguments"), str):
            call["arguments"] = first_object(call["arguments"])
    return calls


# Each tests one piece of advice in docs/extraction.md or docs/quality.md.
VARIANTS = [
    Engine("no-instructions", {"instructions": False}),
    Engine("no-notes", vary=lambda row: {"constraint": {"schema": _without("description", row.schema)}}),
    Engine("one-example", vary=lambda row: {"options": {"examples": [row.example]}}),
    Engine("cautious", vary=lambda _: {"logit_bias": {GRANITE_CALL_MARKER: -3}}),
]
PEERS = [Peer("unconstrained", masks=False), Peer("structured-output", masks=True)]
Contender = Engine | Peer
