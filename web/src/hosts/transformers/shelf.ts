/** Attention caches of earlier prompts, kept within a limit on memory for requests that return to them. */

import { sharedLength } from "../../decode/model-cache.ts";

/** A longer end than this may be other tools or a conversation, and not just another message. */
const SHORT_END = 64;
/** Of entries that are mostly in a later one. Requests with long messages would fill the shelf with them. */
const MAX_VARIANTS = 3;

interface Shelved<Cache> {
  tokens: readonly number[];
  /** How many of them no later entry has. */
  ownCount: number;
  cache: Cache;
  bytes: number;
}

export class Shelf<Cache> {
  /** The least recently used first. */
  readonly #entries = new Set<Shelved<Cache>>();

  constructor(
    private readonly maxBytes: number,
    private readonly free: (cache: Cache) => void,
  ) {}

  /** The entry that has the longest start of the prompt, if that is over `least` tokens. It counts as used. */
  find(
    prompt: readonly number[],
    least: number,
    fits: (cache: Cache) => boolean,
  ): { cache: Cache; count: number } | undefined {
    let [best, count]: [Shelved<Cache> | undefined, number] = [undefined, least];
    for (const entry of this.#entries) {
      const shared = sharedLength(entry.tokens, prompt);
      if (shared > count && fits(entry.cache)) [best, count] = [entry, shared];
    }
    if (!best) return undefined;
    this.#entries.delete(best);
    this.#entries.add(best);
    return { cache: best.cache, count };
  }

  /** `copy` gives the cache of as many of the tokens as fit. Variants make room first, the least different first. */
  add(given: readonly number[], tokenBytes: number, copy: (count: number) => Cache): void {
    const tokens = given.slice(0, Math.floor(this.maxBytes / tokenBytes));
    const count = tokens.length;
    if (count === 0) return;
    for (const entry of this.#entries) {
      entry.ownCount = Math.min(entry.ownCount, entry.tokens.length - sharedLength(entry.tokens, tokens));
      if (addsLittle(entry.tokens, tokens)) this.#drop(entry);
    }
    const variants = [...this.#entries]
      .filter((entry) => 2 * entry.ownCount <= entry.tokens.length)
      .sort((a, b) => a.ownCount - b.ownCount);
    let bytes = [...this.#entries].reduce((sum, entry) => sum + entry.bytes, count * tokenBytes);
    for (const [at, entry] of [...new Set([...variants, ...this.#entries])].entries()) {
      if (bytes <= this.maxBytes && variants.length - at <= MAX_VARIANTS) break;
      bytes -= entry.bytes;
      this.#drop(entry);
    }
    this.#entries.add({ tokens, ownCount: count, cache: copy(count), bytes: count * tokenBytes });
  }

  clear(): void {
    for (const entry of this.#entries) this.#drop(entry);
  }

  #drop(entry: Shelved<Cache>): void {
    this.#entries.delete(entry);
    this.free(entry.cache);
  }
}

/** Requests that differ only in their last message would otherwise fill the shelf with copies of one prompt. */
export function addsLittle(tokens: readonly number[], others: readonly number[]): boolean {
  const shared = sharedLength(tokens, others);
  return tokens.length - shared <= Math.min(shared, SHORT_END);
}
