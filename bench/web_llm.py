"""Requests to the real web-llm: unconstrained, under its own XGrammar, and with each of our techniques."""

from contextlib import ExitStack, closing
from statistics import median
from typing import Any

from bench.hosts import Host
from bench.rig import Rig
from bench.workload import built_in_cases
from tests.model import model_record
from tests.support.paths import WEB

SYSTEM = "Answer in JSON, and give only what the text states. " * 16
QUESTIONS = ("Describe a person.", "Describe a place.")
MAX_TOKENS = 40
# Long enough for the work that goes on beside the first reply, such as comparing every token.
IDLE_MS = 3000

UNCONSTRAINED, STOCK, NO_BUNDLE = "Unconstrained", "Stock web-llm", "The same, with no bundle"
TURNED_OFF = {
    "webconstrain, masks alone": ["jumpForward", "reusePrompt"],
    "+ jumps": ["drafts", "reusePrompt"],
    "+ drafts": ["reusePrompt"],
    "+ reuse of the prompt (the default)": [],
    NO_BUNDLE: [],
}


def measure_web_llm(rig: Rig, rounds: int) -> dict[str, Any] | None:
    """In each round every mode gets a new page, and then they take turns on each request."""
    if rig.browser is None:
        return None  # web-llm needs a browser's Cache API
    # Only webconstrain spends passes on searching for a date, and on noise that search is no real one.
    first, *schemas = [case.schema for case in built_in_cases() if '"date' not in case.schema]
    result = {mode: {"starts": [], "requests": []} for mode in (UNCONSTRAINED, STOCK, *TURNED_OFF)}
    for seed in range(rounds):
        with ExitStack() as stack:
            hosts = {}
            for mode, timings in result.items():
                hosts[mode] = stack.enter_context(closing(rig.new_host()))
                timings["starts"].append(_start(rig, hosts[mode], mode, _request(mode, first, "Hi", seed)))
            for schema in schemas:
                for question in QUESTIONS:
                    for mode, host in hosts.items():
                        request = _request(mode, schema, question, seed)
                        result[mode]["requests"].append(host.call("timeChat", request))
    return result


def _start(rig: Rig, host: Host, mode: str, request: dict[str, Any]) -> dict[str, float]:
    setup = {
        "webLlmUrl": rig.url(WEB / "node_modules/@mlc-ai/web-llm/lib/index.js"),
        "coreUrl": rig.url(WEB / "dist/index.js"),
        "adapterUrl": rig.url(WEB / "dist/web-llm.js"),
        "model": model_record("tiny", rig.origin),
    }
    host.call("openChat", setup)
    attachment = None
    if mode in TURNED_OFF:
        # Instructions would make our prompt longer than the others'.
        attachment = {"options": dict.fromkeys(["instructions", *TURNED_OFF[mode]], False)}
        attachment |= {} if mode == NO_BUNDLE else {"bundleUrl": rig.bundle_url("smollm2")}
    return host.call("timeStart", {"attachment": attachment, "request": request, "idleMs": IDLE_MS})


def _request(mode: str, schema: str, question: str, seed: int) -> dict[str, Any]:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    constraint = (
        {} if mode == UNCONSTRAINED else {"response_format": {"type": "json_object", "schema": schema}}
    )
    return {"messages": messages, "max_tokens": MAX_TOKENS, "seed": seed, **constraint}


def summarize_web_llm(raw: dict[str, Any]) -> dict[str, Any]:
    def figures(starts: list[dict[str, float]], requests: list[dict[str, Any]]) -> dict[str, float]:
        tokens = sum(request["tokens"] for request in requests)
        return {
            **{key: median(start[key] for start in starts) for key in ("start_ms", "longest_task_ms")},
            "new_schema_ms": median(request["first_token_ms"] for request in requests[::2]),
            "same_schema_ms": median(request["first_token_ms"] for request in requests[1::2]),
            "decoding_ms": sum(request["decoding_ms"] * request["tokens"] for request in requests) / tokens,
            "whole_ms": sum(request["whole_ms"] for request in requests) / tokens,
        }

    return {mode: figures(**timings) for mode, timings in raw.items()}
