"""The logits processor in the real Transformers.js, on tiny ONNX models."""

import re

import pytest

from tests.browser.calls import call, run_docs_example
from tests.support.ajv import invalid_texts
from tests.support.browser import serve_folders
from tests.support.bundles import bundle_path, tokenizer_folder
from tests.support.onnx_model import write_onnx_model
from tests.support.paths import CACHE, ROOT, WEB

SMOL = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "bundle": "smollm2"}
STOP = 2
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "tags": {"type": "array", "items": {"enum": ["a", "é", 3]}}},
    "required": ["name", "tags"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    # Its logits are padded, and its config names an ordinary token as the end.
    write_onnx_model(models / SMOL["model"], tokenizer_folder("smollm2"), 49200, eos_token_id=[18])
    write_onnx_model(models / "llama2", tokenizer_folder("llama2"), 32000, eos_token_id=2)
    for name in ("smollm2", "llama2"):
        bundle_path(name)
    folders = {"/dist": WEB / "dist", "/node_modules": WEB / "node_modules", "/cache": CACHE}
    with serve_folders({**folders, "/pages": ROOT / "tests/browser/pages", "/models": models}) as origin:
        yield origin


@pytest.fixture(scope="module")
def page(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()


@pytest.mark.parametrize(
    ("max_tokens", "sampling"),
    [
        pytest.param(32, {"do_sample": False}, id="greedy"),
        pytest.param(32, {"do_sample": True, "temperature": 1.5, "repetition_penalty": 1.3}, id="sampled"),
        pytest.param("min", {"do_sample": True}, id="smallest budget"),
        pytest.param(32, {"no_repeat_ngram_size": 1, "min_new_tokens": 100}, id="options that ban all"),
    ],
)
def test_every_row_of_a_batch_ends_valid_and_in_time(page, site, max_tokens, sampling):
    request = {**SMOL, "constraint": {"schema": SCHEMA}, "maxTokens": max_tokens, "sampling": sampling}
    result = call(page, site, "transformers", "generateBatches", request)
    assert len(result["texts"]) == 7 and invalid_texts(SCHEMA, result["texts"]) == []
    for row in result["rows"]:
        assert len(row) <= result["budget"] and set(row[row.index(STOP) :]) == {STOP}


def test_rows_that_end_early_wait_for_the_others(page, site):
    pattern = "[0-9]{1,12}|yes|no"
    request = {**SMOL, "constraint": {"regex": pattern}, "maxTokens": 40, "sampling": {"do_sample": True}}
    result = call(page, site, "transformers", "generateBatches", request)
    lengths = [row.index(STOP) + 1 for row in result["rows"][:4]]
    assert min(lengths) < max(lengths) == len(result["rows"][0])
    assert all(re.fullmatch(pattern, text) for text in result["texts"])


def test_a_decoder_that_strips_a_leading_space_adds_none_after_a_prompt(page, site):
    request = {"model": "llama2", "bundle": "llama2", "constraint": {"regex": "[a-z]{3,9}"}, "maxTokens": 12}
    texts = call(page, site, "transformers", "completeWithPipeline", request)
    assert len(texts) == 4 and all(re.fullmatch("[a-z]{3,9}", text) for text in texts)


def test_a_bundle_with_more_tokens_than_the_model_is_refused(page, site):
    request = {"model": "llama2", "bundle": "smollm2", "constraint": {"regex": "a"}}
    error = call(page, site, "transformers", "refusal", request)
    assert error["code"] == "bundle-mismatch" and "32000 logits" in error["message"]


def test_too_small_a_budget_is_refused(page, site):
    request = {**SMOL, "constraint": {"schema": SCHEMA}, "maxTokens": 2}
    error = call(page, site, "transformers", "refusal", request)
    assert error["name"] == "WebConstrainError" and "budget" in error["code"]


def test_docs_example(page, site):
    call(page, site, "transformers", "seed", 1)
    [[answers]] = run_docs_example(page, site, "transformers.md", index=-1)
    assert [(type(answer["city"]), type(answer["coastal"])) for answer in answers] == [(str, bool)] * 2
