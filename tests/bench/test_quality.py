"""The benchmark's own rules: what counts as right, which rows it uses, and when it reuses a reply."""

import math

import jsonschema
import pytest

from bench.quality.answers import Answers
from bench.quality.contenders import UNREADABLE, Engine, first_object, written_calls
from bench.quality.rows import PARTS, TASKS, Row, load_rows
from bench.quality.scoring import Score, interval, score, separation
from tests.model.onnx import onnx_model_folder
from tests.support.paths import corpus

pytestmark = pytest.mark.slow

ARGUMENTS = {"city": ["New York, NY"], "days": [1], "unit": ["c", ""], "where": ["", {"floor": [2, 3]}]}


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ({"city": "new york ny", "days": 1.0}, True),
        ({"city": "New York, NY", "days": 1, "unit": "C", "where": {"floor": 3}}, True),
        ({"city": "New York", "days": 1}, False),
        ({"city": "New York, NY"}, False),
        ({"city": "New York, NY", "days": True}, False),
        ({"city": "New York, NY", "days": "1"}, False),
        ({"city": "New York, NY", "days": 1, "extra": 0}, False),
        ({"city": "New York, NY", "days": 1, "where": {"floor": 4}}, False),
        (UNREADABLE, False),
    ],
)
def test_an_extraction_follows_the_corpus_rule(answer, right):
    assert score(Row("", "extraction", [], ARGUMENTS), answer) == Score(right)


@pytest.mark.parametrize(
    ("numbers", "right"), [([2, 1], True), ([1], False), ([1, 1], False), ([1, 2, 2], False)]
)
def test_calls_may_come_in_any_order_but_must_all_be_there(numbers, right):
    row = Row("", "calls", [], [{"name": "f", "arguments": {"n": [n]}} for n in (1, 2)])
    assert score(row, [{"name": "f", "arguments": {"n": n}} for n in numbers]) == Score(right)


def test_a_broken_call_is_no_abstention():
    row = Row("", "abstentions", [], [])
    assert score(row, written_calls("I cannot do that.")) == Score(1)
    assert score(row, written_calls('<tool_call>\n{"name": "f", "argu')) == Score(0)


def test_a_document_loses_a_field_for_each_that_is_wrong_missing_or_invented():
    row = Row("", "documents", [], {"due": None, "total": 5, "items": [{"name": "Lamp"}]})
    assert score(row, {"total": 5, "items": [{"name": "lamp"}]}) == Score(3, 3)
    assert score(row, {"due": "2025-01-01", "items": [{"name": "Lamp"}, {"name": "Tax"}]}) == Score(1, 4)
    assert score(row, UNREADABLE) == Score(0, 3)


def test_peers_are_read_leniently():
    assert first_object('Sure:\n```json\n{"a": {"b": 1}}\n```\nAnything {else}?') == {"a": {"b": 1}}
    text = '<tool_call>\n{"name": "f", "arguments": "{\\"n\\": 1}"}\n</tool_call><tool_call>{"name": "g"}'
    assert written_calls(text) == [{"name": "f", "arguments": {"n": 1}}, {"name": "g"}]


def test_statistics_match_known_values():
    assert interval([Score(1)] * 81 + [Score(0)] * 182) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert interval([Score(0, 10), Score(10, 10)]) == (0, 1)
    assert separation([0.9, 0.5], [0.5, 0.1]) == 0.875


@pytest.mark.parametrize("task", TASKS)
def test_no_row_is_both_tuned_and_reported_on(task):
    corpus()
    tuned = {row.id for each in TASKS for row in load_rows(each, "tune")}
    reported = {row.id for row in load_rows(task, "report")}
    assert reported and not reported & tuned


@pytest.mark.parametrize("part", PARTS)
def test_each_document_label_fits_its_schema(part):
    for row in load_rows("documents", part):
        jsonschema.validate(row.expected, row.schema, format_checker=jsonschema.FormatChecker())


def test_a_reply_is_reused_only_for_the_same_request_and_engine(tmp_path, monkeypatch):
    schema = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
    row = Row("", "extraction", [{"role": "user", "content": "Ada is 36 years old."}], {"age": [36]}, schema)
    model = onnx_model_folder("smol135")
    answers = Answers(model, Engine(), tmp_path)
    answers.complete([row], deadline=0)
    assert answers.get(row) is None
    answers.complete([row], deadline=math.inf)

    reply = Answers(model, Engine(), tmp_path).get(row)
    assert score(row, Engine().read(row, reply)) == Score(1)
    assert Answers(model, Engine(options={"instructions": False}), tmp_path).get(row) is None
    monkeypatch.setattr(Engine, "version", lambda _: "another build")
    assert Answers(model, Engine(), tmp_path).get(row) is None
