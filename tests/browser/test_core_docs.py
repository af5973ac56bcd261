"""The examples of the core entry's pages."""

from tests.browser.calls import run_docs_example
from tests.support.bundles import bundle_path


def test_javascript_api(page, site):
    bundle_path("smollm2")
    logged = run_docs_example(page, site, "javascript-api.md")
    assert logged == [[True, False], [1], [True, True, True], ["unsupported"]]


def test_budget(page, site):
    bundle_path("smollm2")
    [[answer]] = run_docs_example(page, site, "budget.md")
    assert " very very" in answer["review"] and answer["stars"] in (1, 2, 3)
