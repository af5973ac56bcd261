"""Scores real models' answers on the engine and on its peers. CORPUS names the corpus folder.

Every reply is kept in .cache/quality, so a run that is stopped goes on where it was.
"""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.quality.answers import Answers
from bench.quality.contenders import PEERS, VARIANTS, Contender, Engine
from bench.quality.report import MODEL_NAMES, Result, render, wrong_answers
from bench.quality.rows import CORPUS_FILE, PARTS, TASKS, Row, load_rows
from bench.report import fill_page
from tests.model.onnx import onnx_model_folder
from tests.support.paths import ROOT

PAGE = ROOT / "docs/quality.md"
CONTENDERS = {each.name: each for each in (Engine(), *PEERS, *VARIANTS)}
# How many rows each contender gets. SmolLM2 is not trained to call tools.
SAMPLE = {
    ("granite", "extraction"): {
        "webconstrain": 100,
        "structured-output": 40,
        "unconstrained": 40,
        "no-instructions": 40,
        "no-notes": 40,
    },
    ("granite", "documents"): {
        "webconstrain": 8,
        "structured-output": 8,
        "unconstrained": 8,
        "one-example": 8,
    },
    ("granite", "calls"): {"webconstrain": 100, "unconstrained": 100, "cautious": 40},
    ("granite", "abstentions"): {"webconstrain": 40, "unconstrained": 40, "cautious": 40},
    ("smol360", "extraction"): {"webconstrain": 100, "structured-output": 40, "unconstrained": 40},
    ("smol360", "documents"): {"webconstrain": 8, "structured-output": 8, "unconstrained": 8},
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    add = parser.add_argument
    add("--part", choices=PARTS, default="report", help="tune on one part, and report on the other")
    add("--models", nargs="+", choices=MODEL_NAMES, default=list(MODEL_NAMES))
    add("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    add("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    add("--options", type=json.loads, help="also run the engine with these options, given as JSON")
    add("--rows", type=int, help="at most this many for each task, in place of the default sample")
    add(
        "--seconds",
        type=float,
        default=math.inf,
        help="stop asking after this long, and report what there is",
    )
    add("--wrong", action="store_true", help="print each wrong answer beside the right one")
    add("--publish", action="store_true", help="put the tables into docs/quality.md")
    arguments = parser.parse_args()

    if not Path(os.environ.get("CORPUS", ""), CORPUS_FILE).is_file():
        parser.error(f"CORPUS must name a folder that holds {CORPUS_FILE}")
    if arguments.rows is not None and arguments.rows < 1:
        parser.error("--rows must be at least 1")
    narrowing = ("part", "models", "tasks", "contenders", "options")
    if arguments.publish and any(vars(arguments)[name] != parser.get_default(name) for name in narrowing):
        parser.error("--publish takes every model, task and contender, on the reporting part")
    return arguments


def runs(arguments: argparse.Namespace) -> Iterator[tuple[str, str, Contender, list[Row]]]:
    for (model, task), counts in SAMPLE.items():
        if model not in arguments.models or task not in arguments.tasks:
            continue
        rows = load_rows(task, arguments.part)
        entries = [
            (CONTENDERS[name], count) for name, count in counts.items() if name in arguments.contenders
        ]
        if arguments.options:
            entries.append(
                (Engine(f"`{json.dumps(arguments.options)}`", arguments.options), counts["webconstrain"])
            )
        for contender, count in entries:
            yield model, task, contender, rows[: arguments.rows or count]


def main() -> None:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.seconds
    results, missing_count = [], 0
    for model, task, contender, rows in runs(arguments):
        answers = Answers(onnx_model_folder(model, lean=True), contender)
        answers.complete(rows, deadline)
        replies = [(row, reply) for row in rows if (reply := answers.get(row))]
        missing_count += len(rows) - len(replies)
        results.append(Result(model, task, contender, replies))
        print(f"{model}, {task}, {contender.name}: {len(replies)} of {len(rows)} answered", file=sys.stderr)

    tables = render(results)
    wrong = [wrong_answers(result) for result in results] if arguments.wrong else []
    print(*filter(None, wrong), *tables.values(), sep="\n\n")
    if arguments.publish:
        PAGE.write_text(fill_page(PAGE.read_text(), tables))
    if missing_count:
        sys.exit(f"{missing_count} answers are missing. Run the same command again to go on.")


if __name__ == "__main__":
    main()
