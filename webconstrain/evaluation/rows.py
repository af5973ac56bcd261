"""Reads labelled rows from a file, and names each bad one by its line."""

import codecs
import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import PackagingError
from ..files import local_path, read_file
from ..node import Json
from ..terminal import echo_lines
from .calls import call_fault
from .shape import Shape
from .sheet import SheetError, sheet_rows
from .validation import fault_finder

_FAULTS_SHOWN = 10
_FAULT_LENGTH = 300
_CALL_TOKENS = 512
_SHEET_SUFFIXES = {".csv", ".tsv"}


@dataclass(frozen=True)
class Row:
    line: int
    request: dict[str, Json]
    """What Node is asked."""
    expected: Json

    @property
    def text(self) -> str:
        if "input" in self.request:
            return str(self.request["input"])
        return "\n".join(f"{each['role']}: {each.get('content') or ''}" for each in self.request["messages"])


class _RowFault(Exception):
    pass


def read_rows(path: Path, schema: Json) -> list[Row]:
    """Rows of `{input, value}`, each of which fits the schema."""
    shape, text = Shape.of(schema), _read_text(path)
    fault_in = fault_finder(schema)

    def labelled(line: int, record: Json) -> Row:
        if not (isinstance(record, dict) and isinstance(record.get("input"), str) and "value" in record):
            raise _RowFault('a row must be {"input": TEXT, "value": ...}')
        if not record["input"].strip():
            raise _RowFault("its input is empty")
        row = Row(line, {"input": record["input"]}, shape.tidy(record["value"]))
        if fault := fault_in(row.expected):
            raise _RowFault(fault)
        return row

    is_json = text.lstrip().startswith(("{", "[")) or {".jsonl", ".ndjson"} & set(path.suffixes)
    if is_json and path.suffix.lower() not in _SHEET_SUFFIXES:
        return _checked(path, _lines(text), lambda line, source: labelled(line, _parse(source)))
    try:
        return _checked(path, sheet_rows(text, shape, path.name), labelled)
    except SheetError as error:
        raise PackagingError(f"{path}, {error}", code="bad-rows") from error


def read_call_rows(path: Path) -> list[Row]:
    def row(line: int, source: str) -> Row:
        record = _parse(source)
        if fault := call_fault(record):
            raise _RowFault(fault)
        request = {"messages": record["messages"], "tools": record["tools"], "max_tokens": _CALL_TOKENS}
        return Row(line, request, record["calls"])

    return _checked(path, _lines(_read_text(path)), row)


def _checked(path: Path, records: Iterator[tuple[int, Json]], read: Callable[[int, Json], Row]) -> list[Row]:
    rows, faults = [], []
    for line, record in records:
        try:
            rows.append(read(line, record))
        except (_RowFault, RecursionError) as fault:
            cause, half = str(fault), _FAULT_LENGTH // 2
            shown = cause if len(cause) <= _FAULT_LENGTH else f"{cause[:half]} ... {cause[-half:]}"
            faults.append(f"{path}, line {line}: {shown}")
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN} more"] * (len(faults) > _FAULTS_SHOWN)
        advice = f"Correct or remove {'these rows' if len(faults) > 1 else 'this row'}."
        raise PackagingError("\n".join([*faults[:_FAULTS_SHOWN], *more, advice]), code="bad-rows")
    if not rows:
        raise PackagingError(f"{path} has no rows. Add some, one to a line.", code="bad-rows")
    return rows


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Not `splitlines`: a JSON string may hold the other line breaks."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _parse(line: str) -> Json:
    try:
        # pandas writes a missing value as NaN.
        return json.loads(line, parse_constant=lambda _: None)
    except ValueError as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise _RowFault(f"each line must be one whole JSON object ({cause})") from error


def _read_text(path: Path) -> str:
    data = read_file(local_path(path, code="unreadable"))
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16")
        if b"\0" in data:
            raise ValueError("it is not text")
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError:
            # Excel's plain "CSV" in western Europe and the Americas.
            text = data.decode("cp1252")
            echo_lines([f"note: {path} is not UTF-8, so it is read as Windows-1252."], err=True)
            return text
    except (ValueError, OSError, EOFError, zlib.error) as error:
        message = f'Cannot read {path}: {error}. Save it as JSONL, or as "CSV UTF-8".'
        raise PackagingError(message, code="bad-rows") from error
