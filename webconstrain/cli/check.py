"""`webconstrain check`: the compiler's verdict on schemas."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import PackagingError
from ..terminal import JsonFlag, echo_json, echo_lines, errors_as_json


def check(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SCHEMA...", help="JSON Schema files, or pydantic classes as module:Class."),
    ],
    bundle: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also compile each for this bundle's vocabulary.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Say whether the compiler accepts each schema. Needs Node, and no model."""
    from ..bundle import Bundle
    from ..files import local_path
    from ..node import Node
    from ..schemas import check_schema, finding_line, read_schema

    verdicts: list[dict[str, Any]] = []
    with errors_as_json(as_json), Node() as node:
        if bundle:
            bundle = local_path(bundle, code="not-a-bundle")
            Bundle.load(bundle)
        for source in sources:
            try:
                schema = read_schema(source)
            except PackagingError as error:
                finding = {"level": "error", "code": error.code, "path": "", "message": str(error)}
                verdicts.append({"schema": source, "ok": False, "findings": [finding]})
                continue
            verdict = {"schema": source, **check_schema(node, schema, bundle)}
            verdict["ok"] &= not (strict and any(each["level"] == "warning" for each in verdict["findings"]))
            verdicts.append(verdict)

    all_ok = all(verdict["ok"] for verdict in verdicts)
    if as_json:
        echo_json({"ok": all_ok, "schemas": verdicts})
    else:
        for verdict in verdicts:
            budget = (
                f"; {count} tokens are enough for a valid answer"
                if (count := verdict.get("min_tokens"))
                else ""
            )
            echo_lines([f"{verdict['schema']}: {'ok' + budget if verdict['ok'] else 'refused'}"])
            echo_lines([f"  {finding_line(finding)}" for finding in verdict["findings"]])
    raise typer.Exit(0 if all_ok else 1)
