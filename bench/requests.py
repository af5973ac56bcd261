"""Whole requests on a real model, beside Transformers.js alone and with its own processor."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from bench.hosts import CommandError, Host, WorkerHost
from bench.quality.jobs import load_job
from bench.quality.rows import Row, load_rows
from bench.request_summary import ALONE, LIMIT, OURS, PEER, Timings
from bench.rig import Rig
from bench.workload import Case
from tests.model.onnx import HOME, onnx_model_folder
from tests.support.paths import WEB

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
# These follow the default run, so their prompts are cached and only their decoding counts.
TECHNIQUES = {"stepping": {"jumpForward": False}, "jumps": {"drafts": False}}
FILES = {
    "smol135": "SmolLM2-135M, 8 bits in blocks",
    "smol135-lean": "SmolLM2-135M, exported",
    "granite-lean": "granite-4.0-350m, exported",
}
FILE_PROMPT_TOKENS = 300
# So small that the tiny model's prompts fill it early on.
MEMORY_OPTIONS = {"promptCacheBytes": 8 * 2**20, "storePrompts": {"name": "memory"}}


@dataclass(frozen=True)
class ModelSetup:
    name: str = "granite-lean"
    """A folder of .cache/onnx."""
    device: str = "wasm"
    threads: int = 1

    def open(self, rig: Rig, host: Host, **options: Any) -> dict[str, float]:
        onnx_model_folder(self.name)
        engine = WEB / "dist/transformers.js"
        places = {"home": str(HOME), "engineUrl": engine.as_uri()}
        if rig.browser:
            wasm = WEB / "node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify"
            places = {"home": "/cache/onnx/", "engineUrl": rig.url(engine), "wasmUrl": rig.url(wasm)}
            places["device"] = self.device
        return host.call(
            "openModel", {"name": self.name, "threads": self.threads, "options": options} | places
        )

    @contextmanager
    def running(self, rig: Rig, **options: Any) -> Iterator[Host]:
        with closing(rig.new_host()) as host:
            self.open(rig, host, **options)
            yield host


def measure_requests(rig: Rig, model: ModelSetup, seconds: float) -> dict[str, Any] | None:
    """Contenders take turns on each row, so that a change in the machine's load falls on all alike.

    Each task starts rows for this many seconds, and the lesser ones for a part of that.
    """
    if not os.environ.get("CORPUS"):
        return None
    schemas = load_rows("extraction", "test")
    calls = [row for row in load_rows("calls", "test") if len(row.expected) == 1]
    buses = load_job("buses", "test")
    form = buses.setup["schema"]

    def rows(name: str, cases: Iterable[Any], measure: Callable[[Any], list[Timings]], share: float = 1):
        print(f"  {name}", file=sys.stderr)
        deadline = time.monotonic() + share * seconds
        return [
            row for case in takewhile(lambda _: time.monotonic() < deadline, cases) for row in measure(case)
        ]

    with model.running(rig) as host:
        _json(host, schemas.pop())  # warms every contender up
        result = {
            "calls": rows(
                "calls", zip(calls[::2], calls[1::2], strict=False), lambda pair: _calls(host, pair)
            ),
            "json": rows("json", schemas, lambda row: [_json(host, row)]),
        }
        _extract(host, form, buses.rows[-1].text)  # an app has one form, which the engine has then read
        result["extract"] = rows("extract", buses.rows, lambda row: [_extract(host, form, row.text)], 1 / 2)
        result["free"] = rows("free", FREE_PROMPTS, lambda prompt: [_free(host, prompt)], 1 / 4)
    if rig.browser:
        result["reload"] = rows("reload", calls, lambda row: [_reload(rig, model, row)], 2 / 3)
    return result


def measure_quick_start(rig: Rig) -> dict[str, float]:
    """A first small request, on a new page."""
    with closing(rig.new_host()) as host:
        start = ModelSetup("smol135-lean").open(rig, host)
        return start | {"answer_ms": _engine(host, QUICK_START)["wholeMs"]}


def measure_files(rig: Rig) -> dict[str, dict[str, float]]:
    """By file and by its number of tokens, the best of three passes after a prompt."""
    times = {}
    for name, title in FILES.items():
        with ModelSetup(name).running(rig) as host:

            def pass_ms(count: int) -> float:
                timing = {"usage": {"prompt_tokens": FILE_PROMPT_TOKENS}, "laterTokens": count}
                return min(host.call("timeOnePass", timing)["wholeMs"] for _ in range(3))

            pass_ms(8)  # the browser optimises the runtime's code meanwhile
            times[title] = {str(count): pass_ms(count) for count in (1, 4, 16, 64)}
    return times


def measure_request_memory(rig: Rig, cases: list[Case]) -> list[tuple[int, int]]:
    """The schemas that are refused, or are too long for the model's window, count as requests too."""
    with ModelSetup("noise").running(rig, **MEMORY_OPTIONS) as host:
        points = [(0, host.heap_bytes())]
        for count, case in enumerate(cases, start=1):
            form = {"response_format": {"type": "json_object", "schema": case.schema}, "max_tokens": 8}
            try:
                _engine(host, QUICK_START | form, budget=False)
            except CommandError as error:
                if "WebConstrainError" not in str(error):
                    raise
            if count % (len(cases) // 10) == 0:
                points.append((count, host.heap_bytes()))
        return points


def _engine(host: Host, request: dict[str, Any], **options: Any) -> dict[str, Any]:
    return host.call("timeEngine", {"request": {"max_tokens": MAX_TOKENS} | request, "options": options})


def _beside_library(host: Host, request: dict[str, Any]) -> Timings:
    ours = _engine(host, request)
    limit = request.get("max_tokens", MAX_TOKENS)
    return {OURS: ours, ALONE: host.call("timeLibrary", {"prompt": ours["prompt"], "maxTokens": limit})}


def _techniques(host: Host, request: dict[str, Any], ours: dict[str, Any]) -> Timings:
    timings = {name: _engine(host, request, **options) for name, options in TECHNIQUES.items()}
    return timings | {LIMIT: host.call("timeOnePass", ours)}


def _ask_earlier(host: Host, row: Row) -> None:
    """Another question with the same tools, as in an app."""
    earlier = {"messages": [*row.messages[:-1], {"role": "user", "content": "Hello."}], "max_tokens": 1}
    _engine(host, earlier | {"tools": row.tools}, budget=False, drafts=False)


def _calls(host: Host, pair: tuple[Row, Row]) -> list[Timings]:
    """Two sets of tools take turns, so the request before each had the other set."""
    for row in pair:
        _ask_earlier(host, row)
    results = []
    for row in pair:
        request = {"messages": row.messages, "tools": row.tools}
        timings = _beside_library(host, request)
        results.append(timings | _techniques(host, request, timings[OURS]))
    return results


def _reload(rig: Rig, model: ModelSetup, row: Row) -> Timings:
    """The library goes second, and so is spared the runtime's slow first passes."""
    options = {"storePrompts": {"name": model.name}}
    with model.running(rig, **options) as host:
        assert isinstance(host, WorkerHost)
        _ask_earlier(host, row)
        host.reload()
        start = model.open(rig, host, **options)
        timings = _beside_library(host, {"messages": row.messages, "tools": row.tools})
    return timings | {OURS: timings[OURS] | start}


def _json(host: Host, row: Row) -> Timings:
    """The schema is new, so next to nothing of the prompt is cached."""
    request = {"messages": row.messages, "response_format": {"type": "json_object", "schema": row.schema}}
    timings = _beside_library(host, request)
    peer = {"prompt": timings[OURS]["prompt"], "maxTokens": MAX_TOKENS, "schema": row.schema}
    return timings | _techniques(host, request, timings[OURS]) | {PEER: host.call("timeLibrary", peer)}


def _extract(host: Host, schema: dict[str, Any], text: str) -> Timings:
    """The others read `generate`'s prompt, which is shorter than `extract`'s. The peer refuses `format`."""
    ours = host.call("timeExtract", {"schema": schema, "text": text})
    request = {"messages": [{"role": "user", "content": text}], "max_tokens": 1}
    asked = _engine(
        host, request | {"response_format": {"type": "json_object", "schema": schema}}, budget=False
    )
    plain = {"prompt": asked["prompt"], "maxTokens": MAX_TOKENS}
    formless = json.loads(
        json.dumps(schema), object_hook=lambda o: {k: v for k, v in o.items() if k != "format"}
    )
    return {
        OURS: ours,
        ALONE: host.call("timeLibrary", plain),
        PEER: host.call("timeLibrary", plain | {"schema": formless}),
    }


def _free(host: Host, prompt: str) -> Timings:
    return _beside_library(
        host, {"messages": [{"role": "user", "content": prompt}], "max_tokens": FREE_TOKENS}
    )
