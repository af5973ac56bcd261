"""The manual's scripts run web-llm in a service worker and in a Manifest V3 extension."""

import pytest
from playwright.sync_api import expect

from tests.install.projects import app_in, example_file
from tests.install.shell import run
from tests.model.variants import write_variant
from tests.support.browser import FLAGS, serve_folders
from tests.support.chromium import find_chromium
from tests.support.paths import unavailable

pytestmark = pytest.mark.slow

ANSWERS = {
    "generated": ["aaa", True],
    "streamed": {"city": "OSLO"},
    "called": {"city": "OSLO"},
    "chosen": 100,
    "extracted": ["city"],
    "refusal": [True, "invalid-schema", "/type"],
    "fetched": "b",
}
# Playwright's own time limits do not cover `evaluate`.
CALL = """([name, argument]) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`${name} did not finish`)), 90_000);
  globalThis[name](argument).then(resolve, reject);
})"""


@pytest.fixture(scope="module")
def site(newest):
    scripts = {name: example_file("docs/apps.md", name) for name in ("service-worker.js", "background.js")}
    app = app_in(newest, "background", "background", scripts)
    for config in ("vite.config.js", "content.config.js"):
        run("node", newest / "node_modules/vite/bin/vite.js", "build", "--config", config, cwd=app)
    return app / "dist"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    write_variant("tiny", folder)
    return folder


def test_a_service_worker_answers_its_first_request_offline(site, model, playwright, tmp_path):
    # A private window fails to store a script as large as web-llm.
    with open_profile(playwright, tmp_path) as profile:
        page = profile.new_page()
        with serve_folders({"/tiny": model, "": site}) as origin:
            page.goto(f"{origin}/index.html")
            page.evaluate(CALL, ["load", f"{origin}/tiny/resolve/main/"])
        assert page.evaluate(CALL, ["ask"]) == ANSWERS


def test_an_extension(site, model, playwright, tmp_path):
    flags = [f"--disable-extensions-except={site}", f"--load-extension={site}"]
    with serve_folders({"/tiny": model}) as origin, open_profile(playwright, tmp_path, *flags) as profile:
        [worker] = profile.service_workers or [profile.wait_for_event("serviceworker")]
        page = profile.new_page()
        page.goto(origin)
        expect(page).to_have_title("true true")
        page.goto(worker.url.replace("background.js", "index.html"))
        page.evaluate(CALL, ["load", f"{origin}/tiny/resolve/main/"])
        assert page.evaluate(CALL, ["ask"]) == ANSWERS


def open_profile(playwright, folder, *flags):
    path = find_chromium(playwright, full=True)
    if path is None:
        unavailable("The full Chromium is missing: run python -m tests.support.chromium --full")
    return playwright.chromium.launch_persistent_context(folder, executable_path=path, args=[*FLAGS, *flags])
