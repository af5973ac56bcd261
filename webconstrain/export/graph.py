"""Builds a model's ONNX graph from the operators that are fast in ONNX Runtime's wasm build.

That rules out two which exporters usually write. `MatMulNBits` unpacks all its weights in every pass, and
`GroupQueryAttention` is slow on passes of several tokens.
"""

from typing import Any, Protocol

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from .architecture import Architecture

Array = NDArray[Any]

# Mixing this many channels spreads the few huge ones over the others, so that 8 bits are enough for all.
MIXED = 32
# Signed weights would overflow in the native runtime's products, on processors that lack VNNI.
ZERO = np.uint8(128)
_CONTRIBUTED = ("FusedMatMul", "MatMulIntegerToFloat", "RotaryEmbedding")


class Weights(Protocol):
    def __call__(self, name: str, *sizes: int | None) -> Array:
        """A tensor by its name in Llama's checkpoints, less `.weight`. A size of None may be any."""


def build_model(shape: Architecture, weights: Weights) -> onnx.ModelProto:
    return _Decoder(shape, weights).model()


def _mixer() -> Array:
    """A Hadamard matrix, which is its own inverse."""
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < MIXED:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / np.float32(MIXED**0.5)


class _Graph:
    """Values are named by strings. Any other argument of an operator becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, TensorProto] = {}
        self._mixer = self.constant(_mixer())

    def constant(self, value: object) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        # Small ones are shared, since the runtime's start-up grows with their number.
        name = f"{array.dtype} {array.tolist()}" if array.size <= 4 else f"tensor{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(array, name)
        return name

    def op(self, kind: str, *arguments: object, named: str = "", **attributes: Any) -> str:
        inputs = [each if isinstance(each, str) else self.constant(each) for each in arguments]
        output = named or f"{kind}{len(self.nodes)}"
        domain = "com.microsoft" if kind in _CONTRIBUTED else None
        self.nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def mix(self, x: str) -> str:
        blocks = self.op("Reshape", x, [0, 0, -1, MIXED])
        return self.op("Reshape", self.op("MatMul", blocks, self._mixer), [0, 0, -1])

    def quantised(self, matrix: Array) -> tuple[str, str]:
        """Integers with a column for each row of the matrix, and the scale of each column."""
        mixed = (matrix.reshape(-1, MIXED) @ _mixer()).reshape(matrix.shape)
        scales = np.maximum(np.abs(mixed).max(axis=1), 1e-12) / 127
        integers = (np.rint(mixed / scales[:, None]) + ZERO).astype(np.uint8)
        return self.constant(integers.T), self.constant(scales)

    def multiply(self, x: str, *matrices: tuple[str, str]) -> list[str]:
        """Each token has its own scale. With one for the whole pass, results would depend on the passes."""
        op, x = self.op, self.mix(x)
        peak = op("Add", op("ReduceMax", op("Abs", x), [-1]), 1e-12)
        step = 1 / 127
        integers = op("QuantizeLinear", op("Div", x, peak), step, ZERO)
        return [
            op("Mul", op("MatMulIntegerToFloat", integers, columns, step, scales, ZERO, ZERO), peak)
            for columns, scales in matrices
        ]

    def look_up(self, ids: str, matrix: tuple[str, str]) -> str:
        """Rows of the matrix. They are read from its columns, which the output layer may then share."""
        op, (columns, scales) = self.op, matrix
        picked = op("DequantizeLinear", op("Gather", columns, ids, axis=1), 1.0, ZERO)
        return self.mix(op("Transpose", op("Mul", picked, op("Gather", scales, ids)), perm=[1, 2, 0]))


class _Decoder(_Graph):
    def __init__(self, shape: Architecture, weights: Weights) -> None:
        super().__init__()
        self.shape, self.weights = shape, weights
        rates = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(np.arange(shape.max_position_embeddings), rates)
        positions, self._bias = self._positions_and_bias()
        self._rope = (positions, self.constant(np.cos(angles)), self.constant(np.sin(angles)))

    def model(self) -> onnx.ModelProto:
        op, shape = self.op, self.shape
        sizes = (shape.vocab_size, shape.hidden_size)
        embeddings = self.quantised(self.weights("model.embed_tokens", *sizes))
        x = op("Mul", self.look_up("input_ids", embeddings), float(shape.embedding_multiplier))
        for layer in range(shape.num_hidden_layers):
            for part in (self._attention, self._feed_forward):
                x = op("Add", x, op("Mul", part(x, layer), float(shape.residual_multiplier)))
        # To Transformers.js, a count of 0 means all.
        kept = op("Slice", x, op("Mul", "num_logits_to_keep", [-1]), [2**31], [1])
        head = embeddings if shape.tie_word_embeddings else self.quantised(self.weights("lm_head", *sizes))
        [logits] = self.multiply(self._norm(kept, "model.norm", 1 / shape.logits_scaling), head)
        op("Identity", logits, named="logits")

        graph = helper.make_graph(
            self.nodes, "decoder", *self._inputs_and_outputs(), [*self.constants.values()]
        )
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10, producer_name="webconstrain")

    def _inputs_and_outputs(self) -> tuple[list[onnx.ValueInfoProto], list[onnx.ValueInfoProto]]:
        shape, value = self.shape, helper.make_tensor_value_info

        def cache(name: str, length: str) -> list[onnx.ValueInfoProto]:
            axes: list[str | int] = ["batch_size", shape.kv_heads, length, shape.head_size]
            layers = range(shape.num_hidden_layers)
            return [
                value(f"{name}.{i}.{of}", TensorProto.FLOAT, axes) for i in layers for of in ("key", "value")
            ]

        inputs = [
            value("input_ids", TensorProto.INT64, ["batch_size", "sequence_length"]),
            value("attention_mask", TensorProto.INT64, ["batch_size", "total_sequence_length"]),
            value("num_logits_to_keep", TensorProto.INT64, []),
        ]
        logits = value("logits", TensorProto.FLOAT, ["batch_size", "kept_length", shape.vocab_size])
        past, present = (
            cache("past_key_values", "past_sequence_length"),
            cache("present", "total_sequence_length"),
        )
        return [*inputs, *past], [logits, *present]

    def _positions_and_bias(self) -> tuple[str, str]:
        """A token sees neither later ones nor padding. The bias has the rows of `_attention`'s queries."""
        op = self.op
        total = op("Shape", "attention_mask", start=1)
        past = op("Sub", total, op("Shape", "input_ids", start=1))
        positions = op("Slice", op("CumSum", "attention_mask", 1, exclusive=1), past, total, [1])
        places = op("Range", 0, op("Squeeze", total), 1)
        is_earlier = op("LessOrEqual", places, op("Unsqueeze", op("Slice", places, past, total), [1]))
        is_real = op("Unsqueeze", op("Cast", "attention_mask", to=TensorProto.BOOL), [1, 2])
        bias = op("Where", op("And", is_earlier, is_real), 0.0, -1e30)
        return positions, op("Tile", bias, [1, 1, self.shape.num_attention_heads // self.shape.kv_heads, 1])

    def _attention(self, x: str, layer: int) -> str:
        op, shape, size = self.op, self.shape, self.shape.head_size
        name = f"model.layers.{layer}"
        width, kv_width = shape.num_attention_heads * size, shape.kv_heads * size
        matrices = [
            self.weights(f"{name}.self_attn.{of}_proj", rows, shape.hidden_size)
            for of, rows in (("q", width), ("k", kv_width), ("v", kv_width))
        ]
        q, k, v = (
            op("Transpose", op("Reshape", each, [0, 0, -1, size]), perm=[0, 2, 1, 3])
            for each in self._project(self._norm(x, f"{name}.input_layernorm"), *matrices)
        )
        q, k = (op("RotaryEmbedding", each, *self._rope) for each in (q, k))
        keys, values = (
            op("Concat", f"past_key_values.{layer}.{of}", new, axis=2, named=f"present.{layer}.{of}")
            for of, new in (("key", k), ("value", v))
        )
        # The heads that share their keys are stacked as the rows of one matrix.
        queries = op("Reshape", q, [0, shape.kv_heads, -1, size])
        scores = op(
            "FusedMatMul", queries, keys, transB=1, alpha=float(shape.attention_multiplier or size**-0.5)
        )
        stacked = op("MatMul", op("Softmax", op("Add", scores, self._bias)), values)
        heads = op("Reshape", stacked, [0, shape.num_attention_heads, -1, size])
        joined = op("Reshape", op("Transpose", heads, perm=[0, 2, 1, 3]), [0, 0, -1])
        return self._project(joined, self.weights(f"{name}.self_attn.o_proj", shape.hidden_size, width))[0]

    def _feed_forward(self, x: str, layer: int) -> str:
        op, name = self.op, f"model.layers.{layer}"
        down = self.weights(f"{name}.mlp.down_proj", self.shape.hidden_size, None)
        matrices = [self.weights(f"{name}.mlp.{of}_proj", *down.T.shape) for of in ("gate", "up")]
        gate, up = self._project(self._norm(x, f"{name}.post_attention_layernorm"), *matrices)
        return self._project(op("Mul", op("Mul", gate, op("Sigmoid", gate)), up), down)[0]

    def _project(self, x: str, *matrices: Array) -> list[str]:
        return self.multiply(x, *map(self.quantised, matrices))

    def _norm(self, x: str, name: str, factor: float = 1) -> str:
        gains = self.weights(name, self.shape.hidden_size) * np.float32(factor)
        return self.op(
            "SimplifiedLayerNormalization", x, gains, axis=-1, epsilon=float(self.shape.rms_norm_eps)
        )
