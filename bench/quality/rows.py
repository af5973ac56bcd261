"""The benchmark's questions, split once into a part to tune on and a part to report on."""

import gzip
import json
import os
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any

PARTS = ("tune", "report")
TASKS = ("extraction", "documents", "calls", "abstentions")
CORPUS_FILE = "tool-calls.jsonl.gz"
TUNING_SHARE = 0.4
DOCUMENTS = Path(__file__).with_name("documents")
# An abstention is decided by how the reply starts, so its prose is cut short.
MAX_TOKENS = {"extraction": 128, "documents": 400, "calls": 384, "abstentions": 64}


@dataclass(frozen=True)
class Row:
    id: str
    task: str
    messages: list[Json]
    expected: Json
    schema: Json = None
    tools: Json = None
    # For a document: a solved one of its kind, from the tuning part.
    example: Json = None

    @property
    def max_tokens(self) -> int:
        return MAX_TOKENS[self.task]


def load_rows(task: str, part: str) -> list[Row]:
    """In a seeded order, so that any start of the list is a fair sample."""
    if task == "documents":
        return _documents(part)
    simple = _requests("simple", part)
    if task == "extraction":
        return [
            Row(
                r["id"],
                task,
                r["messages"],
                r["calls"][0]["arguments"],
                r["tools"][0]["function"]["parameters"],
            )
            for r in simple
        ]
    if task == "calls":
        # The corpus's own mix: two simple requests to each of the other kinds.
        kinds = (simple[::2], _requests("multiple", part), simple[1::2], _requests("parallel", part))
        requests = [request for group in zip(*kinds, strict=True) for request in group]
    else:
        requests = _requests("irrelevant", part)
    return [Row(r["id"], task, r["messages"], r["calls"], tools=r["tools"]) for r in requests]


def _requests(kind: str, part: str) -> list[Json]:
    with gzip.open(Path(os.environ["CORPUS"], CORPUS_FILE)) as lines:
        requests = [request for request in map(json.loads, lines) if request["kind"] == kind]
    random.Random(0).shuffle(requests)
    return _part(requests, part)


def _documents(part: str) -> list[Row]:
    by_kind = []
    for path in sorted(DOCUMENTS.glob("*.json")):
        kind = json.loads(path.read_text())
        solved = [
            {"input": "\n".join([kind["request"], "", *document["lines"]]), "value": document["value"]}
            for document in kind["documents"]
        ]
        rows = []
        for index, case in enumerate(solved):
            messages, example = [{"role": "user", "content": case["input"]}], solved[0 if index else 1]
            name = f"{path.stem}_{index}"
            rows.append(Row(name, "documents", messages, case["value"], kind["schema"], example=example))
        by_kind.append(_part(rows, part))
    return [row for group in zip(*by_kind, strict=True) for row in group]


def _part(items: list[Json], part: str) -> list[Json]:
    boundary = round(len(items) * TUNING_SHARE)
    return items[:boundary] if part == "tune" else items[boundary:]
