"""Real bundles, loaded by Chromium."""

import gzip
import re

import pytest
from fastapi import FastAPI, Response

from tests.browser.calls import call, run_docs_example
from tests.support.browser import serve_app
from tests.support.bundles import TOKENIZERS, bundle_path, tokenizer_folder


@pytest.mark.parametrize("name", ["smollm2", "llama3", "qwen3", "gemma3"])
def test_token_bytes_match_the_tokenizers_own_decoder(page, site, name):
    bundle_path(name)
    loaded = call(page, site, "bundles", "describeBundle", f"/cache/bundles/{name}/")
    facts = TOKENIZERS[name]
    assert loaded["sha256"] == facts["sha256"]
    assert (loaded["vocabSize"], loaded["stopTokenIds"]) == (facts["vocab_size"], facts["stop_token_ids"])


def test_the_docs_example_makes_a_bundle_from_a_tokenizer(page, site):
    folder = tokenizer_folder("smollm2")
    page.route(
        "https://huggingface.co/**",
        lambda route: route.fulfill(path=folder / route.request.url.rpartition("/")[2]),
    )
    assert run_docs_example(page, site, "tokenizer.md") == [[49152, [2]], [True]]


@pytest.mark.parametrize("compresses_again", [True, False], ids=["compresses again", "labels it as gzip"])
def test_a_host_with_content_encoding(page, site, compresses_again):
    folder = bundle_path("smollm2")
    host = FastAPI()

    @host.get("/{name}")
    def serve(name):
        body = (folder / name).read_bytes()
        if compresses_again or name.endswith(".json"):
            body = gzip.compress(body)
        return Response(body, headers={"Content-Encoding": "gzip", "Access-Control-Allow-Origin": site})

    with serve_app(host) as origin:
        loaded = call(page, site, "bundles", "describeBundle", f"{origin}/")
    assert loaded["sha256"] == TOKENIZERS["smollm2"]["sha256"]
    assert loaded["progress"] == sorted(loaded["progress"]) and loaded["progress"][-1] == 1


def flip_a_bit(body):
    return body[:1000] + bytes([body[1000] ^ 1]) + body[1001:]


def error_page(_body):
    return b"<!DOCTYPE html><html><title>Not found</title></html>"


@pytest.mark.parametrize(
    ("suffix", "damage", "cause"),
    [
        pytest.param(".bin", lambda body: body[:-100], "truncated|cut short", id="truncated"),
        pytest.param(".bin", lambda body: b"", "truncated|cut short", id="empty"),
        pytest.param(".bin", flip_a_bit, "SHA-256", id="altered"),
        pytest.param(".bin", error_page, "HTML", id="error page for the payload"),
        pytest.param(".json", error_page, "HTML", id="error page for the manifest"),
        pytest.param(
            ".json", lambda body: body.replace(b'"format": 1', b'"format": 2'), "format 2", id="newer"
        ),
    ],
)
def test_a_broken_bundle_gives_an_error_that_says_so(page, site, suffix, damage, cause):
    folder = bundle_path("smollm2")
    host = FastAPI()

    @host.get("/{name}")
    def serve(name):
        body = (folder / name).read_bytes()
        return Response(
            damage(body) if name.endswith(suffix) else body, headers={"Access-Control-Allow-Origin": site}
        )

    with serve_app(host) as origin:
        error = call(page, site, "bundles", "loadingError", f"{origin}/")
    assert error["isOurs"] and re.search(cause, error["message"]), error
    assert error["path"].startswith(origin) and error["path"].endswith(suffix)
