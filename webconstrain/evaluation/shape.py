"""What a schema says of each place in a value: enough to read a cell, and to tidy a label."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from ..node import Json

_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def follow(root: Json, pointer: str) -> Json:
    """None if the pointer leads nowhere."""
    for step in pointer.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        entries = {str(index): item for index, item in enumerate(root)} if isinstance(root, list) else root
        root = entries.get(key) if isinstance(entries, dict) else None
    return root


@dataclass(frozen=True)
class Shape:
    """The union of what `schemas` allow. It only guides reading: the validator has the last word."""

    root: Json
    schemas: list[Json]

    @classmethod
    def of(cls, root: Json) -> "Shape":
        return cls(root, [root])

    @cached_property
    def _parts(self) -> list[dict[str, Json]]:
        parts: list[dict[str, Json]] = []
        waiting = list(self.schemas)
        for schema in waiting:
            if isinstance(schema, dict) and not any(schema is part for part in parts):
                parts.append(schema)
                waiting += [each for word in ("anyOf", "oneOf", "allOf") for each in schema.get(word, [])]
                if schema.get("$ref", "").startswith("#"):
                    waiting.append(follow(self.root, unquote(schema["$ref"])))
        return parts

    @cached_property
    def choices(self) -> list[Json]:
        lists = [[part["const"]] if "const" in part else part.get("enum", []) for part in self._parts]
        return [choice for choices in lists for choice in choices]

    @cached_property
    def described(self) -> list[tuple[Json, str]]:
        """Each choice that has a description of its own."""
        return [
            (part["const"], part["description"])
            for part in self._parts
            if {"const", "description"} <= part.keys()
        ]

    @cached_property
    def formats(self) -> list[Json]:
        return [part["format"] for part in self._parts if "format" in part]

    @cached_property
    def types(self) -> set[str]:
        stated = [part.get("type", []) for part in self._parts]
        types = {name for each in stated for name in ([each] if isinstance(each, str) else each)}
        types |= {_TYPE_NAMES[type(each)] for each in self.choices if type(each) in _TYPE_NAMES}
        implied = {"properties": "object", "items": "array"}
        return types | {name for word, name in implied.items() if any(word in part for part in self._parts)}

    @cached_property
    def is_enum(self) -> bool:
        is_open = any("type" in part and not Shape(self.root, [part]).choices for part in self._parts)
        return bool(self.choices) and not is_open

    @cached_property
    def properties(self) -> dict[str, "Shape"]:
        listed = [part.get("properties", {}) for part in self._parts]
        names = [name for each in listed for name in each]
        return {name: Shape(self.root, [each[name] for each in listed if name in each]) for name in names}

    @cached_property
    def required(self) -> set[str]:
        lists = [part.get("required") for part in self._parts]
        return {name for names in lists if isinstance(names, list) for name in names}

    @cached_property
    def items(self) -> "Shape":
        return Shape(self.root, [part["items"] for part in self._parts if "items" in part])

    def tidy(self, value: Json) -> Json:
        """Mends what cannot be meant otherwise: a label's spaces and case, and null for a field left out."""
        if isinstance(value, list):
            return [self.items.tidy(item) for item in value]
        if isinstance(value, dict):
            return dict(self._tidy_entries(value))
        if isinstance(value, str) and value not in self.choices:
            texts = {choice for choice in self.choices if isinstance(choice, str)}
            alike = [text for text in texts if text.strip().casefold() == value.strip().casefold()]
            return value.strip() if value.strip() in texts else alike[0] if len(alike) == 1 else value
        return value

    def _tidy_entries(self, value: dict[str, Json]) -> Iterator[tuple[str, Json]]:
        for name, inner in value.items():
            if not (shape := self.properties.get(name)):
                yield name, inner
            elif (
                inner not in (None, "") or name in self.required or (inner is None and "null" in shape.types)
            ):
                yield name, shape.tidy(inner)
