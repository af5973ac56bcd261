"""Turns each entry's figures into the tables of docs/quality.md."""

from itertools import groupby
from statistics import mean

from bench.quality.contenders import CONTENDERS
from bench.quality.jobs import JOBS, SHORT_JOBS
from bench.quality.results import Entry
from bench.report import number, table
from tests.model.onnx import REPOSITORIES
from webconstrain.evaluation.summary import percent, percent_range, rounded_down
from webconstrain.node import Json

Scored = list[tuple[Entry, Json]]
NAMES = ["Model", "Job", "Contender", "Rows"]


def render(scored: Scored) -> dict[str, str]:
    """By the name of each table's marker. A table with no lines is left out."""
    of = {
        kind: [(entry, figures) for entry, figures in scored if JOBS[entry.job] == kind]
        for kind in CONTENDERS
    }
    tables = {
        "summary": _summary(of["extraction"]),
        "extraction": _extraction(of["extraction"]),
        "labels": _labels(of["labels"]),
        "calls": _calls(of["calls"]),
        "confidence": _confidence(scored),
    }
    return {name: table(header, lines) for name, (header, lines) in tables.items() if lines}


def _model(entry: Entry) -> str:
    return REPOSITORIES.get(entry.model.partition("-")[0], entry.model).rpartition("/")[2]


def _names(entry: Entry, figures: Json) -> list[str]:
    failed = f" ({len(figures['errors'])} failed)" if figures["errors"] else ""
    return [_model(entry), entry.job, entry.contender.name, f"{figures['rows']}{failed}"]


def _rows_right(figures: Json) -> list[str]:
    return [percent(figures["rows_right"] / figures["rows"]), percent_range(figures["rows_right_interval"])]


def _summary(scored: Scored) -> tuple[list[str], list[list[str]]]:
    jobs = [job for job, kind in JOBS.items() if kind == "extraction"]
    lines = []
    for _, group in groupby(scored, key=lambda each: each[0].model):
        of_model = list(group)
        for contender in CONTENDERS["extraction"]:
            f1 = {entry.job: figures["f1"] for entry, figures in of_model if entry.contender == contender}
            short = mean(f1[job] for job in SHORT_JOBS) if f1.keys() >= set(SHORT_JOBS) else None
            shares = [percent(share) for share in (*map(f1.get, jobs), short)]
            lines += [[_model(of_model[0][0]), contender.name, *shares]] * bool(f1)
    return ["Model", "F1 of", *jobs, "Mean of the first four"], lines


def _extraction(scored: Scored) -> tuple[list[str], list[list[str]]]:
    lines = [
        [
            *_names(entry, figures),
            percent(figures["f1"]),
            percent_range(figures["f1_interval"]),
            _rows_right(figures)[0],
            f"{figures['invented_strings']} of {figures['strings']}",
            number(figures["seconds_per_row"], "s"),
        ]
        for entry, figures in scored
    ]
    return [*NAMES, "F1", "95% interval", "Whole rows right", "Strings not in the text", "Time a row"], lines


def _labels(scored: Scored) -> tuple[list[str], list[list[str]]]:
    lines = [
        [*_names(entry, figures), *_rows_right(figures), number(figures["seconds_per_row"], "s")]
        for entry, figures in scored
    ]
    return [*NAMES, "Right", "95% interval", "Time a row"], lines


def _calls(scored: Scored) -> tuple[list[str], list[list[str]]]:
    ours = {(e.model, e.job): figures for e, figures in scored if e.contender == CONTENDERS["calls"][0]}
    lines = []
    for entry, figures in scored:
        first = ours.get((entry.model, entry.job), figures)
        beside = "" if first is figures else _paired(first["right_by_line"], figures["right_by_line"])
        lines.append([*_names(entry, figures), *_rows_right(figures), beside])
    return [*NAMES, "Right", "95% interval", "webconstrain on the same rows"], lines


def _paired(ours: dict[str, bool], theirs: dict[str, bool]) -> str:
    shared = ours.keys() & theirs.keys()
    leads = [ours[line] - theirs[line] for line in shared]
    share = percent(mean(ours[line] for line in shared))
    return f"{share}: better on {leads.count(1)}, worse on {leads.count(-1)}"


def _confidence(scored: Scored) -> tuple[list[str], list[list[str]]]:
    lines = []
    for entry, figures in scored:
        if entry.contender.command in ("extract", "choose"):
            given, found = figures["right"] + figures["wrong"], figures["trusted"]
            trust = (
                [rounded_down(found["confidence"]), percent(found["values"] / given)]
                if found
                else ["none", "-"]
            )
            lines.append([*_names(entry, figures), str(given), percent(figures["precision"]), *trust])
    return [*NAMES, "Values", "Right", "95% are right from a confidence of", "Values kept"], lines
