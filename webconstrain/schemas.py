"""Reads a schema from a file or a pydantic class, and gets the compiler's verdict on it."""

import codecs
import json
import re
import sys
from contextlib import redirect_stdout
from functools import reduce
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from .errors import PackagingError
from .files import decode_text, exists, local_path, read_file
from .node import CommandFailure, Json, Node

_CLASS = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<name>[\w.]+)")


def read_schema(source: str) -> str:
    """As JSON text, so that the compiler sees a file as it was written."""
    path = local_path(source, code="not-found")
    if exists(path):
        data = read_file(path)
        # Windows PowerShell redirects output as UTF-16.
        return (
            data.decode("utf-16", "replace") if data[:2] == codecs.BOM_UTF16_LE else decode_text(data, source)
        )
    if named := _CLASS.fullmatch(source):
        return _class_schema(named["module"], named["name"])
    raise PackagingError(
        f"There is no file {source}. Give a JSON Schema file, or a pydantic class as module:Class.",
        code="not-found",
    )


def _class_schema(module: str, name: str) -> str:
    # An installed command does not look in the current folder, as `python -m` does.
    folder, module_name = Path.cwd(), module
    if module.endswith(".py"):
        file = local_path(module, code="not-found").resolve()
        folder = folder if file.is_relative_to(folder) else file.parent
        module_name = ".".join(file.relative_to(folder).with_suffix("").parts)
    sys.path.insert(0, str(folder))
    try:
        with redirect_stdout(sys.stderr):
            found: Json = reduce(getattr, name.split("."), import_module(module_name))
            return json.dumps(TypeAdapter(found).json_schema())
    except (Exception, SystemExit) as error:  # the module is the user's, and may raise anything
        cause = str(error).partition("\n")[0].rstrip(".")
        raise PackagingError(
            f"Cannot get a schema from {module}:{name} ({type(error).__name__}: {cause}). "
            "Name a pydantic class that Python can import in this folder.",
            code="bad-class",
        ) from error
    finally:
        sys.path.remove(str(folder))


def check_schema(node: Node, schema: str, bundle: Path | None = None) -> dict[str, Json]:
    """`ok` and `findings`, as from `check` in JavaScript. With a bundle, also `min_tokens` if it compiles."""
    try:
        return dict(node.call("check", {"schema": schema, "bundle": bundle and str(bundle.resolve())}))
    except CommandFailure as failure:
        raise PackagingError(f"The compiler failed: {failure}", code="node-failed") from failure


def finding_line(finding: dict[str, Json]) -> str:
    place = f" at {finding['path']}" if finding["path"] else ""
    code = "" if finding["code"] == finding["level"] else f" [{finding['code']}]"
    return f"{finding['level']}{place}{code}: {finding['message']}"
