"""What the commands share: how they print, and how they read a token."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from .errors import PackagingError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result, or the error, as JSON.")]


def echo_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def echo_lines(lines: list[str], err: bool = False) -> None:
    """Names and tokens come from strangers' files, so their control characters never reach the terminal."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    for line in lines:
        shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
        typer.echo(shown.encode(encoding, "backslashreplace").decode(encoding), err=err)


@contextmanager
def errors_as_json(enabled: bool) -> Iterator[None]:
    try:
        yield
    except PackagingError as error:
        if enabled:
            echo_json({"error": {"code": error.code, "message": str(error)}})
        raise


def id_or_text(argument: str) -> int | str:
    digits = argument.removeprefix("-")
    return int(argument) if digits.isascii() and digits.isdecimal() and len(digits) < 20 else argument
