"""Checks a labelled value against its schema."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from ..node import Json


def _dialect(schema: Json) -> Json:
    return validators.validator_for(schema, default=Draft202012Validator)


def schema_fault(schema: Json) -> str | None:
    """The compiler also takes shorthand, which the validator cannot read."""
    if not isinstance(schema, dict | bool):
        return "it is not an object"
    try:
        _dialect(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"{error.message}, at {error.json_path}"
    return None


def fault_finder(schema: Json) -> Callable[[Json], str | None]:
    dialect = validators.extend(_dialect(schema), {"multipleOf": _multiple_of, "pattern": _pattern})
    # A `$schema` would bring back the plain dialect wherever a `$ref` leads to the root.
    root = (
        {key: each for key, each in schema.items() if key != "$schema"}
        if isinstance(schema, dict)
        else schema
    )
    # With a registry of its own, the validator fetches nothing.
    validator = dialect(root, format_checker=FormatChecker(), registry=Registry())

    def fault_in(value: Json) -> str | None:
        with suppress(re.error):  # in `patternProperties`
            if error := best_match(validator.iter_errors(value)):
                place = "".join(f"/{step}" for step in error.absolute_path)
                advice = ". Write it as YYYY-MM-DD" * (error.validator_value == "date")
                return f"{place or 'the value'} breaks the schema: {error.message}{advice}"
        return None

    return fault_in


def _multiple_of(validator: Json, step: float, value: Json, _: Json) -> Iterator[Json]:
    """In decimal, since 19.99 is no multiple of 0.01 in binary."""
    with suppress(ValueError):  # infinity
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")


def _pattern(validator: Json, pattern: str, value: Json, _: Json) -> Iterator[Json]:
    """A pattern that only JavaScript can read is not checked."""
    with suppress(re.error):
        if validator.is_type(value, "string") and not re.search(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
