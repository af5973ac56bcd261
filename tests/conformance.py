"""The Python half of `make conformance`: a second validator and real tokenizers. JSON in, JSON out."""

import json
import re
import sys
from decimal import Decimal, getcontext
from types import SimpleNamespace

import jsonschema
import regex
from tokenizers import Tokenizer

from tests.support.bundles import tokenizer_folder


def _search(pattern, text):
    """Closer to ECMAScript than `re.search`: it knows \\p{..}, and its \\d and \\w are ASCII."""
    pattern = re.sub(r"\\c([A-Za-z])", lambda match: chr(ord(match[1]) % 32), pattern)
    return regex.search(pattern, text, flags=0 if "\\p{" in pattern else regex.ASCII)


def validate(pairs):
    getcontext().prec = 2000
    jsonschema._keywords.re = jsonschema._utils.re = SimpleNamespace(search=_search)
    verdicts = []
    for schema_text, text in pairs:
        schema = json.loads(schema_text, parse_float=Decimal)
        validator = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)(schema)
        # Decimal, unlike float, also holds numbers such as 1e-999.
        error = next(validator.iter_errors(json.loads(text, parse_float=Decimal)), None)
        verdicts.append(error and f"{error.validator} at {error.json_path}")
    return verdicts


def tokenize(texts, name):
    tokenizer = Tokenizer.from_file(str(tokenizer_folder(name) / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    return [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    json.dump(
        {"validate": validate, "tokenize": tokenize}[command](json.load(sys.stdin), *arguments), sys.stdout
    )
