"""Native llguidance and xgrammar on one thread, behind the commands of schemas.ts."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

# A compiled schema makes steppers. A stepper is the pair of functions (mask, accept).
Stepper = tuple[Callable[[], Any], Callable[[int], bool]]
Compile = Callable[[str], Callable[[], Stepper]]


def load_xgrammar(vocabulary: dict[str, Any], _tokenizer_file: str) -> Compile:
    import xgrammar

    info = xgrammar.TokenizerInfo(
        vocabulary["tokens"],
        xgrammar.VocabType[vocabulary["type"].upper()],
        stop_token_ids=vocabulary["stopTokenIds"],
    )
    compiler = xgrammar.GrammarCompiler(info, max_threads=1)
    mask = xgrammar.allocate_token_bitmask(1, info.vocab_size)

    def compile_schema(schema: str) -> Callable[[], Stepper]:
        grammar = compiler.compile_json_schema(schema)

        def start() -> Stepper:
            matcher = xgrammar.GrammarMatcher(grammar)
            return lambda: matcher.fill_next_token_bitmask(mask), matcher.accept_token

        return start

    return compile_schema


def load_llguidance(vocabulary: dict[str, Any], tokenizer_file: str) -> Compile:
    from llguidance import LLMatcher, LLTokenizer

    size = len(vocabulary["tokens"])
    tokenizer = LLTokenizer(tokenizer_file, n_vocab=size, eos_token=vocabulary["stopTokenIds"][-1])
    mask = np.zeros((size + 31) // 32, dtype=np.int32)
    address = mask.ctypes.data

    def compile_schema(schema: str) -> Callable[[], Stepper]:
        matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_json_schema(schema), log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())

        def start() -> Stepper:
            matcher.reset()  # its caches live in the matcher, so this is its warm start
            return lambda: matcher.unsafe_compute_mask_ptr(address, mask.nbytes), matcher.consume_token

        return start

    return compile_schema


class Session:
    def __init__(self, setup: dict[str, Any]) -> None:
        load = {"xgrammar": load_xgrammar, "llguidance": load_llguidance}[setup["engine"]]
        vocabulary = json.loads(Path(setup["vocabularyFile"]).read_bytes())
        self._compile = load(vocabulary, setup["tokenizerFile"])
        self.compile_schema(setup["schema"])

    def compile_schema(self, schema: str) -> dict[str, Any]:
        self._start = self._cold = None  # frees the last grammar outside the timing
        began = perf_counter()
        try:
            self._start = self._compile(schema)
            self._cold = self._first_mask()
        except (RuntimeError, ValueError) as error:
            return {"ms": 1e3 * (perf_counter() - began), "refusal": str(error)[:200]}
        return {"ms": 1e3 * (perf_counter() - began)}

    def walk_tokens(self, ids: list[int]) -> list[float] | None:
        (mask, accept), self._cold = self._cold or self._first_mask(), None
        clock = [perf_counter()]
        for token_id in ids:
            if not accept(token_id):
                return None
            mask()
            clock.append(perf_counter())
        return (1e6 * np.diff(clock)).tolist()

    def _first_mask(self) -> Stepper:
        stepper = self._start()
        stepper[0]()
        return stepper


def main() -> None:
    session = Session(json.loads(sys.stdin.readline())["argument"])  # openEngine comes first
    print(json.dumps({"value": None}), flush=True)
    commands = {"compileSchema": session.compile_schema, "walkTokens": session.walk_tokens}
    for request in map(json.loads, sys.stdin):
        print(json.dumps({"value": commands[request["command"]](request["argument"])}), flush=True)


if __name__ == "__main__":
    main()
