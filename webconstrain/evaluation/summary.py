"""A model's figures on a task, as facts for scripts and as lines for people."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import mean, median

from ..node import Json
from .answers import Answer, Run
from .measures import FEWEST_TRUSTED, TRUSTED_SHARE, Counts, f1_interval, share_interval, trusted
from .rows import Row
from .tasks import Task
from .verdicts import Verdict

_ERRORS_SHOWN = 5
_FIELD_TITLES = {"choose": "label", "call": "tool"}


@dataclass(frozen=True)
class Outcome:
    row: Row
    answer: Answer
    verdict: Verdict

    @property
    def is_right(self) -> bool:
        return not (self.answer.error or self.verdict.wrong or self.verdict.missed)


@dataclass(frozen=True)
class Result:
    outcomes: list[Outcome]
    figures: dict[str, Json]
    """What `--json` prints."""

    @classmethod
    def of(cls, task: Task, run: Run) -> "Result":
        outcomes = [
            Outcome(row, answer, task.judge(row.expected, answer.value, answer.confidence))
            for row, answer in zip(task.rows, run.answers, strict=True)
        ]
        verdicts = [outcome.verdict for outcome in outcomes]
        right_count = sum(outcome.is_right for outcome in outcomes)
        seconds = [answer.seconds for answer in run.answers]
        figures = {
            "model": run.model.title,
            "task": task.command,
            "rows": len(outcomes),
            **_scores([Counts(len(each.right), len(each.wrong), len(each.missed)) for each in verdicts]),
            "fields": {field: _scores(rows) for field, rows in sorted(_by_field(verdicts).items())},
            "rows_right": right_count,
            "rows_right_interval": share_interval(right_count, len(outcomes)),
            "trusted": _trusted(verdicts),
            "seconds_per_row": mean(seconds),
            "median_seconds_per_row": median(seconds),
            "download_bytes": run.download_bytes,
            "errors": [{"line": o.row.line, "message": o.answer.error} for o in outcomes if o.answer.error],
        }
        return cls(outcomes, figures)


def _scores(rows: list[Counts]) -> dict[str, Json]:
    total = Counts.total(rows)
    shares = {"precision": total.precision, "recall": total.recall, "f1": total.f1}
    return {**shares, "f1_interval": f1_interval(rows), **total._asdict()}


def _by_field(verdicts: list[Verdict]) -> dict[str, list[Counts]]:
    fields = defaultdict(list)
    for verdict in verdicts:
        kinds = [Counter(p.field for p in pairs) for pairs in (verdict.right, verdict.wrong, verdict.missed)]
        for field in set().union(*kinds):
            fields[field].append(Counts(*(kind[field] for kind in kinds)))
    return fields


def _trusted(verdicts: list[Verdict]) -> dict[str, Json] | None:
    judged = [(pair, True) for each in verdicts for pair in each.right]
    judged += [(pair, False) for each in verdicts for pair in each.wrong]
    found = trusted([(pair.confidence, right) for pair, right in judged if pair.confidence is not None])
    return found._asdict() if found else None


def score_table(figures: dict[str, Json]) -> list[list[str]]:
    """A header, a line for each field, and one for all."""

    def line(name: str, scores: dict[str, Json]) -> list[str]:
        shares = [percent(scores[key]) for key in ("precision", "recall", "f1")]
        counts = [str(scores[key]) for key in Counts._fields]
        return [name, *shares, percent_range(scores["f1_interval"]), *counts]

    title = _FIELD_TITLES.get(figures["task"], "field")
    fields = [line(field or "(the value)", scores) for field, scores in figures["fields"].items()]
    return [
        [title, "precision", "recall", "F1", "95% interval", *Counts._fields],
        *fields,
        line("all", figures),
    ]


def facts(figures: dict[str, Json]) -> dict[str, str]:
    right, count = figures["rows_right"], figures["rows"]
    interval = percent_range(figures["rows_right_interval"])
    seconds = figures["seconds_per_row"], figures["median_seconds_per_row"]
    return {
        "whole rows right": f"{right} of {count}, {percent(right / count)} (95% interval {interval})",
        f"{TRUSTED_SHARE:.0%} right": _trusted_sentence(figures),
        "time a row": "{:.2f} s on average, median {:.2f} s".format(*seconds),
        "download": f"{figures['download_bytes'] / 1e6:,.0f} MB",
    }


def _trusted_sentence(figures: dict[str, Json]) -> str:
    given, found = figures["right"] + figures["wrong"], figures["trusted"]
    if found:
        kept = f"keeps {found['values']} of {given} answers, of which {found['right']} are right"
        return f"from a confidence of {rounded_down(found['confidence'])}, which {kept}"
    if given < FEWEST_TRUSTED:
        return f"{given} answers are too few to tell from which confidence"
    return "at no confidence"


def summary_lines(figures: dict[str, Json]) -> list[str]:
    table = score_table(figures)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in table]
    lines += ["", *(f"{name:18}{text}" for name, text in facts(figures).items())]
    if errors := figures["errors"]:
        lines.append(f"{'errors':18}{len(errors)}; each such row counts as wrong")
        lines += [f"  line {error['line']}: {error['message']}" for error in errors[:_ERRORS_SHOWN]]
    heading = f"{figures['model']}: {figures['task']} on {figures['rows']} rows"
    return [heading, *(line and f"  {line}" for line in lines)]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def percent_range(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


def rounded_down(confidence: float) -> str:
    """So that the value which set a threshold still passes it."""
    return f"{math.floor(confidence * 1e4) / 1e4:g}"
