// Overwrites the logit of every token that a mask forbids, in place. One thread per logit.

struct Step {
  // Bindings start on an aligned boundary; the row starts this many floats after it.
  first_logit: u32,
  logit_count: u32,
  vocab_size: u32,
  // Token t is allowed when bit (t % 32) of word (t / 32) is set.
  mask: array<u32>,
}

// Finite because WGSL does not promise infinities, and small enough to stay so at a temperature of 1e-8.
const BANNED = -1e30f;

@group(0) @binding(0) var<storage, read> current: Step;
@group(1) @binding(0) var<storage, read_write> logits: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let token = id.x;
  if (token >= current.logit_count) { return; } // the last workgroup overhangs
  let allowed = token < current.vocab_size && ((current.mask[token / 32u] >> (token % 32u)) & 1u) == 1u;
  if (!allowed) { logits[current.first_logit + token] = BANNED; }
}
