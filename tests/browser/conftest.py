"""Chromium with WebGPU, and a loopback file server, for every browser test."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import launch_chromium, serve_folders
from tests.support.paths import CACHE, WEB


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()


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
