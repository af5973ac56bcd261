"""Turns the timings of whole requests into figures."""

import random
from collections.abc import Callable
from statistics import fmean
from typing import Any

# By contender. None stands for a refusal.
Timings = dict[str, Any]

ALONE, OURS, PEER, LIMIT = "unconstrained", "webconstrain", "structured-output", "limit"


def summarize_requests(raw: dict[str, list[Timings]]) -> dict[str, Any]:
    return {task: {name: _figures(rows, name) for name in rows[0]} for task, rows in raw.items()}


def _first_ms(rows: list[Timings], who: str) -> float:
    return fmean(row[who]["firstTokenMs"] for row in rows)


def _token_ms(rows: list[Timings], who: str) -> float:
    decoding = sum(row[who]["wholeMs"] - row[who]["firstTokenMs"] for row in rows)
    return decoding / max(1, sum(row[who]["laterTokens"] for row in rows))


def _whole_ms(rows: list[Timings], who: str) -> float:
    return fmean(row[who]["wholeMs"] for row in rows)


def _figures(all_rows: list[Timings], name: str) -> dict[str, Any]:
    rows = [row for row in all_rows if row[name]]

    def speed_up(measure: Callable[[list[Timings], str], float]) -> list[float]:
        """The ratio, and its 95% interval from resampling the rows."""
        draws = random.Random(0)
        samples = (draws.choices(rows, k=len(rows)) for _ in range(1000))
        ratios = sorted(measure(some, ALONE) / measure(some, name) for some in samples)
        return [measure(rows, ALONE) / measure(rows, name), ratios[25], ratios[974]]

    measures = {"token": _token_ms}
    if name in (ALONE, OURS, PEER):
        measures |= {"first": _first_ms, "whole": _whole_ms}
    figures: dict[str, Any] = {"rows": len(rows)}
    for part, measure in measures.items() if rows else ():
        figures |= {f"{part}_ms": measure(rows, name), f"{part}_speed_up": speed_up(measure)}
    if name == OURS:
        figures["share_in_passes"] = fmean(sum(row[name]["passMs"]) for row in rows) / _whole_ms(rows, name)
        figures["longest_pass_ms"] = max(ms for row in rows for ms in row[name]["passMs"])
        if "engine_ms" in rows[0][name]:
            figures["engine_ms"] = fmean(row[name]["engine_ms"] for row in rows)
    return figures
