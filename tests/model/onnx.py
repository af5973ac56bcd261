"""Chat models for Transformers.js, exported from their published weights and cached outside git.

`python -m tests.model.onnx NAME...` writes `.cache/onnx/NAME`. Load one with `env.localModelPath` set to
`.cache/onnx/` and `dtype: "q8"`. A lean model is what `webconstrain export` writes. The others are
like most published files: their weights are in blocks, and they give logits for every position.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from filelock import FileLock
from huggingface_hub import hf_hub_download

from tests.support.bundles import tokenizer_folder
from tests.support.onnx_model import write_onnx_model
from tests.support.paths import CACHE
from webconstrain.export import export_model

HOME = CACHE / "onnx"
REPOSITORIES = {
    "granite": "ibm-granite/granite-4.0-350m",
    "smol360": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smol135": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
LEAN_MODELS = {f"{name}-lean": repository for name, repository in REPOSITORIES.items()}
# Tiny, with random weights: with an attention cache, with none, with a recurrent state, and with Phi's rope.
RANDOM_MODELS = ["noise", "stateless", "recurrent", "long-rope"]
SETTINGS = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]
# The others keep their template in tokenizer_config.json.
TEMPLATE_FILES = {"granite": "chat_template.jinja"}


def onnx_model_folder(name: str) -> Path:
    """The model's folder, which appears whole or not at all. `webconstrain package` reads it too."""
    folder = HOME / name
    HOME.mkdir(parents=True, exist_ok=True)
    with FileLock(HOME / f"{name}.lock"):
        if folder.exists():
            return folder
        if name in LEAN_MODELS:
            export_model(LEAN_MODELS[name], folder)
            return folder
        with tempfile.TemporaryDirectory(dir=HOME) as scratch:
            source, draft = Path(scratch, "source"), Path(scratch, "draft")
            _build(name, source, Path(scratch, "export"), draft)
            draft.rename(folder)
    return folder


def _build(name: str, source: Path, work: Path, folder: Path) -> None:
    if name in ("stateless", "recurrent"):
        write_onnx_model(folder, tokenizer_folder("smollm2"), 49152, 2, recurrent=name == "recurrent")
        return
    if name in RANDOM_MODELS:
        _write_noise(source, has_long_rope=name == "long-rope")
    else:
        _download(name, source)
    # Eight bits, because plain rounding to four leaves models of this size unable to call a tool.
    precision = "fp32" if name in RANDOM_MODELS else "int8"
    _export_graph(source, work, precision, folder / "onnx/model_quantized.onnx")
    _copy_settings(source, folder)


def _write_noise(source: Path, has_long_rope: bool) -> None:
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig, Phi3Config

    sizes = {"vocab_size": 49152, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    # Large weights make every logit depend on the whole context, so that a stale cache shows.
    settings = sizes | heads | {"initializer_range": 0.3, "max_position_embeddings": 1024}
    config = LlamaConfig(**settings)
    if has_long_rope:
        # The real models change tables after 4,096 tokens. This limit is still above one pass of the engine.
        rope = {"type": "longrope", "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}
        tokens = {"eos_token_id": 2, "pad_token_id": 2}
        config = Phi3Config(**settings, **tokens, rope_parameters=rope, original_max_position_embeddings=280)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(source)
    for filename in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(tokenizer_folder("smollm2") / filename, source)


def _download(name: str, source: Path) -> None:
    source.mkdir()
    for filename in filter(None, ["model.safetensors", *SETTINGS, TEMPLATE_FILES.get(name)]):
        (source / filename).symlink_to(hf_hub_download(REPOSITORIES[name], filename))


def _export_graph(source: Path, work: Path, precision: str, target: Path) -> None:
    options = ["--input", source, "--output", work, "--cache_dir", work, "-p", precision, "-e", "cpu"]
    command = [sys.executable, "-m", "onnxruntime_genai.models.builder", *options]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"The ONNX export failed:\n{result.stderr}")

    # The exporter leaves the head size symbolic, and Transformers.js needs it to make an empty cache.
    config = json.loads((source / "config.json").read_text())
    model = onnx.load(work / "model.onnx")
    shapes = [value.type.tensor_type.shape for value in (*model.graph.input, *model.graph.output)]
    for axis in (axis for shape in shapes for axis in shape.dim if axis.dim_param == "kv_cache_dim"):
        axis.dim_value = config["hidden_size"] // config["num_attention_heads"]
    target.parent.mkdir(parents=True)
    onnx.save(model, target)


def _copy_settings(source: Path, folder: Path) -> None:
    for filename in SETTINGS:
        shutil.copyfile(source / filename, folder / filename)
    # That section describes the publisher's own exports, whose cache has another type.
    _edit_json(folder / "config.json", {"transformers.js_config": {"dtype": "q8"}})
    # Transformers.js reads a text model's template from the tokenizer's config alone.
    for template in source.glob("*.jinja"):
        _edit_json(folder / "tokenizer_config.json", {"chat_template": template.read_text()})


def _edit_json(path: Path, changes: dict[str, object]) -> None:
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.model.onnx", description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*REPOSITORIES, *LEAN_MODELS, *RANDOM_MODELS])
    for model_name in parser.parse_args().names:
        print(onnx_model_folder(model_name))
