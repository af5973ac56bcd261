/** Sets of token ids: a bitset in XGrammar's layout, or a list where that is smaller and faster to apply. */

import type { TokenTrie } from "../bundle/token-trie.ts";

export type TokenSet = Int32Array | readonly number[];

export function setBit(bits: Int32Array, id: number): void {
  bits[id >> 5] |= 1 << (id & 31);
}

export function clearBit(bits: Int32Array, id: number): void {
  bits[id >> 5] &= ~(1 << (id & 31));
}

export function holds(set: TokenSet, id: number): boolean {
  return set instanceof Int32Array ? ((set[id >> 5] >> (id & 31)) & 1) === 1 : set.includes(id);
}

export function addTo(bits: Int32Array, set: TokenSet): void {
  if (set instanceof Int32Array) for (let word = 0; word < bits.length; word++) bits[word] |= set[word];
  else for (let index = 0; index < set.length; index++) setBit(bits, set[index]);
}

/** Overwrites `bits`. The first bitset is copied whole, which is several times faster than merging it. */
export function writeUnion(bits: Int32Array, sets: readonly TokenSet[]): void {
  const base = sets.find((set) => set instanceof Int32Array);
  if (base) bits.set(base);
  else bits.fill(0);
  for (const set of sets) if (set !== base) addTo(bits, set);
}

/** Returns `bits`. */
export function setBits(bits: Int32Array, ids: Int32Array): Int32Array {
  for (let index = 0; index < ids.length; index++) setBit(bits, ids[index]);
  return bits;
}

/** `ids` is a list, whatever its type. */
export function compact(ids: number[] | Int32Array, wordCount: number): TokenSet {
  if (ids.length < wordCount / 4) return ids instanceof Int32Array ? Array.from(ids) : ids;
  return setBits(new Int32Array(wordCount), ids instanceof Int32Array ? ids : Int32Array.from(ids));
}

/** Several ids can have the same bytes. */
export function pushTokensAt(trie: TokenTrie, node: number, ids: number[]): void {
  const end = trie.firstToken[node + 1];
  for (let index = trie.firstToken[node]; index < end; index++) ids.push(trie.sortedIds[index]);
}
