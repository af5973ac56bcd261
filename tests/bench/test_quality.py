"""The benchmark's own rules: which rows it uses, how peers are asked and read, and what its tables say."""

import json
import subprocess

import pytest

from bench.quality.contenders import CONTENDERS
from bench.quality.jobs import JOBS, load_job
from bench.quality.report import render
from bench.quality.results import Entry, invented_strings, start_node
from tests.model.onnx import onnx_model_folder
from tests.support.paths import BENCH, corpus
from webconstrain.evaluation.answers import Answer, Model, Run
from webconstrain.evaluation.rows import Row
from webconstrain.evaluation.summary import Result
from webconstrain.evaluation.tasks import Task
from webconstrain.evaluation.verdicts import judge_values

pytestmark = pytest.mark.slow

FIELDS = {"to": {"type": "string"}, "seats": {"type": "string", "enum": ["2"]}, "via": {"type": "array"}}
SCHEMA = {"type": "object", "properties": FIELDS}


def evaluate(expression):
    script = f"import('./quality/lenient.ts').then((m) => console.log(JSON.stringify({expression})))"
    return json.loads(subprocess.check_output(["node", "--import", "tsx", "--eval", script], cwd=BENCH))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('Sure:\n```json\n{"to": "LA", "seats": 2}\n```\nAnything {else}?', {"to": "LA", "seats": "2"}),
        (
            '{"type": "object", "properties": {"to": {"value": "LA"}, "seats": "N/A"}}',
            {"to": "LA", "seats": None},
        ),
        ('{"other": 1, "via": ["A", "B"', {"via": ["A", "B"]}),
        ("I cannot tell.", {}),
    ],
)
def test_peers_are_read_leniently(text, value):
    assert evaluate(f"m.lenientValue(m.firstObject({json.dumps(text)}), {json.dumps(SCHEMA)})") == value


def test_a_call_may_lack_its_closing_marker_but_a_broken_one_is_no_abstention():
    text = (
        '<tool_call>\n{"name": "f", "arguments": "{\\"n\\": 1}"}\n<tool_call>{"name": "g", "arguments": {"n'
    )
    calls = [{"name": "f", "arguments": {"n": 1}}, {"name": "", "arguments": None}]
    assert evaluate(f"m.writtenCalls({json.dumps(text)})") == calls


def test_a_peer_reads_the_prompt_that_generate_does():
    weights = {"name": str(onnx_model_folder("noise"))}
    with start_node() as node:
        node.call("open", {"weights": weights, "task": {"schema": SCHEMA}}, lambda **_: None)
        ours, theirs = node.call("prompts", {"input": "To LA"})
    assert ours == theirs and "seats" in ours


def test_only_a_free_string_can_be_invented():
    task = Task("extract", {}, [Row(1, {"input": "Two to L.A."}, {})], judge_values)
    run = Run(Model("m", "m"), 0, [Answer(1, {"to": "LA", "seats": "2", "via": ["Reno"]})])
    assert invented_strings(Result.of(task, run), SCHEMA) == {"strings": 2, "invented_strings": 1}


@pytest.mark.parametrize("job", JOBS)
def test_tuning_sees_no_test_row(job):
    corpus()
    train, test = load_job(job, "train"), load_job(job, "test")
    if JOBS[job] == "calls":
        assert not {row.line for row in train.rows} & {row.line for row in test.rows}
    else:
        pool = test.setup["examples"]
        assert [{"input": row.text, "value": row.expected} for row in train.rows] == pool[::2]
        assert train.setup["examples"] == pool[1::2]


def test_each_contender_of_a_job_gives_a_line(tmp_path):
    corpus()
    entries = [
        Entry("smol135", "buses", each, "train") for each in CONTENDERS["extraction"] if each.by_default
    ]
    for entry in entries:
        entry.run(limit=1, threads=1, home=tmp_path)
    lines = render([(entry, entry.figures(tmp_path)) for entry in entries])["extraction"].splitlines()[2:]
    assert [line.split(" | ")[2:4] for line in lines] == [[entry.contender.name, "1"] for entry in entries]
