"""Compares tool calls with the right ones, by the rules of the Berkeley Function Calling Leaderboard."""

import re

from ..node import Json
from .verdicts import Pair, Verdict

_ABSENT = object()


def call_fault(record: Json) -> str | None:
    """What is wrong with a row of `{messages, tools, calls}`."""
    match record:
        case {"messages": [_, *_] as messages, "tools": [*tools], "calls": [*calls]}:
            pass
        case _:
            return 'with --tools, a row must be {"messages": [...], "tools": [...], "calls": [...]}'
    if not all(isinstance(message, dict) and "role" in message for message in messages):
        return 'each message must be {"role": ..., "content": ...}'
    names = [tool.get("function", tool) if isinstance(tool, dict) else None for tool in tools]
    names = [tool.get("name") for tool in names if isinstance(tool, dict)]
    for call in calls:
        match call:
            case {"name": str(name), "arguments": dict(arguments)}:
                if name not in names:
                    return f"it calls {name}, which is not among its tools"
                if not _lists_options(arguments):
                    return f'each argument of {name} must list its right values, as in {{"city": ["Oslo"]}}'
            case _:
                return 'each call must be {"name": ..., "arguments": {...}}'
    return None


def _lists_options(expected: Json) -> bool:
    if isinstance(expected, dict):
        return all(isinstance(each, list) and _lists_options(each) for each in expected.values())
    return not isinstance(expected, list) or all(map(_lists_options, expected))


def judge_calls(expected: list[Json], given: list[Json] | None, confidence: dict[str, float]) -> Verdict:
    """Calls may come in any order. One call may fit several expected ones, so the best matching counts."""
    calls = given or []
    owners: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        for slot, wanted in enumerate(expected):
            if slot not in tried and _same_call(calls[index], wanted):
                tried.add(slot)
                if slot not in owners or place(owners[slot], tried):
                    owners[slot] = index
                    return True
        return False

    verdict = Verdict([], [], [])
    for index, call in enumerate(calls):
        pair = Pair(call["name"], call["arguments"], confidence.get(f"/{index}"))
        (verdict.right if place(index, set()) else verdict.wrong).append(pair)
    missed = [call for slot, call in enumerate(expected) if slot not in owners]
    verdict.missed.extend(Pair(call["name"], call["arguments"]) for call in missed)
    return verdict


def _same_call(call: Json, expected: Json) -> bool:
    return call["name"] == expected["name"] and _fits(call["arguments"], expected["arguments"])


def _fits(value: Json, expected: Json) -> bool:
    """An expected object lists each key's right values, with "" if it may be absent."""
    if isinstance(expected, dict):
        return isinstance(value, dict) and all(
            _is_among(value.get(key, _ABSENT), expected.get(key, []))
            for key in value.keys() | expected.keys()
        )
    if isinstance(expected, list):
        return isinstance(value, list) and len(value) == len(expected) and all(map(_fits, value, expected))
    if isinstance(expected, str):
        return isinstance(value, str) and _plain(value) == _plain(expected)
    return bool(value == expected) and isinstance(value, bool) == isinstance(expected, bool)


def _is_among(value: Json, options: list[Json]) -> bool:
    return "" in options if value is _ABSENT else any(_fits(value, option) for option in options)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower()
