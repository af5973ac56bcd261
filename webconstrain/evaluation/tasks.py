"""Turns a schema and files of rows into a task: what Node is asked, and how its answers are judged."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..errors import PackagingError
from ..node import Json, Node
from ..schemas import check_schema, finding_line, read_schema
from ..terminal import echo_lines
from .calls import judge_calls
from .rows import Row, read_call_rows, read_rows
from .shape import Shape, follow
from .validation import schema_fault
from .verdicts import Verdict, judge_label, judge_values, lookalike_choices


@dataclass(frozen=True)
class Task:
    command: str
    """The command of runner.mjs that answers a row."""
    setup: dict[str, Json]
    """What all rows share."""
    rows: list[Row]
    judge: Callable[[Json, Json, dict[str, float]], Verdict]
    """Takes the right value, the given one (None if there is none), and its confidence by pointer."""

    def first(self, count: int | None) -> "Task":
        return replace(self, rows=self.rows[:count])


def call_task(data: Path) -> Task:
    return Task("call", {}, read_call_rows(data), judge_calls)


def schema_task(source: str, data: Path, examples: Path | None, unquoted: list[str]) -> Task:
    """`choose` for a schema that is one enum, and otherwise `extract`."""
    schema = _accepted_schema(source)
    rows, pool = read_rows(data, schema), read_rows(examples, schema) if examples else []
    if shared := len({row.text for row in rows} & {row.text for row in pool}):
        note = f"note: {shared} of the texts are among the examples too, so the scores will be too high."
        echo_lines([note], err=True)

    shape = Shape.of(schema)
    if not shape.is_enum:
        setup = {"schema": schema, **_examples(pool)} | ({"unquoted": unquoted} if unquoted else {})
        return Task("extract", setup, rows, partial(judge_values, exact=lookalike_choices(schema)))
    if unquoted:
        raise PackagingError(
            f"{source} is one enum, which has no quotes. Remove --unquoted.", code="bad-option"
        )
    rows, pool = ([replace(row, expected=_label(row.expected)) for row in each] for each in (rows, pool))
    names = dict.fromkeys(map(_label, shape.choices), "")
    described = {_label(choice): text for choice, text in shape.described}
    labels = names | described if described else list(names)
    return Task("choose", {"labels": labels, **_examples(pool)}, rows, judge_label)


def _examples(pool: list[Row]) -> dict[str, Json]:
    return {"examples": [{"input": row.text, "value": row.expected} for row in pool]} if pool else {}


def _label(value: Json) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return value if isinstance(value, str) else json.dumps(int(value) if is_whole else value)


def _accepted_schema(source: str) -> Json:
    text = read_schema(source)
    with Node() as node:
        verdict = check_schema(node, text)
    findings = [each for each in verdict["findings"] if each["level"] != "narrowed"]
    lines = [f"{source}: {finding_line(finding)}" for finding in findings]
    if not verdict["ok"]:
        raise PackagingError("\n".join(["The compiler refuses the schema.", *lines]), code="bad-schema")
    echo_lines(lines, err=True)
    schema = json.loads(text)
    for finding in findings:
        if finding["code"] == "wrapped-schema":
            schema = follow(schema, finding["path"])
    if fault := schema_fault(schema):
        message = f"Rows cannot be checked against {source}: {fault}. Write it as standard JSON Schema."
        raise PackagingError(message, code="bad-schema")
    return schema
