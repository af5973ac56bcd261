"""GPU kernels that mlc-llm would add to a model library, written for one sequence at a time."""

from tvm.script import tirx as T

SCHEDULED = {"tirx.is_scheduled": True}


def logit_editors(vocab_size):
    """The in-place functions that web-llm applies before sampling, by name."""
    word_count = (vocab_size + 31) // 32

    @T.prim_func(s_tir=True)
    def apply_bitmask_inplace(
        logits: T.Buffer((1, vocab_size), "float32"),
        sequences: T.Buffer((1,), "int32"),
        mask: T.Buffer((1, word_count), "int32"),
    ):
        T.func_attr(SCHEDULED)
        for word in T.thread_binding(word_count, "blockIdx.x"):
            for bit in T.thread_binding(32, "threadIdx.x"):
                if (mask[0, word] >> bit) & 1 == 0:
                    logits[0, word * 32 + bit] = T.min_value("float32")

    @T.prim_func(s_tir=True)
    def apply_logit_bias_inplace(
        logits: T.Buffer((1, vocab_size), "float32"), rows_in: T.handle, ids_in: T.handle, biases_in: T.handle
    ):
        T.func_attr(SCHEDULED)
        count = T.int32()
        _rows = T.match_buffer(rows_in, (count,), "int32")
        ids = T.match_buffer(ids_in, (count,), "int32")
        biases = T.match_buffer(biases_in, (count,), "float32")
        for entry in T.thread_binding(count, "blockIdx.x"):
            for _ in T.thread_binding(1, "threadIdx.x"):
                logits[0, ids[entry]] += biases[entry]

    @T.prim_func(s_tir=True)
    def apply_penalty_inplace(
        logits: T.Buffer((1, vocab_size), "float32"),
        sequences: T.Buffer((1,), "int32"),
        rows_in: T.handle,
        ids_in: T.handle,
        uses_in: T.handle,
        penalties: T.Buffer((1, 3), "float32"),  # presence, frequency, repetition
    ):
        T.func_attr(SCHEDULED)
        count = T.int32()
        _rows = T.match_buffer(rows_in, (count,), "int32")
        ids = T.match_buffer(ids_in, (count,), "int32")
        uses = T.match_buffer(uses_in, (count,), "int32")
        for entry in T.thread_binding(count, "blockIdx.x"):
            for _ in T.thread_binding(1, "threadIdx.x"):
                logits[0, ids[entry]] -= penalties[0, 0] + penalties[0, 1] * T.Cast("float32", uses[entry])
                if logits[0, ids[entry]] < T.float32(0):
                    logits[0, ids[entry]] *= penalties[0, 2]
                else:
                    logits[0, ids[entry]] /= penalties[0, 2]

    editors = (apply_bitmask_inplace, apply_logit_bias_inplace, apply_penalty_inplace)
    return {str(editor.attrs["global_symbol"]): editor for editor in editors}


def nucleus_sampler(vocab_size):
    """Top-p sampling by rejection: if the likelier tokens alone hold `top_p`, draw again among those."""

    @T.prim_func(private=True, s_tir=True)
    def sample(
        probabilities: T.Buffer((1, vocab_size), "float32"),
        uniform: T.Buffer((1,), "float32"),
        top_p: T.Buffer((1,), "float32"),
        chosen: T.Buffer((1,), "int32"),
    ):
        T.func_attr(SCHEDULED)
        for _block in T.thread_binding(1, "blockIdx.x"):
            for _thread in T.thread_binding(1, "threadIdx.x"):
                cutoff = T.alloc_buffer((1,), "float32", scope="local")
                mass = T.alloc_buffer((1,), "float32", scope="local")
                draw = T.alloc_buffer((1,), "float32", scope="local")
                left = T.alloc_buffer((1,), "float32", scope="local")
                cutoff[0] = T.float32(0)
                mass[0] = T.float32(1)
                draw[0] = uniform[0]
                chosen[0] = -1
                while mass[0] >= top_p[0]:
                    left[0] = draw[0] * mass[0]
                    for token in range(vocab_size):
                        if left[0] >= T.float32(0) and probabilities[0, token] > cutoff[0]:
                            chosen[0] = token
                            left[0] -= probabilities[0, token]
                    cutoff[0] = probabilities[0, T.max(chosen[0], 0)]
                    # Where the draw fell within the token's share is itself uniform.
                    draw[0] = T.max(-left[0] / cutoff[0], T.float32(0))
                    mass[0] = T.float32(0)
                    for token in range(vocab_size):
                        if probabilities[0, token] > cutoff[0]:
                            mass[0] += probabilities[0, token]

    return sample


def attention_merger(heads, head_size):
    """Replaces TVM's `merge_state_inplace`, whose threads race on a software adapter's narrow subgroups."""

    @T.prim_func(private=True, s_tir=True)
    def merge(values_in: T.handle, scales_in: T.handle, new_values_in: T.handle, new_scales_in: T.handle):
        T.func_attr(SCHEDULED)
        length = T.int32()
        values = T.match_buffer(values_in, (length, heads, head_size), "float32")
        scales = T.match_buffer(scales_in, (length, heads), "float32")
        new_values = T.match_buffer(new_values_in, (length, heads, head_size), "float32")
        new_scales = T.match_buffer(new_scales_in, (length, heads), "float32")
        for row in T.thread_binding(length, "blockIdx.x"):
            for head in T.thread_binding(heads, "threadIdx.x"):
                # A scale is the log2 of its side's softmax denominator.
                peak = T.alloc_buffer((1,), "float32", scope="local")
                total = T.alloc_buffer((1,), "float32", scope="local")
                share = T.alloc_buffer((1,), "float32", scope="local")
                peak[0] = T.max(scales[row, head], new_scales[row, head])
                total[0] = T.exp2(scales[row, head] - peak[0]) + T.exp2(new_scales[row, head] - peak[0])
                share[0] = T.exp2(new_scales[row, head] - peak[0]) / total[0]
                for column in range(head_size):
                    values[row, head, column] *= T.float32(1) - share[0]
                    values[row, head, column] += share[0] * new_values[row, head, column]
                scales[row, head] = peak[0] + T.log2(total[0])

    return merge
