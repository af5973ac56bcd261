"""The models that can be exported: Llama's architecture, and Granite's, which adds four multipliers."""

from dataclasses import dataclass
from typing import Any

from pydantic import PositiveFloat, PositiveInt

from ..errors import PackagingError
from ..files import malformed, parse_json, validate

CONFIG = "config.json"
# What the graph assumes of a field, if the config has it.
_ASSUMED = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "num_local_experts": 0,
    "position_embedding_type": "rope",
    "partial_rotary_factor": 1,
    "rope_type": "default",
    "quantization_config": None,
}
# Llama reads no multiplier, and Granite 4 has no positions unless its config says so.
_LLAMA = {
    "attention_multiplier": None,
    "embedding_multiplier": 1,
    "residual_multiplier": 1,
    "logits_scaling": 1,
}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "llama": {},
    "granite": {"attention_multiplier": 1},
    "granitemoehybrid": {"attention_multiplier": 1, "position_embedding_type": None},
}


@dataclass(frozen=True)
class Architecture:
    """The fields have the names and the defaults of config.json."""

    vocab_size: PositiveInt
    hidden_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    max_position_embeddings: PositiveInt = 2048
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    tie_word_embeddings: bool = False
    rms_norm_eps: PositiveFloat = 1e-6
    rope_theta: PositiveFloat = 10000
    attention_multiplier: PositiveFloat | None = None
    embedding_multiplier: PositiveFloat = 1
    residual_multiplier: PositiveFloat = 1
    logits_scaling: PositiveFloat = 1

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads


def read_architecture(data: bytes) -> Architecture:
    given = parse_json(data, dict[str, Any], CONFIG)
    model_type = str(given.get("model_type"))
    if model_type not in _DEFAULTS:
        raise unsupported(f"{CONFIG} has the model_type {model_type!r}")
    # Each of these has an older name.
    rope = validate(given.get("rope_scaling") or given.get("rope_parameters") or {}, dict[str, Any], CONFIG)
    config = _DEFAULTS[model_type] | given | {"rope_type": rope.get("type", "default")} | rope
    for field, assumed in _ASSUMED.items():
        if config.get(field, assumed) != assumed:
            raise unsupported(f"The model's `{field}` is {config[field]!r}")
    shape = validate(config | (_LLAMA if model_type == "llama" else {}), Architecture, CONFIG)
    if shape.num_attention_heads % shape.kv_heads:
        raise malformed(CONFIG, "has a `num_attention_heads` that is no multiple of `num_key_value_heads`")
    return shape


def unsupported(cause: str) -> PackagingError:
    return PackagingError(
        f"{cause}. `export` writes only plain Llama and Granite models, such as SmolLM2 and "
        'granite-4.0-350m. For another model, use a published ONNX file with dtype "q8".',
        code="unsupported-model",
    )
