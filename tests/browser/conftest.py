"""A loopback file server for every browser test."""

import pytest

from tests.support.browser import serve_folders
from tests.support.paths import CACHE, WEB


@pytest.fixture(scope="session")
def site():
    """The origin of an empty page, beside /dist, /node_modules, /pages and /cache."""
    folders = {
        "/dist": WEB / "dist",
        "/node_modules": WEB / "node_modules",
        "/pages": WEB.parent / "tests/browser/pages",
        "/cache": CACHE,
    }
    with serve_folders(folders) as origin:
        yield origin
