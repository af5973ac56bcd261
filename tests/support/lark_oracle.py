"""Python's Lark as a judge and a writer of texts. It reads cases as JSON, and prints a result for each."""

import json
import random
import re
import sys
from re import _parser  # Python has no public way to walk a pattern.

from lark import Lark, UnexpectedInput

CHARS = "abcxyzAZ019_ \t\r\n\"'\\/*#.,-+(){}<>=é٣中"
MAX_DEPTH = 40


def sample(nodes, rng):
    """A text that is likely to match: assertions are passed over, and the judge has the last word."""
    text = ""
    for operator, value in nodes:
        kind = str(operator)
        if kind == "LITERAL":
            text += chr(value)
        elif kind == "SUBPATTERN":
            inner = sample(value[3], rng)
            text += inner.swapcase() if value[1] & re.IGNORECASE and rng.random() < 0.5 else inner
        elif kind == "BRANCH":
            text += sample(rng.choice(value[1]), rng)
        elif kind.endswith("REPEAT"):
            least, most, body = value
            text += "".join(sample(body, rng) for _ in range(rng.randint(least, min(most, least + 3))))
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            fits = re._compiler.compile(_parser.SubPattern(nodes.state, [(operator, value)])).match
            own = [chr(part[0]) for name, part in value if str(name) == "RANGE"] if kind == "IN" else []
            text += rng.choice([char for char in [*CHARS, *own] if fits(char)] or [""])
    return text


def writer(parser, rng):
    patterns = {terminal.name: _parser.parse(terminal.pattern.to_regexp()) for terminal in parser.terminals}
    expansions = {}
    for rule in parser.rules:
        expansions.setdefault(rule.origin.name, []).append([symbol.name for symbol in rule.expansion])
    heights = dict.fromkeys(patterns, 0)

    def height(names):
        return 1 + max((heights.get(name, MAX_DEPTH) for name in names), default=0)

    for _ in range(MAX_DEPTH):
        heights.update({name: min(map(height, options)) for name, options in expansions.items()})

    def write(name, freedom):
        if name in patterns:
            gaps = [rng.choice(parser.ignore_tokens) for _ in parser.ignore_tokens if rng.random() < 0.4]
            return "".join(sample(patterns[each], rng) for each in [*gaps, name])
        options = [names for names in expansions[name] if height(names) < MAX_DEPTH]
        names = rng.choice(options) if freedom > 0 else min(options, key=height)
        return "".join(write(each, freedom - (len(names) > 1) - 0.25) for each in names)

    return lambda: write("start", rng.randint(1, 5))


def accepts(parser, text):
    try:
        parser.parse(text)
    except UnexpectedInput:
        return False
    return True


def mutated(text, rng):
    place = rng.randint(0, len(text))
    return (
        text[:place]
        + rng.choice(["", rng.choice(text or "a"), rng.choice(CHARS)])
        + text[place + rng.randint(0, 1) :]
    )


def verdicts(case, seed):
    """On the given texts, on `count` that are written here, and on a mutation of each."""
    rng = random.Random(seed)
    # This lexer tries every length of a terminal, as a mask must.
    parser = Lark(case["lark"], lexer="dynamic_complete", ambiguity="forest")
    write = writer(parser, rng)
    texts = [*case["texts"], *(write()[:80] for _ in range(case["count"]))]
    return [
        [text, accepts(parser, text)]
        for text in dict.fromkeys([*texts, *(mutated(each, rng) for each in texts)])
    ]


if __name__ == "__main__":
    json.dump([verdicts(case, seed) for seed, case in enumerate(json.load(sys.stdin))], sys.stdout)
