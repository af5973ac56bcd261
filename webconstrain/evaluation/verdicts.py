"""Compares an answer with the right one, as pairs of a field and a value."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ..node import Json


@dataclass(frozen=True)
class Pair:
    field: str
    """A JSON pointer without its list indices, or a label, or a tool's name."""
    value: Json
    confidence: float | None = None


@dataclass(frozen=True)
class Verdict:
    right: list[Pair]
    wrong: list[Pair]
    missed: list[Pair]


def letters_and_digits(text: str) -> str:
    """Marks stay, since they are the vowels of Thai and Hindi."""
    lower = unicodedata.normalize("NFC", text).lower()
    return "".join(char for char in lower if unicodedata.category(char)[0] in "LMN")


def pairs(value: Json, confidence: dict[str, float], field: str = "", pointer: str = "") -> Iterator[Pair]:
    if isinstance(value, dict):
        for key, inner in value.items():
            step = "/" + key.replace("~", "~0").replace("/", "~1")
            yield from pairs(inner, confidence, field + step, pointer + step)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from pairs(item, confidence, field, f"{pointer}/{index}")
    elif value is not None:
        yield Pair(field, value, confidence.get(pointer))


def judge_values(
    expected: Json, given: Json, confidence: dict[str, float], exact: frozenset[str] = frozenset()
) -> Verdict:
    """The texts in `exact` compare as they are. An item that is given twice is right only once."""

    def keyed(value: Json, confidence: dict[str, float]) -> list[tuple[Hashable, Pair]]:
        found: list[tuple[Hashable, Pair]] = []
        for pair in pairs(value, confidence):
            is_loose = isinstance(pair.value, str) and pair.value not in exact
            plain = letters_and_digits(pair.value) if is_loose else pair.value
            if plain != "":
                found.append(((pair.field, isinstance(plain, bool), plain), pair))
        return found

    wanted, written = keyed(expected, {}), keyed(given, confidence)
    right, wrong = _split(written, Counter(key for key, _ in wanted))
    return Verdict(right, wrong, missed=_split(wanted, Counter(key for key, _ in written))[1])


def _split(keyed: list[tuple[Hashable, Pair]], stock: Counter[Hashable]) -> tuple[list[Pair], list[Pair]]:
    matched: list[Pair] = []
    unmatched: list[Pair] = []
    for key, pair in keyed:
        stock[key] -= 1
        (matched if stock[key] >= 0 else unmatched).append(pair)
    return matched, unmatched


def lookalike_choices(schema: Json) -> frozenset[str]:
    """Enum values that letters and digits cannot tell apart, such as A+ and A-."""
    found: set[str] = set()
    if isinstance(schema, dict) and isinstance(schema.get("enum"), list):
        texts = {each for each in schema["enum"] if isinstance(each, str)}
        counts = Counter(["", *map(letters_and_digits, texts)])
        found = {text for text in texts if counts[letters_and_digits(text)] > 1}
    inner = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []
    return frozenset(found.union(*map(lookalike_choices, inner)))


def judge_label(expected: str, given: str | None, confidence: dict[str, float]) -> Verdict:
    chosen = [] if given is None else [Pair(given, given, confidence.get(""))]
    return Verdict(chosen, [], []) if given == expected else Verdict([], chosen, [Pair(expected, expected)])
