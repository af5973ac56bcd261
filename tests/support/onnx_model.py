"""A tiny ONNX language model for Transformers.js. Its logits are noise that depends on token and position."""

import json
import shutil

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HIDDEN_SIZE = 8


def write_onnx_model(folder, tokenizer_folder, logit_count, eos_token_id, recurrent=False):
    """With `recurrent`, the logits depend on a running sum, which is kept as LFM2 keeps its convolutions."""
    random = np.random.default_rng(0)
    weights = {
        "embedding": random.normal(size=(logit_count, HIDDEN_SIZE)).astype(np.float32),
        "head": random.normal(size=(HIDDEN_SIZE, logit_count)).astype(np.float32),
        "sequence_axis": np.array([1]),
        "hidden_axis": np.array([2]),
    }
    nodes = [
        helper.make_node("Gather", ["embedding", "input_ids"], ["embedded"]),
        helper.make_node("Cast", ["attention_mask"], ["attended"], to=TensorProto.FLOAT),
        helper.make_node("ReduceSum", ["attended", "sequence_axis"], ["length"]),
        helper.make_node("Unsqueeze", ["length", "hidden_axis"], ["position"]),
        helper.make_node("Mul", ["embedded", "position"], ["phase"]),
        helper.make_node("Sin", ["phase"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "head"], ["logits"]),
    ]
    inputs = [
        helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "new"]),
        helper.make_tensor_value_info("attention_mask", TensorProto.INT64, ["batch", "all"]),
    ]
    output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", "new", logit_count])
    outputs = [output]
    if recurrent:
        weights |= {"one": np.array(1), "last": np.array([-1]), "end": np.array([2**31])}
        nodes[1:5] = [
            helper.make_node("CumSum", ["embedded", "one"], ["sums"]),
            helper.make_node("Add", ["sums", "past_conv.0"], ["phase"]),
            helper.make_node("Slice", ["phase", "last", "end", "sequence_axis"], ["present_conv.0"]),
        ]
        state = ["batch_size", 1, HIDDEN_SIZE]
        inputs[1] = helper.make_tensor_value_info("past_conv.0", TensorProto.FLOAT, state)
        outputs.append(helper.make_tensor_value_info("present_conv.0", TensorProto.FLOAT, state))
    initializers = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes, "noise", inputs, outputs, initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    (folder / "onnx").mkdir(parents=True)
    onnx.save(model, folder / "onnx/model.onnx")
    config = {
        "model_type": "llama",
        "vocab_size": logit_count,
        "hidden_size": HIDDEN_SIZE,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "num_hidden_layers": 0,
        "transformers.js_config": {"dtype": "fp32"},
    }
    if recurrent:
        config |= {"model_type": "lfm2", "num_hidden_layers": 1, "layer_types": ["conv"]}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": eos_token_id}))
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(tokenizer_folder / name, folder)
