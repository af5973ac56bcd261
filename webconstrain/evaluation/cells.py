"""Turns a column's cells into values of its schema's type."""

import ast
import json
import re
from contextlib import suppress
from datetime import datetime

from ..node import Json
from .shape import Shape

# Excel writes a truth value in its own language.
_TRUE = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "sant", "prawda")
_FALSE = ("false", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz")
_TRUTHS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_SEPARATORS = "\n;|"
# A spreadsheet saves a date as its locale writes one, however it was typed.
_DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y", "%m/%d/%Y")


def read_column(cells: list[str], shape: Shape, *, decimal_comma: bool) -> list[Json]:
    """None for an empty cell. A cell that cannot be read stays a text, for the validator to name.

    One cell cannot tell what `1,234` is, or whether a comma parts two items, so the whole column decides.
    """
    cells = [cell.strip() for cell in cells]
    if shape.types & {"array", "object"}:
        return _structures(cells, shape, decimal_comma)
    if "date" in shape.formats:
        cells = _iso_dates(cells)
    if shape.types & {"number", "integer"}:
        ways = [decimal_comma, not decimal_comma]
        decimal_comma = min(ways, key=lambda way: sum(_number(cell, way) is None for cell in cells))
    return [_scalar(cell, shape, decimal_comma) if cell else None for cell in cells]


def _scalar(cell: str, shape: Shape, decimal_comma: bool) -> Json:
    if shape.types & {"number", "integer"} and (number := _number(cell, decimal_comma)) is not None:
        return cell if cell in shape.choices else number
    if "boolean" in shape.types and cell.casefold() in _TRUTHS:
        return _TRUTHS[cell.casefold()]
    return cell


def _number(cell: str, decimal_comma: bool) -> int | float | None:
    point, group = (",", ".") if decimal_comma else (".", ",")
    bare = re.sub(r"[\s'’$€£¥]", "", cell).replace("−", "-")
    whole = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d{{0,300}}"
    if not re.fullmatch(rf"[-+]?(?=[{point}]?\d)(?:{whole})(?:[{point}]\d*)?(?:[eE][-+]?\d\d?)?", bare):
        return None
    plain = bare.replace(group, "").replace(point, ".")
    return int(plain) if plain.lstrip("+-").isdecimal() else float(plain)


def _iso_dates(cells: list[str]) -> list[str]:
    """Unchanged unless the column can be read in just one way, which 03/04/2025 alone cannot."""
    readings = set()
    for form in _DATE_FORMS:
        with suppress(ValueError):
            readings.add(tuple(cell and datetime.strptime(cell, form).date().isoformat() for cell in cells))
    return list(readings.pop()) if len(readings) == 1 else cells


def _structures(cells: list[str], shape: Shape, decimal_comma: bool) -> list[Json]:
    values = [_literal(cell) if cell else None for cell in cells]
    if "array" not in shape.types or shape.items.types & {"array", "object"}:
        return values
    texts = {index: value for index, value in enumerate(values) if isinstance(value, str)}
    fallback = ";" if decimal_comma and "number" in shape.items.types else ","
    separator = next((each for each in _SEPARATORS if any(each in text for text in texts.values())), fallback)
    lists = {index: [item for item in text.split(separator) if item.strip()] for index, text in texts.items()}
    flat = [item for items in lists.values() for item in items]
    read = iter(read_column(flat, shape.items, decimal_comma=decimal_comma))
    for index, items in lists.items():
        values[index] = [next(read) for _ in items]
    return values


def _literal(cell: str) -> Json:
    """JSON, or a list as Python prints it, which is how pandas saves one."""
    if cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return json.loads(json.dumps(parse(cell)))
    return cell
