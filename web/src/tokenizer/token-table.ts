/** Turns pieces into the sorted, front-coded table that a bundle's payload holds. */

import { inStrides, type Work } from "../bundle/slices.ts";
import type { FrontCoded } from "../bundle/token-trie.ts";
import { malformed, TOKENIZER } from "./faults.ts";
import { ByteSink } from "./piece-decoder.ts";
import type { Vocabulary } from "./vocabulary.ts";

const MAX_TOKEN_BYTES = 0xffff;
// Below this, clearing and summing 257 counters costs more than comparing.
const FEW_TOKENS = 24;
const TOKENS_BETWEEN_PAUSES = 4096;

/** Token n is `bytes` from `starts[n]` up to `starts[n + 1]`. */
interface Tokens {
  bytes: Uint8Array;
  starts: Int32Array;
  /** Those that have text. */
  ids: Int32Array;
}

export function* tokenTable(
  vocabulary: Vocabulary,
  vocabSize: number,
  control: ReadonlyMap<number, string>,
): Work<FrontCoded> {
  const tokens = yield* decodeAll(vocabulary, vocabSize, control);
  yield* sortByBytes(tokens);
  return yield* frontCode(tokens, vocabSize);
}

function* decodeAll(
  { pieces, decoder }: Vocabulary,
  vocabSize: number,
  control: ReadonlyMap<number, string>,
): Work<Tokens> {
  const out = new ByteSink();
  const starts = new Int32Array(vocabSize + 1);
  const ids = new Int32Array(vocabSize);
  let count = 0;
  yield* inStrides(vocabSize, (from, to) => {
    for (let id = from; id < to; id++) {
      const text = pieces.texts[id];
      if (text !== undefined && !control.has(id))
        decoder.decode(text, pieces.starts[id], pieces.ends[id], out);
      starts[id + 1] = out.length;
      if (out.length > starts[id]) ids[count++] = id;
      if (out.length - starts[id] > MAX_TOKEN_BYTES) {
        throw malformed(TOKENIZER, `has a token, id ${id}, past the limit of ${MAX_TOKEN_BYTES} bytes`);
      }
    }
  });
  return { bytes: out.bytes, starts, ids: ids.subarray(0, count) };
}

/** A stable radix sort from the first byte on. Unlike `Array.sort`, it can pause. */
function* sortByBytes(tokens: Tokens): Work {
  const scratch = new Int32Array(tokens.ids.length);
  const bounds = new Int32Array(258);
  // Triples: a range of `ids`, and the number of leading bytes that its tokens share.
  const pending = [0, tokens.ids.length, 0];
  const sortSome = () => {
    for (let seen = 0; seen < TOKENS_BETWEEN_PAUSES && pending.length > 0; ) {
      const depth = pending.pop() as number;
      const to = pending.pop() as number;
      const from = pending.pop() as number;
      if (to - from < FEW_TOKENS) insertionSort(tokens, from, to, depth);
      else {
        distribute(tokens, from, to, depth, scratch, bounds);
        for (let bucket = 1; bucket < 257; bucket++) {
          if (bounds[bucket] - bounds[bucket - 1] > 1)
            pending.push(bounds[bucket - 1], bounds[bucket], depth + 1);
        }
      }
      seen += to - from;
    }
  };
  while (pending.length > 0) yield sortSome();
}

/** Bucket 0 has the tokens that end at `depth`, and bucket b + 1 those with byte b. Each ends at its bound. */
function distribute(
  tokens: Tokens,
  from: number,
  to: number,
  depth: number,
  scratch: Int32Array,
  bounds: Int32Array,
): void {
  const { ids } = tokens;
  bounds.fill(0);
  bounds[0] = from;
  for (let index = from; index < to; index++) bounds[bucketOf(tokens, ids[index], depth) + 1]++;
  for (let bucket = 1; bucket < 258; bucket++) bounds[bucket] += bounds[bucket - 1];
  for (let index = from; index < to; index++)
    scratch[bounds[bucketOf(tokens, ids[index], depth)]++] = ids[index];
  ids.set(scratch.subarray(from, to), from);
}

function bucketOf({ bytes, starts }: Tokens, id: number, depth: number): number {
  const at = starts[id] + depth;
  return at < starts[id + 1] ? bytes[at] + 1 : 0;
}

function insertionSort(tokens: Tokens, from: number, to: number, depth: number): void {
  const { ids } = tokens;
  for (let next = from + 1; next < to; next++) {
    const id = ids[next];
    let index = next;
    for (; index > from; index--) {
      const shared = sharedLength(tokens, ids[index - 1], id, depth);
      if (bucketOf(tokens, ids[index - 1], shared) <= bucketOf(tokens, id, shared)) break;
      ids[index] = ids[index - 1];
    }
    ids[index] = id;
  }
}

function sharedLength({ bytes, starts }: Tokens, first: number, second: number, known: number): number {
  const most = Math.min(starts[first + 1] - starts[first], starts[second + 1] - starts[second]);
  let length = known;
  while (length < most && bytes[starts[first] + length] === bytes[starts[second] + length]) length++;
  return length;
}

function* frontCode(tokens: Tokens, vocabSize: number): Work<FrontCoded> {
  const { bytes, starts } = tokens;
  const count = tokens.ids.length;
  const [sharedLengths, suffixLengths, ids] = [2, 2, 3].map((width) => new Uint8Array(width * count));
  const suffixes = new Uint8Array(starts[vocabSize]);
  let suffixSize = 0;
  yield* inStrides(count, (from, to) => {
    for (let index = from; index < to; index++) {
      const id = tokens.ids[index];
      const shared = index === 0 ? 0 : sharedLength(tokens, tokens.ids[index - 1], id, 0);
      for (let at = starts[id] + shared; at < starts[id + 1]; at++) suffixes[suffixSize++] = bytes[at];
      putInPlanes(sharedLengths, index, count, shared);
      putInPlanes(suffixLengths, index, count, starts[id + 1] - starts[id] - shared);
      putInPlanes(ids, index, count, id);
    }
  });
  return { vocabSize, count, sharedLengths, suffixLengths, ids, suffixes: suffixes.subarray(0, suffixSize) };
}

function putInPlanes(planes: Uint8Array, index: number, count: number, value: number): void {
  for (let at = index, rest = value; rest > 0; at += count, rest >>= 8) planes[at] = rest;
}
