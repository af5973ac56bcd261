"""`webconstrain eval`: scores models on an app's own rows."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import PackagingError
from ..terminal import JsonFlag, echo_json, echo_lines, errors_as_json

_INTERRUPTED = 130


def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(metavar="MODEL...", help="Hugging Face ids or folders of models for Transformers.js."),
    ],
    data: Annotated[Path, typer.Option(metavar="FILE", help="The rows to score on, as JSONL or CSV.")],
    schema: Annotated[
        str | None,
        typer.Option(metavar="FILE|MODULE:CLASS", help="A JSON Schema, or a pydantic class."),
    ] = None,
    tools: Annotated[
        bool, typer.Option("--tools", help="Score tool calls, on rows of messages, tools and calls.")
    ] = False,
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Other rows, which the engine learns from.")
    ] = None,
    unquoted: Annotated[
        list[str] | None,
        typer.Option(
            metavar="POINTER", help="A field that need not be a quote, such as /summary. Repeatable."
        ),
    ] = None,
    embed: Annotated[
        str | None, typer.Option(metavar="MODEL", help="An embedding model, such as Xenova/all-MiniLM-L6-v2.")
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="Which weights of each MODEL to load, such as q8 or q4."),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Use only the first N rows.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page with each wrong answer.")
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(metavar="F1", help="Exit with status 1 if a model's F1, from 0 to 1, is below this."),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask again where an answer is saved.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score models on your own rows. Needs Node, and Transformers.js in this folder."""
    if tools and (schema or examples or unquoted or embed):
        raise typer.BadParameter("--tools takes no --schema, --examples, --unquoted or --embed.")
    if not tools and not schema:
        raise typer.BadParameter("Give --schema, or --tools to score tool calls.")
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise typer.BadParameter("--fail-under takes an F1 from 0 to 1. For 80%, write 0.8.")

    from ..evaluation.answers import Model, answer_rows
    from ..evaluation.page import check_destination, write_page
    from ..evaluation.summary import Result, summary_lines
    from ..evaluation.tasks import call_task, schema_task
    from ..node import Node

    results = []
    try:
        with errors_as_json(as_json):
            if report:
                check_destination(report, [data, examples, Path(schema or "")])
            task = schema_task(schema, data, examples, unquoted or []) if schema else call_task(data)
            task = task.first(limit)
            for model in [Model.named(name, dtype, embed) for name in models]:
                with Node() as node:
                    results.append(Result.of(task, answer_rows(node, model, task, fresh=fresh)))
                if not as_json:
                    echo_lines([""] * (len(results) > 1) + summary_lines(results[-1].figures))
            if report:
                write_page(report, data.name, results)
                echo_lines([f"Wrote {report}"], err=True)
    except KeyboardInterrupt:
        echo_lines(["Stopped. The answers so far are saved: run the command again to go on."], err=True)
        raise typer.Exit(_INTERRUPTED) from None

    figures: list[dict[str, Any]] = [result.figures for result in results]
    worst = min(figures, key=lambda each: each["f1"])
    if as_json:
        echo_json({"task": task.command, "f1": worst["f1"], "models": figures})
    if fail_under is not None and worst["f1"] < fail_under:
        message = f"{worst['model']} has an F1 of {worst['f1']:.4f}, and --fail-under is {fail_under}."
        raise PackagingError(message, code="below-target")
