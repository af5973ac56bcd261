"""Llama's architecture, with Hugging Face's parameter names and the functions that web-llm calls."""

import kernels
from tvm import relax, te
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn import op
from tvm.relax.frontend.nn.llm.kv_cache import PagedKVCache, RopeMode, TIRPagedKVCache

HEAD_SIZE = 64
WEIGHTED = {"$": {"param_mode": "packed", "effect_mode": "none"}}
PLAIN = {"$": {"param_mode": "none", "effect_mode": "none"}}


def call(kernel, inputs, shape):
    return op.tensor_ir_op(kernel, "kernel", inputs, nn.Tensor.placeholder(shape, "float32"))


def rms_norm(config):
    return nn.RMSNorm(config.hidden_size, -1, config.rms_norm_eps, bias=False)


class Attention(nn.Module):
    def __init__(self, config):
        self.heads = config.num_attention_heads
        self.q_proj = nn.Linear(config.hidden_size, self.heads * HEAD_SIZE, bias=False)
        self.k_proj = nn.Linear(config.hidden_size, config.num_key_value_heads * HEAD_SIZE, bias=False)
        self.v_proj = nn.Linear(config.hidden_size, config.num_key_value_heads * HEAD_SIZE, bias=False)
        self.o_proj = nn.Linear(self.heads * HEAD_SIZE, config.hidden_size, bias=False)

    def forward(self, hidden, cache, layer_index):
        length = hidden.shape[1]
        qkv = op.concat([self.q_proj(hidden), self.k_proj(hidden), self.v_proj(hidden)], dim=2)
        qkv = op.reshape(qkv, (1, length, qkv.shape[2] // HEAD_SIZE, HEAD_SIZE))
        mixed = cache.attention_with_fused_qkv(layer_index, qkv, self.heads, HEAD_SIZE**-0.5)
        return self.o_proj(op.reshape(mixed, (1, length, self.heads * HEAD_SIZE)))


class FeedForward(nn.Module):
    def __init__(self, config):
        self.gate_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias=False)
        self.up_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias=False)
        self.down_proj = nn.Linear(config.intermediate_size, config.hidden_size, bias=False)

    def forward(self, hidden):
        return self.down_proj(op.silu(self.gate_proj(hidden)) * self.up_proj(hidden))


class Layer(nn.Module):
    def __init__(self, config):
        self.input_layernorm = rms_norm(config)
        self.self_attn = Attention(config)
        self.post_attention_layernorm = rms_norm(config)
        self.mlp = FeedForward(config)

    def forward(self, hidden, cache, layer_index):
        hidden = hidden + self.self_attn(self.input_layernorm(hidden), cache, layer_index)
        return hidden + self.mlp(self.post_attention_layernorm(hidden))


def last_position(hidden):
    _, length, width = hidden.shape
    return te.compute((1, 1, width), lambda _batch, _position, column: hidden[0, length - 1, column])


class Llama(nn.Module):
    def __init__(self, config, target):
        self.config = config
        self.target = target
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList([Layer(config) for _ in range(config.num_hidden_layers)])
        self.norm = rms_norm(config)

    def embed(self, token_ids):
        return self.embed_tokens(token_ids)

    def logits(self, hidden, cache, choose_positions):
        for index, layer in enumerate(self.layers):
            hidden = layer(hidden, cache, index)
        hidden = self.norm(choose_positions(hidden))
        kernel = kernels.output_layer(self.config.vocab_size, self.config.hidden_size)
        return call(
            kernel, [hidden, self.embed_tokens.weight], [*hidden.shape[:2], self.config.vocab_size]
        ), cache

    def prefill(self, hidden, cache):
        return self.logits(hidden, cache, lambda last: op.tensor_expr_op(last_position, "last", [last]))

    def batch_prefill(self, hidden, positions, cache):
        return self.logits(hidden, cache, lambda last: op.take(last, positions, axis=1))

    def decode(self, hidden, cache):
        return self.prefill(hidden, cache)

    def create_tir_paged_kv_cache(self, sequences, capacity, chunk_size, page_size, sliding):
        config = self.config
        layers = config.num_hidden_layers
        sizes = (sequences, capacity, chunk_size, page_size, sliding)
        heads = (config.num_attention_heads, config.num_key_value_heads, HEAD_SIZE, HEAD_SIZE, 0, 0)
        rope = (RopeMode.NORMAL, 1, config.rope_theta, {}, relax.prim_value(0), HEAD_SIZE)
        partition = relax.ShapeExpr([0, layers])
        return TIRPagedKVCache("mha", *sizes, partition, layers, *heads, *rope, False, "float32", self.target)

    def softmax_with_temperature(self, logits, temperature):
        of_parts, of_whole, normalize = kernels.softmax_stages(self.config.vocab_size)
        parts = call(
            of_parts, [logits, temperature], [self.config.vocab_size // kernels.TOKENS_PER_THREAD, 2]
        )
        whole = call(of_whole, [parts, temperature], [2])
        return call(normalize, [logits, temperature, whole], logits.shape)

    def argsort_probs(self, probabilities):
        # Left unsorted: `kernels.nucleus_sampler` needs no order, and a sort would dominate each step.
        return probabilities, probabilities

    def functions(self):
        tensor, vocab_size = nn.spec.Tensor, self.config.vocab_size
        hidden = tensor([1, "length", self.config.hidden_size], "float32")
        cache = nn.spec.Object(object_type=PagedKVCache)
        cache_sizes = dict.fromkeys(["sequences", "capacity", "chunk_size", "page_size", "sliding"], int)
        return {
            "embed": {"token_ids": tensor(["length"], "int32"), **WEIGHTED},
            "prefill": {"hidden": hidden, "cache": cache, **WEIGHTED},
            # A length that is not fixed at 1 lets this share its shaders with prefill, so models load sooner.
            "decode": {"hidden": hidden, "cache": cache, **WEIGHTED},
            "batch_prefill": {
                "hidden": hidden,
                "positions": tensor(["batch_size"], "int32"),
                "cache": cache,
                **WEIGHTED,
            },
            "create_tir_paged_kv_cache": cache_sizes | PLAIN,
            "softmax_with_temperature": {
                "logits": tensor([1, 1, vocab_size], "float32"),
                "temperature": tensor([1], "float32"),
                **PLAIN,
            },
            "argsort_probs": {"probabilities": tensor([1, vocab_size], "float32"), **PLAIN},
        }
