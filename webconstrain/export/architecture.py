"""The models that can be exported: Llama's architecture, and Granite's, which adds four multipliers."""

from dataclasses import dataclass
from typing import Any

from pydantic import PositiveFloat, PositiveInt

from ..errors import PackagingError
from ..files import parse_json, validate

CONFIG = "config.json"
MODEL_TYPES = ("llama", "granite", "granitemoehybrid")
# What the graph assumes of a field, if the config has it.
_ASSUMED = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "num_local_experts": 0,
    "position_embedding_type": "rope",
    "partial_rotary_factor": 1,
    "rope_type": "default",
    "rope_scaling": None,
    "quantization_config": None,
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
    config = given | validate(given.get("rope_parameters") or {}, dict[str, Any], CONFIG)
    model_type = config.get("model_type")
    if model_type not in MODEL_TYPES:
        raise unsupported(f"{CONFIG} has the model_type {model_type!r}")
    for field, assumed in _ASSUMED.items():
        if config.get(field, assumed) != assumed:
            raise unsupported(f"{CONFIG} sets `{field}` to {config[field]!r}")
    return validate(
        {"attention_multiplier": None if model_type == "llama" else 1} | config, Architecture, CONFIG
    )


def unsupported(cause: str) -> PackagingError:
    return PackagingError(
        f"{cause}. `export` writes only plain Llama and Granite models, such as SmolLM2 and "
        'granite-4.0-350m. For another model, use a published ONNX file with dtype "q8".',
        code="unsupported-model",
    )
