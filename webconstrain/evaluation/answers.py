"""Loads a model in Node, and gets its answer to each row of a task."""

import re
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import PackagingError
from ..files import exists, local_path
from ..node import CommandFailure, Json, Node
from ..terminal import echo_lines
from .progress import progress
from .rows import Row
from .saved import SavedAnswers, default_home
from .tasks import Task

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DTYPES = ("auto", "fp32", "fp16", "q8", "int8", "uint8", "q4", "bnb4", "q4f16", "q2", "q2f16", "q1", "q1f16")


@dataclass(frozen=True)
class Model:
    title: str
    source: str
    """An absolute path or a Hugging Face id, as is `embed`."""
    dtype: str | None = None
    embed: str | None = None
    threads: int | None = None

    @classmethod
    def named(cls, name: str, dtype: str | None = None, embed: str | None = None) -> "Model":
        # Transformers.js would load other weights in place of a type that it does not know.
        if dtype not in (None, *_DTYPES):
            raise PackagingError(f"--dtype must be one of {', '.join(_DTYPES)}.", code="bad-option")
        return cls(name, _source(name), dtype, _source(embed) if embed else None)


def _source(name: str) -> str:
    folder = local_path(name, code="not-found")
    if exists(folder / "config.json"):
        return str(folder.resolve())
    if _HUB_ID.fullmatch(name) and not exists(folder):
        return name
    raise PackagingError(
        f"{name} is neither a folder with a config.json nor a Hugging Face id. Give a model that "
        "Transformers.js can load, such as HuggingFaceTB/SmolLM2-360M-Instruct.",
        code="not-found",
    )


@dataclass(frozen=True)
class Answer:
    seconds: float
    value: Json = None
    confidence: dict[str, float] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class Run:
    model: Model
    download_bytes: int
    answers: list[Answer]


def answer_rows(
    node: Node, model: Model, task: Task, *, fresh: bool = False, home: Path | None = None
) -> Run:
    version = _transformers_version(node)
    files = _open(node, model, task)
    context = [node.code_digest, version, asdict(model) | {"title": ""}, files, task.command, task.setup]
    saved = SavedAnswers(home or default_home(), context)
    known = [None if fresh else saved.get(row.request) for row in task.rows]
    if count := sum(each is not None for each in known):
        echo_lines(
            [f"{model.title}: {count} of {len(known)} answers are saved from an earlier run"], err=True
        )

    answers = [Answer(**each) if each else None for each in known]
    with progress(model.title) as show:
        for index, row in enumerate(task.rows):
            if answers[index] is None:
                show(f"row {index + 1} of {len(answers)}", index, len(answers))
                answers[index] = answer = _ask(node, task, row)
                # An error may pass, as when memory was short.
                if answer.error is None:
                    saved.add(row.request, asdict(answer))
    complete = [answer for answer in answers if answer]
    if all(answer.error for answer in complete):
        message = f"{model.title} failed on every row. On line {task.rows[0].line}: {complete[0].error}"
        raise PackagingError(message, code="no-answers")
    return Run(model, sum(file["size"] for file in files), complete)


def _ask(node: Node, task: Task, row: Row) -> Answer:
    began = time.perf_counter()
    try:
        reply = node.call(task.command, row.request)
    except CommandFailure as failure:
        reply = {"error": f"{failure} [{failure.code}]" if failure.code else str(failure) or "error"}
    except PackagingError as error:
        raise PackagingError(f"On the row of line {row.line}: {error}", code=error.code) from error
    return Answer(time.perf_counter() - began, **reply)


def _transformers_version(node: Node) -> str:
    try:
        version = str(node.call("version"))
    except CommandFailure as failure:
        is_absent = "Cannot find package '@huggingface/transformers'" in str(failure)
        fault = "it is not installed there" if is_absent else f"it does not load ({failure})"
    else:
        if int(version.partition(".")[0]) >= 4:
            return version
        fault = f"version {version} is too old"
    raise PackagingError(
        f"eval uses the Transformers.js of the folder that it is run in, and {fault}. "
        "Run `npm install @huggingface/transformers@4` here, or go to your app's folder.",
        code="no-transformers",
    )


def _open(node: Node, model: Model, task: Task) -> list[Json]:
    """Gives each file that was loaded, with its size and time."""
    files = []
    if model.embed:
        files += _load(node, model.embed, "openEmbedder", {"name": model.embed, "threads": model.threads})
    weights = {"name": model.source, "dtype": model.dtype, "threads": model.threads}
    return files + _load(node, model.source, "open", {"weights": weights, "task": task.setup})


def _load(node: Node, source: str, command: str, argument: Json) -> list[Json]:
    with progress(Path(source).name) as show:
        try:
            return list(
                node.call(
                    command,
                    argument,
                    lambda loaded, total: show(
                        f"loading, {loaded / 1e6:,.0f} of {total / 1e6:,.0f} MB", loaded, total
                    ),
                )
            )
        except CommandFailure as failure:
            present = sorted(path.name for path in Path(source).glob("onnx/*.onnx"))
            advice = (
                f"Its weights are {', '.join(present)}; --dtype chooses among them."
                if present
                else "Check the name and the network, and that the model has ONNX weights in a folder `onnx`."
            )
            message = f"Cannot load {source}: {str(failure).rstrip('.')}."
            # An error with a code is the engine's own, and gives its own way out.
            raise PackagingError(
                message if failure.code else f"{message} {advice}", code="model-failed"
            ) from failure
