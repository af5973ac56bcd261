"""Keeps answers on disk, so that a run that was stopped goes on where it was."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from ..node import Json
from ..terminal import echo_lines


def default_home() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(caches, "webconstrain/eval")


def _digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


class SavedAnswers:
    """An answer is filed under digests of its request and of `context`, which is all else that it depends on.

    The right value is in neither, so correcting a label costs no pass.
    """

    def __init__(self, home: Path, context: Json) -> None:
        self._path = home / f"{_digest(context)}.jsonl"
        self._answers: dict[str, Json] = {}
        self._can_write = True
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a crash cut short
                    key, answer = json.loads(line)
                    self._answers[key] = answer

    def get(self, request: Json) -> Json:
        return self._answers.get(_digest(request))

    def add(self, request: Json, answer: Json) -> None:
        if not self._can_write:
            return
        try:
            # Answers quote the user's texts.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write(f"\n{json.dumps([_digest(request), answer])}")
        except OSError as error:
            self._can_write = False
            echo_lines([f"note: this run cannot be resumed: {self._path}: {error.strerror}."], err=True)
