/** The tokens that each thread of a state admits: the lexeme cache's part, and a short walk with what follows. */

import type { ByteString } from "../grammar/bytes.ts";
import type { Capture } from "../grammar/capture.ts";
import { WordTrie } from "../grammar/chars/word-trie.ts";
import { CONTROL_BASE, type Lexeme } from "../grammar/lexeme.ts";
import { frontOf } from "../grammar/step.ts";
import { shortest, type Term, type Terms } from "../grammar/term.ts";
import { BoundedCache } from "./bounded-cache.ts";
import type { LexemeEntry } from "./lexeme-cache.ts";
import { ThreadWalk } from "./thread-walk.ts";
import { compact, pushTokensAt, type TokenSet } from "./token-set.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface Thread {
  readonly lexeme: Lexeme;
  readonly tail: Term;
  /** Null for a lexeme so narrow that walking it is faster than looking it up. */
  readonly entry: LexemeEntry | null;
  /** The tokens that `entry.inside` does not have. */
  readonly walked: TokenSet;
  /** Tokens that only exact stepping can decide. */
  readonly suspects: readonly number[];
  /** After a walked token, the shortest completion has at most this many bytes. -1 until a budget asks. */
  longestEnding: number;
  endings: readonly Ending[] | null;
}

/** After any of these tokens, `text` completes the output. */
export interface Ending {
  readonly tokens: TokenSet;
  readonly text: ByteString;
  /** How many tokens `text` takes; -1 until a budget asks. */
  cost: number;
}

const MAX_CACHE_BYTES = 4 * 2 ** 20;
const THREAD_OVERHEAD_BYTES = 200;

export class Threads {
  private readonly walk: ThreadWalk;
  private readonly cache = new BoundedCache<Term, Thread>(
    MAX_CACHE_BYTES,
    // A thread keeps its entry alive, whatever the lexeme cache has dropped.
    ({ walked, entry }) => THREAD_OVERHEAD_BYTES + 4 * (walked.length + (entry?.inside.length ?? 0)),
  );

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly terms: Terms,
  ) {
    this.walk = new ThreadWalk(vocabulary.trie, terms);
  }

  /** Captures are blurred, so the threads may admit too much where one watches the text. */
  of(state: Term, measured: boolean): Thread[] {
    const { lexemes, tails, captures } = frontOf(this.terms, state);
    const threads: Thread[] = [];
    for (let index = 0; index < lexemes.length; index++) {
      threads.push(this.thread(lexemes[index], tails[index], measured));
    }
    for (const { capture, tail } of captures) this.addBlurred(threads, capture, tail, measured);
    return threads;
  }

  /** The thread's walked tokens, by what would complete the output after them. */
  endingsOf(thread: Thread): readonly Ending[] {
    if (thread.endings) return thread.endings;
    const byTail = new Map<Term, Map<ByteString, number[]>>();
    const { lexeme, tail, entry } = thread;
    this.run(lexeme, tail, entry, (node, end, rest) => {
      const byEnding = byTail.get(rest) ?? new Map<ByteString, number[]>();
      const ids = byEnding.get(end.shortest) ?? [];
      byTail.set(rest, byEnding.set(end.shortest, ids));
      pushTokensAt(this.vocabulary.trie, node, ids);
    });
    const endings: Ending[] = [];
    for (const [rest, byEnding] of byTail) {
      for (const [ending, tokens] of byEnding)
        endings.push({ tokens, text: ending + shortest(rest), cost: -1 });
    }
    if (lexeme.low >= CONTROL_BASE) endings.push({ tokens: thread.walked, text: shortest(tail), cost: -1 });
    thread.endings = endings;
    return endings;
  }

  private addBlurred(threads: Thread[], capture: Capture, tail: Term, measured: boolean): void {
    const { terms } = this;
    const after = terms.seq(capture.afterAny, tail);
    const inner = frontOf(terms, capture.inner);
    inner.lexemes.forEach((lexeme, index) => {
      threads.push(this.thread(lexeme, terms.seq(inner.tails[index], after), measured));
    });
    for (const nested of inner.captures) {
      this.addBlurred(threads, nested.capture, terms.seq(nested.tail, after), measured);
    }
  }

  private thread(exact: Lexeme, tail: Term, measured: boolean): Thread {
    if (exact.low >= CONTROL_BASE) return this.controlThread(exact, tail, measured);
    if (exact.low === exact.high || exact.text?.state instanceof WordTrie) {
      return this.build(exact, tail, null, measured);
    }
    const { lexemes } = this.vocabulary;
    const lexeme = lexemes.twinOf(exact);
    const key = this.terms.seq(this.terms.lexeme(lexeme), tail);
    const known = this.cache.get(key);
    if (known && (!measured || known.longestEnding >= 0)) return known;
    return this.cache.set(key, this.build(lexeme, tail, lexemes.entryOf(lexeme), measured));
  }

  /** A stop token is no thread's: whether one is allowed is a question about the whole state. */
  private controlThread(lexeme: Lexeme, tail: Term, measured: boolean): Thread {
    const id = lexeme.low - CONTROL_BASE;
    const walked = this.vocabulary.bundle.stopTokenIds.includes(id) ? [] : [id];
    const longestEnding = measured ? shortest(tail).length : -1;
    return { lexeme, tail, entry: null, walked, suspects: [], longestEnding, endings: null };
  }

  private build(lexeme: Lexeme, tail: Term, entry: LexemeEntry | null, measured: boolean): Thread {
    let longestEnding = measured ? 0 : -1;
    const measure = (_: number, end: Lexeme, rest: Term) => {
      longestEnding = Math.max(longestEnding, end.shortest.length + shortest(rest).length);
    };
    this.run(lexeme, tail, entry, measured ? measure : null);
    const { ids, suspects } = this.walk;
    const walked = entry ? compact(ids, this.vocabulary.wordCount) : ids;
    return { lexeme, tail, entry, walked, suspects, longestEnding, endings: null };
  }

  private run(
    lexeme: Lexeme,
    tail: Term,
    entry: LexemeEntry | null,
    onToken: Parameters<ThreadWalk["start"]>[0],
  ): void {
    const { walk } = this;
    walk.start(onToken);
    if (entry) walk.through(this.vocabulary.lexemes.exitsOf(entry, walk.firstGroups(tail)), tail);
    else walk.whole(lexeme, tail);
  }
}
