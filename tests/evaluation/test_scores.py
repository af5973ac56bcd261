"""What counts as right, and the figures that follow."""

from functools import partial

import pytest

from webconstrain.evaluation.answers import Answer, Model, Run
from webconstrain.evaluation.calls import judge_calls
from webconstrain.evaluation.measures import Counts, f1_interval, share_interval, trusted
from webconstrain.evaluation.rows import Row
from webconstrain.evaluation.summary import Result
from webconstrain.evaluation.tasks import Task
from webconstrain.evaluation.verdicts import judge_label, judge_values, lookalike_choices


def counts(verdict):
    return len(verdict.right), len(verdict.wrong), len(verdict.missed)


@pytest.mark.parametrize(
    ("expected", "given", "scores"),
    [
        ({"a": "J. Crew, Inc."}, {"a": "j crew\ninc"}, (1, 0, 0)),
        ({"a": "東京"}, {"a": "京都"}, (0, 1, 1)),
        ({"a": "कि"}, {"a": "का"}, (0, 1, 1)),
        ({"a": "é"}, {"a": "e\u0301"}, (1, 0, 0)),
        ({"a": 2, "b": 0, "c": False}, {"a": 2.0, "b": 0, "c": False}, (3, 0, 0)),
        ({"a": 1.5, "b": -1, "c": 1}, {"a": 15, "b": 1, "c": True}, (0, 3, 3)),
        ({"a": None, "b": [], "c": ""}, {"d": None, "c": "-"}, (0, 0, 0)),
        ({"a": "x"}, {"b": "x"}, (0, 1, 1)),
        ({"a": [{"n": "x"}, {"n": "y"}]}, {"a": [{"n": "y"}, {"n": "x"}, {"n": "x"}]}, (2, 1, 0)),
    ],
)
def test_values_compare_as_pairs(expected, given, scores):
    assert counts(judge_values(expected, given, {})) == scores


def test_choices_that_differ_only_in_signs_stay_apart():
    judge = partial(
        judge_values, confidence={}, exact=lookalike_choices({"items": {"enum": ["A+", "A-", "?"]}})
    )
    assert counts(judge(["A+", "?"], ["A-", "?"])) == (1, 1, 1)
    assert counts(judge_label("C++", "C#", {})) == (0, 1, 1)


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        ({"city": "new york ny", "days": 1.0}, True),
        ({"city": "New York, NY", "days": 1, "unit": "C", "where": {"floor": 3}}, True),
        ({"city": "New York", "days": 1}, False),
        ({"city": "New York, NY"}, False),
        ({"city": "New York, NY", "days": True}, False),
        ({"city": "New York, NY", "days": "1"}, False),
        ({"city": "New York, NY", "days": 1, "extra": 0}, False),
        ({"city": "New York, NY", "days": 1, "where": {"floor": 4}}, False),
        (None, False),
    ],
)
def test_a_call_needs_one_of_the_right_values_of_each_argument(arguments, right):
    options = {"city": ["New York, NY"], "days": [1], "unit": ["c", ""], "where": ["", {"floor": [2, 3]}]}
    verdict = judge_calls([{"name": "f", "arguments": options}], [{"name": "f", "arguments": arguments}], {})
    assert counts(verdict) == ((1, 0, 0) if right else (0, 1, 1))


@pytest.mark.parametrize(
    ("numbers", "scores"),
    [([1, 2], (2, 0, 0)), ([2], (1, 0, 1)), ([2, 2], (1, 1, 1)), ([1, 1, 1], (2, 1, 0))],
)
def test_calls_are_matched_in_the_best_order(numbers, scores):
    expected = [{"name": "f", "arguments": {"n": options}} for options in ([1, 2], [1])]
    assert (
        counts(judge_calls(expected, [{"name": "f", "arguments": {"n": n}} for n in numbers], {})) == scores
    )


def test_figures_add_up_by_field_and_an_error_is_never_right():
    cases = [
        (
            {"to": "LA", "stops": [{"at": "SF"}]},
            Answer(1, {"to": "la", "stops": [{"at": "SF"}, {"at": "X"}]}),
        ),
        ({"to": "SD"}, Answer(1, {"to": "SD"})),
        ({"to": "NY"}, Answer(1, error="too long")),
        ({}, Answer(5, error="too long")),
    ]
    rows = [Row(line, {"input": ""}, expected) for line, (expected, _) in enumerate(cases, 1)]
    run = Run(Model("m", "m"), 0, [answer for _, answer in cases])
    figures = Result.of(Task("extract", {}, rows, judge_values), run).figures
    assert [figures[key] for key in ("precision", "recall", "f1", "rows_right")] == [0.75, 0.75, 0.75, 1]
    assert {name: each["f1"] for name, each in figures["fields"].items()} == {"/stops/at": 2 / 3, "/to": 0.8}
    assert [error["line"] for error in figures["errors"]] == [3, 4]
    assert (figures["seconds_per_row"], figures["median_seconds_per_row"]) == (2, 1)


def test_each_item_has_its_own_confidence():
    verdict = judge_values({"a/b": ["y"]}, {"a/b": ["x", "y"]}, {"/a~1b/0": 0.1, "/a~1b/1": 0.9})
    assert (verdict.wrong[0].confidence, verdict.right[0].confidence) == (0.1, 0.9)


def test_intervals_match_known_values():
    assert share_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert f1_interval([Counts(1)] * 50 + [Counts(0, 1, 1)] * 50) == pytest.approx((0.4, 0.6), abs=0.02)
    assert f1_interval([Counts(4)] * 3) == pytest.approx((0.44, 1), abs=0.01)


def test_the_trusted_confidence_is_the_lowest_that_holds_and_splits_no_tie():
    values = [(0.99, False), *[(0.9, True)] * 19]
    assert trusted(values) == (0.9, 19, 20)
    assert trusted([*values, (0.5, True), (0.5, False)]) == (0.9, 19, 20)
    assert trusted([*values, (0.5, True), (0.4, False)]) == (0.5, 20, 21)
    assert trusted(values[:-1]) is trusted([(1, True)] * 3) is None
