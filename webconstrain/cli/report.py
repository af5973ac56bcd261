"""Describes a bundle or one of its tokens, as facts for scripts and as lines for people."""

from typing import Any

from ..bundle import Bundle
from ..errors import PackagingError
from ..pieces import is_whole_text
from ..sandbox.client import TemplateFailure
from ..sandbox.samples import render_sample

_CONTROL_TOKENS_SHOWN = 12
_LABEL_WIDTH = 16


def bundle_facts(bundle: Bundle) -> dict[str, Any]:
    """The manifest, with what only the payload holds and a sample prompt."""
    control = [{"id": token_id, "text": name} for token_id, name in bundle.control_tokens.items()]
    prompt, failure = _sample_prompt(bundle)
    return bundle.manifest.model_dump() | {
        "hash": bundle.hash,
        "counts": _counts(bundle),
        "control_tokens": control,
        "sample_prompt": prompt,
        "sample_prompt_error": failure,
    }


def summary(bundle: Bundle, heading: str) -> list[str]:
    manifest, counts = bundle.manifest, _counts(bundle)
    sources = manifest.sources
    revision = f" at {manifest.revision}" if manifest.revision else ""
    space = "; the decoder strips a leading space" if manifest.strips_leading_space else ""
    rows = [
        ("model", manifest.model + revision),
        ("hash", bundle.hash),
        ("payload", f"{manifest.payload.name}, {manifest.payload.size / 1000:,.1f} kB"),
        ("size", f"{manifest.vocab_size:,} ids, from {sources.get('vocab_size')}"),
        ("", ", ".join(f"{count:,} {kind}" for kind, count in counts.items())),
        ("vocabulary", f"{manifest.vocab_type}, from {sources.get('vocab_type')}{space}"),
    ]
    rows += [("stop token", f"{stop.id} {stop.text!r}, from {stop.source}") for stop in manifest.stop_tokens]
    if template := manifest.template:
        rows += [("template", f"{template.name}, from {sources.get('template')}")]
    if jinja := manifest.chat_template:
        rows += [("chat template", f"{', '.join(jinja.templates)}, from {sources.get('chat_template')}")]
    else:
        rows += [("chat template", "none; for a chat model, package with --chat-template FILE")]
        if template:
            rows += [("tool calls", template.tool_format)]
        if template and template.reasoning:
            rows += [("reasoning", f"{template.reasoning.begin} ... {template.reasoning.end}")]
    rows += [("" if index else "verified", check) for index, check in enumerate(bundle.verified)]
    return [heading, *_table(rows)]


def control_summary(bundle: Bundle) -> list[str]:
    shown = [f"{token_id} {name!r}" for token_id, name in bundle.control_tokens.items()]
    if (more := len(shown) - _CONTROL_TOKENS_SHOWN) > 1:
        shown[_CONTROL_TOKENS_SHOWN:] = [f"and {more:,} more; --json lists them all"]
    return _table([("" if index else "control tokens", line) for index, line in enumerate(shown)])


def sample_summary(bundle: Bundle) -> list[str]:
    prompt, failure = _sample_prompt(bundle)
    # Each line keeps its ending, which the terminal shows as an escape.
    lines = prompt.splitlines(keepends=True) if prompt else [f"none: {failure}"] if failure else []
    return _table([("" if index else "sample prompt", line) for index, line in enumerate(lines)])


def findings(bundle: Bundle) -> list[str]:
    levels = (("warning", bundle.manifest.warnings), ("note", bundle.manifest.notes))
    return [f"{level} [{finding.code}]: {finding.message}" for level, found in levels for finding in found]


def token_facts(bundle: Bundle, token: int | str) -> dict[str, Any]:
    """The id, or the first id with this name or text. `same_text` lists the other ids that read the same."""
    token_id = token if isinstance(token, int) else _find(bundle, token)
    data, name = bundle.token_bytes(token_id), bundle.control_tokens.get(token_id)
    stop = next((stop for stop in bundle.manifest.stop_tokens if stop.id == token_id), None)
    spelling = data if name is None else name.encode()
    return {
        "id": token_id,
        "kind": "stop" if stop else "control" if name is not None else "text" if data else "unused",
        "text": spelling.decode(errors="backslashreplace"),
        "hex": data.hex(),
        "whole_characters": is_whole_text(data),
        "same_text": [other for other in _spelled(bundle, spelling) if other != token_id],
        "stop_source": stop.source if stop else None,
    }


def token_summary(facts: dict[str, Any]) -> list[str]:
    kinds = {
        "stop": f"stop token, from {facts['stop_source']}; allowed exactly when the output is complete",
        "control": "control token; only a tag or a grammar that names it admits it",
        "text": "text" if facts["whole_characters"] else "text that holds part of a character",
        "unused": "a hole or padding; never allowed",
    }
    rows = [("kind", kinds[facts["kind"]])]
    if facts["kind"] != "unused":
        whole = facts["whole_characters"]
        rows += [("text", repr(facts["text"] if whole else bytes.fromhex(facts["hex"])))]
    rows += [("bytes", bytes.fromhex(facts["hex"]).hex(" ") or "none")]
    if facts["same_text"]:
        rows += [("same text", ", ".join(map(str, facts["same_text"])))]
    return [f"Token {facts['id']}", *_table(rows)]


def _sample_prompt(bundle: Bundle) -> tuple[str | None, str | None]:
    """The prompt for one question, or why the bundle's template gives none."""
    jinja = bundle.manifest.chat_template
    if not jinja:
        return None, None
    if "default" not in jinja.templates:
        return None, "no chat template is named 'default'"
    try:
        return render_sample(jinja.templates["default"], jinja.special_tokens).prompt, None
    except TemplateFailure as failure:
        return None, f"the chat template {failure}"


def _find(bundle: Bundle, text: str) -> int:
    # The shell hands over bytes that are not UTF-8 as surrogates, so any token can be asked for.
    if ids := _spelled(bundle, text.encode(errors="surrogateescape")):
        return ids[0]
    spaced = f" {text.lstrip('▁Ġ')}"
    hint = f"{spaced!r} is one." if _spelled(bundle, spaced.encode(errors="replace")) else ""
    raise PackagingError(
        f"{text!r} is not a single token of {bundle.manifest.model}. "
        + (hint or "Give an id, a token's exact text or a control token's name."),
        code="token-unknown",
    )


def _spelled(bundle: Bundle, spelling: bytes) -> list[int]:
    if not spelling:
        return []
    named = [token_id for token_id, name in bundle.control_tokens.items() if name.encode() == spelling]
    return named + [i for i in range(bundle.vocab_size) if bundle.token_bytes(i) == spelling]


def _counts(bundle: Bundle) -> dict[str, int]:
    text = sum(bool(bundle.token_bytes(token_id)) for token_id in range(bundle.vocab_size))
    control = len(bundle.control_tokens)
    return {"text": text, "control": control, "unused": bundle.vocab_size - text - control}


def _table(rows: list[tuple[str, str]]) -> list[str]:
    return [f"  {label:<{_LABEL_WIDTH}}{value}" for label, value in rows]
