"""The benchmark's arithmetic and page, and that it can drive each browser engine. Nothing here is timed."""

import json
import math

import pytest

from bench import sections
from bench.report import fill_page, number, render
from bench.rig import open_rig
from bench.summary import figures, merge, percentile, summarize
from bench.walks import take_turns
from bench.workload import Case, built_in_cases, distinct
from tests.support.ajv import invalid_texts
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

SETUP = {
    "date": "",
    "runtime": "",
    "processor": "",
    "cores": 1,
    "system": "",
    "versions": {},
    "schemas": "",
    "seconds_per_schema": 3,
}


def finished(first_mask_ms, cold_us):
    return {"outcome": "finished", "first_mask_ms": first_mask_ms, "cold_us": cold_us, "warm_us": [1]}


def test_engines_are_compared_only_on_what_both_measured():
    ours = [finished(1, [2, 4]), finished(50, [1000]), finished(3, [2000])]
    peer = [finished(10, [9, 11]), {"outcome": "refused"}, {"outcome": "timed out", "first_mask_ms": 3000}]
    same = figures(ours, peer)
    assert (same["first_mask_worst_ms"], same["cold_mean_us"], same["cold_tokens"]) == (3, 3, 2)
    assert figures(peer, ours)["first_mask_worst_ms"] == 3000
    assert percentile(list(range(1, 201)), 0.99) == 198


@pytest.mark.parametrize("our_count, peer_count", [(1, 3), (3, 1)])
def test_schemas_after_an_engine_dropped_out_are_not_counted(our_count, peer_count):
    engines = {"webconstrain": [finished(1, [2])] * our_count, "llguidance": [finished(1, [2])] * peer_count}
    summary = summarize({"setup": {"schemas": SETUP}, "schemas": {"llama3": engines}})
    assert "| 1 / 1 of 1 |" in render(summary)["schemas"]


def test_a_partial_run_replaces_only_what_it_measured():
    def run(peer, our_us, date):
        engines = {"webconstrain": [finished(1, [our_us])], peer: [finished(3000, [10])]}
        return summarize({"setup": {"schemas": SETUP | {"date": date}}, "schemas": {"llama3": engines}})

    earlier = merge({"setup": {"memory": SETUP}, "memory": [(0, 5e6)]}, run("web-xgrammar", 40, "Monday"))
    parts = render(merge(earlier, run("llguidance", 7, "Tuesday")))
    assert "| Llama 3 | web-xgrammar | 1 / 1 of 1 | 1.0 / over 3,000 |" in parts["schemas"]
    assert "| 40 / 10 |" in parts["schemas"] and "| 7.0 / 10 |" in parts["schemas"]
    assert "`schemas`: Tuesday" in parts["setup"] and "| MB | 5.0 |" in parts["memory"]

    page = fill_page((ROOT / "docs/performance.md").read_text("utf-8"), parts)
    assert all(text in page for text in parts.values())
    assert "<!-- cold -->\nNot measured.\n<!-- end -->" in page and fill_page(page, parts) == page


@pytest.mark.parametrize(("value", "text"), [(0.0123, "0.012"), (9.96, "10"), (1234.5, "1,234"), (0, "0")])
def test_numbers_keep_two_digits(value, text):
    assert number(value) == text


def test_built_in_answers_are_valid_and_stretch_to_many_schemas():
    assert [
        case.name for case in built_in_cases() if invalid_texts(json.loads(case.schema), [case.text])
    ] == []
    assert len({case.schema for case in distinct(built_in_cases(), 1000)}) == 1000


def test_each_browser_engine_is_run_and_its_failures_are_told_apart(browser):
    person = built_in_cases()[0]
    cases = [Case("refused", '{"$ref": "#/nowhere"}', "1"), Case("rejected", person.schema, "[]"), person]
    engines = ["webconstrain", "web-xgrammar", "structured-output"]
    plan = sections.Plan(cases, len(cases), ["smollm2"], engines, seconds_per_schema=60, quick=True)
    with open_rig(browser) as rig:
        runs_by_engine = sections.schemas(rig, plan)["smollm2"]
    assert list(runs_by_engine) == engines
    for engine, runs in runs_by_engine.items():
        by_name = {run["name"]: run for run in runs}
        outcomes = [by_name[case.name]["outcome"] for case in cases]
        assert outcomes == ["refused", "rejected", "finished"], engine
        run = by_name[person.name]
        assert len(run["cold_us"]) == len(run["warm_us"]) == len(person.token_ids("smollm2"))


def test_engines_take_turns_and_one_that_is_out_of_time_drops_out():
    order = []

    def engine(name):
        for index in range(2):
            order.append(name)
            yield {"name": index}

    assert take_turns({name: engine(name) for name in "ab"}, math.inf)["b"] == [{"name": 0}, {"name": 1}]
    assert order == ["a", "b", "a", "b"]
    assert take_turns({"a": engine("a")}, 0) == {"a": [{"name": 0}]}
