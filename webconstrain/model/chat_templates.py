"""Finds a model's Jinja chat templates: where transformers looks, or in a file that the user names."""

import re
from os import PathLike
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from ..errors import PackagingError
from ..files import (
    TEMPLATE_FOLDER,
    ModelFiles,
    decode_text,
    exists,
    local_path,
    parse_json,
    read_file,
    validate,
)
from .configs import Fact
from .declarations import TOKENIZER_CONFIG, special_tokens_in

OPTION = "--chat-template"
JINJA_FILE, _PROCESSOR_FILE = "chat_template.jinja", "chat_template.json"
CHAT_TEMPLATE_NAMES = (JINJA_FILE, _PROCESSOR_FILE)

# By name: "default", "tool_use" and any others.
Templates = dict[str, str]


def _by_name(stated: Any) -> Any:
    if isinstance(stated, list) and all(isinstance(entry, dict) for entry in stated):
        return {str(entry.get("name")): entry.get("template") for entry in stated}
    return {"default": stated} if isinstance(stated, str) else stated or {}


class _Holder(BaseModel):
    chat_template: Annotated[Templates, BeforeValidator(_by_name)] = {}


def find_chat_templates(files: ModelFiles) -> Fact[Templates] | None:
    """The first place that has any gives them all."""
    paths = {PurePosixPath(name).stem: name for name in files.names if name.startswith(f"{TEMPLATE_FOLDER}/")}
    if JINJA_FILE in files:
        paths = {"default": JINJA_FILE} | paths
    texts = {name: decode_text(files.read(path), path) for name, path in paths.items()}
    if found := _tidied(texts, ", ".join(paths.values())):
        return found
    for name in (TOKENIZER_CONFIG, _PROCESSOR_FILE):
        if found := _tidied(files.optional_json(name, _Holder).chat_template, f"{name}: chat_template"):
            return found
    return None


def templates_of_object(tokenizer: object, source: str) -> Fact[Templates] | None:
    holder = validate({"chat_template": getattr(tokenizer, "chat_template", None)}, _Holder, source)
    return _tidied(holder.chat_template, f"{source}: chat_template")


def read_named_file(option: str | PathLike[str]) -> tuple[Fact[Templates], dict[str, str | None]]:
    """The templates of a Jinja or JSON file, and the special tokens that the latter may state."""
    path = local_path(option, code="not-found")
    if not exists(path) or path.is_dir():
        raise PackagingError(
            f"{OPTION} {str(path)[:200]!r} is not a file. Give the path of a {JINJA_FILE}, or of a "
            f"{TOKENIZER_CONFIG} that has a chat_template.",
            code="not-found",
        )
    data = read_file(path)
    is_json = path.suffix.lower() == ".json" or re.match(r'\s*\{\s*"', decode_text(data, path.name))
    if is_json:
        fields = parse_json(data, dict[str, Any], path.name)
    else:
        fields = {"chat_template": decode_text(data, path.name)}
    found = _tidied(validate(fields, _Holder, path.name).chat_template, OPTION)
    if not found:
        raise PackagingError(
            f"{path} holds no chat template. Give {OPTION} the {JINJA_FILE} or {TOKENIZER_CONFIG} of the "
            "model that this one was made from.",
            code="chat-template-broken",
        )
    return found, special_tokens_in(fields)


def _tidied(templates: Templates, source: str) -> Fact[Templates] | None:
    """Python's Jinja reads any line ending as LF, and other implementations do not."""
    kept = {name: re.sub(r"\r\n?", "\n", text) for name, text in templates.items() if text.strip()}
    return Fact(kept, source) if kept else None
