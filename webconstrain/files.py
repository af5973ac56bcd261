"""Reads a model's files, and turns whatever is wrong with one into an error that names it."""

import codecs
import json
import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import PackagingError
from .limits import MAX_FILE_BYTES, check_limit
from .links import is_same_file_elsewhere, own_target

Shape = TypeVar("Shape")

# pydantic's own words name Python's types and our classes.
_JSON_WORDING = {
    **dict.fromkeys(("model_type", "dataclass_type", "dict_type"), "Input should be an object"),
    **dict.fromkeys(("list_type", "tuple_type"), "Input should be a list"),
}

TEMPLATE_FOLDER = "additional_chat_templates"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MODEL_FILE = re.compile(rf"[^/]+|{TEMPLATE_FOLDER}/[^./][^/]*\.jinja")
# A manifest quotes these. Any other file must be a whole tokenizer, or gives only numbers and names.
_QUOTED_FILE = re.compile(r".*\.jinja|(chat_template|tokenizer_config|special_tokens_map|added_tokens)\.json")


class ModelFiles:
    """The files at the top of a folder or hub repository, and its further chat templates.

    `fetch` gives the local path of one.
    """

    def __init__(self, place: str, names: Iterable[str], fetch: Callable[[str], Path]) -> None:
        self.place = place
        self.names = sorted(filter(_MODEL_FILE.fullmatch, names))
        self._fetch = cache(fetch)

    @classmethod
    def in_folder(cls, folder: Path) -> "ModelFiles":
        try:
            names = [path.name for path in folder.iterdir() if not path.is_dir()]
            names += [f"{TEMPLATE_FOLDER}/{path.name}" for path in folder.glob(f"{TEMPLATE_FOLDER}/*")]
        except OSError as error:
            raise PackagingError(f"Cannot list {folder}: {error.strerror}.", code="unreadable") from error
        return cls(str(folder), names, partial(_own_file, folder))

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def read(self, name: str) -> bytes:
        return read_file(self._fetch(name))

    def optional_json(self, name: str, shape: type[Shape]) -> Shape:
        """A missing file reads as an empty object."""
        return parse_json(self.read(name), shape, name) if name in self else validate({}, shape, name)


def _own_file(folder: Path, name: str) -> Path:
    path = folder / name
    try:
        is_own = own_target(folder, name) is not None
    except (OSError, RuntimeError):  # reading it says what is wrong
        return path
    if is_own or (not _QUOTED_FILE.fullmatch(name) and is_same_file_elsewhere(path)):
        return path
    raise PackagingError(
        f"{path} is a link to {path.resolve()}, which is hidden or outside the model's folder, and a bundle "
        "is public. If that file belongs to the model, put a copy of it in place of the link.",
        code="link-outside",
    )


def local_path(given: str | os.PathLike[str], *, code: str) -> Path:
    """A path from the user. No shell expands the `~` of `--output=~/x`, or one in a Python call.

    Raises with `code` for a text that the system's calls would not take.
    """
    if not isinstance(given, str | os.PathLike):
        raise PackagingError(f"A path is a text or a Path, not {given!r}.", code="bad-option")
    text = os.fsdecode(given)
    try:
        is_possible = b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        is_possible = False
    if not is_possible:
        raise PackagingError(
            f"The path {text!r} has a NUL or another character that no file's name can have. Correct it.",
            code=code,
        )
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on an unknown user)


def exists(path: str | Path) -> bool:
    """pathlib's raises on a name that is too long, and in a folder that may not be searched."""
    return os.path.exists(path)  # noqa: PTH110


def read_file(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    try:
        check_limit(f"The size of {path} in bytes", path.stat().st_size, max_bytes)
        if not path.is_file():
            raise PackagingError(f"{path} is not a regular file.", code="unreadable")
        data = path.read_bytes()
    except OSError as error:
        raise PackagingError(f"Cannot read {path}: {error.strerror}.", code="unreadable") from error
    if data.removeprefix(codecs.BOM_UTF8).startswith(_LFS_POINTER):
        raise PackagingError(
            f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository.",
            code="lfs-pointer",
        )
    return data


def malformed(name: str, cause: str) -> PackagingError:
    return PackagingError(f"{name} {cause}. Correct the file or fetch it again.", code="malformed")


def decode_text(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise malformed(name, f"is not UTF-8 text (at byte {error.start})") from error


def numbered_lines(data: bytes, name: str) -> list[tuple[int, str]]:
    """The lines that are not blank. Only LF and CRLF end one: tokens hold the other line breaks."""
    lines = (line.removesuffix("\r") for line in decode_text(data, name).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def parse_json(data: bytes | str, shape: type[Shape], name: str) -> Shape:
    try:
        value = json.loads(data)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cut_short = error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()
        cause = f"it is truncated at {place}" if cut_short else f"{error.msg} at {place}"
        raise malformed(name, f"is not valid JSON: {cause}") from error
    except (ValueError, RecursionError) as error:
        raise malformed(name, f"is not valid JSON: {error}") from error
    return validate(value, shape, name)


def validate(value: object, shape: type[Shape], name: str) -> Shape:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if not first["loc"]:
            raise malformed(name, "does not hold a JSON object") from error
        field = _field_at(value, first["loc"], is_missing=first["type"] == "missing")
        problem = _JSON_WORDING.get(first["type"], first["msg"])
        raise malformed(name, f"has a bad `{field}`: {problem}") from error


def _field_at(value: Any, location: tuple[int | str, ...], *, is_missing: bool) -> str:
    """Among the file's own keys, pydantic's location names the branches of our unions."""
    keys = []
    for index, key in enumerate(location):
        is_held = (
            key in value if isinstance(value, dict) else isinstance(value, list) and isinstance(key, int)
        )
        if is_held:
            value = value[key]
        elif not (is_missing and index == len(location) - 1):
            continue
        keys.append(str(key))
    return ".".join(keys)
