import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.model.onnx import onnx_model_folder
from tests.playground.driver import MARKUP, Playground
from tests.support.bundles import bundle_path
from tests.support.serve import TINY_MODEL, serve

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """SmolLM2's bundle, and "odd": a model with markup for a token, and a stop id that is plain text."""
    odd = shutil.copytree(TINY_MODEL, tmp_path_factory.mktemp("models") / "odd")
    tokenizer = json.loads((odd / "tokenizer.json").read_text())
    tokenizer["added_tokens"] += [
        {"id": 489, "content": MARKUP, "special": False},
        {"id": 490, "content": f"<b>{MARKUP}</b>", "special": True},
        *({"id": 491 + n, "content": f"<|spare_{n}|>", "special": True} for n in range(20)),
    ]
    (odd / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = json.loads((odd / "mlc-chat-config.json").read_text())
    config["conv_template"]["stop_token_ids"].append(40)
    (odd / "mlc-chat-config.json").write_text(json.dumps(config | {"vocab_size": 534}))
    with serve(bundle_path("smollm2"), odd) as server:
        yield server


@pytest.fixture(scope="session")
def onnx_server():
    with serve(onnx_model_folder("stateless")) as server:
        yield server


@pytest.fixture
def playground(page, server):
    playground = Playground(page)
    playground.open(server.url)
    yield playground
    assert playground.errors == []
