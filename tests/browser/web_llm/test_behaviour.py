"""What every engine does, on web-llm."""

import pytest

from tests.browser.behaviour import CASE_NAMES, run_case

# The rest cannot tell a worker's engine from the page's own.
STOPPING = [name for name in CASE_NAMES if any(word in name for word in ("signal", "abort", "interrupt"))]


@pytest.mark.parametrize("name", CASE_NAMES)
def test_in_a_worker(worker, name):
    run_case(worker.page, "web-llm", name, model="tiny")


@pytest.mark.parametrize("name", STOPPING)
def test_on_the_main_thread(main, name):
    run_case(main.page, "web-llm", name, model="tiny")
