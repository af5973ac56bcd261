/** The one owner of a model's cache. Callers name a whole sequence, and only what the cache lacks of it is run. */

import type { PromptProgress } from "../chat/request.ts";
import { type HostCache, type Input, type Logits, sizeOf } from "./host.ts";

/** What the task that holds the model wants of the time in which a prompt is read. */
export interface Watch {
  onProgress?(progress: PromptProgress): void;
  /** Stops the reading of a prompt. The task's own loop sees to any later step. */
  interruption?: AbortSignal;
}

export class ModelCache {
  #watch: Watch = {};
  /** The size of the prompt that is being read. */
  #promptSize?: number;

  constructor(private readonly cache: HostCache) {}

  /** A task has taken the model. */
  watch(watch: Watch): void {
    this.#watch = watch;
    this.#promptSize = undefined;
  }

  /** Returns how many of the prompt's tokens need not be run again. The last one always is, for its logits. */
  beginReply(prompt: readonly Input[], reusesPrompt: boolean): number {
    if (reusesPrompt) this.cache.recall?.(prompt.slice(0, -1));
    this.#promptSize = sizeOf(prompt);
    return this.#resumeAt(reusesPrompt ? prompt.slice(0, -1) : []);
  }

  /** For a task that moves between prompts: the next sequences begin with this one. */
  turnTo(prompt: readonly Input[]): void {
    const isUnread = sharedLength(this.cache.held, prompt) < prompt.length - 1;
    if (isUnread || this.#promptSize !== undefined) this.#promptSize = sizeOf(prompt);
  }

  #resumeAt(start: readonly Input[]): number {
    const before = this.cache.held.length;
    this.keepStartOf(start);
    const { held } = this.cache;
    this.cache.beginReply?.(held.length > 0 && held.length === before);
    return sizeOf(held);
  }

  /** The logits after each of the sequence's last `rowCount` inputs. */
  async logitsAfter(sequence: readonly Input[], rowCount: number, signal: AbortSignal): Promise<Logits[]> {
    signal.throwIfAborted();
    this.keepStartOf(sequence.slice(0, sequence.length - rowCount));
    const { cache } = this;
    const inputs = sequence.slice(cache.held.length);
    const total = this.#promptSize;
    if (total === undefined) return cache.forward(inputs, rowCount, signal);

    const { onProgress, interruption } = this.#watch;
    const report = (read: number) => onProgress?.({ read: Math.min(read, total), total });
    const beforePass = () => sizeOf(cache.held) < total && report(sizeOf(cache.held));
    const stop = interruption ? AbortSignal.any([signal, interruption]) : signal;
    const rows = await cache.forward(inputs, rowCount, stop, beforePass);
    if (sizeOf(sequence) >= total) {
      this.#promptSize = undefined;
      report(total);
    }
    return rows;
  }

  /**
   * Runs one more pass over a prompt's start, of which the last call left `readCount` tokens. Returns the new count,
   * to go on.
   */
  async readAhead(
    start: readonly Input[],
    readCount: number,
    signal: AbortSignal,
  ): Promise<number | undefined> {
    signal.throwIfAborted();
    const { cache } = this;
    const holdsAll = () => sharedLength(cache.held, start) === start.length;
    // A request with this start may have come first, and its conversation must not be cut off.
    if (!holdsAll()) cache.recall?.(start);
    if (holdsAll()) return void this.#watch.onProgress?.({ read: sizeOf(start), total: sizeOf(start) });
    // Other work needs the cache, and the two would undo each other's at every step.
    if (sharedLength(cache.held, start) < readCount) return undefined;
    this.#resumeAt(start);
    this.#promptSize = sizeOf(start);
    const end = Math.min(cache.held.length + cache.passTokens, start.length);
    await this.logitsAfter(start.slice(0, end), 0, signal);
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
