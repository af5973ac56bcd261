"""Attention for one sequence whose keys are already rotated, with a thread for each query and head.

A software adapter takes seconds to compile TVM's tiled kernels, and does so at every load of a model.
The parameter lists are those that TVM's paged KV cache calls with.
"""

import math

from kernels import LANES, SCHEDULED
from tvm.script import tirx as T

PAGE_SIZE = 16


def attention_kernels(heads, kv_heads, head_size):
    """The kernels for a prompt on itself, a prompt on the cache, and one token on the cache."""
    group = heads // kv_heads

    def from_arrays(keys, values):
        return lambda is_value, at, head, column: (keys, values)[is_value][at, head // group, column]

    def from_pages(pages, ids):
        return lambda is_value, at, head, column: pages[
            ids[at // PAGE_SIZE], is_value, head // group, at % PAGE_SIZE, column
        ]

    def cached_count(page_bounds, last_page_size):
        return (page_bounds[1] - page_bounds[0] - 1) * PAGE_SIZE + last_page_size[0]

    @T.macro
    def attend_one(row, head, queries, load, count, scale, output, log_totals):
        query = T.alloc_buffer((head_size,), "float32", scope="local")
        mixed = T.alloc_buffer((head_size,), "float32", scope="local")
        score = T.alloc_buffer((1,), "float32", scope="local")
        log_total = T.alloc_buffer((1,), "float32", scope="local")
        peak = T.alloc_buffer((1,), "float32", scope="local")
        share = T.alloc_buffer((1,), "float32", scope="local")
        log_total[0] = T.float32(-5e4)
        for column in range(head_size):
            query[column] = queries[row, head, column]
            mixed[column] = T.float32(0)
        for at in range(count):
            score[0] = T.float32(0)
            for column in range(head_size):
                score[0] += query[column] * load(0, at, head, column)
            score[0] *= scale * math.log2(math.e)
            peak[0] = T.max(log_total[0], score[0])
            log_total[0] = peak[0] + T.log2(T.exp2(log_total[0] - peak[0]) + T.exp2(score[0] - peak[0]))
            share[0] = T.exp2(score[0] - log_total[0])
            for column in range(head_size):
                mixed[column] += share[0] * (load(1, at, head, column) - mixed[column])
        for column in range(head_size):
            output[row, head, column] = mixed[column]
        log_totals[row, head] = log_total[0]

    @T.macro
    def attend(queries, length, load, count, causal, scale, output, log_totals):
        for block in T.thread_binding(T.ceildiv(length * heads, LANES), "blockIdx.x"):
            for lane in T.thread_binding(LANES, "threadIdx.x"):
                row: T.int32 = (block * LANES + lane) // heads
                head: T.int32 = (block * LANES + lane) % heads
                visible: T.int32 = T.if_then_else(causal > 0, count - length + row + 1, count)
                if row < length:
                    attend_one(row, head, queries, load, visible, scale, output, log_totals)

    @T.prim_func(private=True, s_tir=True)
    def on_itself(
        queries_in: T.handle,
        _query_bounds: T.handle,
        keys_in: T.handle,
        values_in: T.handle,
        _key_bounds: T.handle,
        _query_positions: T.handle,
        _key_offsets: T.handle,
        output_in: T.handle,
        log_totals_in: T.handle,
        causal: T.int32,
        _rotary: T.int32,
        _rope_scale: T.float32,
        _rope_theta: T.float32,
        scale: T.float32,
    ):
        T.func_attr(SCHEDULED)
        length = T.int32()
        queries = T.match_buffer(queries_in, (length, heads, head_size), "float32")
        keys = T.match_buffer(keys_in, (length, kv_heads, head_size), "float32")
        values = T.match_buffer(values_in, (length, kv_heads, head_size), "float32")
        output = T.match_buffer(output_in, (length, heads, head_size), "float32")
        log_totals = T.match_buffer(log_totals_in, (length, heads), "float32")
        attend(queries, length, from_arrays(keys, values), length, causal, scale, output, log_totals)

    @T.prim_func(private=True, s_tir=True)
    def on_cache(
        queries_in: T.handle,
        _query_bounds: T.handle,
        pages_in: T.handle,
        bounds_in: T.handle,
        ids_in: T.handle,
        last_size_in: T.handle,
        _key_offsets: T.handle,
        _query_positions: T.handle,
        output_in: T.handle,
        log_totals_in: T.handle,
        causal: T.int32,
        _rotary: T.int32,
        _rope_scale: T.float32,
        _rope_theta: T.float32,
        scale: T.float32,
    ):
        T.func_attr(SCHEDULED)
        length, capacity, page_count = T.int32(), T.int32(), T.int32()
        bounds_start, ids_start, last_size_start = T.int32(), T.int32(), T.int32()
        queries = T.match_buffer(queries_in, (length, heads, head_size), "float32")
        pages = T.match_buffer(pages_in, (capacity, 2, kv_heads, PAGE_SIZE, head_size), "float32")
        bounds = T.match_buffer(bounds_in, (2,), "int32", elem_offset=bounds_start)
        ids = T.match_buffer(ids_in, (page_count,), "int32", elem_offset=ids_start)
        last_size = T.match_buffer(last_size_in, (1,), "int32", elem_offset=last_size_start)
        output = T.match_buffer(output_in, (length, heads, head_size), "float32")
        log_totals = T.match_buffer(log_totals_in, (length, heads), "float32")
        attend(
            queries,
            length,
            from_pages(pages, ids),
            cached_count(bounds, last_size),
            causal,
            scale,
            output,
            log_totals,
        )

    @T.prim_func(private=True, s_tir=True)
    def one_on_cache(
        queries_in: T.handle,
        pages_in: T.handle,
        bounds_in: T.handle,
        ids_in: T.handle,
        last_size_in: T.handle,
        _key_offsets: T.handle,
        _query_positions: T.handle,
        output_in: T.handle,
        log_totals_in: T.handle,
        _rotary: T.int32,
        _rope_scale: T.float32,
        _rope_theta: T.float32,
        scale: T.float32,
    ):
        T.func_attr(SCHEDULED)
        length, capacity, page_count = T.int32(), T.int32(), T.int32()
        bounds_start, ids_start, last_size_start = T.int32(), T.int32(), T.int32()
        queries = T.match_buffer(queries_in, (length, heads, head_size), "float32")
        pages = T.match_buffer(pages_in, (capacity, 2, kv_heads, PAGE_SIZE, head_size), "float32")
        bounds = T.match_buffer(bounds_in, (2,), "int32", elem_offset=bounds_start)
        ids = T.match_buffer(ids_in, (page_count,), "int32", elem_offset=ids_start)
        last_size = T.match_buffer(last_size_in, (1,), "int32", elem_offset=last_size_start)
        output = T.match_buffer(output_in, (length, heads, head_size), "float32")
        log_totals = T.match_buffer(log_totals_in, (length, heads), "float32")
        attend(
            queries,
            length,
            from_pages(pages, ids),
            cached_count(bounds, last_size),
            T.int32(0),
            scale,
            output,
            log_totals,
        )

    return on_itself, on_cache, one_on_cache
