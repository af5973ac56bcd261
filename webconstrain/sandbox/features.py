"""Finds the features of Jinja that a template uses and the engines lack. Parsing runs none of the template.

`unsupported.json` lists them, each with an example. The tests of both the packager and the engines read it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import TemplateSyntaxError, nodes

from .worker import make_environment

UNSUPPORTED: dict[str, str] = json.loads(Path(__file__).with_name("unsupported.json").read_text("utf-8"))

# A feature, and its line.
_Use = tuple[str, int]


def unsupported_features(source: str) -> dict[str, int]:
    """With the line of each one's first use, in any branch. Empty for a template that does not parse."""
    environment = make_environment()
    try:
        uses = [use for node in environment.parse(source).find_all(nodes.Node) for use in _in_node(node)]
        uses += _in_tokens(environment.lex(source))
    except (TemplateSyntaxError, RecursionError):
        return {}
    found: dict[str, int] = {}
    for feature, line in sorted(uses, key=lambda use: use[1]):
        if feature in UNSUPPORTED:
            found.setdefault(feature, line)
    return found


def _in_node(node: nodes.Node) -> Iterator[_Use]:
    match node:
        case nodes.Filter(name=name, args=arguments):
            yield f"the filter `{name}`", node.lineno
            # These take another filter or a test by its name.
            kind, place = {"map": ("filter", 0)}.get(name, ("test", int(name.endswith("attr"))))
            named = arguments[place] if len(arguments) > place else None
            if re.fullmatch(r"map|(select|reject)(attr)?", name) and isinstance(named, nodes.Const):
                yield f"the {kind} `{named.value}`", node.lineno
        case nodes.Test(name=name):
            yield f"the test `{name}`", node.lineno
        case nodes.Call(node=nodes.Getattr(node=nodes.Name(name="loop"), attr=name)):
            yield f"`loop.{name}`", node.lineno
        case nodes.Call(node=nodes.Getattr(attr=name)):
            yield f"the method `{name}`", node.lineno
        case nodes.Call(node=nodes.Name(name=name)):
            yield f"the function `{name}`", node.lineno
        case nodes.For(recursive=True):
            yield "a recursive loop", node.lineno
        case nodes.AssignBlock(filter=nodes.Filter()):
            yield "a filter on a `set` block", node.lineno
        case nodes.FilterBlock(filter=nodes.Filter(node=nodes.Filter())):
            yield "several filters on a `filter` block", node.lineno
        case nodes.With(targets=targets) if not all(isinstance(target, nodes.Name) for target in targets):
            yield "unpacking in `with`", node.lineno


def _in_tokens(tokens: Iterator[tuple[int, str, str]]) -> Iterator[_Use]:
    """What the parser's tree does not show."""
    words: list[str] = []
    depth = 0
    for line, kind, text in tokens:
        if kind in ("block_begin", "variable_begin"):
            words = [] if kind == "block_begin" else ["{{"]
        elif kind == "name":
            if not words:
                yield f"the tag `{text}`", line
            if not text.isascii():
                yield "a name that is not ASCII", line
            words.append(text)
        elif kind == "integer" and re.match(r"0[box]", text, re.IGNORECASE):
            yield "a number that is not decimal", line
        elif kind == "operator":
            depth += (text in "([{") - (text in ")]}")
            is_value = words[0] in ("{{", "if", "elif") or (words[0] == "for" and "in" in words)
            if text == "," and depth == 0 and is_value:
                yield "a tuple without brackets", line
