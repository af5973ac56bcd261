/**
 * Keeps an output within its budget. A token is admitted only if a known completion still fits after it.
 * A matcher carries such a completion, and its first token is always admitted.
 */

import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { shortest } from "../grammar/terms/term.ts";
import type { Ending, Thread, Threads } from "./threads.ts";
import { TokenCounter } from "./token-counter.ts";
import type { TokenSet } from "./token-set.ts";
import type { Vocabulary } from "./vocabulary.ts";

export class Budget {
  readonly counter: TokenCounter;
  private readonly insideEndings = new WeakMap<Thread, readonly Ending[]>();

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly threads: Threads,
  ) {
    this.counter = new TokenCounter(vocabulary.trie, vocabulary.alphabet.markedTokenIds);
  }

  /** Whether the text takes at most `room` tokens. No text takes more tokens than it has bytes. */
  fits(text: ByteString, room: number): boolean {
    return (
      text.length <= room ||
      (text.length <= room * Math.max(this.vocabulary.trie.maxTokenLength, 1) &&
        this.counter.count(text) <= room)
    );
  }

  /** Whether every token of the thread is sure to leave a completion of at most `room` tokens. */
  isRoomy(thread: Thread, room: number): boolean {
    return thread.longestEnding <= room && this.insideFits(thread, room);
  }

  /** Adds to `sets` the thread's tokens that leave a completion of at most `room` tokens. */
  select(thread: Thread, room: number, sets: TokenSet[]): void {
    const fitsWhole = this.insideFits(thread, room);
    if (thread.entry && fitsWhole) sets.push(thread.entry.inside);
    for (const { tokens } of this.fittingEndings(thread, room, !fitsWhole)) sets.push(tokens);
  }

  fittingEndings(thread: Thread, room: number, withInside: boolean): Ending[] {
    const endings = [
      ...this.threads.itemize(thread).endings,
      ...(withInside ? this.endingsInside(thread) : []),
    ];
    return endings.filter((ending) => this.endingFits(ending, room));
  }

  insideFits({ entry, tail }: Pick<Thread, "entry" | "tail">, room: number): boolean {
    return !entry || this.fits(shortest(tail), room - this.vocabulary.lexemes.longestEndingOf(entry));
  }

  private endingFits(ending: Ending, room: number): boolean {
    if (ending.text.length <= room) return true;
    if (ending.cost < 0) ending.cost = this.counter.count(ending.text);
    return ending.cost <= room;
  }

  private endingsInside(thread: Thread): readonly Ending[] {
    if (!thread.entry) return [];
    let endings = this.insideEndings.get(thread);
    if (!endings) {
      const rest = shortest(thread.tail);
      const byEnding = this.vocabulary.lexemes.endingsOf(thread.entry);
      endings = Array.from(byEnding, ([ending, tokens]) => ({ tokens, text: ending + rest, cost: -1 }));
      this.insideEndings.set(thread, endings);
    }
    return endings;
  }
}
