"""`webconstrain export`, against transformers on tiny random models."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from tests.support.bundles import tokenizer_folder
from webconstrain import PackagingError
from webconstrain.export import export_model

SIZES = {"vocab_size": 300, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2}
SHAPE = SIZES | {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.1}
GRANITE = {
    "attention_multiplier": 0.5,
    "embedding_multiplier": 3,
    "residual_multiplier": 0.7,
    "logits_scaling": 2,
}
NO_EXPERTS = {"num_local_experts": 0, "layer_types": ["attention"] * 2, "position_embedding_type": "rope"}
CONFIGS = {
    "llama": {"head_dim": 32, "rope_parameters": {"rope_type": "default", "rope_theta": 50}},
    "granite": GRANITE,
    "granitemoehybrid": GRANITE | NO_EXPERTS | {"shared_intermediate_size": 96, "tie_word_embeddings": True},
}
IDS = np.arange(20, 44)[None]


def saved_model(folder, kind="llama", dtype=torch.float32):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **SHAPE, **CONFIGS[kind])
    )
    for name, gains in model.named_parameters():
        if "norm" in name:
            torch.nn.init.uniform_(gains, 0.5, 1.5)
    model.to(dtype).save_pretrained(folder, max_shard_size="200KB")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(tokenizer_folder("smollm2") / name, folder)
    return model.float().eval()


def run(session, ids, mask, past=None, keep=0):
    caches = session.get_inputs()[3:]
    past = past or [np.zeros((len(ids), each.shape[1], 0, each.shape[3]), np.float32) for each in caches]
    inputs = {"input_ids": ids, "attention_mask": mask, "num_logits_to_keep": np.array(keep)}
    logits, *present = session.run(
        None, inputs | {each.name: t for each, t in zip(caches, past, strict=True)}
    )
    return logits, present


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_logits_are_those_of_transformers_whole_in_passes_and_padded(tmp_path, kind):
    expected = saved_model(tmp_path / "in", kind, torch.bfloat16)(torch.tensor(IDS)).logits.detach().numpy()
    export_model(str(tmp_path / "in"), tmp_path / "out")
    session = onnxruntime.InferenceSession(tmp_path / "out/onnx/model_quantized.onnx")
    ones = np.ones_like(IDS)

    whole, _ = run(session, IDS, ones)
    _, past = run(session, IDS[:, :10], ones[:, :10])
    last, _ = run(session, IDS[:, 10:], ones, past, keep=3)
    padded, _ = run(session, np.pad(IDS, [(0, 0), (5, 0)]), np.pad(ones, [(0, 0), (5, 0)]))
    for logits in (whole, last, padded[:, 5:]):
        wanted = expected[:, -logits.shape[1] :]
        assert np.linalg.norm(logits - wanted) < 0.06 * np.linalg.norm(wanted)


def edit_config(**fields):
    def edit(folder):
        path = folder / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))

    return edit


def add_bias(folder):
    path = next(folder.glob("*.safetensors"))
    save_file(load_file(path) | {"model.layers.0.self_attn.q_proj.bias": np.ones(4, np.float32)}, path)


@pytest.mark.parametrize(
    ("damage", "code", "cause"),
    [
        (edit_config(model_type="gemma3"), "unsupported-model", "gemma3"),
        (edit_config(rope_parameters={"rope_type": "llama3"}), "unsupported-model", "rope_type"),
        (edit_config(num_hidden_layers=3), "unsupported-model", "lacks the tensor model.layers.2"),
        (edit_config(hidden_size="wide"), "malformed", "hidden_size"),
        (add_bias, "unsupported-model", "q_proj.bias"),
        (lambda folder: next(folder.glob("*.safetensors")).write_text("version"), "malformed", "safetensors"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "not-found", "tokenizer.json"),
        (lambda folder: (folder.parent / "out").mkdir(), "unwritable", "exists"),
    ],
)
def test_what_would_come_out_wrong_is_refused(tmp_path, damage, code, cause):
    saved_model(tmp_path / "in")
    damage(tmp_path / "in")
    with pytest.raises(PackagingError, match=cause) as refusal:
        export_model(str(tmp_path / "in"), tmp_path / "out")
    assert refusal.value.code == code
    assert not list(tmp_path.glob("out/*"))
