"""Whether an answer is right, and how sure a share of right answers is."""

import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from bench.quality.rows import Json, Row

Z_95 = 1.96
RESAMPLES = 2000
ABSENT = object()


@dataclass(frozen=True)
class Score:
    right: int
    total: int = 1


def score(row: Row, answer: Json) -> Score:
    """A document is scored by its fields, and any other row as a whole."""
    if row.task == "documents":
        verdicts = field_verdicts(row, answer)
        return Score(sum(verdicts.values()), len(verdicts))
    if row.task == "extraction":
        return Score(int(_fits(answer, row.expected)))
    return Score(int(_same_calls(answer, row.expected)))


def field_verdicts(row: Row, answer: Json) -> dict[str, bool]:
    """By JSON pointer. An invented field counts as a wrong one; null and absent are the same."""
    if row.task == "extraction":
        return {f"/{key}": _is_among(value, row.expected.get(key, [])) for key, value in answer.items()}
    expected = dict(_leaves(row.expected))
    given = dict(_leaves(answer)) if isinstance(answer, dict) else None
    if given is None:
        return dict.fromkeys(expected, False)
    invented = [pointer for pointer, value in given.items() if value is not None]
    return {pointer: _fits(given.get(pointer), expected.get(pointer)) for pointer in [*expected, *invented]}


def _leaves(value: Json, pointer: str = "") -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, f"{pointer}/{key}")
    else:
        yield pointer, value


def _same_calls(calls: list[Json], expected: list[Json]) -> bool:
    if len(calls) != len(expected):
        return False
    return any(all(map(_same_call, order, expected)) for order in permutations(calls))


def _same_call(call: Json, expected: Json) -> bool:
    named = isinstance(call, dict) and call.get("name") == expected["name"]
    return named and _fits(call.get("arguments"), expected["arguments"])


def _fits(value: Json, expected: Json) -> bool:
    """The corpus's rule: an expected object lists each key's right values, with "" if it may be absent."""
    if isinstance(expected, dict):
        return isinstance(value, dict) and all(
            _is_among(value.get(key, ABSENT), expected.get(key, [])) for key in value.keys() | expected.keys()
        )
    if isinstance(expected, list):
        return isinstance(value, list) and len(value) == len(expected) and all(map(_fits, value, expected))
    if isinstance(expected, str):
        return isinstance(value, str) and _plain(value) == _plain(expected)
    return value == expected and isinstance(value, bool) == isinstance(expected, bool)


def _is_among(value: Json, options: list[Json]) -> bool:
    return "" in options if value is ABSENT else any(_fits(value, option) for option in options)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower()


def interval(scores: list[Score]) -> tuple[float, float]:
    """95%: Wilson's for whole rows. A document's fields fail together, so documents are resampled."""
    if all(score.total == 1 for score in scores):
        count, observed = len(scores), share(scores)
        spread = Z_95 * math.sqrt(observed * (1 - observed) / count + (Z_95 / count / 2) ** 2)
        middle, scale = observed + Z_95**2 / count / 2, 1 + Z_95**2 / count
        return max(0, (middle - spread) / scale), min(1, (middle + spread) / scale)
    rng = random.Random(0)
    shares = sorted(share(rng.choices(scores, k=len(scores))) for _ in range(RESAMPLES))
    return shares[RESAMPLES // 40], shares[-RESAMPLES // 40]


def share(scores: list[Score]) -> float:
    return sum(score.right for score in scores) / sum(score.total for score in scores)


def separation(right: list[float], wrong: list[float]) -> float:
    """The area under the ROC curve: how often a right value has the higher figure of a right and a wrong."""
    return sum((a > b) + (a == b) / 2 for a in right for b in wrong) / (len(right) * len(wrong))
