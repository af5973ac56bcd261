"""Who answers: how each contender is asked, what its answers depend on, and how its reply is read."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.quality.rows import Json, Row
from tests.support.paths import WEB

RUNNER = WEB / "bench/quality"
LIBRARIES = [
    WEB / f"node_modules/@huggingface/{package}/package.json"
    for package in ("transformers", "transformers-structured-output")
]
UNREADABLE = object()


def digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@dataclass(frozen=True)
class Engine:
    """The built library on Transformers.js, given the user's message as it is."""

    name: str = "webconstrain"
    options: Json = None
    module = "engine.ts"

    def runs(self, row: Row) -> bool:
        return True

    def version(self) -> str:
        return digest([RUNNER / self.module, *LIBRARIES, *sorted(WEB.glob("dist/*.js"))])

    def request(self, row: Row) -> Json:
        task = {"tools": row.tools} if row.schema is None else {"constraint": {"schema": row.schema}}
        options = {"confidence": True} | (self.options or {})
        settings = {"temperature": 0, "max_tokens": row.max_tokens, "extra_body": {"webconstrain": options}}
        return {"messages": row.messages} | task | settings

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

    def runs(self, row: Row) -> bool:
        return row.schema is not None or not self.masks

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
        return request | {"schema": _enforceable(row.schema)} if self.masks else request

    def read(self, row: Row, reply: Json) -> Json:
        return first_object(reply["text"]) if row.schema is not None else written_calls(reply["text"])


def _enforceable(schema: Json) -> Json:
    """Closes objects, as our default does, and drops `format`, which the peer refuses."""
    schema = {keyword: value for keyword, value in schema.items() if keyword != "format"}
    if "properties" in schema:
        properties = {name: _enforceable(inner) for name, inner in schema["properties"].items()}
        schema |= {"properties": properties, "additionalProperties": False}
    if "items" in schema:
        schema["items"] = _enforceable(schema["items"])
    return schema


def first_object(text: str) -> Json:
    """The JSON at the first brace, whatever prose or fence surrounds it."""
    with suppress(ValueError):
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    return UNREADABLE


def written_calls(text: str) -> list[Json]:
    """The calls in granite's markers. A closing marker may be missing, and arguments may be JSON text."""
    calls = [first_object(block) for block in re.split("<tool_call>", text)[1:]]
    for call in calls:
        if call is not UNREADABLE and isinstance(call.get("arguments"), str):
            call["arguments"] = first_object(call["arguments"])
    return calls


PEERS = [Peer("unconstrained", masks=False), Peer("structured-output", masks=True)]
Contender = Engine | Peer
