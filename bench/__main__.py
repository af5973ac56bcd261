"""Measures webconstrain beside its peers. CORPUS names a corpus folder; without it, schemas are built in."""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench import machine
from bench.report import ENGINES, VOCABULARIES, fill_page, render
from bench.requests import ModelSetup
from bench.rig import open_chromium, open_rig
from bench.sections import SECTIONS, Plan
from bench.summary import OURS, merge, summarize
from bench.workload import CORPUS_FILE, built_in_cases, corpus_cases
from tests.support.paths import ROOT, WEB

DOCS = ROOT / "docs"
OWN_SECTIONS = ["cold", "schemas", "corpus", "download"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--publish", action="store_true", help="merge what is measured into docs/performance.md and .json")
    add("--quick", action="store_true", help="a few schemas on Llama 3, to try the benchmark itself")
    add("--ours", action="store_true", help="only webconstrain's CPU path, on Llama 3, for tuning")
    add("--runtime", choices=["chromium", "node"], default="chromium", help="node uses the webgpu package")
    add("--sections", nargs="+", choices=SECTIONS)
    add("--engines", nargs="+", choices=ENGINES, help="webconstrain always runs")
    add("--vocabularies", nargs="+", choices=VOCABULARIES)
    add("--sample", type=int, help="how many schemas each engine gets (default 300)")
    add("--seconds", type=float, default=3, help="the time limit for one engine on one schema (default 3)")
    add(
        "--task-seconds",
        type=float,
        default=180,
        help="the time for each kind of whole request (default 180)",
    )
    add("--model", default=ModelSetup.name, help="the folder of .cache/onnx for whole requests")
    add("--device", choices=["wasm", "webgpu"], default="wasm", help="where Chromium runs that model")
    add("--threads", type=int, default=1, help="how many threads that model gets (default 1)")
    add("--output", type=Path, default=ROOT / "bench-results", help="default: bench-results")
    arguments = parser.parse_args()

    arguments.corpus = Path(os.environ["CORPUS"]) if os.environ.get("CORPUS") else None
    if arguments.corpus and not (arguments.corpus / CORPUS_FILE).is_file():
        parser.error(f"CORPUS is {arguments.corpus}, which has no {CORPUS_FILE}")
    if arguments.seconds <= 0 or (arguments.sample is not None and arguments.sample < 1):
        parser.error("--sample and --seconds must be positive")
    if arguments.publish and (arguments.quick or not arguments.corpus):
        parser.error("--publish needs CORPUS set, and no --quick")
    return arguments


def make_plan(arguments: argparse.Namespace) -> Plan:
    engines = arguments.engines or (["webconstrain-budget"] if arguments.ours else ENGINES)
    short = arguments.quick or arguments.ours
    # The first built-in schema is every engine's warm-up, so it would not be new to any.
    cases = corpus_cases(arguments.corpus) if arguments.corpus else built_in_cases()[1:]
    return Plan(
        cases=cases,
        sample_size=arguments.sample or (8 if arguments.quick else 300),
        vocabularies=arguments.vocabularies or (["llama3"] if short else list(VOCABULARIES)),
        engines=[name for name in ENGINES if name == OURS or name in engines],
        seconds_per_schema=arguments.seconds,
        quick=arguments.quick,
        seconds_per_task=1 if arguments.quick else arguments.task_seconds,
        model=ModelSetup(arguments.model, arguments.device, arguments.threads),
    )


def measure(arguments: argparse.Namespace) -> dict[str, Any]:
    plan = make_plan(arguments)
    source = f"a corpus of {len(plan.cases):,}" if arguments.corpus else f"{len(plan.cases)} built-in ones"
    # Built again, so that the figures are never those of older code.
    subprocess.run(["npx", "vite", "build", "--logLevel=error"], cwd=WEB, check=True)
    runtime = open_chromium() if arguments.runtime == "chromium" else nullcontext()
    with runtime as browser, open_rig(browser) as rig:
        setup = machine.describe(rig, plan.engines)
        setup |= {
            "schemas": source,
            "seconds_per_schema": plan.seconds_per_schema,
            "model": asdict(plan.model),
        }
        raw: dict[str, Any] = {"setup": {}}
        for name in arguments.sections or (OWN_SECTIONS if arguments.ours else SECTIONS):
            print(f"{name}...", file=sys.stderr)
            start = time.monotonic()
            raw[name] = SECTIONS[name](rig, plan)
            raw["setup"][name] = setup | ({"runtime": machine.node()} if name == "schemas-node" else {})
            print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
            (arguments.output / "raw.json").write_text(json.dumps(raw))  # kept if a later section fails
    return raw


def write(summary: dict[str, Any], folder: Path) -> None:
    rounded = json.loads(json.dumps(summary), parse_float=lambda text: round(float(text), 3))
    (folder / "performance.json").write_text(json.dumps(rounded, indent=2) + "\n")
    page = fill_page((DOCS / "performance.md").read_text("utf-8"), render(rounded))
    (folder / "performance.md").write_text(page, "utf-8")


def main() -> None:
    arguments = parse_arguments()
    arguments.output.mkdir(parents=True, exist_ok=True)
    summary = summarize(measure(arguments))
    write(summary, arguments.output)
    print("\n\n".join(f"## {name}\n\n{text}" for name, text in render(summary).items()))
    if arguments.publish:
        write(merge(json.loads((DOCS / "performance.json").read_bytes()), summary), DOCS)
    print(f"\nThe JSON and the page are in {DOCS if arguments.publish else arguments.output}.")


if __name__ == "__main__":
    main()
