"""Runs one contender on one job through eval, and keeps its latest figures for the tables."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from bench.quality.contenders import EMBEDDER, Contender
from bench.quality.jobs import JOBS, load_job
from tests.model.onnx import HOME as MODELS
from tests.model.onnx import LEAN_MODELS, REPOSITORIES, onnx_model_folder
from tests.support.paths import BENCH, CACHE
from webconstrain.evaluation.answers import Model, answer_rows
from webconstrain.evaluation.shape import Shape
from webconstrain.evaluation.summary import Result
from webconstrain.evaluation.verdicts import letters_and_digits
from webconstrain.node import Json, Node

HOME = CACHE / "quality"


def start_node() -> Node:
    return Node(BENCH, BENCH / "quality/peers.ts", ["--import", "tsx"])


@dataclass(frozen=True)
class Entry:
    model: str
    """A folder of .cache/onnx."""
    job: str
    contender: Contender
    part: str

    @property
    def name(self) -> str:
        return f"{self.part}.{self.model}.{self.job}.{self.contender.name}"

    def run(self, limit: int | None, threads: int, home: Path = HOME) -> Result:
        task = self.contender.task(load_job(self.job, self.part)).first(limit)
        embed = EMBEDDER if self.contender.embeds else None
        model = replace(
            Model.named(str(_model_folder(self.model)), embed=embed), title=self.name, threads=threads
        )
        with start_node() as node:
            result = Result.of(task, answer_rows(node, model, task, home=home / "answers"))
            figures = result.figures | {
                "build": node.code_digest,
                "right_by_line": {outcome.row.line: outcome.is_right for outcome in result.outcomes},
            }
        if JOBS[self.job] == "extraction":
            figures |= invented_strings(result, task.setup["schema"])
        home.mkdir(parents=True, exist_ok=True)
        (home / f"{self.name}.json").write_text(json.dumps(figures))
        return result

    def figures(self, home: Path = HOME) -> Json:
        """Of its latest finished run, or None."""
        path = home / f"{self.name}.json"
        return json.loads(path.read_text()) if path.exists() else None


def _model_folder(name: str) -> Path:
    return onnx_model_folder(name) if name in REPOSITORIES | LEAN_MODELS else MODELS / name


def invented_strings(result: Result, schema: Json) -> dict[str, int]:
    """Counts free strings only, since an enum's value or a date need not be spelled as in the text."""
    fields = Shape.of(schema).properties
    free = {
        f"/{name}" for name, field in fields.items() if not field.choices and "format" not in field.schemas[0]
    }
    found = [
        letters_and_digits(pair.value) in letters_and_digits(outcome.row.text)
        for outcome in result.outcomes
        for pair in (*outcome.verdict.right, *outcome.verdict.wrong)
        if pair.field in free and isinstance(pair.value, str)
    ]
    return {"strings": len(found), "invented_strings": found.count(False)}
