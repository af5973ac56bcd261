"""Runs the real `webconstrain serve` on a free loopback port."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.paths import ROOT

COMMAND = [sys.executable, "-m", "webconstrain"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
TINY_MODEL = ROOT / "examples/tiny-model"


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    bundles: list
    log: Path


@contextmanager
def serve(*arguments, command=COMMAND, cwd=None, env=ENVIRONMENT):
    with tempfile.NamedTemporaryFile() as log:
        line = [*command, "serve", "--json", "--port", "0", *map(str, arguments)]
        with subprocess.Popen(line, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=log) as process:
            try:
                first = process.stdout.readline()
                assert first.startswith(b'{"url"'), Path(log.name).read_text()
                yield Server(process, **json.loads(first), log=Path(log.name))
            finally:
                process.terminate()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited change did not come"
        time.sleep(0.05)
    return result


def set_stop_token(folder, token_id, text):
    """Rewrites an MLC folder's config so that it packages to another bundle."""
    path = folder / "mlc-chat-config.json"
    config = json.loads((TINY_MODEL / path.name).read_text())
    config["conv_template"] |= {"stop_token_ids": [token_id], "stop_str": [text]}
    path.write_text(json.dumps(config | {"eos_token_id": token_id}))
