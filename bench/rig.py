"""What every section runs on: the built files, a loopback server for them, and a runtime."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import Browser, sync_playwright

from bench.hosts import Host, ProcessHost, WorkerHost
from bench.workload import built_in_cases, vocabulary_file
from tests.support.browser import FLAGS, launch_chromium, serve_app
from tests.support.bundles import bundle_path, tokenizer_folder
from tests.support.paths import BENCH, CACHE, ROOT, WEB

MODULES = {
    "webconstrain": WEB / "dist/index.js",
    "webconstrain-budget": WEB / "dist/index.js",
    "web-xgrammar": WEB / "node_modules/@mlc-ai/web-xgrammar/lib/index.js",
    "structured-output": BENCH / "dist/structured-output.js",
}
NATIVE_ENGINES = ("llguidance", "xgrammar")
ROOMY_BUDGET = 4096

_HEADERS = {
    # Isolation takes Chromium's clock from steps of 100 us to 5 us, and allows measuring memory.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cache-Control": "max-age=3600",
}


@dataclass(frozen=True)
class Rig:
    origin: str
    # None stands for Node.
    browser: Browser | None

    def url(self, path: Path) -> str:
        return f"{self.origin}/{path.relative_to(ROOT).as_posix()}"

    def bundle_url(self, vocabulary: str) -> str:
        return f"{self.url(bundle_path(vocabulary))}/"

    def new_host(self) -> Host:
        if self.browser:
            return WorkerHost(self.browser, self.origin)
        return ProcessHost(["node", "--expose-gc", str(BENCH / "dist/node.js")])

    @contextmanager
    def engine(self, name: str, vocabulary: str) -> Iterator[tuple[Host, float | None]]:
        """A fresh host that has run one small schema, and its cold start in ms (None for native engines)."""
        small = built_in_cases()[0]
        setup = {"engine": name, "schema": small.schema}
        if name in NATIVE_ENGINES:
            setup["vocabularyFile"] = str(vocabulary_file(vocabulary))
            setup["tokenizerFile"] = str(tokenizer_folder(vocabulary) / "tokenizer.json")
            host: Host = ProcessHost([sys.executable, "-m", "bench.native"])
        else:
            setup |= self._script_setup(name, vocabulary)
            host = self.new_host()
        with closing(host):
            cold_ms = host.call("openEngine", setup)
            host.call("walkTokens", small.token_ids(vocabulary))
            yield host, cold_ms

    def _script_setup(self, name: str, vocabulary: str) -> dict[str, object]:
        module = MODULES[name]
        return {
            "moduleUrl": self.url(module) if self.browser else module.as_uri(),
            "prefetchUrls": [self.url(path) for path in (*module_files(module), *bundle_files(vocabulary))],
            "bundleUrl": self.bundle_url(vocabulary),
            "vocabularyUrl": self.url(vocabulary_file(vocabulary)),
            **({"maxTokens": ROOMY_BUDGET} if name == "webconstrain-budget" else {}),
        }


def module_files(entry: Path) -> set[Path]:
    """A built module and the chunks that it imports."""
    files = [entry]
    for file in files:
        chunks = re.findall(r"""(?:from|import)\s*["'`]\./([\w.-]+\.js)["'`]""", file.read_text("utf-8"))
        files.extend({entry.with_name(chunk) for chunk in chunks}.difference(files))
    return set(files)


def bundle_files(vocabulary: str) -> list[Path]:
    manifest = bundle_path(vocabulary) / "webconstrain.json"
    return [manifest, manifest.with_name(json.loads(manifest.read_bytes())["payload"]["name"])]


@contextmanager
def open_rig(browser: Browser | None) -> Iterator[Rig]:
    """Builds the measuring scripts. The library in web/dist must be built already."""
    subprocess.run(["npx", "vite", "build", "--logLevel=error"], cwd=BENCH, check=True)
    with serve_app(_file_server()) as origin:
        yield Rig(origin, browser)


@contextmanager
def open_chromium() -> Iterator[Browser]:
    # Without the flag, measuring memory waits up to 20 s for a garbage collection.
    flags = [*FLAGS, "--enable-blink-features=ForceEagerMeasureMemory"]
    with sync_playwright() as playwright, launch_chromium(playwright, flags, full=True) as browser:
        yield browser


def _file_server() -> FastAPI:
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>benchmark</title>"))
    app.mount(
        "/cache", StaticFiles(directory=CACHE, check_dir=False, follow_symlink=True)
    )  # for model_record
    for folder in (WEB, BENCH, CACHE):
        app.mount(f"/{folder.name}", StaticFiles(directory=folder, check_dir=False, follow_symlink=True))

    @app.middleware("http")
    async def add_headers(request: Request, call_next) -> Response:
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    return app
