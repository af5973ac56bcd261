/** Attention caches of earlier prompts, kept within a limit on memory for requests that return to them. */

import { sharedLength } from "../../decode/model-cache.ts";

interface Shelved<Cache> {
  tokens: readonly number[];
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

  /** `copy` gives the cache of as many of the tokens as fit. The new entry replaces those that it holds most of. */
  add(tokens: readonly number[], tokenBytes: number, copy: (count: number) => Cache): void {
    const count = Math.min(tokens.length, Math.floor(this.maxBytes / tokenBytes));
    if (count === 0) return;
    for (const entry of this.#entries) if (isMostlyIn(entry.tokens, tokens)) this.#drop(entry);
    let bytes = [...this.#entries].reduce((sum, entry) => sum + entry.bytes, count * tokenBytes);
    for (const entry of this.#entries) {
      if (bytes <= this.maxBytes) break;
      bytes -= entry.bytes;
      this.#drop(entry);
    }
    this.#entries.add({ tokens: tokens.slice(0, count), cache: copy(count), bytes: count * tokenBytes });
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
export function isMostlyIn(tokens: readonly number[], others: readonly number[]): boolean {
  return 2 * sharedLength(tokens, others) >= tokens.length;
}
