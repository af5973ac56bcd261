"""Which of a folder's files web-llm or Transformers.js would load, and whether they have changed."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from .responses import file_within

MLC_CONFIG = "mlc-chat-config.json"
TOKENIZER_FILES = (
    "added_tokens.json",
    "merges.txt",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "vocab.json",
)
CONFIGS = ("config.json", "generation_config.json", "chat_template.jinja", "chat_template.json")
_MLC_NAMES = (
    MLC_CONFIG,
    "tensor-cache.json",
    "mlc-model-manifest.json",
    "chat_template.jinja",
    *TOKENIZER_FILES,
)
_MLC_PATTERN = re.compile(r"params_shard_\d+\.bin|ndarray-cache\.json|[^/]+\.wasm")
# Transformers.js's name for each precision, and the suffix of its file. The page offers them in this order.
ONNX_SUFFIXES = {
    "q8": "_quantized",
    "q4": "_q4",
    "q4f16": "_q4f16",
    "fp16": "_fp16",
    "fp32": "",
    "int8": "_int8",
    "uint8": "_uint8",
    "bnb4": "_bnb4",
}


def mlc_file(folder: Path, relative: str) -> Path | None:
    """Folders that are not MLC folders give none."""
    is_models = relative in _MLC_NAMES or _MLC_PATTERN.fullmatch(relative) or relative in _shard_names(folder)
    return _in_mlc_folder(folder, relative) if is_models else None


def mlc_files(folder: Path) -> list[Path]:
    names = [*_MLC_NAMES, *_shard_names(folder)]
    return [path for name in names if (path := _in_mlc_folder(folder, name))]


def _in_mlc_folder(folder: Path, relative: str) -> Path | None:
    if not (folder / MLC_CONFIG).is_file():
        return None
    path = file_within(folder, relative)
    if path is None and relative == "tensor-cache.json":  # older folders have it by its former name
        return file_within(folder, "ndarray-cache.json")
    return path


def _shard_names(folder: Path) -> list[str]:
    if not (index := _in_mlc_folder(folder, "tensor-cache.json")):
        return []
    try:
        return [str(record["dataPath"]) for record in json.loads(index.read_bytes())["records"]]
    except (OSError, ValueError, LookupError, TypeError):  # web-llm will say what is wrong with it
        return []


def onnx_files(folder: Path) -> dict[str, Path]:
    """By the names that Transformers.js asks for. The graphs may be in `onnx/` or beside the config."""
    graphs = {
        f"onnx/{found.name}": path
        for pattern in ("model*.onnx*", "onnx/model*.onnx*")
        for found in sorted(folder.glob(pattern))
        if onnx_dtype(found.name) and (path := file_within(folder, found.relative_to(folder).as_posix()))
    }
    others = {name: path for name in (*CONFIGS, *TOKENIZER_FILES) if (path := file_within(folder, name))}
    return graphs | others if graphs and "config.json" in others else {}


def onnx_dtype(name: str) -> str | None:
    """Of a graph, or of a file that holds its weights: `model_q4.onnx_data`, then `model_q4.onnx_data_1`."""
    graph = name.partition(".onnx_data")[0].removesuffix(".onnx")
    return next((dtype for dtype, suffix in ONNX_SUFFIXES.items() if graph == f"model{suffix}"), None)


def onnx_options(files: dict[str, Path]) -> dict[str, object]:
    graphs = {dtype: f"model{suffix}.onnx" for dtype, suffix in ONNX_SUFFIXES.items()}
    counts = {
        graph: sum(name.startswith(f"onnx/{graph}_data") for name in files) for graph in graphs.values()
    }
    return {
        "dtypes": [dtype for dtype, graph in graphs.items() if f"onnx/{graph}" in files],
        "external_data": {graph: count for graph, count in counts.items() if count},
    }


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes when one of the files is written, added or removed."""
    digest = hashlib.sha256()
    for path in paths:
        try:
            status = path.stat()
        except OSError:  # a dangling link, or a file that was just removed
            continue
        if not path.is_dir():
            digest.update(repr((path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()[:12]
