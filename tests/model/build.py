"""Assembles a model folder: compiled library, weights, tokenizer and chat config."""

import fcntl
import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from tests.model import toolchain, weights

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
COMPILER = Path(__file__).parent / "compiler"

ONE_LAYER = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
}

# What each model changes in SmolLM2's config.json.
MODELS = {
    "tiny": ONE_LAYER,
    "wide": ONE_LAYER | {"vocab_size": 151936},
    "media": ONE_LAYER | {"takes_media": True, "prefill_chunk_size": 1024},
    "smol": {},
}
DEFAULTS = {"takes_media": False, "prefill_chunk_size": 128}


def download(filename: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, filename))


def chat_config(vocab_size: int) -> dict[str, Any]:
    return {
        "model_type": "llama",
        "vocab_size": vocab_size,
        "context_window_size": 1024,
        "sliding_window_size": -1,
        "attention_sink_size": -1,
        "temperature": 1.0,
        "top_p": 1.0,
        "repetition_penalty": 1.0,
        "frequency_penalty": 0.0,
        "presence_penalty": 0.0,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "tokenizer_files": ["tokenizer.json"],
        "tokenizer_info": {
            "token_postproc_method": "byte_level",
            "prepend_space_in_encode": False,
            "strip_space_in_decode": False,
        },
        "conv_template": {
            "name": "chatml",
            "system_template": "<|im_start|>system\n{system_message}<|im_end|>\n",
            "system_message": "You are helpful.",
            "add_role_after_system_message": True,
            "roles": {"user": "<|im_start|>user", "assistant": "<|im_start|>assistant"},
            "role_templates": {"user": "{user_message}", "assistant": "{assistant_message}"},
            "role_content_sep": "\n",
            "role_empty_sep": "\n",
            "seps": ["<|im_end|>\n"],
            "stop_str": ["<|im_end|>"],
            "stop_token_ids": [2],
        },
    }


def assemble(name: str, folder: Path) -> None:
    toolchain.prepare()
    config = json.loads(download("config.json").read_text()) | DEFAULTS | MODELS[name]
    work = folder / "work"
    work.mkdir(parents=True)
    (work / "config.json").write_text(json.dumps(config))
    toolchain.run(toolchain.TVM / "bin/python", COMPILER / "main.py", work)
    toolchain.link(sorted(work.glob("*.o")), folder / "model.wasm")

    shapes = json.loads((work / "parameters.json").read_text())
    tensors = weights.read(download("model.safetensors")) if name == "smol" else weights.noise(shapes)
    weights.write_tensor_cache(folder, shapes, tensors)
    shutil.copyfile(download("tokenizer.json"), folder / "tokenizer.json")
    (folder / "mlc-chat-config.json").write_text(json.dumps(chat_config(config["vocab_size"]), indent=2))
    shutil.rmtree(work)

    # web-llm appends the hub's "resolve/main/" to a model's URL.
    (folder / "resolve").mkdir()
    (folder / "resolve/main").symlink_to("..")


def build_model(name: str) -> Path:
    """The folder's name holds a digest of the code that made it, so an edit rebuilds the model."""
    sources = [Path(__file__), Path(weights.__file__), *sorted(COMPILER.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
    folder = toolchain.HOME / f"{name}-{digest}"
    if folder.exists():
        return folder
    toolchain.HOME.mkdir(parents=True, exist_ok=True)
    with (toolchain.HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = toolchain.HOME / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            assemble(name, draft)
            draft.rename(folder)
    return folder
