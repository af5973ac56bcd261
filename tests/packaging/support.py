"""Small helpers for the packaging tests."""

import hashlib
import json

import pytest

from tests.support.paths import ROOT
from webconstrain import PackagingError, package

TINY_MODEL = ROOT / "examples/tiny-model"
CONFIG = "mlc-chat-config.json"


def write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def update_json(path, **fields):
    """A field that is given as None is removed."""
    merged = (read_json(path) if path.exists() else {}) | fields
    write_json(path, {key: value for key, value in merged.items() if value is not None})


def tokens_of(bundle):
    return [bundle.token_bytes(token_id) for token_id in range(bundle.vocab_size)]


def digest(bundle):
    return hashlib.sha256("\n".join(token.hex() for token in tokens_of(bundle)).encode()).hexdigest()


def warning_codes(bundle):
    return [warning.code for warning in bundle.manifest.warnings]


def note_codes(bundle):
    return [note.code for note in bundle.manifest.notes]


def refusal(model, **options):
    with pytest.raises(PackagingError) as caught:
        package(model, **options)
    return caught.value


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
