"""Compiles FOLDER/config.json to wasm objects and a parameter list in FOLDER. Runs in TVM's environment."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import kernels
import media
import tvm
from attention import attention_kernels
from llama import HEAD_SIZE, Llama
from tvm import relax, tirx
from tvm.relax.backend import gpu_generic
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn.llm import kv_cache
from tvm.s_tir import dlight

MAX_BATCH_SIZE = 8
TARGET = tvm.target.Target(
    {"kind": "webgpu", "max_num_threads": 256},
    host={"kind": "llvm", "mtriple": "wasm32-unknown-unknown-wasm"},
)


def replace_attention_kernels(config):
    def small_kernel(*_):
        return kernels.attention_merger(config.num_attention_heads, HEAD_SIZE)

    def unless_sliding(kernel):
        return lambda *args, **_: small_kernel() if args[4] else kernel

    heads = (config.num_attention_heads, config.num_key_value_heads, HEAD_SIZE)
    on_itself, on_cache, one_on_cache = attention_kernels(*heads)
    kv_cache._attention_prefill_ragged = lambda *_: on_itself
    kv_cache._merge_state_inplace = small_kernel
    # Tree and sliding-window attention never run here, and each would add seconds to every load.
    kv_cache.tree_attn = kv_cache.tree_attn_with_paged_kv_cache = small_kernel
    kv_cache._attention_prefill = unless_sliding(on_cache)
    kv_cache._attention_decode = unless_sliding(one_on_cache)


def add_runtime_functions(module, vocab_size, metadata):
    for name, editor in kernels.logit_editors(vocab_size).items():
        module[name] = editor
    builder = relax.BlockBuilder(module)

    def tensor(name, shape, dtype="float32"):
        return relax.Var(name, relax.TensorType(shape, dtype))

    probabilities, order = tensor("probabilities", (1, vocab_size)), tensor("order", (1, vocab_size))
    uniform, rows, top_p = tensor("uniform", (1,)), tensor("rows", (1,), "int32"), tensor("top_p", (1,))
    with builder.function("sample_with_top_p", [probabilities, order, uniform, rows, top_p]):
        sampler = builder.add_func(kernels.nucleus_sampler(vocab_size), "nucleus_sampler")
        call = relax.call_tir(sampler, [probabilities, uniform, top_p], relax.TensorType((1,), "int32"))
        builder.emit_func_output(builder.emit(call))

    with builder.function("_metadata", []):
        builder.emit_func_output(tvm.ir.StringImm(json.dumps(metadata)))
    return builder.finalize()


def lowering_passes():
    transform = relax.transform
    return tvm.transform.Sequential(
        [
            *gpu_generic.library_dispatch_passes(TARGET),
            transform.FuseTransposeMatmul(),
            transform.LegalizeOps(),
            transform.AnnotateTIROpPattern(),
            transform.FoldConstant(),
            transform.FuseOps(),
            transform.FuseTIR(),
            transform.DeadCodeElimination(),
            # Schedules tuned for real GPUs are far slower than this one on a software adapter.
            dlight.ApplyDefaultSchedule(dlight.gpu.Fallback()),
            tirx.transform.ForceNarrowIndexToInt32(),
            *gpu_generic.dataflow_lower_passes(TARGET),
            *gpu_generic.finalize_passes(TARGET),
        ]
    )


def main(folder):
    config = SimpleNamespace(**json.loads((folder / "config.json").read_text()))
    replace_attention_kernels(config)
    model = (media.MediaLlama if config.takes_media else Llama)(config, TARGET)
    module, parameters = model.export_tvm(nn.spec.ModuleSpec.from_raw(model.functions(), model))
    shapes = {name: [int(size) for size in parameter.shape] for name, parameter in parameters}
    (folder / "parameters.json").write_text(json.dumps(shapes))

    metadata = {
        "prefill_chunk_size": config.prefill_chunk_size,
        "max_batch_size": MAX_BATCH_SIZE,
        "kv_state_kind": "kv_cache",
        "params": [{"name": name} for name in shapes],
    }
    if config.takes_media:
        metadata["artifact"] = media.ARTIFACT
        (folder.parent / "mlc-model-manifest.json").write_text(json.dumps(media.MANIFEST))
    module = add_runtime_functions(module, config.vocab_size, metadata)
    # As mlc-llm does, which makes room for the logits of MAX_BATCH_SIZE positions and no more.
    bounds = {"length": config.prefill_chunk_size, "batch_size": MAX_BATCH_SIZE}
    for name in ("prefill", "batch_prefill"):
        module[name] = module[name].with_attr(
            {"tir_var_upper_bound": bounds, "relax.memory_plan_dynamic_func_output": True}
        )
    with TARGET:
        library = relax.build(module, TARGET, relax_pipeline=lowering_passes(), system_lib=True)

    def keep_objects(_output, objects, **_):
        for path in objects:
            shutil.copy(path, folder)

    keep_objects.object_format = "o"
    library.export_library(str(folder / "model.wasm"), fcompile=keep_objects)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
