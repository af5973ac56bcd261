"""A script: reads a template and its variables as JSON, and writes what transformers would render.

Jinja's sandbox keeps a template from the machine, but bounds neither its time nor its memory. The limits on
this process do. It imports nothing of the package, so that it starts quickly.
"""

import json
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, NoReturn

from jinja2 import Template, TemplateError, TemplateSyntaxError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MESSAGE_CHARACTERS = 300


class _GenerationTag(Extension):
    """transformers' `{% generation %}` marks a span for training, and prints its body."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


class _TooLong(Exception):
    pass


def _raise_exception(message: object) -> NoReturn:
    raise TemplateError(str(message))


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def make_environment() -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    return environment


def _compile(source: str) -> Template:
    helpers = {"raise_exception": _raise_exception, "strftime_now": datetime.now().strftime}
    return make_environment().from_string(source, globals=helpers)


def _render(template: Template, variables: dict[str, Any], max_characters: int) -> str:
    parts, length = [], 0
    for part in template.generate(variables):
        length += len(part)
        if length > max_characters:
            raise _TooLong
        parts.append(part)
    return "".join(parts)


def _limit_process(max_seconds: int, max_bytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, most in ((resource.RLIMIT_CPU, max_seconds), (resource.RLIMIT_AS, max_bytes)):
        with suppress(ValueError, OSError):  # a lower limit is in force, or macOS refuses one on memory
            resource.setrlimit(kind, (most, most))


def _answer(request: dict[str, Any]) -> dict[str, object]:
    _limit_process(request["max_seconds"], request["max_bytes"])
    try:
        template = _compile(request["template"])
        return {"outputs": [_render(template, call, request["max_characters"]) for call in request["calls"]]}
    except TemplateSyntaxError as error:
        return {"failure": f"is not valid Jinja at line {error.lineno}: {_quoted(error.message)}"}
    except _TooLong:
        return {"failure": f"writes more than {request['max_characters']:,} characters"}
    except MemoryError:
        return {"failure": f"needs more than {request['max_bytes'] >> 20} MiB of memory"}
    except Exception as error:  # a template can raise whatever Python's operators can
        return {"failure": f"fails on a short conversation: {_quoted(error)}", "raised": True}


def _quoted(message: object) -> str:
    return f'"{str(message)[:_MESSAGE_CHARACTERS]}"'


if __name__ == "__main__":
    json.dump(_answer(json.load(sys.stdin)), sys.stdout)
