"""The corpus's tool-call requests, split once into a part to tune on and a part to report on."""

import gzip
import json
import os
import random
from dataclasses import dataclass
from pathlib import Path

from webconstrain.node import Json

PARTS = ("train", "test")
CORPUS_FILE = "tool-calls.jsonl.gz"
TRAIN_SHARE = 0.4


@dataclass(frozen=True)
class Row:
    line: int
    messages: list[Json]
    tools: list[Json]
    expected: list[Json]

    @property
    def schema(self) -> Json:
        return self.tools[0]["function"]["parameters"]


def load_rows(task: str, part: str) -> list[Row]:
    """In a seeded order, so that any start of the list is a fair sample."""
    if task == "abstentions":
        return _requests("irrelevant", part)
    simple = _requests("simple", part)
    if task == "extraction":
        return simple
    # The corpus's own mix: two simple requests to each of the other kinds.
    kinds = (simple[::2], _requests("multiple", part), simple[1::2], _requests("parallel", part))
    return [row for group in zip(*kinds, strict=True) for row in group]


def _requests(kind: str, part: str) -> list[Row]:
    with gzip.open(Path(os.environ["CORPUS"], CORPUS_FILE)) as lines:
        records = list(enumerate(map(json.loads, lines), 1))
    rows = [Row(line, r["messages"], r["tools"], r["calls"]) for line, r in records if r["kind"] == kind]
    random.Random(0).shuffle(rows)
    boundary = round(len(rows) * TRAIN_SHARE)
    return rows[:boundary] if part == "train" else rows[boundary:]
