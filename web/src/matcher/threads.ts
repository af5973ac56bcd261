/** The tokens that each thread of a state admits: the lexeme cache's part, and a short walk with what follows. */

import { ROOT } from "../bundle/token-trie.ts";
import { WordTrie } from "../grammar/chars/word-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { CONTROL_BASE, type Lexeme } from "../grammar/lexemes/lexeme.ts";
import { frontOf } from "../grammar/terms/step.ts";
import { type Capture, type Front, shortest, type Term, type Terms } from "../grammar/terms/term.ts";
import type { Blur } from "./blur.ts";
import { BoundedCache } from "./bounded-cache.ts";
import type { BundleTables } from "./bundle-tables.ts";
import type { LexemeEntry } from "./lexeme-cache.ts";
import { ThreadWalk, type WalkOptions } from "./thread-walk.ts";
import { compact, pushTokensAt, type TokenSet } from "./token-set.ts";

/** Tokens for exact stepping to decide: all `uncertain`, and those of `clashing` that some thread admits. */
export interface Unverified {
  readonly uncertain: readonly number[];
  readonly clashing: readonly number[];
}

export interface Thread extends Unverified {
  readonly lexeme: Lexeme;
  readonly tail: Term;
  readonly staysExact: boolean;
  /** Null for a lexeme so narrow that walking it is faster than looking it up. */
  readonly entry: LexemeEntry | null;
  /** The tokens that `entry.inside` does not have. */
  readonly walked: TokenSet;
  /** After a walked token, the shortest completion has at most this many bytes. -1 until a budget asks. */
  readonly longestCompletion: number;
  /** The same tokens in detail, once a budget is too tight for that bound. */
  itemized: (Unverified & { readonly completions: readonly SharedCompletion[] }) | null;
}

/** Threads, and the captures that were blurred to get them: one that holds them all, then those open inside it. */
export interface ThreadGroup {
  readonly threads: readonly Thread[];
  readonly captures: readonly Capture[];
}

/** After any of these tokens, `text` completes the output. */
export interface SharedCompletion {
  readonly tokens: TokenSet;
  readonly text: ByteString;
  /** How many tokens `text` takes; -1 until a budget asks. */
  cost: number;
}

const MAX_CACHE_BYTES = 4 * 2 ** 20;
const THREAD_OVERHEAD_BYTES = 200;

export class Threads {
  private readonly cache = new BoundedCache<Term, Thread>(
    MAX_CACHE_BYTES,
    // A thread keeps its entry alive, whatever the lexeme cache has dropped.
    ({ walked, entry }) => THREAD_OVERHEAD_BYTES + 4 * (walked.length + (entry?.inside.length ?? 0)),
  );

  constructor(
    private readonly tables: BundleTables,
    private readonly terms: Terms,
    private readonly blur: Blur,
  ) {}

  /** One group for the state's lexemes, then one for each of its captures. */
  of(state: Term, measured: boolean): ThreadGroup[] {
    const { terms, blur } = this;
    const front = frontOf(terms, state);
    const threadsOf = ({ lexemes, tails }: Pick<Front, "lexemes" | "tails">, staysExact: boolean) =>
      lexemes.map((lexeme, index) => this.#thread(lexeme, tails[index], staysExact, measured));
    const groups: ThreadGroup[] = [{ threads: threadsOf(front, false), captures: [] }];
    for (const { capture, tail } of front.captures) {
      const blurred = blur.threadsOf(capture, tail, terms.empty);
      const staysExact = capture.continuation.clashesOnlyWithItsLike && blur.isEndless(capture.inner);
      groups.push({ threads: threadsOf(blurred, staysExact), captures: blurred.captures });
    }
    return groups;
  }

  /** The thread's walked tokens, by what would complete the output after them. */
  itemize(thread: Thread): NonNullable<Thread["itemized"]> {
    if (thread.itemized) return thread.itemized;
    const byTail = new Map<Term, Map<ByteString, number[]>>();
    const { lexeme, tail, entry } = thread;
    const onToken = (node: number, end: Lexeme, rest: Term) => {
      const byCompletion = byTail.get(rest) ?? new Map<ByteString, number[]>();
      const ids = byCompletion.get(end.shortest) ?? [];
      byTail.set(rest, byCompletion.set(end.shortest, ids));
      pushTokensAt(this.tables.trie, node, ids);
    };
    const { uncertain, clashing } = this.#walk(lexeme, tail, entry, {
      onToken,
      forBudget: true,
      staysExact: false,
    });
    const completions: SharedCompletion[] = [];
    for (const [rest, byCompletion] of byTail) {
      for (const [completion, tokens] of byCompletion)
        completions.push({ tokens, text: completion + shortest(rest), cost: -1 });
    }
    if (lexeme.low >= CONTROL_BASE)
      completions.push({ tokens: thread.walked, text: shortest(tail), cost: -1 });
    thread.itemized = { completions, uncertain, clashing };
    return thread.itemized;
  }

  #thread(exact: Lexeme, tail: Term, staysExact: boolean, measured: boolean): Thread {
    if (exact.low === exact.high || exact.text?.state instanceof WordTrie) {
      return this.#build(exact, tail, null, staysExact, measured);
    }
    const { lexemes } = this.tables;
    const lexeme = lexemes.standInOf(exact, !measured);
    const key = this.terms.seq(this.terms.lexeme(lexeme), tail);
    const known = this.cache.get(key);
    if (known?.staysExact === staysExact && (!measured || known.longestCompletion >= 0)) return known;
    return this.cache.set(key, this.#build(lexeme, tail, lexemes.entryOf(lexeme), staysExact, measured));
  }

  #build(
    lexeme: Lexeme,
    tail: Term,
    entry: LexemeEntry | null,
    staysExact: boolean,
    measured: boolean,
  ): Thread {
    let longest = 0;
    let margin = 0;
    const options: WalkOptions = !measured
      ? { staysExact }
      : {
          staysExact,
          onToken: (_, end, rest) => {
            longest = Math.max(longest, end.shortest.length + shortest(rest).length);
          },
          onCapture: (capture) => {
            margin = Math.max(margin, this.blur.marginOf(capture));
          },
        };
    const { ids, uncertain, clashing } = this.#walk(lexeme, tail, entry, options);
    // A stop token is no thread's: whether one is allowed is a question about the whole state.
    const controlId = lexeme.low - CONTROL_BASE;
    if (controlId >= 0 && !this.tables.bundle.stopTokenIds.includes(controlId)) {
      ids.push(controlId);
      if (measured) longest = shortest(tail).length;
    }
    const walked = entry ? compact(ids, this.tables.wordCount) : ids;
    const longestCompletion = measured ? longest + margin : -1;
    return {
      lexeme,
      tail,
      staysExact,
      entry,
      walked,
      uncertain,
      clashing,
      longestCompletion,
      itemized: null,
    };
  }

  #walk(lexeme: Lexeme, tail: Term, entry: LexemeEntry | null, options: WalkOptions): ThreadWalk {
    const { trie, lexemes } = this.tables;
    const walk = new ThreadWalk(trie, this.terms, this.blur, options);
    // Only a grammar's own rules let many tokens both stay in a lexeme and leave it.
    const skipsInside = this.terms.hasRules && !options.forBudget;
    if (entry) walk.through(lexemes.exitsOf(entry, walk.firstGroups(tail), skipsInside), tail);
    else walk.below(ROOT, lexeme, tail);
    return walk;
  }
}
