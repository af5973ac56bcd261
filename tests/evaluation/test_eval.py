"""`webconstrain eval` from end to end: the real engine, on a tiny model with random weights."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser

import pytest

from tests.model.onnx import onnx_model_folder
from tests.support.paths import ROOT, WEB

LABELS = {"enum": ["yes", "no"]}
PERSON = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
FILES = ("--schema", "schema.json", "--data", "rows.jsonl")


@pytest.fixture
def app(tmp_path, monkeypatch):
    """Writes an app's folder, which has Transformers.js and a model."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "node_modules").symlink_to(WEB / "node_modules")
    shutil.copytree(onnx_model_folder("noise"), tmp_path / "noise")

    def write(schema, *rows):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        lines = [json.dumps({"input": text, "value": value}) for text, value in rows]
        (tmp_path / "rows.jsonl").write_text("\n".join(lines))

    return write


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_labels_are_scored_and_a_row_that_throws_counts_as_wrong(app, cli, tmp_path):
    # Whichever label the model picks for this text, one of its two rows is right.
    markup = "<script>alert(1)</script> <img src=x> {{ 7 * 7 }} &amp;"
    app(LABELS, (markup, "yes"), (markup, "no"), ("word " * 2000, "no"), ("past the limit", "no"))
    result = cli(
        "eval", "noise", *FILES, "--limit", 3, "--json", "--report", "out/r.html", "--fail-under", 0.5
    )
    output = json.loads(result.out)
    (figures,) = output["models"]
    assert (output["task"], output["f1"], figures["rows"], figures["rows_right"]) == ("choose", 0.4, 3, 1)
    assert [error["line"] for error in figures["errors"]] == [3]
    assert figures["download_bytes"] == sum(p.stat().st_size for p in tmp_path.glob("noise/**/*.*"))
    assert result.code == 1 and "noise has an F1 of 0.4000" in result.err
    page = Page(tmp_path / "out/r.html")
    assert markup in page.text and not page.tags & {"script", "img"}


def test_extraction_is_scored_by_field(app, cli):
    app(PERSON, ("Ada", {"name": "Ada"}), ("Bob", {"name": "Robert"}))
    result = cli("eval", "noise", *FILES, "--fail-under", 0.5)
    assert result.code == 0
    assert "/name 50% 50% 50%" in " ".join(result.out.split()) and "1 of 2, 50%" in result.out


@pytest.mark.slow
def test_a_saved_answer_is_used_only_while_nothing_behind_it_changes(app, cli, tmp_path):
    def saved_count(*options):
        result = cli("eval", "noise", *FILES, *options)
        assert result.code == 0
        return next((int(line.split()[1]) for line in result.err.splitlines() if "are saved" in line), 0)

    app(LABELS, ("a", "yes"), ("b", "no"))
    assert saved_count() == 0
    app(LABELS, ("new", "yes"), ("b", "yes"))
    assert saved_count() == 1
    app({"enum": ["yes", "no", "maybe"]}, ("b", "no"))
    assert saved_count() == 0
    assert saved_count("--examples", "rows.jsonl") == 0
    os.utime(tmp_path / "noise/onnx/model_quantized.onnx")
    assert saved_count() == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("no-such-model", *FILES), 1, "neither a folder"),
        (("noise", *FILES, "--dtype", "q7"), 1, "--dtype must be one of"),
        (("noise", *FILES, "--report", "rows.jsonl"), 1, "would overwrite"),
        (("noise", *FILES, "--report", "noise"), 1, "Cannot write"),
        (("noise", *FILES, "--fail-under", 80), 2, "write 0.8"),
        (("noise", "--data", "rows.jsonl"), 2, "Give --schema"),
        (("noise", *FILES, "--dtype", "fp16"), 1, "Its weights are model_quantized.onnx"),
    ],
)
def test_a_mistake_is_explained(app, cli, arguments, status, message):
    app(LABELS, ("a", "yes"))
    result = cli("eval", *arguments)
    assert result.code == status and message in result.err


def test_the_schema_and_the_rows_are_judged_before_transformers_is_needed(app, cli, tmp_path):
    def error():
        return json.loads(cli("eval", "noise", *FILES, "--json").out)["error"]

    (tmp_path / "node_modules").unlink()
    app({"type": "string", "maximum": 3}, ("a", "yes"))
    assert error()["code"] == "bad-schema"
    app({"name": "wrapper", "schema": LABELS}, ("a", "yes"), ("b", "perhaps"))
    assert "rows.jsonl, line 2" in error()["message"]
    app(LABELS, ("a", "yes"))
    assert "npm install @huggingface/transformers" in error()["message"]


@pytest.mark.slow
def test_ctrl_c_keeps_the_answers_so_far(app, cli, tmp_path):
    app(LABELS, *((f"text {index} " * 20, "yes") for index in range(500)))
    command = [sys.executable, "-m", "webconstrain", "eval", "noise", *FILES]
    settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(ROOT)}, "start_new_session": True}
    # A shell's background job ignores the signal, and so would its children.
    settings["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **settings) as run:
        while run.poll() is None and not any(p.stat().st_size for p in tmp_path.glob("cache/**/*.jsonl")):
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate()[1].endswith("run the command again to go on.\n")
    assert run.returncode == 130
    assert "1 of 1 answers are saved" in cli("eval", "noise", *FILES, "--limit", 1).err


def test_node_ends_with_a_driver_that_is_killed_in_the_middle_of_a_row(tmp_path):
    (tmp_path / "busy.mjs").write_text('export function spin() { console.error("busy"); for (;;); }')
    busy = f"Node(extension=Path({str(tmp_path / 'busy.mjs')!r}))"
    script = f"from pathlib import Path; from webconstrain.node import Node; {busy}.call('spin')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.PIPE) as driver:
        assert driver.stderr.readline() == b"busy\n"
        driver.kill()
        # Node shares this pipe, so it closes only when Node has ended.
        assert driver.communicate(timeout=10)[1] == b""


@pytest.mark.slow
def test_a_real_model_calls_a_tool_and_fills_a_pydantic_class(app, cli, tmp_path):
    model = onnx_model_folder("granite")
    tools = [{"type": "function", "function": {"name": "find_person", "parameters": PERSON}}]
    calls = [{"name": "find_person", "arguments": {"name": ["Ada Lovelace"]}}]
    row = {"messages": [{"role": "user", "content": "Look up Ada Lovelace."}], "tools": tools, "calls": calls}
    (tmp_path / "calls.jsonl").write_text(json.dumps(row))
    assert cli("eval", model, "--tools", "--data", "calls.jsonl", "--fail-under", 1).code == 0

    (tmp_path / "people.py").write_text(
        "import pydantic\nclass P(pydantic.BaseModel):\n name: str\n age: int"
    )
    (tmp_path / "people.csv").write_text("input;name;age\nMaria Lopez is 34 years old.;Maria Lopez;34")
    assert cli("eval", model, "--schema", "people:P", "--data", "people.csv", "--fail-under", 1).code == 0
