"""Turns the sections' raw timings into the figures that are published."""

import math
from collections import Counter
from statistics import fmean, median
from typing import Any

from bench.request_summary import OURS, summarize_requests
from bench.web_llm import summarize_web_llm

SLOWEST_LISTED = 10

Run = dict[str, Any]
Figures = dict[str, float | None]


def summarize(raw: dict[str, Any]) -> dict[str, Any]:
    summarizers = {"cold": _cold, "schemas": _schemas, "corpus": _corpus, "gpu": _gpu}
    summarizers |= {"requests": summarize_requests, "schemas-node": _schemas, "web-llm": summarize_web_llm}
    summarizers |= {"quick-start": _medians}
    return {
        name: summarizers[name](data) if data and name in summarizers else data for name, data in raw.items()
    }


def merge(published: dict[str, Any], summary: dict[str, Any]) -> dict[str, Any]:
    """Replaces what a run measured and keeps the rest, down to one peer on one vocabulary."""
    merged = published | {name: data for name, data in summary.items() if data}
    for name in ("setup", "cold", "download"):
        if name in merged:
            merged[name] = published.get(name, {}) | summary.get(name, {})
    for section in {"schemas", "schemas-node"} & merged.keys():
        old, new = published.get(section, {}), summary.get(section, {})
        merged[section] = {name: old.get(name, {}) | new.get(name, {}) for name in old | new}
    return merged


def percentile(values: list[float], share: float) -> float:
    """The nearest rank, so always a value that was measured."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def figures(runs: list[Run], beside: list[Run]) -> Figures:
    """Each figure covers only the schemas for which both `runs` and `beside` have that measurement."""

    def shared(key: str) -> list[Any]:
        return [run[key] for run, other in zip(runs, beside, strict=False) if key in run and key in other]

    first_masks = shared("first_mask_ms")
    result = {
        "first_mask_median_ms": median(first_masks) if first_masks else None,
        "first_mask_worst_ms": max(first_masks, default=None),
    }
    for name in ("cold", "warm"):
        steps = _steps([micros for walk in shared(f"{name}_us") for micros in walk])
        result |= {f"{name}_{key}": value for key, value in steps.items()}
    return result


def _steps(micros: list[float]) -> Figures:
    return {
        "tokens": len(micros),
        "mean_us": fmean(micros) if micros else None,
        "median_us": median(micros) if micros else None,
        "p99_us": percentile(micros, 0.99) if micros else None,
    }


def _outcomes(runs: list[Run]) -> dict[str, int]:
    return dict(Counter(run["outcome"] for run in runs))


def _medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: median(run[key] for run in runs) for key in runs[0]}


def _cold(raw: dict[str, dict[str, list[float]]]) -> dict[str, Any]:
    return {
        vocabulary: {engine: median(times) for engine, times in engines.items()}
        for vocabulary, engines in raw.items()
    }


def _schemas(raw: dict[str, dict[str, list[Run]]]) -> dict[str, Any]:
    return {
        vocabulary: {
            engine: {
                "outcomes": _outcomes(runs[: len(engines[OURS])]),
                "ours_finished": _outcomes(engines[OURS][: len(runs)]).get("finished", 0),
                "figures": figures(runs, engines[OURS]),
                "ours_on_the_same": figures(engines[OURS], runs),
            }
            for engine, runs in engines.items()
        }
        for vocabulary, engines in raw.items()
    }


def _corpus(runs: list[Run]) -> dict[str, Any]:
    def slowest(milliseconds: dict[str, float]) -> dict[str, float]:
        return dict(Counter(milliseconds).most_common(SLOWEST_LISTED))

    # A refusal keeps the page waiting too.
    answers = {run["name"]: run.get("first_mask_ms", run.get("refusal_ms")) for run in runs}
    return {
        "outcomes": _outcomes(runs),
        "figures": figures(runs, runs),
        "slowest_first_masks_or_refusals_ms": slowest(answers),
        "slowest_walks_ms": slowest({run["name"]: sum(run.get("cold_us", [])) / 1e3 for run in runs}),
    }


def _gpu(raw: dict[str, Any]) -> dict[str, Any]:
    walks = {
        path: {
            "schemas": len(runs),
            "states": sum(run["states"] for run in runs),
            "classify_ms": sum(run["classify_ms"] for run in runs),
            **_steps([micros for run in runs for micros in run["micros"]]),
        }
        for path, runs in raw["walks"].items()
    }
    return {**raw, "walks": walks}
