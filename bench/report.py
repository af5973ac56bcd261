"""Writes a summary as Markdown, and puts each part between its markers in docs/performance.md."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.summary import OURS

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
    "first_mask_median_ms": "First mask, median",
    "first_mask_worst_ms": "First mask, worst",
    "cold_mean_us": "Token, mean",
    "cold_p99_us": "Token, p99",
    "warm_mean_us": "Token when seen again, mean",
}
OUTCOMES = ("finished", "refused", "rejected", "timed out", "failed")
ABSENT = "Not measured."


def render(summary: Summary) -> dict[str, str]:
    """The Markdown of each section for which the summary has figures."""
    return {name: write(summary) for name, write in _PARTS.items() if summary.get(name)}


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


def _figure(summary: Summary, section: str, figures: dict[str, Any], key: str) -> str:
    limit_ms = 1e3 * summary["setup"][section]["seconds_per_schema"]
    timed_out = key.endswith("_ms") and (figures[key] or 0) >= limit_ms
    return f"{'over ' * timed_out}{number(figures[key])}"


def _heading(key: str) -> str:
    return f"{MEASURES[key]} ({'ms' if key.endswith('_ms') else 'µs'})"


def _setup(summary: Summary) -> str:
    """One line for each place and day on which sections were measured."""
    sections_by_place: dict[str, list[str]] = {}
    versions: dict[str, str] = {}
    for section, setup in summary["setup"].items():
        machine = f"{setup['processor']} ({setup['cores']} cores, {setup['system']})"
        place = f"{setup['date']}, in {setup['runtime']}, on {machine}"
        sections_by_place.setdefault(place, []).append(f"`{section}`")
        versions |= setup["versions"]
    lines = [f"- {', '.join(sections)}: {place}." for place, sections in sections_by_place.items()]
    peers = ", ".join(f"{name} {version}" for name, version in versions.items())
    return "\n".join([*lines, f"- Peers: {peers}."])


def _requests(summary: Summary) -> str:
    tasks = {
        "calls": "Tool calls",
        "reload": "After a reload",
        "json": "JSON",
        "extract": "Extraction",
        "free": "Free text",
    }
    names = {
        "unconstrained": "Transformers.js, unconstrained",
        "structured-output": "structured-output",
        OURS: "**webconstrain**",
        "jumps": "without drafts",
        "stepping": "without jumps or drafts",
        "limit": "the limit",
    }

    def timed(figures: dict[str, Any], part: str, is_baseline: bool) -> str:
        if f"{part}_ms" not in figures:
            return ""
        ratio, low, high = figures[f"{part}_speed_up"]
        return number(figures[f"{part}_ms"], "ms") + (
            "" if is_baseline else f", **{ratio:.2f}×** ({low:.1f}–{high:.1f})"
        )

    rows = [
        [
            title,
            label,
            figures["rows"],
            *(timed(figures, part, name == "unconstrained") for part in ("first", "token", "whole")),
        ]
        for task, title in tasks.items()
        for name, label in names.items()
        if (figures := summary["requests"].get(task, {}).get(name))
    ]
    header = ["Task", "Engine", "Requests", "First token", "Decoding, per token", "Whole request"]
    return f"{_request_setup(summary)}\n\n{table(header, rows)}\n\n{_request_notes(summary)}"


def _request_setup(summary: Summary) -> str:
    runtime, model = (summary["setup"]["requests"][key] for key in ("runtime", "model"))
    device = "the native runtime" if runtime.startswith("Node") else f"`{model['device']}`"
    threads = f"{model['threads']} thread{'s' * (model['threads'] > 1)}"
    return f"`{model['name']}` in {runtime}, on {device}, with {threads}:"


def _request_notes(summary: Summary) -> str:
    ours = {task: results[OURS] for task, results in summary["requests"].items()}
    share = min(each["share_in_passes"] for each in ours.values())
    longest = number(max(each["longest_pass_ms"] for each in ours.values()), "ms")
    notes = [
        f"In each task, at least {share:.0%} of webconstrain's time went to the model's passes.",
        f"The longest pass took {longest}.",
    ]
    if "reload" in ours:
        notes += [f"After a reload, `createEngine` took {number(ours['reload']['engine_ms'], 'ms')}."]
    return "\n".join(notes)


def _files(summary: Summary) -> str:
    files = summary["files"]
    rows = [[title, *(number(ms, "ms") for ms in times.values())] for title, times in files.items()]
    return table(["Tokens in the pass", *next(iter(files.values()))], rows)


def _quick_start(summary: Summary) -> str:
    steps = {
        "model_ms": "Transformers.js loads the model",
        "engine_ms": "Importing webconstrain, and `createEngine`",
        "answer_ms": "The first answer",
    }
    return table(list(steps.values()), [[number(summary["quick-start"][key], "ms") for key in steps]])


def _cold(summary: Summary) -> str:
    cold = summary["cold"]
    rows = [
        [ENGINES[engine], *(number(times[engine], "ms") for times in cold.values())]
        for engine in next(iter(cold.values()))
    ]
    return table(["Engine", *(VOCABULARIES[name] for name in cold)], rows)


def _schemas(summary: Summary, section: str = "schemas") -> str:
    def row(vocabulary: str, peer: str, result: dict[str, Any]) -> list[str]:
        both = (result["ours_on_the_same"], result["figures"])
        cells = [" / ".join(_figure(summary, section, each, key) for each in both) for key in MEASURES]
        finished = f"{result['ours_finished']} / {result['outcomes'].get('finished', 0)}"
        total = sum(result["outcomes"].values())
        return [VOCABULARIES[vocabulary], ENGINES[peer], f"{finished} of {total}", *cells]

    rows = [
        row(vocabulary, peer, results[peer])
        for vocabulary, results in summary[section].items()
        for peer in ENGINES
        if peer in results and (peer != OURS or len(results) == 1)
    ]
    return table(["Vocabulary", "webconstrain / peer", "Finished", *map(_heading, MEASURES)], rows)


def _corpus(summary: Summary) -> str:
    outcomes, figures = summary["corpus"]["outcomes"], summary["corpus"]["figures"]
    names = [name for name in OUTCOMES if name != "failed" or name in outcomes]
    keys = [key for key in MEASURES if not key.startswith("warm")]
    row = [
        *(f"{outcomes.get(name, 0):,}" for name in names),
        *(_figure(summary, "corpus", figures, key) for key in keys),
    ]
    return table([*map(str.capitalize, names), *map(_heading, keys)], [row])


def _download(summary: Summary) -> str:
    rows = [[name, number(size / 1e3, "kB")] for name, size in summary["download"].items()]
    return table(["Files", "Gzipped"], rows)


def _memory(summary: Summary, section: str = "memory", counted: str = "Schemas") -> str:
    points = summary[section]
    sizes = ["MB", *(number(size / 1e6) for _, size in points)]
    return table([counted, *(f"{count:,}" for count, _ in points)], [sizes])


def _gpu(summary: Summary) -> str:
    gpu = summary["gpu"]
    software, walks = gpu["adapter"]["software"], gpu["walks"]

    def row(name: str, cpu: float | None, device: float | None, unit: str) -> list[str]:
        ratio = f"{number(cpu / device)}×" if cpu and device else "n/a"
        return [name, number(cpu, unit), number(device, unit), ratio]

    rows = []
    for times in gpu["classification"]:
        states, cpu_ms, gpu_ms = times["states"], times["cpu_ms"], times["gpu_ms"]
        name = f"Classify {states} wide state{'s' * (states > 1)}"
        rows.append(row(name, cpu_ms, gpu_ms, "ms"))
        if states == 64:
            rows.append(row(f"{name} and store them", cpu_ms, gpu_ms + times["store_ms"], "ms"))
    rows.append(row("Apply a mask", gpu["masking"]["cpu_ms"], gpu["masking"]["gpu_ms"], "ms"))
    for name in ("mean", "p99"):
        cpu_us, gpu_us = (walks[path][f"{name}_us"] for path in ("cpu", "gpu"))
        rows.append(row(f"CPU time per cold token, {name}", cpu_us, gpu_us, "µs"))
    kind = "Software adapter" if software else "GPU"
    header = ["Work", "CPU path", kind, "Ratio"]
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


_PARTS: dict[str, Callable[[Summary], str]] = {
    "setup": _setup,
    "requests": _requests,
    "quick-start": _quick_start,
    "files": _files,
    "cold": _cold,
    "schemas": _schemas,
    "schemas-node": partial(_schemas, section="schemas-node"),
    "corpus": _corpus,
    "download": _download,
    "memory": _memory,
    "request-memory": partial(_memory, section="request-memory", counted="Requests"),
    "gpu": _gpu,
    "web-llm": _web_llm,
}
