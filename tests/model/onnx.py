"""Chat models for Transformers.js, exported from their published weights and cached outside git.

`python -m tests.model.onnx NAME...` writes `.cache/onnx/NAME`. Load one with `env.localModelPath` set to
`.cache/onnx/` and `dtype: "q8"`. Its graph gives logits for every position.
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

from tests.model.integer_graph import use_integers
from tests.support.bundles import tokenizer_folder
from tests.support.onnx_model import write_onnx_model
from tests.support.paths import CACHE

HOME = CACHE / "onnx"
REPOSITORIES = {
    "granite": "ibm-granite/granite-4.0-350m",
    "smol360": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smol135": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
# Tiny, with random weights: with an attention cache, with none, with a recurrent state, and with Phi's rope.
RANDOM_MODELS = ["noise", "stateless", "recurrent", "long-rope"]
SETTINGS = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]
# The others keep their template in tokenizer_config.json.
TEMPLATE_FILES = {"granite": "chat_template.jinja"}


def onnx_model_folder(name: str, *, lean: bool = False) -> Path:
    """The model's folder, which appears whole or not at all. `webconstrain package` reads it too.

    A `lean` graph reads a prompt faster: it multiplies integers, and takes `num_logits_to_keep`.
    """
    folder = HOME / (f"{name}-lean" if lean else name)
    HOME.mkdir(parents=True, exist_ok=True)
    with FileLock(HOME / f"{folder.name}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=HOME) as scratch:
                source, draft = Path(scratch, "source"), Path(scratch, "draft")
                _build(name, source, Path(scratch, "export"), draft, lean)
                draft.rename(folder)
    return folder


def _build(name: str, source: Path, work: Path, folder: Path, lean: bool) -> None:
    if name in ("stateless", "recurrent"):
        write_onnx_model(folder, tokenizer_folder("smollm2"), 49152, 2, recurrent=name == "recurrent")
        return
    if name in RANDOM_MODELS:
        _write_noise(source, has_long_rope=name == "long-rope")
    else:
        _download(name, source)
    # Eight bits, because plain rounding to four leaves models of this size unable to call a tool.
    precision = "fp32" if name in RANDOM_MODELS or lean else "int8"
    _export_graph(source, work, precision, folder / "onnx/model_quantized.onnx", lean)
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


def _export_graph(source: Path, work: Path, precision: str, target: Path, lean: bool) -> None:
    options = ["--input", source, "--output", work, "--cache_dir", work, "-p", precision, "-e", "cpu"]
    options += ["--extra_options", "shared_embeddings=false"] if lean else []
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
    if lean:
        _keep_last_logits(model.graph)
        use_integers(model.graph)
    target.parent.mkdir(parents=True)
    onnx.save(model, target)


def _keep_last_logits(graph: onnx.GraphProto) -> None:
    """Slices the positions that reach the output layer. To Transformers.js, a count of 0 means all."""
    position, head = next(
        (i, node) for i, node in enumerate(graph.node) if node.op_type == "MatMul" and "lm_head" in node.name
    )
    added = onnx.parser.parse_graph(f"""keep (int64 num_logits_to_keep) => (float kept) {{
        minus_one = Constant<value_ints = [-1]>()
        last = Constant<value_ints = [{2**31}]>()
        position_axis = Constant<value_ints = [1]>()
        first = Mul(num_logits_to_keep, minus_one)
        kept = Slice("{head.input[0]}", first, last, position_axis)
    }}""")
    head.input[0] = "kept"
    graph.input.extend(added.input)
    for node in reversed(added.node):
        graph.node.insert(position, node)
    # The shapes on record would tie the logits to the input's length.
    del graph.value_info[:]
    graph.output[0].type.tensor_type.shape.dim[1].dim_param = "kept_length"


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
    parser.add_argument("names", nargs="+", choices=[*REPOSITORIES, *RANDOM_MODELS])
    for model_name in parser.parse_args().names:
        print(onnx_model_folder(model_name))
