"""Writes the report: one HTML page, with each wrong answer beside its text."""

import json
import os
import re
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ..errors import PackagingError
from ..files import exists, local_path
from ..node import Json
from .summary import Outcome, Result, facts, score_table

_TEMPLATE = Path(__file__).with_name("page.html.jinja")


def check_destination(path: Path, inputs: list[Path | None]) -> None:
    """Before the run, which may be long."""
    path = local_path(path, code="unwritable")
    if any(each and exists(each) and exists(path) and path.samefile(each) for each in inputs):
        raise PackagingError(f"--report would overwrite {path}. Name another file.", code="bad-option")
    nearest = next(each for each in (path, *path.absolute().parents) if exists(each))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise PackagingError(
            f"Cannot write {path}. Give --report a file in a writable folder.", code="unwritable"
        )


def write_page(path: Path, title: str, results: list[Result]) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    helpers = {"facts": facts, "score_table": score_table, "marked": _marked, "shown": _shown}
    page = environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        title=title, results=results, **helpers
    )
    path = local_path(path, code="unwritable")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise PackagingError(f"Cannot write {path}: {error.strerror}.", code="unwritable") from error


def _shown(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _marked(outcome: Outcome) -> list[tuple[str, str]]:
    """The row's text in pieces, each with the kind of value that it first spells, or with ""."""
    text, verdict = outcome.row.text, outcome.verdict
    spans = []
    for kind, pairs in (("missed", verdict.missed), ("wrong", verdict.wrong)):
        for pair in pairs:
            words = r"\s+".join(map(re.escape, _shown(pair.value).split()))
            if words and (found := re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", text, re.IGNORECASE)):
                spans.append((*found.span(), kind))
    pieces, position = [], 0
    for start, end, kind in sorted(spans):
        if end > position:
            pieces += [(text[position:start], ""), (text[max(start, position) : end], kind)]
            position = end
    return [*pieces, (text[position:], "")]
