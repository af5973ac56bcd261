"""Finds Chromium. `python -m tests.support.chromium [--full]` installs it if the machine has none.

Tests prefer the headless shell, which opens a page in half the time. Benchmarks and extensions need
the full browser.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

SHELL = "chromium-headless-shell"


def find_chromium(playwright, full=False):
    browsers = ["chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path]
    names = [os.environ.get("CHROMIUM", ""), *([] if full else [SHELL]), *browsers]
    return next(filter(None, map(shutil.which, names)), None)


def install_chromium(full):
    """Debian's package where we may install one, and otherwise Playwright's own build."""
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().split() and os.geteuid() == 0:
        packages = ["chromium" if full else SHELL, "fonts-liberation", "libvulkan1"]
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    wants_full = "--full" in sys.argv
    with sync_playwright() as playwright:
        found = find_chromium(playwright, wants_full)
    if not found:
        install_chromium(wants_full)
