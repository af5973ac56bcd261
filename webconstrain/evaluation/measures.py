"""Precision, recall and F1, their 95% intervals, and the confidence that an app can trust."""

import math
import random
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

TRUSTED_SHARE = 0.95
# A few right answers in a row are no evidence.
FEWEST_TRUSTED = 10
_Z_95 = 1.96
_RESAMPLES = 1000


class Counts(NamedTuple):
    right: int = 0
    wrong: int = 0
    missed: int = 0

    @classmethod
    def total(cls, counts: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*counts, strict=True)))

    @property
    def precision(self) -> float | None:
        return self.right / (self.right + self.wrong) if self.right or self.wrong else None

    @property
    def recall(self) -> float | None:
        return self.right / (self.right + self.missed) if self.right or self.missed else None

    @property
    def f1(self) -> float:
        """1 where nothing was wanted and nothing given."""
        return 2 * self.right / (2 * self.right + self.wrong + self.missed) if any(self) else 1.0


def share_interval(right: float, count: int) -> tuple[float, float]:
    """Wilson's score interval."""
    observed = right / count
    spread = _Z_95 * math.sqrt(observed * (1 - observed) / count + (_Z_95 / count / 2) ** 2)
    middle, scale = observed + _Z_95**2 / count / 2, 1 + _Z_95**2 / count
    return max(0, (middle - spread) / scale), min(1, (middle + spread) / scale)


def f1_interval(rows: list[Counts]) -> tuple[float, float]:
    """A row's values fail together, so whole rows are resampled.

    Rows that all score alike would resample to a single point, however few they are. They get Wilson's.
    """
    rows = [row for row in rows if any(row)]
    if not rows:
        return 0, 1
    draws = random.Random(0)
    scores = sorted(Counts.total(draws.choices(rows, k=len(rows))).f1 for _ in range(_RESAMPLES))
    low, high = scores[_RESAMPLES // 40], scores[-_RESAMPLES // 40 - 1]
    return (low, high) if low < high else share_interval(Counts.total(rows).f1 * len(rows), len(rows))


class Trusted(NamedTuple):
    confidence: float
    right: int
    values: int


def trusted(values: list[tuple[float, bool]]) -> Trusted | None:
    """The lowest confidence from which `TRUSTED_SHARE` of the values are right."""
    best, right, count = None, 0, 0
    for confidence, tied in groupby(sorted(values, reverse=True), key=lambda value: value[0]):
        verdicts = [is_right for _, is_right in tied]
        right, count = right + sum(verdicts), count + len(verdicts)
        if count >= FEWEST_TRUSTED and right / count >= TRUSTED_SHARE:
            best = Trusted(confidence, right, count)
    return best
