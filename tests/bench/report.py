"""Writes a summary as Markdown, and puts each part between its markers in docs/performance.md."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from tests.bench.summary import OURS

Summary = dict[str, Any]

VOCABULARIES = {"llama3": "Llama 3", "smollm2": "SmolLM2", "gemma3": "Gemma 3"}
ENGINES = {
    OURS: "webconstrain",
    "webconstrain-budget": "webconstrain with a budget",
    "web-xgrammar": "web-xgrammar",
    "structured-output": "structured-output",
    "llguidance": "llguidance (native)",
    "xgrammar": "xgrammar (native)",
}
MEASURES = {
    "first_mask_median_ms": "first mask, median",
    "first_mask_worst_ms": "first mask, worst",
    "cold_mean_us": "cold token, mean",
    "cold_p99_us": "cold token, p99",
    "warm_mean_us": "warm token, mean",
    "warm_p99_us": "warm token, p99",
}
OUTCOMES = ("finished", "refused", "rejected", "timed out", "failed")
UNMEASURED = "not measured"
ABSENT = "Not measured."
# Memory counts as flat if the peak of the run's second half is at most this much above that of the first.
FLAT_GROWTH = 1.2


def render(summary: Summary) -> dict[str, str]:
    """The Markdown of each part for which the summary has figures."""
    return {name: write(summary) for name, (section, write) in _PARTS.items() if summary.get(section)}


def fill_page(page: str, parts: dict[str, str]) -> str:
    def fill(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{parts.get(match[1], ABSENT)}\n<!-- end -->"

    return re.sub(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", fill, page, flags=re.DOTALL)


def number(value: float | None, unit: str = "") -> str:
    """Two significant digits, or all that stand before the point."""
    if value is None:
        return "n/a"
    decimals = max(0, 1 - math.floor(math.log10(float(f"{value:.2g}")))) if value > 0 else 0
    return f"{value:,.{decimals}f} {unit}".strip()


def table(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _figure(summary: Summary, figures: dict[str, Any], key: str) -> str:
    text = number(figures[key], "ms" if key.endswith("_ms") else "µs")
    timed_out = key.endswith("_ms") and (figures[key] or 0) >= 1e3 * summary["setup"]["seconds_per_schema"]
    return f"over {text}" if timed_out else text


def _setup(summary: Summary) -> str:
    setup = summary["setup"]
    versions = ", ".join(f"{name} {version}" for name, version in setup["versions"].items())
    return (
        f"Measured on {setup['date']} in {setup['runtime']}, on {setup['processor']} "
        f"({setup['cores']} cores, {setup['system']}). Schemas: {setup['schemas']}, with a limit of "
        f"{setup['seconds_per_schema']:g} s each. Peers: {versions}."
    )


def _targets(summary: Summary) -> str:
    rows = list(_target_rows(summary))
    return table(["Measure", "Peer", "webconstrain", "Ratio", "Target", "Met"], rows) if rows else ABSENT


def _target_rows(summary: Summary) -> Iterator[list[str]]:
    def faster(name: str, theirs: float, ours: float, unit: str, times: float) -> list[str]:
        target = f"{times}× faster" if times > 1 else "no slower"
        met = "yes" if theirs >= times * ours else "**no**"
        return [name, number(theirs, unit), number(ours, unit), f"{number(theirs / ours)}×", target, met]

    def under(name: str, theirs: str, ours: float, unit: str, limit: float, also: bool = True) -> list[str]:
        met = "yes" if ours < limit and also else "**no**"
        return [name, theirs, number(ours, unit), "", f"under {limit} {unit}", met]

    cold = summary.get("cold", {}).get("llama3", {})
    if "web-xgrammar" in cold:
        yield faster("Cold page to first mask", cold["web-xgrammar"], cold[OURS], "ms", 8)
    engines = summary.get("schemas", {}).get("llama3", {})
    for engine, name, key, unit, times in [
        ("web-xgrammar", "New schema to first mask, median", "first_mask_median_ms", "ms", 30),
        ("web-xgrammar", "Cold token, mean", "cold_mean_us", "µs", 2),
        ("xgrammar", "Cold token, mean, against native xgrammar", "cold_mean_us", "µs", 1),
        ("web-xgrammar", "Cold token, p99", "cold_p99_us", "µs", 1),
    ]:
        if (peer := engines.get(engine)) and peer["figures"][key]:
            yield faster(name, peer["figures"][key], peer["ours_on_the_same"][key], unit, times)
    if corpus := summary.get("corpus"):
        peer = engines.get("web-xgrammar")
        theirs = f"{_figure(summary, peer['figures'], 'first_mask_worst_ms')} in the sample" if peer else ""
        worst = max(corpus["slowest_first_masks_or_refusals_ms"].values())
        yield under("New schema to first mask or refusal, worst of all", theirs, worst, "ms", 250)
    if sizes := summary.get("download"):
        theirs = number(sizes["web-xgrammar"] / 1e3, "kB")
        yield under("Runtime download, gzipped", theirs, sizes[OURS] / 1e3, "kB", 60)
    if points := summary.get("memory"):
        sizes = [size / 1e6 for _, size in points]
        flat = max(sizes) <= FLAT_GROWTH * max(sizes[: len(sizes) // 2 + 1])
        name = f"Peak memory over {points[-1][0]:,} schemas, Gemma 3 ({'flat' if flat else 'rising'})"
        yield under(name, "", max(sizes), "MB", 150, flat)


def _cold(summary: Summary) -> str:
    cold = summary["cold"]
    rows = [
        [ENGINES[engine], *(number(times[engine], "ms") for times in cold.values())]
        for engine in next(iter(cold.values()))
    ]
    return table(["Engine", *(VOCABULARIES[name] for name in cold)], rows)


def _schemas(summary: Summary) -> str:
    blocks = []
    for vocabulary, engines in summary["schemas"].items():
        outcomes = [name for name in OUTCOMES if name != "failed" or _anyone_failed(engines)]
        counts = [
            [ENGINES[engine], *(result["outcomes"].get(name, 0) for name in outcomes)]
            for engine, result in engines.items()
        ]
        times = [
            [ENGINES[engine], *(_cell(summary, engine, result, key) for key in MEASURES)]
            for engine, result in engines.items()
        ]
        blocks += [
            f"### {VOCABULARIES[vocabulary]}, {sum(engines[OURS]['outcomes'].values())} schemas",
            table(["Engine", *map(str.capitalize, MEASURES.values())], times),
            table(["Engine", *map(str.capitalize, outcomes)], counts),
        ]
    return "\n\n".join(blocks)


def _anyone_failed(engines: dict[str, Any]) -> bool:
    return any("failed" in result["outcomes"] for result in engines.values())


def _cell(summary: Summary, engine: str, result: dict[str, Any], key: str) -> str:
    theirs = _figure(summary, result["figures"], key)
    return theirs if engine.startswith(OURS) else f"{theirs} ({number(result['ours_on_the_same'][key])})"


def _peer_wins(summary: Summary) -> str:
    rows = []
    for vocabulary, engines in summary["schemas"].items():
        cold = summary.get("cold", {}).get(vocabulary, {})
        for engine, result in engines.items():
            pairs = {
                name: (result["figures"][k], result["ours_on_the_same"][k]) for k, name in MEASURES.items()
            }
            pairs["cold page"] = (cold.get(engine), cold.get(OURS))
            wins = [f"{name} ({number(b / a)}×)" for name, (a, b) in pairs.items() if a and b and a < b]
            finished = [each["outcomes"].get("finished", 0) for each in (result, engines[OURS])]
            if finished[0] > finished[1]:
                wins.append(f"schemas finished ({finished[0]} to {finished[1]})")
            if wins and not engine.startswith(OURS):
                rows.append([ENGINES[engine], VOCABULARIES[vocabulary], "; ".join(wins)])
    if not rows:
        return "No peer is ahead on any timing in this run."
    return table(["Peer", "Vocabulary", "Ahead on"], sorted(rows))


def _corpus(summary: Summary) -> str:
    outcomes, figures = summary["corpus"]["outcomes"], summary["corpus"]["figures"]
    names = [name for name in OUTCOMES if name != "failed" or name in outcomes]
    keys = [key for key in MEASURES if not key.startswith("warm")]
    header = [*map(str.capitalize, names), *(MEASURES[key].capitalize() for key in keys)]
    row = [
        *(f"{outcomes.get(name, 0):,}" for name in names),
        *(_figure(summary, figures, key) for key in keys),
    ]
    return table(header, [row])


def _download(summary: Summary) -> str:
    rows = [[name, number(size / 1e3, "kB")] for name, size in summary["download"].items()]
    return table(["Files", "Gzipped"], rows)


def _memory(summary: Summary) -> str:
    points = summary["memory"]
    sizes = ["MB", *(number(size / 1e6) for _, size in points)]
    return table(["Schemas", *(f"{count:,}" for count, _ in points)], [sizes])


def _gpu(summary: Summary) -> str:
    gpu = summary["gpu"]
    software, walks = gpu["adapter"]["software"], gpu["walks"]

    def row(name: str, cpu: float | None, device: float | None, unit: str, target: str = "") -> list[str]:
        ratio = f"{number(cpu / device)}×" if cpu and device else "n/a"
        return [name, number(cpu, unit), number(device, unit), ratio, target, *[UNMEASURED] * software]

    rows = []
    for times in gpu["classification"]:
        states, cpu_ms, gpu_ms = times["states"], times["cpu_ms"], times["gpu_ms"]
        name = f"Classify {states} wide state{'s' * (states > 1)}"
        rows.append(row(name, cpu_ms, gpu_ms, "ms", "100×" * (states == 64)))
        if states == 64:
            rows.append(row(f"{name} and store them", cpu_ms, gpu_ms + times["store_ms"], "ms"))
    rows.append(row("Apply a mask", gpu["masking"]["cpu_ms"], gpu["masking"]["gpu_ms"], "ms", "5×"))
    for name, key, target in [("mean", "mean_us", ""), ("p99", "p99_us", "5×")]:
        rows.append(
            row(f"CPU time per cold token, {name}", walks["cpu"][key], walks["gpu"][key], "µs", target)
        )
    kind = "Software adapter" if software else "GPU"
    header = ["Work", "CPU path", kind, "Ratio", "Target on a GPU", *["On a GPU"] * software]
    warning = " **It runs in software, so no figure here was measured on a GPU.**" * software
    return (
        f"The adapter is {gpu['adapter']['name']}.{warning}\n\n{table(header, rows)}\n\n"
        f"The last two rows cover {walks['gpu']['tokens']:,} tokens of {walks['gpu']['schemas']} schemas. "
        f"Before those walks, the adapter classified {walks['gpu']['states']:,} states in "
        f"{number(walks['gpu']['classify_ms'], 'ms')}."
    )


def _web_llm(summary: Summary) -> str:
    columns = {
        "start_ms": "Preparation, once",
        "longest_task_ms": "Longest task",
        "new_schema_ms": "First token, new schema",
        "same_schema_ms": "First token, same schema",
        "decoding_ms": "Decoding, per token",
        "whole_ms": "Whole request, per token",
    }
    rows = [
        [mode, *(number(timings[key], "ms") for key in columns)]
        for mode, timings in summary["web-llm"].items()
    ]
    return table(["Request", *columns.values()], rows)


# Each part of the page, the section that it needs, and what writes it.
_PARTS: dict[str, tuple[str, Callable[[Summary], str]]] = {
    "setup": ("setup", _setup),
    "targets": ("setup", _targets),
    "peer-wins": ("schemas", _peer_wins),
    "cold": ("cold", _cold),
    "schemas": ("schemas", _schemas),
    "corpus": ("corpus", _corpus),
    "download": ("download", _download),
    "memory": ("memory", _memory),
    "gpu": ("gpu", _gpu),
    "web-llm": ("web-llm", _web_llm),
}
