"""Attached engines that the tests share, since loading a model takes seconds."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.browser.web_llm.driver import Engine
from tests.model.variants import RECORDS, VARIANTS, write_variant
from tests.support.browser import serve_folders
from tests.support.paths import ROOT, WEB


@dataclass
class Models:
    """The variants at `origin`/models, each written when it is first needed."""

    origin: str
    folder: Path

    def provide(self, *names):
        for name in names:
            if not (self.folder / name).exists():
                write_variant(name, self.folder / name)

    def record(self, name):
        url = f"{self.origin}/models/{name}/resolve/main/"
        return {"model_id": name, "model": url, "model_lib": f"{url}model.wasm"} | RECORDS.get(name, {})

    def records(self):
        return [self.record(name) for name in VARIANTS]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    folders = {
        "/models": folder,
        "/dist": WEB / "dist",
        "/node_modules": WEB / "node_modules",
        "/pages": ROOT / "tests/browser/pages",
    }
    with serve_folders(folders) as origin:
        yield Models(origin, folder)


@pytest.fixture(scope="package")
def context(browser):
    context = browser.new_context()
    yield context
    context.close()


@pytest.fixture(scope="package")
def main(context, models):
    """On the main thread: "tiny" writes noise, and "chatml" can be steered."""
    return Engine(context.new_page(), models, in_worker=False).start("tiny", "chatml")


@pytest.fixture(scope="package")
def worker(context, models):
    return Engine(context.new_page(), models, in_worker=True).start("tiny", "chatml")


@pytest.fixture(params=["main", "worker"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def families(context, models):
    """Steerable models with other families' tokenizers and templates. Their tests are marked slow."""
    return Engine(context.new_page(), models, in_worker=False).start("qwen", "llama3", "mistral", "plain")
