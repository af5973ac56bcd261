"""Takes engines through schemas, and through the tokens of an answer to each."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing

from bench.hosts import CommandError, Host
from bench.rig import Rig
from bench.summary import Run
from bench.workload import Case

PASSES = ("cold_us", "warm_us")


def take_turns(engines: dict[str, Generator[Run]], seconds: float) -> dict[str, list[Run]]:
    """One schema each in turn, so that a change in the machine's speed falls on all alike.

    An engine drops out once it has taken `seconds`.
    """
    runs: dict[str, list[Run]] = {name: [] for name in engines}
    left = dict.fromkeys(engines, seconds)
    with ExitStack() as stack:
        for engine in engines.values():
            stack.enter_context(closing(engine))
        while left:
            for name in list(left):
                start = time.monotonic()
                run = next(engines[name], None)
                left[name] -= time.monotonic() - start
                if run:
                    runs[name].append(run)
                if not run or left[name] <= 0:
                    del left[name]
    return runs


def run_cases(
    rig: Rig,
    engine: str,
    vocabulary: str,
    cases: list[Case],
    passes: tuple[str, ...],
    seconds: float,
    idle_seconds: float,
) -> Generator[Run]:
    waiting = cases[::-1]
    while waiting:
        with rig.engine(engine, vocabulary) as (host, _):
            time.sleep(idle_seconds)
            while waiting:
                case = waiting.pop()
                run = _run_case(host, case, case.token_ids(vocabulary), passes, seconds)
                # web-xgrammar refuses by aborting its module.
                aborted = engine == "web-xgrammar" and run["outcome"] == "refused"
                if aborted or run["outcome"] in ("timed out", "failed"):
                    break
                yield run
            else:
                return
        # Only now, since a host that timed out would go on working through the others' turns.
        yield run


def _run_case(host: Host, case: Case, ids: list[int], passes: tuple[str, ...], seconds: float) -> Run:
    """A first mask that is not there in time counts as the limit. The walks share what is left of it."""
    run: Run = {"name": case.name, "first_mask_ms": 1e3 * seconds}
    try:
        compiled = host.call("compileSchema", case.schema, seconds)
        if "refusal" in compiled:
            refusal = {"refusal_ms": compiled["ms"], "message": compiled["refusal"]}
            return {"name": case.name, "outcome": "refused", **refusal}
        run["first_mask_ms"] = compiled["ms"]
        seconds -= compiled["ms"] / 1e3
        for name in passes:
            micros = host.call("walkTokens", ids, max(seconds, 0))
            if micros is None:
                return {**run, "outcome": "rejected"}
            run[name] = [round(value, 1) for value in micros]
            seconds -= sum(micros) / 1e6
    except TimeoutError:
        return {**run, "outcome": "timed out"}
    except CommandError as error:
        return {**run, "outcome": "failed", "message": str(error)[:200]}
    return {**run, "outcome": "finished"}
