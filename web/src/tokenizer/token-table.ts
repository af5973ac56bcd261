/** Turns pieces into the sorted, front-coded table that a bundle's payload holds. */

import { inStrides, type Work } from "../bundle/slices.ts";
import type { FrontCoded } from "../bundle/token-trie.ts";
import { malformed, TOKENIZER } from "./faults.ts";
import { ByteSink } from "./piece-decoder.ts";
import type { Vocabulary } from "./vocabulary.ts";

const MAX_TOKEN_BYTES = 0xffff;
const RANGES_BETWEEN_PAUSES = 512;
// A sort key has 64 bits. From the top: 5 bytes of a token, padded with zeros; how many are real; 21 bits of id.
const KEY_BYTES = 5;
const ID_BITS = 21;
const ID_MASK = 2 ** ID_BITS - 1;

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
      if (text !== undefined && !control.has(id)) decoder.decode(text, out);
      starts[id + 1] = out.length;
      if (out.length > starts[id]) ids[count++] = id;
      if (out.length - starts[id] > MAX_TOKEN_BYTES) {
        throw malformed(TOKENIZER, `has a token, id ${id}, past the limit of ${MAX_TOKEN_BYTES} bytes`);
      }
    }
  });
  return { bytes: out.bytes, starts, ids: ids.subarray(0, count) };
}

/**
 * Sorts by the first few bytes, and then each range of ties by the next few. The typed array's own sort does
 * the comparing: it is native, so it is quick on a page's first run too, before the compiler has warmed up.
 */
function* sortByBytes(tokens: Tokens): Work {
  const { ids } = tokens;
  const keys = new BigUint64Array(ids.length);
  // Little-endian: key n has its low half at 2n and its high half at 2n + 1.
  const halves = new Int32Array(keys.buffer);
  // Triples: a range of `ids`, and the number of leading bytes that its tokens share.
  const pending: number[] = [];
  const collectTies = (from: number, to: number, depth: number) => {
    for (let index = from, first = from; index < to; index++) {
      const low = halves[2 * index];
      ids[index] = low & ID_MASK;
      const next = 2 * index + 2;
      if (index + 1 < to && halves[next + 1] === halves[next - 1] && (halves[next] ^ low) >>> ID_BITS === 0)
        continue;
      // Tokens that tie and end within the key are equal, and already in order of id.
      if (index > first && ((low >>> ID_BITS) & 7) === KEY_BYTES)
        pending.push(first, index + 1, depth + KEY_BYTES);
      first = index + 1;
    }
  };

  yield* inStrides(ids.length, (from, to) => putKeys(tokens, halves, from, to, 0));
  keys.sort();
  yield;
  collectTies(0, ids.length, 0);
  for (let count = 0; pending.length > 0; count++) {
    if (count % RANGES_BETWEEN_PAUSES === 0) yield;
    const depth = pending.pop() as number;
    const to = pending.pop() as number;
    const from = pending.pop() as number;
    putKeys(tokens, halves, from, to, depth);
    keys.subarray(from, to).sort();
    collectTies(from, to, depth);
  }
}

function putKeys(
  { bytes, starts, ids }: Tokens,
  halves: Int32Array,
  from: number,
  to: number,
  depth: number,
): void {
  for (let index = from; index < to; index++) {
    const id = ids[index];
    const start = starts[id] + depth;
    const length = Math.min(starts[id + 1] - start, KEY_BYTES);
    let high = 0;
    for (let offset = 0; offset < 4; offset++)
      high = (high << 8) | (offset < length ? bytes[start + offset] : 0);
    halves[2 * index + 1] = high;
    halves[2 * index] = (length > 4 ? bytes[start + 4] << 24 : 0) | (length << ID_BITS) | id;
  }
}

function sharedLength({ bytes, starts }: Tokens, first: number, second: number): number {
  const most = Math.min(starts[first + 1] - starts[first], starts[second + 1] - starts[second]);
  let length = 0;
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
      const shared = index === 0 ? 0 : sharedLength(tokens, tokens.ids[index - 1], id);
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
