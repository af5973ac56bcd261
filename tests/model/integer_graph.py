"""Rewrites a float graph to multiply 8-bit integers, which is much faster than with blocks of weights.

Weights have a scale for each output, and activations one for each token. ONNX Runtime's own dynamic
quantisation has one for the whole pass, so the first token's huge activations would drown the others, and a
result would depend on how the prompt was cut into passes.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

HEAD = "lm_head.MatMul.weight"
CONSTANTS = {
    "q/zero": np.array(128, np.uint8),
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
            added |= _quantised(weights, floats.pop(weights))
            nodes += [] if source in scaled else _scale_tokens(source)
            scaled.add(source)
            nodes += _multiply(source, weights, node.output[0])
        elif node.op_type == "Gather" and "embed_tokens" in node.input[0]:
            table = numpy_helper.to_array(floats.pop(node.input[0]))
            if not np.array_equal(table.T, numpy_helper.to_array(floats[HEAD])):
                raise ValueError("The model's embeddings must be those of its output layer.")
            nodes += _look_up(node.input[1], node.output[0])
        else:
            nodes.append(node)
    tensors = [*floats.values(), *(numpy_helper.from_array(array, name) for name, array in added.items())]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))


def _quantised(name: str, tensor: onnx.TensorProto) -> dict[str, np.ndarray]:
    weights = numpy_helper.to_array(tensor)
    scale = np.maximum(np.abs(weights).max(axis=0), 1e-12) / 127
    return {f"{name}/q": np.rint(weights / scale).astype(np.int8), f"{name}/scale": scale}


def _scale_tokens(x: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Abs", [x], [f"{x}/abs"]),
        helper.make_node("ReduceMax", [f"{x}/abs", "q/last_axis"], [f"{x}/max"]),
        helper.make_node("Add", [f"{x}/max", "q/least"], [f"{x}/scale"]),
        helper.make_node("Div", [x, f"{x}/scale"], [f"{x}/unit"]),
        helper.make_node("QuantizeLinear", [f"{x}/unit", "q/step", "q/zero"], [f"{x}/q"]),
    ]


def _multiply(x: str, weights: str, y: str) -> list[onnx.NodeProto]:
    inputs = [f"{x}/q", f"{weights}/q", "q/step", f"{weights}/scale", "q/zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{y}/unit"], domain="com.microsoft"),
        helper.make_node("Mul", [f"{y}/unit", f"{x}/scale"], [y]),
    ]


def _look_up(ids: str, y: str) -> list[onnx.NodeProto]:
    """From the output layer's weights, so that the file holds its largest table once."""
    return [
        helper.make_node("Gather", [f"{HEAD}/q", ids], [f"{y}/q"], axis=1),
        helper.make_node("Gather", [f"{HEAD}/scale", ids], [f"{y}/scale"]),
        helper.make_node("Cast", [f"{y}/q"], [f"{y}/unit"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [f"{y}/unit", f"{y}/scale"], [f"{y}/columns"]),
        helper.make_node("Transpose", [f"{y}/columns"], [y], perm=[1, 2, 0]),
    ]
