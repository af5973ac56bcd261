"""Starts the worker, and ends it if it takes too long."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..limits import MAX_PROMPT_CHARACTERS, MAX_RENDER_BYTES, MAX_RENDER_SECONDS

_WORKER = Path(__file__).with_name("worker.py")


class TemplateFailure(Exception):
    """Its text completes a sentence that begins with the template's name."""


class TemplateRaised(TemplateFailure):
    """It may still work for another conversation."""


def render(template: str, calls: Sequence[Mapping[str, object]]) -> list[str]:
    """The template's output for each set of variables."""
    request = {
        "template": template,
        "calls": calls,
        "max_characters": MAX_PROMPT_CHARACTERS,
        "max_bytes": MAX_RENDER_BYTES,
        "max_seconds": MAX_RENDER_SECONDS,
    }
    try:
        # The worker limits its own processor time. The clock only has to catch a system where it cannot.
        result = subprocess.run(
            [sys.executable, "-P", _WORKER],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=5 * MAX_RENDER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _too_costly() from None
    if result.returncode < 0:
        raise _too_costly()
    if result.returncode:
        last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TemplateFailure(f"could not be run: {last_line}")
    reply = json.loads(result.stdout)
    if "failure" in reply:
        raise (TemplateRaised if reply.get("raised") else TemplateFailure)(reply["failure"])
    return list(reply["outputs"])


def _too_costly() -> TemplateFailure:
    return TemplateFailure(f"does not finish within {MAX_RENDER_SECONDS} seconds")
