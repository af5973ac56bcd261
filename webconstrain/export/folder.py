"""Writes the folder that Transformers.js loads."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ..errors import PackagingError
from ..files import ModelFiles, decode_text, exists, local_path
from ..model.chat_templates import JINJA_FILE
from ..model.hub import download_files
from ..model.reader import repository_of
from .architecture import CONFIG, read_architecture
from .checkpoint import WEIGHT_FILES, Checkpoint
from .graph import build_model

TOKENIZER, TOKENIZER_CONFIG, GENERATION_CONFIG = (
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
)
SETTINGS = [CONFIG, TOKENIZER, TOKENIZER_CONFIG, GENERATION_CONFIG, JINJA_FILE]
# Transformers.js's name for the file of dtype "q8".
GRAPH = "onnx/model_quantized.onnx"


def export_model(model: str, output: Path) -> None:
    """`output` appears whole or not at all, and replaces nothing."""
    if exists(output):
        raise PackagingError(
            f"{output} exists. Delete it, or choose another folder with -o.", code="unwritable"
        )
    # The weights are downloaded only once the other files have passed.
    settings = _settings(ModelFiles.in_folder(_folder_of(model, SETTINGS)))
    shape = read_architecture(settings[CONFIG])
    with Checkpoint(_folder_of(model, WEIGHT_FILES), shape) as checkpoint:
        graph = build_model(shape, checkpoint.read)
        checkpoint.refuse_unread()
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".export-") as scratch:
            draft = Path(scratch, "model")
            (draft / GRAPH).parent.mkdir(parents=True)
            for name, content in (settings | {GRAPH: graph.SerializeToString()}).items():
                (draft / name).write_bytes(content)
            draft.rename(output)
    except OSError as error:
        message = f"Cannot write the model to {output}: {error.strerror}. Choose another folder with -o."
        raise PackagingError(message, code="unwritable") from error


def _folder_of(model: str, patterns: list[str]) -> Path:
    path = local_path(model, code="not-found")
    if not exists(path) and (repository := repository_of(model)):
        return download_files(*repository, patterns)
    if not os.path.isdir(path):  # noqa: PTH112 (pathlib's raises on a name that is too long)
        message = f"{model} is no folder. Give the folder that holds {CONFIG}, or an id such as owner/name."
        raise PackagingError(message, code="not-found")
    return path


def _settings(files: ModelFiles) -> dict[str, bytes]:
    for name in (CONFIG, TOKENIZER, TOKENIZER_CONFIG):
        if name not in files:
            message = (
                f"{files.place} has no {name}. Give a model and its tokenizer as transformers saves them."
            )
            raise PackagingError(message, code="not-found")
    parsed = {name: files.optional_json(name, dict[str, Any]) for name in SETTINGS if name != JINJA_FILE}
    # A publisher's own section describes other files. The mark tells the engine that this one is for a CPU.
    parsed[CONFIG] |= {"transformers.js_config": {"dtype": "q8"}, "webconstrain_export": True}
    # Transformers.js reads a text model's template from the tokenizer's config alone.
    if JINJA_FILE in files:
        parsed[TOKENIZER_CONFIG]["chat_template"] = decode_text(files.read(JINJA_FILE), JINJA_FILE)
    return {name: json.dumps(value).encode() for name, value in parsed.items()}
