"""The schemas, and the token sequences that every engine walks."""

import gzip
import json
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer

from tests.support.bundles import bundle_path, tokenizer_folder
from tests.support.paths import CACHE
from webconstrain import Bundle

CORPUS_FILE = "schemas.jsonl.gz"
MAX_TOKENS_PER_TEXT = 256


@dataclass(frozen=True)
class Case:
    name: str
    schema: str
    # A valid answer; empty if the corpus has none.
    text: str

    def token_ids(self, vocabulary: str) -> list[int]:
        return _tokenizer(vocabulary).encode(self.text, add_special_tokens=False).ids[:MAX_TOKENS_PER_TEXT]


def built_in_cases() -> list[Case]:
    entries = json.loads(Path(__file__).with_name("schemas.json").read_bytes())
    return [
        Case(name, json.dumps(entry["schema"]), json.dumps(entry["answer"], ensure_ascii=False))
        for name, entry in entries.items()
    ]


def corpus_cases(folder: Path) -> list[Case]:
    with gzip.open(folder / CORPUS_FILE) as lines:
        entries = [json.loads(line) for line in lines]
    return [
        Case(
            entry["name"],
            entry["schema"],
            next((test["text"] for test in entry["tests"] if test["valid"]), ""),
        )
        for entry in entries
    ]


def sample(cases: list[Case], count: int) -> list[Case]:
    """A seeded choice among the cases that have an answer. A smaller one is the start of a larger one."""
    answered = [case for case in cases if case.text]
    random.Random(0).shuffle(answered)
    return answered[:count]


def distinct(cases: list[Case], count: int) -> list[Case]:
    """`count` cases with different schemas. If there are too few, copies get an optional key each."""
    unique = sample(list({case.schema: case for case in cases}.values()), count)
    result = list(unique)
    while len(result) < count:
        case = unique[len(result) % len(unique)]
        schema = json.loads(case.schema)
        extra = {f"key{len(result)}": {"type": "string", "pattern": f"^{len(result)}[a-z]+$"}}
        schema["properties"] = {**schema.get("properties", {}), **extra}
        result.append(Case(f"{case.name}-{len(result)}", json.dumps(schema), case.text))
    return result


@cache
def vocabulary_file(name: str) -> Path:
    """Writes the `Vocabulary` of engines/engine.ts, which the peers start from."""
    bundle, tokenizer = Bundle.load(bundle_path(name)), _tokenizer(name)
    ids = range(bundle.vocab_size)
    spelled = [bundle.token_bytes(token_id).hex() for token_id in ids]
    vocabulary = {
        "tokens": [tokenizer.id_to_token(token_id) or "" for token_id in ids],
        "hex": spelled,
        "type": bundle.manifest.vocab_type,
        "stopTokenIds": list(bundle.stop_token_ids),
        "controlIds": [token_id for token_id in ids if not spelled[token_id]],
    }
    path = CACHE / "bench" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(vocabulary))
    return path


@cache
def _tokenizer(name: str) -> Tokenizer:
    return Tokenizer.from_file(str(tokenizer_folder(name) / "tokenizer.json"))
