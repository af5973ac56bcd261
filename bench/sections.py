"""The measurements. Each section gives plain data, which is all that the summary reads."""

import gzip
import math
import re
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import product, takewhile
from typing import Any

from bench.report import VOCABULARIES
from bench.requests import (
    ModelSetup,
    measure_files,
    measure_quick_start,
    measure_request_memory,
    measure_requests,
)
from bench.rig import MODULES, Rig, bundle_files, module_files
from bench.summary import OURS, Run
from bench.walks import PASSES, run_cases, take_turns
from bench.web_llm import measure_web_llm
from bench.workload import Case, distinct, sample
from tests.support.paths import WEB

# A limit on words, as real schemas write it. Each of its 499 states admits much of the vocabulary.
WIDE_REGEX = r"(?:\S+\s+){0,249}\S+"
MEMORY_SCHEMAS = 1000
# These fit the tiny model's window.
SHORT_SCHEMA_LENGTH = 1000
PATTERN_SCHEMAS = 40
# Only a software adapter needs this long.
PATTERN_SECONDS = 50
COLD_STARTS = 5
# An app loads its model between the bundle and the first request. Only webconstrain works meanwhile.
IDLE_SECONDS = 3
# A peer that times out on most schemas gets no more of them after this long on one vocabulary.
ENGINE_SECONDS = 150


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    sample_size: int
    vocabularies: list[str]
    engines: list[str]
    seconds_per_schema: float
    quick: bool = False
    seconds_per_task: float = 180
    model: ModelSetup = field(default_factory=ModelSetup)

    def runs(
        self, rig: Rig, engine: str, vocabulary: str, cases: list[Case], passes: tuple[str, ...] = PASSES
    ) -> Generator[Run]:
        idle_seconds = IDLE_SECONDS if engine.startswith(OURS) and not self.quick else 0
        return run_cases(rig, engine, vocabulary, cases, passes, self.seconds_per_schema, idle_seconds)


def cold_page(rig: Rig, plan: Plan) -> dict[str, Any]:
    def cold_ms(engine: str, vocabulary: str) -> float | None:
        with rig.engine(engine, vocabulary) as (_, milliseconds):
            return milliseconds

    repeats = 1 if plan.quick else COLD_STARTS
    engines = [name for name in plan.engines if name in MODULES and name != "webconstrain-budget"]
    times = {vocabulary: {engine: [] for engine in engines} for vocabulary in plan.vocabularies}
    for vocabulary, _, engine in product(plan.vocabularies, range(repeats), engines):
        times[vocabulary][engine].append(cold_ms(engine, vocabulary))
    return times


def schemas(rig: Rig, plan: Plan) -> dict[str, Any]:
    cases = sample(plan.cases, plan.sample_size)
    return {
        vocabulary: take_turns(
            {engine: plan.runs(rig, engine, vocabulary, cases) for engine in plan.engines}, ENGINE_SECONDS
        )
        for vocabulary in plan.vocabularies
    }


def schemas_in_node(rig: Rig, plan: Plan) -> dict[str, Any]:
    engines = [name for name in plan.engines if name in (OURS, "web-xgrammar")]
    return schemas(replace(rig, browser=None), replace(plan, engines=engines))


def corpus(rig: Rig, plan: Plan) -> list[dict[str, Any]]:
    cases = sample(plan.cases, 75) if plan.quick else plan.cases
    return list(plan.runs(rig, OURS, "llama3", cases, passes=("cold_us",)))


def download(_rig: Rig, plan: Plan) -> dict[str, int]:
    def gzipped(paths) -> int:
        return sum(len(gzip.compress(path.read_bytes())) for path in paths)

    peer = WEB / "node_modules/@huggingface/transformers-structured-output/dist/index.js"
    core = MODULES["webconstrain"]
    hosts = {name: module_files(core.with_name(f"{name}.js")) for name in ("transformers", "web-llm")}
    return {
        "`webconstrain`": gzipped(module_files(core)),
        **{f"`webconstrain/{name}`": gzipped(files) for name, files in hosts.items()},
        "web-xgrammar": gzipped([MODULES["web-xgrammar"]]),
        "structured-output": gzipped([peer]),
        **{f"A bundle for {VOCABULARIES[name]}": gzipped(bundle_files(name)) for name in plan.vocabularies},
    }


def memory(rig: Rig, plan: Plan) -> list[tuple[int, int]]:
    with rig.engine("webconstrain", "gemma3") as (host, _):
        points = [(0, host.heap_bytes())]
        cases = distinct(plan.cases, MEMORY_SCHEMAS // 20 if plan.quick else MEMORY_SCHEMAS)
        for count, case in enumerate(cases, start=1):
            if "refusal" not in host.call("compileSchema", case.schema):
                host.call("walkTokens", case.token_ids("gemma3"))
            if count % (len(cases) // 10) == 0:
                points.append((count, host.heap_bytes()))
        return points


def request_memory(rig: Rig, plan: Plan) -> list[tuple[int, int]]:
    short = [case for case in plan.cases if len(case.schema) <= SHORT_SCHEMA_LENGTH]
    return measure_request_memory(
        rig, distinct(short, MEMORY_SCHEMAS // 20 if plan.quick else MEMORY_SCHEMAS)
    )


def gpu(rig: Rig, plan: Plan) -> dict[str, Any] | None:
    bundle_url = rig.bundle_url("llama3")
    with closing(rig.new_host()) as host:
        adapter = host.call("openGpu", {"bundleUrl": bundle_url, "path": "gpu"})
        if adapter is None:
            return None
        counts, repeats = ([1, 64], 3) if adapter["software"] else ([1, 64, 448], 11)
        request = {"regex": WIDE_REGEX, "repeats": repeats}
        result = {
            "adapter": adapter,
            "classification": [host.call("timeClassification", {**request, "states": n}) for n in counts],
            "masking": host.call("timeMasking", {"regex": "[a-z ]+", "repeats": 51}),
        }
    heavy = [case for case in plan.cases if len(re.findall(r'"(?:pattern|format)": ?"', case.schema)) >= 2]
    cases = sample(heavy, min(PATTERN_SCHEMAS, plan.sample_size))
    on_gpu = _walk_classified(rig, "gpu", cases, seconds=PATTERN_SECONDS)
    on_cpu = _walk_classified(rig, "cpu", cases[: len(on_gpu)], seconds=math.inf)
    return {**result, "walks": {"cpu": list(filter(None, on_cpu)), "gpu": list(filter(None, on_gpu))}}


def _walk_classified(rig: Rig, path: str, cases: list[Case], seconds: float) -> list[dict[str, Any] | None]:
    """Starts no case after `seconds`. The host is new, since grammars share their bundle's cache."""
    walks = []
    with closing(rig.new_host()) as host:
        host.call("openGpu", {"bundleUrl": rig.bundle_url("llama3"), "path": path})
        deadline = time.monotonic() + seconds
        for case in takewhile(lambda _: time.monotonic() < deadline, cases):
            walks.append(
                host.call("walkClassified", {"schema": case.schema, "ids": case.token_ids("llama3")})
            )
    return walks


SECTIONS: dict[str, Callable[[Rig, Plan], Any]] = {
    "requests": lambda rig, plan: measure_requests(rig, plan.model, plan.seconds_per_task),
    "quick-start": lambda rig, plan: [
        measure_quick_start(rig) for _ in range(1 if plan.quick else COLD_STARTS)
    ],
    "files": lambda rig, _plan: measure_files(rig),
    "cold": cold_page,
    "schemas": schemas,
    "schemas-node": schemas_in_node,
    "corpus": corpus,
    "download": download,
    "memory": memory,
    "request-memory": request_memory,
    "gpu": gpu,
    "web-llm": lambda rig, plan: measure_web_llm(rig, rounds=1 if plan.quick else 3),
}
