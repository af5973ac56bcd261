"""Where tests find the project, their downloads and the optional corpus."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WEB = ROOT / "web"
BENCH = ROOT / "bench"
CACHE = ROOT / ".cache"


def unavailable(reason):
    """A missing browser or toolchain skips a test, except in CI."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def corpus():
    if not os.environ.get("CORPUS"):
        pytest.skip("set CORPUS to the corpus folder to run this test")
    return Path(os.environ["CORPUS"])
