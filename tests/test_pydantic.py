"""pydantic itself judges random walks through the masks of its schemas."""

import collections
import datetime as dt
import enum
import ipaddress as ip
import json
import re
import subprocess
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal, NamedTuple
from uuid import UUID

import idna
import pydantic as p
import pytest

from tests.support.paths import WEB
from tests.support.rounds import rounds


class Cat(p.BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(p.BaseModel):
    kind: Literal["dog"] = "dog"
    name: str


class Size(enum.StrEnum):
    SMALL = "s"
    LARGE = "l"


class Rank(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Point(NamedTuple):
    x: int
    y: float = 0


Pet = Annotated[Cat | Dog, p.Field(discriminator="kind")]


class Home(p.BaseModel, extra="forbid"):
    pet: Pet | None = None
    size: Size = p.Field(alias="Size")
    rooms: list["Home"] = p.Field(default=[], max_length=2)


def text_of(**keywords):
    return p.WithJsonSchema({"type": "string", **keywords})


NAMED = """UUID1 UUID3 UUID4 UUID5 UUID7 IPvAnyAddress IPvAnyInterface IPvAnyNetwork AwareDatetime
    AnyUrl HttpUrl EmailStr NameEmail SecretStr SecretBytes Base64Bytes Base64UrlBytes
    PositiveInt NegativeFloat FiniteFloat StrictBool JsonValue"""
STANDARD = [
    *(ip.IPv4Address, ip.IPv4Interface, ip.IPv4Network, ip.IPv6Address, ip.IPv6Interface, ip.IPv6Network),
    *(dt.datetime, dt.date, dt.time, dt.timedelta, UUID, Path, bytes, re.Pattern, Size, Rank, Point, Home),
]
TYPES = {
    **{name: getattr(p, name) for name in NAMED.split()},
    **{each.__name__: each for each in STANDARD},
    "discriminated union": Pet,
    "Literal": Literal["a", 1, None],
    "Fraction": Fraction,
    "constr": p.constr(min_length=2, max_length=9, pattern=r"^[a-z]+-?\d*$"),
    "conint": p.conint(gt=-5, le=1000, multiple_of=7),
    "confloat": p.confloat(gt=0, lt=1),
    "bounds on a union": Annotated[int | float, p.Field(gt=3, le=9)],
    "bounds after a validator": Annotated[int, p.BeforeValidator(int), p.Field(ge=1, multiple_of=2)],
    "set": p.conset(Rank, min_length=2),
    "frozenset": frozenset[str],
    "tuple": tuple[int, str],
    "deque": collections.deque[bool],
    "keys of an enum": dict[Size, int],
    "keys of a format": dict[p.UUID4, dt.date],
    "keys of a pattern": dict[p.constr(pattern="^a"), int],
    # The manual gives these for what a schema cannot say.
    "Decimal, restated": Annotated[Decimal, text_of(format="decimal")],
    "condecimal, restated": Annotated[
        p.condecimal(max_digits=5, decimal_places=2), text_of(pattern=r"^\d{1,3}\.\d\d$")
    ],
    "NaiveDatetime, restated": Annotated[p.NaiveDatetime, text_of(format="date-time-local")],
    "AnyHttpUrl, restated": Annotated[p.AnyHttpUrl, text_of(format="http-url")],
    "int keys, restated": dict[Annotated[int, text_of(pattern=r"^\d+$")], bool],
}
IDN_SCHEMAS = {name: {"type": "string", "format": name} for name in ["idn-hostname", "idn-email"]}


@pytest.fixture(scope="module")
def walks():
    schemas = {name: p.TypeAdapter(each).json_schema() for name, each in TYPES.items()} | IDN_SCHEMAS
    request = json.dumps([list(schemas.values()), rounds(100)]).encode()
    command = ["npx", "tsx", "conformance/walk-schemas.ts"]
    result = subprocess.run(command, cwd=WEB, input=request, stdout=subprocess.PIPE, check=True, timeout=600)
    return dict(zip(schemas, json.loads(result.stdout), strict=True))


@pytest.mark.parametrize("name", TYPES)
def test_pydantic_takes_what_is_written(walks, name):
    model = p.create_model("Answer", value=TYPES[name])
    # The length of a whole address is not enforced.
    texts = [text for text in walks[name] if "Email" not in name or len(text) <= 254]
    assert texts
    for text in texts:
        model.model_validate_json(f'{{"value": {text}}}')


@pytest.mark.parametrize("name", IDN_SCHEMAS)
def test_international_domains_are_valid_under_idna(walks, name):
    domains = [json.loads(text).rpartition("@")[2] for text in walks[name]]
    international = [domain for domain in domains if not domain.isascii()]
    assert international
    for domain in international:
        idna.encode(domain.lower())


@pytest.mark.parametrize(
    ("special", "plain"),
    [
        (Decimal, float | str),
        (p.condecimal(max_digits=5, decimal_places=2), float | str),
        (p.NaiveDatetime, dt.datetime),
        (p.PastDate, dt.date),
        (p.AnyHttpUrl, p.AnyUrl),
        (complex, str),
        (dict[int, bool], dict[str, bool]),
        (p.Base64Str, p.Base64Bytes),
    ],
)
def test_what_the_manual_says_a_schema_cannot_say(special, plain):
    assert p.TypeAdapter(special).json_schema() == p.TypeAdapter(plain).json_schema()
