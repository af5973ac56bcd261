/** The one owner of a model's cache. Callers name a whole sequence, and only what the cache lacks of it is run. */

import { type HostCache, type Input, type Logits, sizeOf } from "./host.ts";

export class ModelCache {
  constructor(private readonly cache: HostCache) {}

  /** Returns how many of the prompt's tokens need not be run again. The last one always is, for its logits. */
  beginReply(prompt: readonly Input[], reusesPrompt: boolean): number {
    if (reusesPrompt) this.cache.recall?.(prompt.slice(0, -1));
    const before = this.cache.held.length;
    this.keepStartOf(reusesPrompt ? prompt.slice(0, -1) : []);
    const { held } = this.cache;
    this.cache.beginReply?.(held.length > 0 && held.length === before);
    return sizeOf(held);
  }

  /** The logits after each of the sequence's last `rowCount` inputs. */
  logitsAfter(sequence: readonly Input[], rowCount: number, signal: AbortSignal): Promise<Logits[]> {
    signal.throwIfAborted();
    this.keepStartOf(sequence.slice(0, -rowCount));
    return this.cache.forward(sequence.slice(this.cache.held.length), rowCount, signal);
  }

  /** Reads up to `count` more tokens of a prompt's start, which is not the whole prompt. Returns whether to go on. */
  async readAhead(
    prompt: readonly Input[],
    length: number,
    count: number,
    signal: AbortSignal,
  ): Promise<boolean> {
    // A request with this start may have come first, and its conversation must not be cut off.
    if (sharedLength(this.cache.held, prompt) >= length) return false;
    this.beginReply(prompt.slice(0, length + 1), true);
    const end = Math.min(this.cache.held.length + count, length);
    if (end > this.cache.held.length) await this.logitsAfter(prompt.slice(0, end), 1, signal);
    // A model with no cache holds nothing even now.
    return end < length && this.cache.held.length === end;
  }

  clear(): void {
    this.cache.keep(0);
    this.cache.forget?.();
  }

  /** Drops all that is not a start of the sequence. */
  keepStartOf(sequence: readonly Input[]): void {
    this.cache.keep(sharedLength(this.cache.held, sequence));
  }
}

export function sharedLength(some: readonly Input[], others: readonly Input[]): number {
  const identity = (input?: Input) => (typeof input === "object" ? input.key : input);
  const first = some.findIndex((input, index) => identity(input) !== identity(others[index]));
  return first < 0 ? some.length : first;
}
