/**
 * Keeps an output within its budget. A token is admitted only if a known completion still fits after it.
 * A matcher carries such a completion, and its first token is always admitted.
 */

import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { shortest } from "../grammar/terms/term.ts";
import type { BundleTables } from "./bundle-tables.ts";
import type { SharedCompletion, Thread, Threads } from "./threads.ts";
import { TokenCounter } from "./token-counter.ts";
import type { TokenSet } from "./token-set.ts";

export class Budget {
  readonly counter: TokenCounter;
  private readonly insideCompletions = new WeakMap<Thread, readonly SharedCompletion[]>();

  constructor(
    private readonly tables: BundleTables,
    private readonly threads: Threads,
  ) {
    this.counter = new TokenCounter(tables.trie, tables.alphabet.markedTokenIds);
  }

  /** Whether the text takes at most `room` tokens. No text takes more tokens than it has bytes. */
  fits(text: ByteString, room: number): boolean {
    return (
      text.length <= room ||
      (text.length <= room * Math.max(this.tables.trie.maxTokenLength, 1) && this.counter.count(text) <= room)
    );
  }

  /** Whether every token of the thread is sure to leave a completion of at most `room` tokens. */
  isRoomy(thread: Thread, room: number): boolean {
    return thread.longestCompletion <= room && this.insideFits(thread, room);
  }

  /** Adds to `sets` the thread's tokens that leave a completion of at most `room` tokens. */
  select(thread: Thread, room: number, sets: TokenSet[]): void {
    const fitsWhole = this.insideFits(thread, room);
    if (thread.entry && fitsWhole) sets.push(thread.entry.inside);
    for (const { tokens } of this.fittingCompletions(thread, room, !fitsWhole)) sets.push(tokens);
  }

  fittingCompletions(thread: Thread, room: number, withInside: boolean): SharedCompletion[] {
    const completions = [
      ...this.threads.itemize(thread).completions,
      ...(withInside ? this.#completionsInside(thread) : []),
    ];
    return completions.filter((completion) => this.#completionFits(completion, room));
  }

  insideFits({ entry, tail }: Pick<Thread, "entry" | "tail">, room: number): boolean {
    return !entry || this.fits(shortest(tail), room - this.tables.lexemes.longestCompletionOf(entry));
  }

  #completionFits(completion: SharedCompletion, room: number): boolean {
    if (completion.text.length <= room) return true;
    if (completion.cost < 0) completion.cost = this.counter.count(completion.text);
    return completion.cost <= room;
  }

  #completionsInside(thread: Thread): readonly SharedCompletion[] {
    if (!thread.entry) return [];
    let completions = this.insideCompletions.get(thread);
    if (!completions) {
      const rest = shortest(thread.tail);
      const byCompletion = this.tables.lexemes.tokensByCompletion(thread.entry);
      completions = Array.from(byCompletion, ([completion, tokens]) => ({
        tokens,
        text: completion + rest,
        cost: -1,
      }));
      this.insideCompletions.set(thread, completions);
    }
    return completions;
  }
}
