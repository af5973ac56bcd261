/** The punctuation of JSON in one whitespace layout, and the terms of its strings. */

import type { CharState } from "../../chars/automaton.ts";
import { charsOf } from "../../chars/char-set.ts";
import { WordTrie } from "../../chars/word-trie.ts";
import type { ByteString } from "../../lexemes/bytes.ts";
import { LIMITS } from "../../limits.ts";
import type { QuotedText } from "../../quotes/automaton.ts";
import { shortest, type Term, type Terms } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import type { StringShape } from "./shapes.ts";

/** What the keys that may come next lead to. */
export interface Branches<Option> {
  /** About how much taking it adds to the shortest output. */
  cost(option: Option): number;
  next(option: Option): Term;
}

/** Among more branches than this, the shortest text takes the cheapest and does not build the others. */
const COMPARED_BRANCHES = 8;

export class Syntax {
  readonly terms: Terms;
  /** Optional whitespace. No two are ever adjacent, so its cap is the cap on a run. */
  readonly gap: Term;
  /** These two include the whitespace after them, and `colon` also that before it. */
  readonly comma: Term;
  readonly colon: Term;
  /** What the shortest text has after a comma or colon. */
  readonly space: string;

  constructor(
    readonly context: Context,
    whitespace: string,
    whitespaceRun: number = LIMITS.whitespaceRun,
  ) {
    const { terms, pool } = context;
    const { exprs } = pool.text;
    const run = exprs.repeat(exprs.set(charsOf(" \t\n\r")), 0, whitespaceRun);
    const start = whitespace === "flexible" ? pool.text.start(run) : null;
    this.terms = terms;
    this.gap = start ? terms.lexeme(pool.textSpeller.lexeme(start)) : terms.empty;
    this.space = whitespace === "spaced" ? " " : "";
    this.comma = terms.seq(context.literal(`,${this.space}`), this.gap);
    this.colon = terms.seqOf([this.gap, context.literal(`:${this.space}`), this.gap]);
  }

  /** A string in its one canonical spelling, with both quotes. */
  quote(text: string): ByteString {
    return `"${this.context.pool.wordSpeller.spell(text)}"`;
  }

  /** The automaton of a shape with no list of values; null if no string fits. */
  stringStart({ patterns, min, max }: StringShape): CharState | null {
    const { strings } = this.context.pool;
    return strings.start(strings.exprs.and(patterns), min, max);
  }

  string(shape: StringShape): Term {
    const { terms, context } = this;
    const { pool } = context;
    const quote = context.literal('"');
    if (shape.values) {
      const words = shape.values.filter((value) => pool.canQuote(value));
      if (words.length < 2) return words.length > 0 ? terms.bytes(this.quote(words[0])) : terms.never;
      return terms.seq(quote, terms.lexeme(pool.wordSpeller.lexeme(new WordTrie(words))));
    }
    const start = this.stringStart(shape);
    if (!start) return terms.never;
    context.textStarts.set(start, { quoted: true });
    return terms.seq(quote, terms.lexeme(pool.stringSpeller.lexeme(start)));
  }

  /** A string of a shape with no list of values, that is also a quote. Its lexemes go with `text`, not the pool. */
  quoteOf(text: QuotedText, shape: StringShape): Term {
    const { terms, context } = this;
    const pattern = this.stringStart({ ...shape, min: 0, max: Infinity });
    const start = pattern && text.start(pattern, shape.min, shape.max);
    return terms.seq(context.literal('"'), terms.lexeme(start && context.pool.wordSpeller.lexeme(start)));
  }

  /** One of several keys, none the start of another, each with its own continuation. It is built as far as it is read. */
  dispatch<Option extends { readonly key: ByteString }>(
    options: readonly Option[],
    branches: Branches<Option>,
    offset = 0,
  ): Term {
    const { terms } = this;
    terms.weigh(options.length);
    const groups = new Map<string, Option[]>();
    for (const option of options) {
      if (!groups.get(option.key[offset])?.push(option)) groups.set(option.key[offset], [option]);
    }
    return terms.newAlt(
      [...groups.values()].map((group) => {
        const { key } = group[0];
        let end = group.length === 1 ? key.length : offset + 1;
        while (end < key.length && group.every((option) => option.key[end] === key[end])) end++;
        const cheapest = () => {
          const best = group.reduce((a, b) => (branches.cost(b) < branches.cost(a) ? b : a));
          return best.key.slice(end) + shortest(branches.next(best));
        };
        const rest = terms.lazy(
          () => (group.length === 1 ? branches.next(group[0]) : this.dispatch(group, branches, end)),
          group.length > COMPARED_BRANCHES ? cheapest : undefined,
        );
        return terms.seq(terms.bytes(key.slice(offset, end)), rest);
      }),
    );
  }
}
