"""Describes where a run took place."""

import json
import os
import platform
import re
import subprocess
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench.rig import NATIVE_ENGINES, Rig
from tests.support.paths import WEB

NPM_PEERS = ("@mlc-ai/web-xgrammar", "@huggingface/transformers-structured-output", "@mlc-ai/web-llm")


def describe(rig: Rig, engines: list[str]) -> dict[str, Any]:
    manifests = {
        name: json.loads((WEB / "node_modules" / name / "package.json").read_bytes()) for name in NPM_PEERS
    }
    return {
        "date": date.today().isoformat(),
        "runtime": f"Chromium {rig.browser.version}" if rig.browser else node(),
        "processor": _processor(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {
            **{name: manifest["version"] for name, manifest in manifests.items()},
            **{name: version(name) for name in NATIVE_ENGINES if name in engines},
        },
    }


def node() -> str:
    return f"Node {_output('node', '-v')}"


def _processor() -> str:
    if platform.system() == "Darwin":
        return _output("sysctl", "-n", "machdep.cpu.brand_string")
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE) if info.exists() else None
    return model[1] if model else platform.processor() or "an unnamed processor"


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
