// Runs every plain token through an automaton, from each of a batch of states.
//
// A thread makes one word of one state's bitset, so nothing is shared and there is no barrier.
// Neighbouring threads take the same 32 tokens from different states: they read the same characters in step.

// Token t is code_points[token_starts[t]] up to code_points[token_starts[t + 1]]; it is empty if not plain.
// token_starts is padded to whole words.
@group(0) @binding(0) var<storage, read> token_starts: array<u32>;
@group(0) @binding(1) var<storage, read> code_points: array<u32>;

// batch.ts gives the layout of `words`.
struct Batch {
  row_count: u32,
  word_count: u32,
  words: array<u32>,
}
@group(0) @binding(2) var<storage, read> batch: Batch;

// row_count flags, then row_count bitsets. The host zeroes the flags; one is set if its row met UNKNOWN.
@group(0) @binding(3) var<storage, read_write> results: array<atomic<u32>>;

const UNKNOWN = 0xfffeu; // and DEAD, the only state above it
const ASCII_COUNT = 128u;

// Offsets into batch.words, but for the counts.
struct Table {
  class_count: u32,
  range_count: u32,
  ascii_classes: u32,
  range_starts: u32,
  range_classes: u32,
  transitions: u32,
}

fn table_at(offset: u32) -> Table {
  let range_count = batch.words[offset + 1u];
  let starts = offset + 2u + ASCII_COUNT;
  let classes = starts + range_count;
  return Table(batch.words[offset], range_count, offset + 2u, starts, classes, classes + range_count);
}

fn class_of(table: Table, code_point: u32) -> u32 {
  if (code_point < ASCII_COUNT) { return batch.words[table.ascii_classes + code_point]; }
  // Range `low` starts at or before the code point, and range `high` after it.
  var low = 0u;
  var high = table.range_count;
  while (high - low > 1u) {
    let middle = (low + high) / 2u;
    if (batch.words[table.range_starts + middle] <= code_point) { low = middle; } else { high = middle; }
  }
  return batch.words[table.range_classes + low];
}

fn next_state(table: Table, state: u32, code_point: u32) -> u32 {
  let cell = state * table.class_count + class_of(table, code_point);
  return (batch.words[table.transitions + cell / 2u] >> (cell % 2u * 16u)) & 0xffffu;
}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = id.x % batch.row_count;
  let word = id.x / batch.row_count;
  if (word >= batch.word_count) { return; } // the last workgroup overhangs
  let table = table_at(batch.words[2u * row]);
  let first_state = batch.words[2u * row + 1u];

  var bits = 0u;
  var met_unknown = false;
  var start = token_starts[32u * word];
  for (var bit = 0u; bit < 32u; bit++) {
    let end = token_starts[32u * word + bit + 1u];
    var state = first_state;
    for (var index = start; index < end && state < UNKNOWN; index++) {
      state = next_state(table, state, code_points[index]);
    }
    bits |= u32(start < end && state < UNKNOWN) << bit;
    met_unknown |= state == UNKNOWN;
    start = end;
  }
  atomicStore(&results[batch.row_count + row * batch.word_count + word], bits);
  if (met_unknown) { atomicStore(&results[row], 1u); }
}
