"""A Llama that also takes images and sounds, by web-llm's older route and by a model manifest.

Its "encoders" read pixels and samples as token ids. Without the manifest it has only batch kernels.
"""

import hashlib
import json

from llama import WEIGHTED, Llama
from tvm import te
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn import op

# The fewest places that web-llm gives a Phi-3 Vision image: one that is five times as tall as it is wide.
IMAGE_SIZE = 937

SOUND = {"kind": "audio_decode", "format": "pcm_f32", "sample_rate_hz": 16000, "channels": 1}
PICTURE = {"kind": "image_decode", "format": "rgb_u8", "layout": "nhwc", "num_embeddings": 12}
FRAME = {"prefix_token_ids": [10], "placeholder_token_id": 11, "suffix_token_ids": [12]}
INPUTS = {
    "text": {"processor": "tokenizer"},
    "audio": {"processor": SOUND | {"min_samples": 1, "max_samples": 2000}, "adapter": "a", "prompt": FRAME},
    "image": {
        "processor": PICTURE | {"resize": {"mode": "stretch", "height": 2, "width": 2}},
        "adapter": "i",
        "prompt": FRAME,
    },
}
TASKS = {"chat.completions": {"executor": "main", "inputs": INPUTS, "output": "text"}}
CANONICAL = json.dumps({"tasks": TASKS}, sort_keys=True, separators=(",", ":"))
INTERFACE = {"schema_version": 1, "interface_id": f"sha256:{hashlib.sha256(CANONICAL.encode()).hexdigest()}"}
PARAMETERS = {"parameter_schema_id": f"sha256:{'0' * 64}"}

MANIFEST = INTERFACE | {
    "schema": "mlc.model-package",
    "weights": {"manifest": "tensor-cache.json", **PARAMETERS},
    "tasks": TASKS,
}
PROGRAM = {
    "kind": "token_generation",
    "exports": {
        "embed_tokens": "embed",
        "create_kv_cache": "create_tir_paged_kv_cache",
        "prefill_embeds": "prefill",
        "decode_embeds": "batch_decode",
    },
    "adapters": {"a": "hear", "i": "see"},
    "adapter_dtypes": {"i": "uint32"},
}
RESOURCES = {
    "required_features": [],
    "max_storage_buffer_binding_size": 0,
    "estimated_device_memory_bytes": 0,
}
ARTIFACT = {
    "schema": "mlc.compiled-program",
    "programs": {"main": PROGRAM},
    "resources": RESOURCES,
    **INTERFACE,
    **PARAMETERS,
}


def first_pixel(pixels):
    return te.compute((IMAGE_SIZE,), lambda place: pixels[0, 0, 0, place % 3].astype("int32"))


class MediaLlama(Llama):
    def batch_decode(self, hidden, cache):
        return self.prefill(hidden, cache)

    def image_embed(self, pixels, height, width, crop_rows, crop_columns):
        return self.embed(op.tensor_expr_op(first_pixel, "first_pixel", [pixels]))

    def see(self, pixels):
        return self.embed(op.reshape(pixels, (12,)).astype("int32"))

    def hear(self, samples):
        return self.embed((samples * samples * 1000).astype("int32"))

    def functions(self):
        tensor, functions = nn.spec.Tensor, super().functions()
        sizes = dict.fromkeys(["height", "width", "crop_rows", "crop_columns"], int)
        functions["batch_decode"] = functions.pop("decode")
        return functions | {
            "image_embed": {"pixels": tensor([1, "rows", "columns", 3], "uint32"), **sizes, **WEIGHTED},
            "see": {"pixels": tensor([1, 2, 2, 3], "uint32"), **WEIGHTED},
            "hear": {"samples": tensor(["sample_count"], "float32"), **WEIGHTED},
        }
