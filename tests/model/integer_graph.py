"""Rewrites a float graph to multiply 8-bit integers, which CPUs and wasm do much faster than blocks of weights.

Weights have a scale for each output, and activations one for each token. ONNX Runtime's own dynamic quantisation has
one for the whole pass, so the first token's huge activations would drown the others, and a result would depend on
how the prompt was cut into passes.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Both sides are unsigned, since a CPU with AVX2 and no VNNI overflows on unsigned times signed.
ZERO = 128
CONSTANTS = {
    "q/zero": np.array(ZERO, np.uint8),
    "q/step": np.array(1 / 127, np.float32),
    "q/least": np.array(1e-12, np.float32),
    "q/last_axis": np.array([-1], np.int64),
}


def use_integers(graph: onnx.GraphProto) -> None:
    floats = {tensor.name: tensor for tensor in graph.initializer}
    added = dict(CONSTANTS)
    nodes: list[onnx.NodeProto] = []
    scaled: set[str] = set()
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in floats:
            source, weights = node.input
            added |= _quantised(weights, floats.pop(weights), axis=0)
            nodes += [] if source in scaled else _scale_tokens(source)
            scaled.add(source)
            nodes += _multiply(source, weights, node.output[0])
        elif node.op_type == "Gather" and "embed_tokens" in node.input[0]:
            added |= _quantised(node.input[0], floats.pop(node.input[0]), axis=1)
            nodes += _look_up(node.input[0], node.input[1], node.output[0])
        else:
            nodes.append(node)
    tensors = [*floats.values(), *(numpy_helper.from_array(array, name) for name, array in added.items())]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))


def _quantised(name: str, tensor: onnx.TensorProto, axis: int) -> dict[str, np.ndarray]:
    weights = numpy_helper.to_array(tensor)
    scale = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / 127
    integers = (np.rint(weights / scale) + ZERO).astype(np.uint8)
    return {f"{name}/q": integers, f"{name}/scale": scale if axis else scale[0]}


def _scale_tokens(x: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Abs", [x], [f"{x}/abs"]),
        helper.make_node("ReduceMax", [f"{x}/abs", "q/last_axis"], [f"{x}/max"]),
        helper.make_node("Add", [f"{x}/max", "q/least"], [f"{x}/scale"]),
        helper.make_node("Div", [x, f"{x}/scale"], [f"{x}/unit"]),
        helper.make_node("QuantizeLinear", [f"{x}/unit", "q/step", "q/zero"], [f"{x}/q"]),
    ]


def _multiply(x: str, weights: str, y: str) -> list[onnx.NodeProto]:
    inputs = [f"{x}/q", f"{weights}/q", "q/step", f"{weights}/scale", "q/zero", "q/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{y}/unit"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/unit", f"{x}/scale"], [y]),
    ]


def _look_up(table: str, ids: str, y: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Gather", [f"{table}/q", ids], [f"{y}/q"]),
        helper.make_node("Gather", [f"{table}/scale", ids], [f"{y}/scale"]),
        helper.make_node("Cast", [f"{y}/q"], [f"{y}/shifted"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Cast", ["q/zero"], [f"{y}/zero"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Sub", [f"{y}/shifted", f"{y}/zero"], [f"{y}/unit"]),
        helper.make_node("Mul", [f"{y}/unit", f"{y}/scale"], [y]),
    ]
