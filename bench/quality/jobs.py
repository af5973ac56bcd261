"""The corpus's jobs, as tasks of `webconstrain eval`."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from bench.quality.questions import FIELDS, question_rows
from bench.quality.rows import load_rows
from webconstrain.evaluation.calls import judge_calls
from webconstrain.evaluation.rows import Row
from webconstrain.evaluation.tasks import Task, schema_task
from webconstrain.evaluation.verdicts import judge_label

SHORT_JOBS = ("buses", "restaurants", "music", "receipts")
# Each job's kind, which decides its contenders and its table.
JOBS = dict.fromkeys([*SHORT_JOBS, "contracts"], "extraction") | {
    "banking": "labels",
    "questions": "labels",
    "calls": "calls",
    "abstentions": "calls",
}
# The rows of each, and its limit of tokens. An abstention is decided by how the reply starts.
_CALL_JOBS = {"calls": (100, 384), "abstentions": (40, 64)}


@cache
def load_job(job: str, part: str) -> Task:
    """With its pool of examples. The `train` part is half of those rows, and the other half is its pool."""
    if job in _CALL_JOBS:
        count, max_tokens = _CALL_JOBS[job]
        rows = [
            Row(
                row.line,
                {"messages": row.messages, "tools": row.tools, "max_tokens": max_tokens},
                row.expected,
            )
            for row in load_rows(job, part)[:count]
        ]
        return Task("call", {}, rows, judge_calls)
    task, train = _labelled(job, part), _labelled(job, "train").rows
    rows, pool = (task.rows, train) if part == "test" else (train[::2], train[1::2])
    examples = [{"input": row.text, "value": row.expected} for row in pool]
    return replace(task, rows=rows, setup=task.setup | {"examples": examples})


@cache
def _labelled(job: str, part: str) -> Task:
    if job == "questions":
        rows = question_rows({each: _labelled(each, part).rows for each in FIELDS})
        return Task("choose", {"labels": ["yes", "no"]}, rows, judge_label)
    folder = Path(os.environ["CORPUS"], "jobs", job)
    return schema_task(str(folder / "schema.json"), folder / f"{part}.jsonl.gz", None, [])
