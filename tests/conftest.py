"""Chromium with WebGPU, for any test that asks for it."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import launch_chromium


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
