"""A bundle as the TokenizerInfo of the real web-xgrammar."""

import pytest

from tests.browser.calls import call, run_docs_example
from tests.support.bundles import TOKENIZERS, bundle_path


@pytest.mark.parametrize("name", ["smollm2", "llama3", "llama2", "gemma3"])
def test_xgrammar_gives_our_masks(page, site, name):
    bundle_path(name)
    # ASCII spells the names of control tokens, and tokens split the other characters. Those are literals,
    # because web-xgrammar misreads a class that goes beyond ASCII.
    others = ["é", "日", "本", "😀", r"\u00a0", r"\u00ad"]
    ascii_class = r"[\u0001-\u007f]"
    choices = " | ".join([ascii_class, *(f'"{char}"' for char in others)])
    grammars = {
        "ebnf": f'root ::= ({choices}){{0,12}} " é" [0-9]',
        "regex": f"({'|'.join([ascii_class, *others])}){{0,12}} é[0-9]",
    }
    result = call(page, site, "xgrammar", "walkBoth", {"name": name, **grammars})
    assert result["differing"] == []
    assert result["isReal"] and result["vocabSize"] == TOKENIZERS[name]["vocab_size"]
    assert result["terminated"] and result["lastId"] in TOKENIZERS[name]["stop_token_ids"]


def test_an_empty_module_namespace_is_explained(page, site):
    bundle_path("smollm2")
    message = call(page, site, "xgrammar", "withoutLibrary")
    assert message.startswith("WebConstrainError") and "globalThis.xgrammar" in message


def test_docs_example(page, site):
    bundle_path("smollm2")
    assert run_docs_example(page, site, "xgrammar.md") == [[[False, True, True], True]]
