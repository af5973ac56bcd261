"""Gets replies from Node runners, one to a core, and keeps each on disk so that a run can resume."""

import hashlib
import json
import os
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.quality.contenders import RUNNER, Contender
from bench.quality.rows import Json, Row
from tests.support.paths import CACHE

# A runner holds its own copy of the weights, over a gigabyte.
MAX_RUNNERS = 4
# Each pass allocates the attention cache anew, and in a virtual machine fresh pages are slow.
KEEP_MEMORY = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", "arena_max=1", "mmap_max=0", f"trim_threshold={2**32}")
)


class Answers:
    """One contender's replies on one model. A reply is filed under a digest of all that it depends on."""

    def __init__(self, model: Path, contender: Contender, home: Path = CACHE / "quality") -> None:
        self.model, self.contender, self.home = model, contender, home
        weights = model / "onnx/model_quantized.onnx"
        self._version = [model.name, weights.stat().st_size, contender.version()]

    def get(self, row: Row) -> Json | None:
        path = self._path(row)
        return json.loads(path.read_text()) if path.exists() else None

    def complete(self, rows: list[Row], deadline: float) -> None:
        """Starts no request after `deadline`, a `time.monotonic()`."""
        missing = [row for row in rows if not self._path(row).exists()]
        runner_count = min(len(missing), os.cpu_count() or 1, MAX_RUNNERS)
        if not runner_count or time.monotonic() > deadline:
            return
        self.home.mkdir(parents=True, exist_ok=True)
        command = ["node", "--import", "tsx", "runner.ts", self.model, self.contender.module]
        queue = iter(missing)
        with ThreadPoolExecutor(runner_count) as pool:
            for job in [pool.submit(self._drive, command, queue, deadline) for _ in range(runner_count)]:
                job.result()

    def _drive(self, command: list[str | Path], queue: Iterator[Row], deadline: float) -> None:
        environment = os.environ | {"GLIBC_TUNABLES": KEEP_MEMORY}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=RUNNER, env=environment, encoding="utf-8", **pipes) as runner:
            while time.monotonic() < deadline and (row := next(queue, None)):
                print(json.dumps(self.contender.request(row)), file=runner.stdin, flush=True)
                reply = runner.stdout.readline()
                if not reply:
                    raise RuntimeError(f"The runner failed on {row.id}, with the error above.")
                draft = self._path(row).with_suffix(".draft")
                draft.write_text(reply)
                draft.rename(self._path(row))

    def _path(self, row: Row) -> Path:
        key = json.dumps([self._version, self.contender.request(row)])
        return self.home / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
