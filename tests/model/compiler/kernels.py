"""GPU kernels that mlc-llm would add to a model library, written for one sequence at a time."""

from tvm.script import tirx as T

SCHEDULED = {"tirx.is_scheduled": True}
# A software adapter spends more on starting a thread than on one token's work, so each thread takes many.
LANES, TOKENS_PER_THREAD = 4, 32


def output_layer(vocab_size, width):
    @T.prim_func(private=True, s_tir=True)
    def project(hidden_in: T.handle, weights: T.Buffer((vocab_size, width), "float32"), logits_in: T.handle):
        T.func_attr(SCHEDULED)
        row_count = T.int64()
        hidden = T.match_buffer(hidden_in, (1, row_count, width), "float32")
        logits = T.match_buffer(logits_in, (1, row_count, vocab_size), "float32")
        for block in T.thread_binding(vocab_size // TOKENS_PER_THREAD // LANES, "blockIdx.x"):
            for lane in T.thread_binding(LANES, "threadIdx.x"):
                total = T.alloc_buffer((1,), "float32", scope="local")
                for row, step in T.grid(row_count, TOKENS_PER_THREAD):
                    total[0] = T.float32(0)
                    for column in range(width):
                        total[0] += (
                            hidden[0, row, column]
                            * weights[(block * TOKENS_PER_THREAD + step) * LANES + lane, column]
                        )
                    logits[0, row, (block * TOKENS_PER_THREAD + step) * LANES + lane] = total[0]

    return project


def softmax_stages(vocab_size):
    """Each thread's peak and total; then those of the whole; then the probabilities."""
    count = vocab_size // TOKENS_PER_THREAD

    @T.prim_func(private=True, s_tir=True)
    def of_parts(
        logits: T.Buffer((1, 1, vocab_size), "float32"),
        temperature: T.Buffer((1,), "float32"),
        parts: T.Buffer((count, 2), "float32"),
    ):
        T.func_attr(SCHEDULED)
        for block in T.thread_binding(count // LANES, "blockIdx.x"):
            for lane in T.thread_binding(LANES, "threadIdx.x"):
                peak = T.alloc_buffer((1,), "float32", scope="local")
                total = T.alloc_buffer((1,), "float32", scope="local")
                first: T.int32 = (block * LANES + lane) * TOKENS_PER_THREAD
                peak[0] = logits[0, 0, first]
                total[0] = T.float32(0)
                for step in range(TOKENS_PER_THREAD):
                    peak[0] = T.max(peak[0], logits[0, 0, first + step])
                for step in range(TOKENS_PER_THREAD):
                    total[0] += T.exp((logits[0, 0, first + step] - peak[0]) / temperature[0])
                parts[block * LANES + lane, 0] = peak[0]
                parts[block * LANES + lane, 1] = total[0]

    @T.prim_func(private=True, s_tir=True)
    def of_whole(
        parts: T.Buffer((count, 2), "float32"),
        temperature: T.Buffer((1,), "float32"),
        whole: T.Buffer((2,), "float32"),
    ):
        T.func_attr(SCHEDULED)
        for _block in T.thread_binding(1, "blockIdx.x"):
            for _thread in T.thread_binding(1, "threadIdx.x"):
                whole[0] = parts[0, 0]
                whole[1] = T.float32(0)
                for part in range(count):
                    whole[0] = T.max(whole[0], parts[part, 0])
                for part in range(count):
                    whole[1] += parts[part, 1] * T.exp((parts[part, 0] - whole[0]) / temperature[0])

    @T.prim_func(private=True, s_tir=True)
    def normalize(
        logits: T.Buffer((1, 1, vocab_size), "float32"),
        temperature: T.Buffer((1,), "float32"),
        whole: T.Buffer((2,), "float32"),
        shares: T.Buffer((1, 1, vocab_size), "float32"),
    ):
        T.func_attr(SCHEDULED)
        for block in T.thread_binding(count // LANES, "blockIdx.x"):
            for lane in T.thread_binding(LANES, "threadIdx.x"):
                for step in range(TOKENS_PER_THREAD):
                    token: T.int32 = (block * TOKENS_PER_THREAD + step) * LANES + lane
                    shares[0, 0, token] = T.exp((logits[0, 0, token] - whole[0]) / temperature[0]) / whole[1]

    return of_parts, of_whole, normalize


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
                at = T.alloc_buffer((1,), "int32", scope="local")
                cutoff[0] = T.float32(0)
                mass[0] = T.float32(1)
                draw[0] = uniform[0]
                chosen[0] = -1
                while mass[0] >= top_p[0]:
                    left[0] = draw[0] * mass[0]
                    at[0] = 0
                    while left[0] >= T.float32(0) and at[0] < vocab_size:
                        if probabilities[0, at[0]] > cutoff[0]:
                            chosen[0] = at[0]
                            left[0] -= probabilities[0, at[0]]
                        at[0] += 1
                    cutoff[0] = probabilities[0, T.max(chosen[0], 0)]
                    # Where the draw fell within the token's share is itself uniform.
                    draw[0] = T.max(-left[0] / cutoff[0], T.float32(0))
                    mass[0] = T.float32(0)
                    for token in range(T.if_then_else(top_p[0] < T.float32(1), vocab_size, 0)):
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
