"""MLC's conversation templates, by family: each one's stop tokens, and how it writes calls and reasoning.

The runtime needs the last two only for a model with no Jinja chat template, from which it derives them.
"""

import difflib
import tomllib
from collections.abc import Collection
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..bundle.manifest import Reasoning, Template, ToolFormat
from ..errors import PackagingError
from ..files import decode_text, exists, local_path, malformed, parse_json, read_file, validate
from .configs import Fact, Ids, ModelConfig, Strings
from .vocabulary import Vocabulary

# A model's own tokens outrank its family here: Qwen 3 ships under the template `qwen2`. First match wins.
_TOOL_MARKERS: tuple[tuple[ToolFormat, tuple[str, ...]], ...] = (
    ("mistral-args", ("[TOOL_CALLS]", "[ARGS]")),
    ("mistral", ("[TOOL_CALLS]",)),
    ("hermes", ("<tool_call>",)),
)
_REASONING_MARKERS = (Reasoning(begin="<think>", end="</think>"), Reasoning(begin="[THINK]", end="[/THINK]"))


class TemplateSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    family: str
    stop_token_ids: Ids = None
    stop_str: Strings = None
    tool_format: ToolFormat = "json"
    reasoning: Reasoning | None = None
    # A model that names no template is taken for this one if its tokenizer has all of these markers.
    markers: list[str] = []


@cache
def built_in_templates() -> dict[str, TemplateSpec]:
    in_wheel = Path(__file__).parents[1] / "config_templates"
    folder = in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "config_templates"
    return {spec.name: spec for path in sorted(folder.glob("*.toml")) for spec in _read_file(path)}


def named_template(option: str | PathLike[str] | None, config: ModelConfig) -> Fact[TemplateSpec] | None:
    """The template that the user names, or else the one that the config names, if it is known."""
    templates, stated = built_in_templates(), config.template_name
    if option is None:
        return Fact(templates[stated.value], stated.source) if stated and stated.value in templates else None
    if isinstance(option, str) and option in templates:
        return Fact(templates[option], "--template")
    path = local_path(option, code="template-unknown")
    if not exists(path) or path.is_dir():
        names = difflib.get_close_matches(fspath(option), templates, n=4) or sorted(templates)
        raise PackagingError(
            f"--template {fspath(option)} is neither a template's name nor a file. Try {', '.join(names)}.",
            code="template-unknown",
        )
    if path.suffix.lower() == ".jinja":
        raise PackagingError(
            f"--template takes an MLC conversation template, and {path} is Jinja. Use --chat-template.",
            code="template-unknown",
        )
    specs = _read_file(path)
    if len(specs) > 1:
        specs = [spec for spec in specs if stated and spec.name == stated.value]
    if not specs:
        raise PackagingError(
            f"{path} has several templates, and the model's config names none of them. Keep only one.",
            code="template-unknown",
        )
    return Fact(specs[0], "--template")


def describe_template(named: Fact[TemplateSpec] | None, vocabulary: Vocabulary) -> Fact[Template] | None:
    """The manifest's entry. A template that is only recognised here never supplies stop tokens."""
    names = set(map(vocabulary.name, vocabulary.markers()))

    def shows(markers: Collection[str]) -> bool:
        return bool(markers) and names.issuperset(markers)

    if named is None:
        matches = [spec for spec in built_in_templates().values() if shows(spec.markers)]
        if not matches:
            return None
        named = Fact(max(matches, key=lambda spec: len(spec.markers)), "the tokenizer's control tokens")

    spec = named.value
    tool_format, reasoning = spec.tool_format, spec.reasoning
    if named.source != "--template":
        tool_format = next((name for name, markers in _TOOL_MARKERS if shows(markers)), tool_format)
        reasoning = next((pair for pair in _REASONING_MARKERS if pair.end in names), reasoning)
    template = Template(name=spec.name, family=spec.family, tool_format=tool_format, reasoning=reasoning)
    return Fact(template, named.source)


def _read_file(path: Path) -> list[TemplateSpec]:
    """Top-level fields are defaults for each `[templates.NAME]`, or are themselves the only template."""
    data = read_file(path)
    if path.suffix == ".json" or decode_text(data, path.name).lstrip().startswith("{"):
        fields = _mlc_template_fields(parse_json(data, dict[str, Any], path.name))
    else:
        try:
            fields = tomllib.loads(decode_text(data, path.name))
        except tomllib.TOMLDecodeError as error:
            raise malformed(path.name, f"is not valid TOML: {error}") from error
    if fields.keys() <= {"name", "family"}:
        raise malformed(path.name, "describes no template: give it stop_token_ids or stop_str")
    entries = validate(fields.pop("templates", {}), dict[str, dict[str, Any]], f"templates in {path.name}")
    defaults = {"name": path.stem, "family": path.stem} | fields
    merged = [defaults | {"name": name} | entry for name, entry in entries.items()] or [defaults]
    return [validate(entry, TemplateSpec, path.name) for entry in merged]


def _mlc_template_fields(file: dict[str, Any]) -> dict[str, Any]:
    """What concerns us of a conv_template of any generation, alone or inside its config."""
    inner = file.get("conv_template")
    fields = inner if isinstance(inner, dict) else file
    fields = {"stop_token_ids": fields.get("stop_tokens")} | fields
    return {key: fields[key] for key in TemplateSpec.model_fields if fields.get(key) not in (None, "")}
