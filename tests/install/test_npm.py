"""The web package works in Node, a Vite app and a bare page, after each way of installing with npm."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.install.shell import run
from tests.support.browser import serve_folders
from tests.support.paths import WEB
from tests.support.serve import serve

pytestmark = pytest.mark.slow

TOOLS = WEB / "node_modules/.bin"
ANSWER = '{"ok":true}'


@pytest.fixture(scope="module")
def bundle_url(tmp_path_factory):
    with serve(cwd=tmp_path_factory.mktemp("server")) as server:
        yield server.bundles[0]["url"]


@pytest.fixture(scope="module", params=["packed_app", "git_app"])
def app(request):
    return request.getfixturevalue(request.param)


def test_it_installs_alone_with_its_licence(app):
    assert [path.name for path in (app / "node_modules").glob("[!.]*")] == ["webconstrain"]
    assert (app / "node_modules/webconstrain/LICENSE").is_file()


def test_node(app, bundle_url):
    assert run("node", "node.js", bundle_url, cwd=app).strip() == ANSWER


def test_a_vite_app_and_a_bare_page(app, bundle_url, page):
    run(TOOLS / "vite", "build", "--base=./", cwd=app)
    package = next((app / "node_modules/webconstrain").glob("**/dist"))
    # These pages are on another port than the bundle, as an app in development is.
    with serve_folders({"/package": package, "": app}) as origin:
        for path in ("dist/index.html", "bare.html"):
            page.goto(f"{origin}/{path}?bundle={bundle_url}")
            expect(page.locator("body")).to_have_text(f"{ANSWER} function true", timeout=30_000)


@pytest.mark.parametrize(("module", "resolution"), [("nodenext", "nodenext"), ("esnext", "bundler")])
def test_types(app, tmp_path, module, resolution):
    project = shutil.copytree(app, tmp_path / "project", symlinks=True)
    (project / "node_modules/@mlc-ai").symlink_to(WEB / "node_modules/@mlc-ai")
    flags = [
        "--noEmit",
        "--strict",
        "--target",
        "es2022",
        "--module",
        module,
        "--moduleResolution",
        resolution,
    ]
    # Most of web-llm's own types do not resolve under nodenext.
    files = ["types.ts", "web-llm-types.ts"] if resolution == "bundler" else ["types.ts"]
    run(TOOLS / "tsc", *flags, "--skipLibCheck", *files, cwd=project)


def test_the_core_types_need_nothing_else(app, tmp_path):
    project = shutil.copytree(app, tmp_path / "project", symlinks=True)
    (project / "core.ts").write_text('export * from "webconstrain";\nexport * from "webconstrain/gpu";\n')
    run(TOOLS / "tsc", "--noEmit", "--strict", "--module", "nodenext", "core.ts", cwd=project)
