/** The one owner of a model's cache. Callers name a whole sequence, and only what the cache lacks of it is run. */

import { type HostCache, type Input, type Logits, sizeOf } from "./host.ts";

/** The model is free again after this many, so that a request which has come meanwhile goes first. */
const READ_AHEAD_TOKENS = 32;

export class ModelCache {
  constructor(private readonly cache: HostCache) {}

  /** Returns how many of the prompt's tokens need not be run again. The last one always is, for its logits. */
  beginReply(prompt: readonly Input[], reusesPrompt: boolean): number {
    if (reusesPrompt) this.cache.recall?.(prompt.slice(0, -1));
    return this.#resumeAt(reusesPrompt ? prompt.slice(0, -1) : []);
  }

  #resumeAt(start: readonly Input[]): number {
    const before = this.cache.held.length;
    this.keepStartOf(start);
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

  /** Reads on in a prompt's start, of which the last call left `readCount` tokens. Returns the new count, to go on. */
  async readAhead(
    start: readonly Input[],
    readCount: number,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    // A request with this start may have come first, and its conversation must not be cut off.
    if (sharedLength(this.cache.held, start) === start.length) return undefined;
    this.cache.recall?.(start);
    // Other work needs the cache, and the two would undo each other's at every step.
    if (sharedLength(this.cache.held, start) < readCount) return undefined;
    this.#resumeAt(start);
    const end = Math.min(this.cache.held.length + READ_AHEAD_TOKENS, start.length);
    if (end > this.cache.held.length) await this.logitsAfter(start.slice(0, end), 1, signal);
    return end < start.length ? end : undefined;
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
