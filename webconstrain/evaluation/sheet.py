"""Finds the texts and the labelled fields in a spreadsheet's CSV."""

import csv
import io
import re
from collections.abc import Iterator

from ..node import Json
from ..terminal import echo_lines
from .cells import read_column
from .shape import Shape

_DELIMITERS = ",;\t"
_INPUT_NAMES = ("input", "text")
_VALUE_NAMES = ("value", "label")
_ID_NAMES = ("", "id", "index", "row", "no", "unnamed0")

Place = tuple[str, ...]


class SheetError(Exception):
    """Its message starts with the line."""


def sheet_rows(text: str, shape: Shape, name: str) -> Iterator[tuple[int, Json]]:
    """Each row's first line, and its `{input, value}`."""
    delimiter, records = _records(text)
    if len(records) < 2:
        return
    (header_line, header), *rows = records
    try:
        input_column, columns = _columns(header, shape)
    except SheetError as error:
        raise SheetError(f"line {header_line}: {error} The columns are: {', '.join(header)}.") from error
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise SheetError(
                f"line {line}: this row has {len(cells)} cells, and the header {len(header)}. "
                f"Put double quotes around a cell that holds {delimiter!r}."
            )
        cells += [""] * (len(header) - len(cells))
    _note_unmatched(name, header, {input_column, *(index for index, _ in columns.values())}, shape, columns)

    values = {
        place: read_column([cells[index] for _, cells in rows], inner, decimal_comma=delimiter == ";")
        for place, (index, inner) in columns.items()
    }
    for position, (line, cells) in enumerate(rows):
        value = _assemble({place: column[position] for place, column in values.items()}, shape, ())
        yield line, {"input": cells[input_column], "value": _empty(shape) if value is None else value}


def _records(text: str) -> tuple[str, list[tuple[int, list[str]]]]:
    first = re.sub(r'"[^"]*"', "", re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0])
    # Excel takes a first line such as `sep=;` for the delimiter.
    stated = re.fullmatch(r"sep=(.)", first)
    delimiter = stated[1] if stated else max(_DELIMITERS, key=first.count)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    records, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise SheetError(
            f'line {line}: a quoted cell is not closed properly ({error}). Write a quote in a cell as "".'
        ) from error
    return delimiter, records[bool(stated) :]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _columns(header: list[str], shape: Shape) -> tuple[int, dict[Place, tuple[int, Shape]]]:
    """The column of the texts, and that of each place in the value."""
    columns: dict[Place, tuple[int, Shape]] = {}
    others: dict[int, str] = {}
    for index, title in enumerate(header):
        found = _field(title, shape) or _field(title.removeprefix("value."), shape)
        if not found:
            others[index] = _key(title)
        elif found[0] in columns:
            raise SheetError(f"two columns hold {'.'.join(found[0])}. Remove one.")
        else:
            columns[found[0]] = index, found[1]

    def take(names: tuple[str, ...]) -> int | None:
        return next((index for name in names for index, key in others.items() if key == name), None)

    input_column, value_column = take(_INPUT_NAMES), None if columns else take(_VALUE_NAMES)
    spare = [i for i, key in others.items() if key not in _ID_NAMES and i not in (input_column, value_column)]
    if input_column is None:
        if len(spare) != 1:
            raise SheetError('the first row must name the columns, and call that of the texts "input".')
        input_column = spare.pop()
    if value_column is None and not shape.properties and len(spare) == 1:
        value_column = spare[0]
    if value_column is not None:
        columns[()] = value_column, shape
    if not columns:
        wanted = f"after each field ({', '.join(shape.properties)})" if shape.properties else '"value"'
        raise SheetError(f"no column holds the right answers. Name one {wanted}.")
    return input_column, columns


def _field(title: str, shape: Shape) -> tuple[Place, Shape] | None:
    """`Due date` names `due_date`, and `vendor.name` a nested field."""
    if title in shape.properties:
        return (title,), shape.properties[title]
    head, _, rest = title.partition(".")
    for name, inner in shape.properties.items():
        if rest and _key(name) == _key(head) and (found := _field(rest, inner)):
            return (name, *found[0]), found[1]
        if _key(title) and _key(name) == _key(title):
            return (name,), inner
    return None


def _note_unmatched(name: str, header: list[str], used: set[int], shape: Shape, places: Json) -> None:
    unused = [
        title for index, title in enumerate(header) if index not in used and _key(title) not in _ID_NAMES
    ]
    missing = [
        field for field in shape.properties if not any(place[:1] in ((), (field,)) for place in places)
    ]
    if unused:
        echo_lines([f"note: these columns of {name} are not used: {', '.join(unused)}."], err=True)
    if missing:
        note = f"note: {name} has no column for {', '.join(missing)}, so any answer there counts as wrong."
        echo_lines([note], err=True)


def _assemble(cells: dict[Place, Json], shape: Shape, place: Place) -> Json:
    """None where every cell is empty."""
    if place in cells:
        return cells[place]
    starts = {each[len(place)] for each in cells if each[: len(place)] == place}
    inner = {
        name: _assemble(cells, each, (*place, name))
        for name, each in shape.properties.items()
        if name in starts
    }
    filled = {name: value for name, value in inner.items() if value is not None}
    return _empty_fields(shape) | filled if filled else None


def _empty(shape: Shape) -> Json:
    if "null" in shape.types:
        return None
    return [] if "array" in shape.types else _empty_fields(shape) if "object" in shape.types else None


def _empty_fields(shape: Shape) -> dict[str, Json]:
    """A required field with no empty value stays out, for the validator to name."""
    required = {name: inner for name, inner in shape.properties.items() if name in shape.required}
    return {
        name: _empty(inner) for name, inner in required.items() if inner.types & {"null", "array", "object"}
    }
