"""Scores real models on the corpus's jobs with `webconstrain eval`, beside peers. CORPUS names the corpus.

Answers and figures are kept in .cache/quality, so a run that is stopped goes on where it was.
"""

import argparse
import os
import sys
from pathlib import Path

from bench.quality.contenders import CONTENDERS
from bench.quality.jobs import JOBS
from bench.quality.report import render
from bench.quality.results import HOME, Entry, start_node
from bench.quality.rows import CORPUS_FILE, PARTS
from bench.report import fill_page
from tests.support.paths import ROOT
from webconstrain import PackagingError
from webconstrain.evaluation.page import write_page

PAGE = ROOT / "docs/quality.md"
# Each pass allocates the attention cache anew, and in a virtual machine fresh pages are slow.
KEEP_MEMORY = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", "arena_max=1", "mmap_max=0", f"trim_threshold={2**32}")
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    add = parser.add_argument
    names = list(dict.fromkeys(each.name for contenders in CONTENDERS.values() for each in contenders))
    add("--part", choices=PARTS, default="test", help="tune on train, and report on test")
    add("--models", nargs="+", default=["granite-lean", "smol360-lean"], help="folders of .cache/onnx")
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    add("--contenders", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    add("--limit", type=int, help="use only the first N rows of each job")
    add(
        "--threads", type=int, default=1, help="for the model; 1 by default, so that runs can share a machine"
    )
    add("--tables", action="store_true", help="run nothing, and print the tables of the latest runs")
    add("--publish", action="store_true", help="as --tables, and put them into docs/quality.md")
    arguments = parser.parse_args()

    arguments.tables |= arguments.publish
    if not arguments.tables and not Path(os.environ.get("CORPUS", ""), CORPUS_FILE).is_file():
        parser.error(f"CORPUS must name a folder that holds {CORPUS_FILE} and jobs/")
    if arguments.threads < 1 or (arguments.limit is not None and arguments.limit < 1):
        parser.error("--limit and --threads must be at least 1")
    if arguments.publish and arguments.part != "test":
        parser.error("only the test part is published")
    return arguments


def chosen_entries(arguments: argparse.Namespace) -> list[Entry]:
    return [
        Entry(model, job, contender, arguments.part)
        for model in arguments.models
        for job in arguments.jobs
        # SmolLM2 is not trained to call tools.
        if JOBS[job] != "calls" or model.startswith("granite")
        for contender in CONTENDERS[JOBS[job]]
        if (
            contender.name in arguments.contenders
            if arguments.contenders
            else contender.by_default or arguments.tables
        )
    ]


def main() -> None:
    arguments = parse_arguments()
    os.environ["GLIBC_TUNABLES"] = KEEP_MEMORY
    entries, failures = chosen_entries(arguments), []
    for entry in [] if arguments.tables else list(entries):
        try:
            result = entry.run(arguments.limit, arguments.threads)
        except PackagingError as error:
            failures.append(f"{entry.name}: {error}")
            entries.remove(entry)
            continue
        write_page(HOME / f"{entry.name}.html", entry.name, [result])
        print(f"{entry.name}: F1 {result.figures['f1']:.1%}", file=sys.stderr)

    scored = [(entry, figures) for entry in entries if (figures := entry.figures())]
    if not scored:
        sys.exit("\n".join(failures) or "No run matches these models, jobs and contenders.")
    tables = render(scored)
    print(*tables.values(), sep="\n\n")
    with start_node() as node:
        build = node.code_digest
    if older := [entry.name for entry, figures in scored if figures["build"] != build]:
        print(f"These were measured on another build: {', '.join(older)}", file=sys.stderr)
    if arguments.publish:
        page = PAGE.read_text()
        PAGE.write_text(fill_page(page, tables))
        if unplaced := [name for name in tables if f"<!-- {name} -->" not in page]:
            print(f"{PAGE.name} has no marker for: {', '.join(unplaced)}", file=sys.stderr)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to go on.")
