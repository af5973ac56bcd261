"""Whole requests on granite-4.0-350m in Node, beside Transformers.js alone and with its own processor."""

import os
import random
import sys
import time
from contextlib import closing
from statistics import median
from typing import Any

from bench.hosts import Host, ProcessHost
from bench.quality.rows import Row, load_rows
from tests.model.onnx import onnx_model_folder
from tests.support.paths import BENCH, WEB

Timings = dict[str, dict[str, Any] | None]

MAX_TOKENS = 128
FREE_TOKENS = 48
FREE_PROMPTS = [
    "Write a short story about a lighthouse keeper.",
    "Why is the sky blue? Explain in detail.",
    "Give me advice for my first marathon.",
    "Describe a market in the early morning.",
]
PERSON = {"name": {"type": "string"}, "age": {"type": "integer"}}
QUICK_START = {
    "messages": [{"role": "user", "content": "Maria Lopez is 34 years old."}],
    "response_format": {
        "type": "json_object",
        "schema": {"type": "object", "properties": PERSON, "required": list(PERSON)},
    },
}
ENGINE_URL = (WEB / "dist/transformers.js").as_uri()
ALONE, OURS = "unconstrained", "webconstrain"
# These follow the default run, so their prompts are cached and only their decoding counts.
TECHNIQUES = {"stepping": {"jumpForward": False}, "jumps": {"drafts": False}}


def measure_requests(seconds: float) -> dict[str, Any] | None:
    """Contenders take turns on each row, so that a change in the machine's load falls on all alike.

    Each task starts rows for this many seconds.
    """
    if not os.environ.get("CORPUS"):
        return None
    extractions = load_rows("extraction", "test")
    calls = [row for row in load_rows("calls", "test") if len(row.expected) == 1]
    with closing(ProcessHost(["node", str(BENCH / "dist/node.js")])) as host:
        host.call("openModel", {"folder": str(onnx_model_folder("granite")), "engineUrl": ENGINE_URL})
        _json(host, extractions.pop())  # warms every contender up
        tasks = {"calls": (_call, calls), "json": (_json, extractions), "free": (_free, FREE_PROMPTS)}
        result = {}
        for name, (measure, cases) in tasks.items():
            print(f"  {name}", file=sys.stderr)
            deadline = time.monotonic() + seconds
            result[name] = [measure(host, case) for case in cases if time.monotonic() < deadline]
        return result


def measure_quick_start() -> dict[str, float]:
    """The README's first example, in a new process."""
    with closing(ProcessHost(["node", str(BENCH / "dist/node.js")])) as host:
        start = host.call("openModel", {"folder": str(onnx_model_folder("smol135")), "engineUrl": ENGINE_URL})
        return start | {"answer_ms": _engine(host, QUICK_START)["wholeMs"]}


def _engine(host: Host, request: dict[str, Any], **options: Any) -> dict[str, Any]:
    return host.call("timeEngine", {"request": {"max_tokens": MAX_TOKENS} | request, "options": options})


def _beside_library(host: Host, request: dict[str, Any]) -> Timings:
    ours = _engine(host, request)
    limit = request.get("max_tokens", MAX_TOKENS)
    return {OURS: ours, ALONE: host.call("timeLibrary", {"prompt": ours["prompt"], "maxTokens": limit})}


def _techniques(host: Host, request: dict[str, Any]) -> Timings:
    return {name: _engine(host, request, **options) for name, options in TECHNIQUES.items()}


def _call(host: Host, row: Row) -> Timings:
    """The engine has just had another question with the same tools, as in an app."""
    earlier = {"messages": [*row.messages[:-1], {"role": "user", "content": "Hello."}], "max_tokens": 1}
    _engine(host, earlier | {"tools": row.tools}, budget=False, drafts=False)
    request = {"messages": row.messages, "tools": row.tools}
    return _beside_library(host, request) | _techniques(host, request)


def _json(host: Host, row: Row) -> Timings:
    """The schema is new, so next to nothing of the prompt is cached."""
    request = {"messages": row.messages, "response_format": {"type": "json_object", "schema": row.schema}}
    timings = _beside_library(host, request) | _techniques(host, request)
    peer = {"prompt": timings[OURS]["prompt"], "maxTokens": MAX_TOKENS, "schema": row.schema}
    return timings | {"structured-output": host.call("timeLibrary", peer)}


def _free(host: Host, prompt: str) -> Timings:
    return _beside_library(
        host, {"messages": [{"role": "user", "content": prompt}], "max_tokens": FREE_TOKENS}
    )


def summarize_requests(raw: dict[str, list[Timings]]) -> dict[str, Any]:
    return {task: {name: _figures(rows, name) for name in rows[0]} for task, rows in raw.items()}


def _figures(all_rows: list[Timings], name: str) -> dict[str, Any]:
    rows = [row for row in all_rows if row[name]]

    def per_token_ms(some: list[Timings], who: str) -> float:
        decoding = sum(row[who]["wholeMs"] - row[who]["firstTokenMs"] for row in some)
        return decoding / max(1, sum(row[who]["laterTokens"] for row in some))

    def whole_ms(some: list[Timings], who: str) -> float:
        return sum(row[who]["wholeMs"] for row in some) / len(some)

    def speed_up(measure) -> list[float]:
        """The ratio, and its 95% interval from resampling the rows."""
        draws = random.Random(0)
        samples = (draws.choices(rows, k=len(rows)) for _ in range(1000))
        ratios = sorted(measure(some, ALONE) / measure(some, name) for some in samples)
        return [measure(rows, ALONE) / measure(rows, name), ratios[25], ratios[974]]

    figures = {
        "rows": len(rows),
        "token_ms": per_token_ms(rows, name),
        "token_speed_up": speed_up(per_token_ms),
    }
    if name in TECHNIQUES:
        return figures
    first = median(row[name]["firstTokenMs"] for row in rows)
    return figures | {
        "first_ms": first,
        "whole_ms": whole_ms(rows, name),
        "whole_speed_up": speed_up(whole_ms),
    }
