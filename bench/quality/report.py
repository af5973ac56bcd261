"""Turns scored answers into the tables of docs/quality.md."""

import json
from dataclasses import dataclass

from bench.quality.contenders import Contender, Engine
from bench.quality.rows import Json, Row
from bench.quality.scoring import Score, field_verdicts, interval, score, separation, share
from bench.report import table

MODEL_NAMES = {"granite": "granite-4.0-350m", "smol360": "SmolLM2-360M"}
TRUSTED = 0.9


@dataclass(frozen=True)
class Result:
    """One contender's replies to one task."""

    model: str
    task: str
    contender: Contender
    replies: list[tuple[Row, Json]]

    def answers(self) -> list[tuple[Row, Json]]:
        return [(row, self.contender.read(row, reply)) for row, reply in self.replies]

    def scores(self) -> dict[str, Score]:
        return {row.id: score(row, answer) for row, answer in self.answers()}


def render(results: list[Result]) -> dict[str, str]:
    results = [result for result in results if result.replies]
    return {"scores": _scores_table(results), "confidence": _confidence_table(results)}


def _scores_table(results: list[Result]) -> str:
    ours = {(r.model, r.task): r for r in reversed(results) if isinstance(r.contender, Engine)}
    lines = []
    for result in results:
        scores, first = result.scores(), ours.get((result.model, result.task), result)
        low, high = interval(list(scores.values()))
        beside = "" if first is result else _paired(first.scores(), scores)
        figure = f"{share(list(scores.values())):.0%}"
        names = [MODEL_NAMES[result.model], result.task, result.contender.name]
        lines.append([*names, len(scores), figure, f"{low:.0%} to {high:.0%}", beside])
    header = ["Model", "Task", "Contender", "Rows", "Right", "95% interval", "webconstrain on the same rows"]
    return table(header, lines)


def _paired(ours: dict[str, Score], theirs: dict[str, Score]) -> str:
    shared = ours.keys() & theirs.keys()
    if not shared:
        return ""
    leads = [share([ours[row]]) - share([theirs[row]]) for row in shared]
    better, worse = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return f"{share([ours[row] for row in shared]):.0%}: better on {better}, worse on {worse}"


def _confidence_table(results: list[Result]) -> str:
    lines = []
    for result in results:
        if result.contender != Engine() or result.task not in ("extraction", "documents"):
            continue
        right, wrong = _confidences(result)
        if not (right and wrong):
            continue
        by_probability = separation([c["probability"] for c in right], [c["probability"] for c in wrong])
        by_masked = separation([-c["masked"] for c in right], [-c["masked"] for c in wrong])
        flagged = [
            f"{sum(c['probability'] < TRUSTED for c in each) / len(each):.0%}" for each in (wrong, right)
        ]
        counts = f"{len(right)}, {len(wrong)}"
        lines.append(
            [
                MODEL_NAMES[result.model],
                result.task,
                counts,
                f"{by_probability:.2f}",
                f"{by_masked:.2f}",
                *flagged,
            ]
        )
    header = ["Model", "Task", "Values right, wrong", "AUC of `probability`", "AUC of `masked`"]
    return table([*header, f"Wrong ones under {TRUSTED}", f"Right ones under {TRUSTED}"], lines)


def _confidences(result: Result) -> tuple[list[Json], list[Json]]:
    """Of the right values and of the wrong ones. A value that was left out has none."""
    right, wrong = [], []
    for row, reply in result.replies:
        confidence = reply["webconstrain"].get("confidence", {})
        for pointer, is_right in field_verdicts(row, result.contender.read(row, reply)).items():
            if pointer in confidence:
                (right if is_right else wrong).append(confidence[pointer])
    return right, wrong


def wrong_answers(result: Result) -> str:
    lines = []
    for row, answer in result.answers():
        if share([score(row, answer)]) < 1:
            given = json.dumps(answer, ensure_ascii=False, default=lambda _: "unreadable")
            lines += [f"{result.model}, {result.contender.name}, {row.id}", f"  gave   {given}"]
            lines.append(f"  wanted {json.dumps(row.expected, ensure_ascii=False)}")
    return "\n".join(lines)
