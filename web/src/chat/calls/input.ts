/** The input of a custom tool under its grammar or pattern, as it stands inside a call. */

import type { Context } from "../../grammar/front-ends/context.ts";
import { freeText } from "../../grammar/front-ends/delimiters.ts";
import { larkToTerm } from "../../grammar/front-ends/lark/index.ts";
import type { WriteText } from "../../grammar/front-ends/rules/syntax.ts";
import { utf8 } from "../../grammar/lexemes/bytes.ts";
import { frontOf, stepBytes } from "../../grammar/terms/step.ts";
import type { Term } from "../../grammar/terms/term.ts";
import type { InputFormat } from "../custom-tool.ts";
import { ESCAPED, type Quote } from "./escaped.ts";

const KEPT_VERDICTS = 64;

export class InputTerms {
  readonly #quoted = new Map<Quote, Term>();
  /** Made only for a format that has no escapes. */
  #plain?: Term;
  /** A reply is read again after each token. */
  readonly #verdicts = new Map<string, boolean>();

  constructor(
    private readonly context: Context,
    private readonly format: InputFormat,
  ) {}

  /** The inside of a string with escapes. */
  within(quote: Quote): Term {
    const { terms, pool, textStarts } = this.context;
    const write: WriteText = (expr, maxChars) => {
      const plain = pool.text.start(expr, 0, maxChars);
      if (!plain) return terms.never;
      textStarts.set(ESCAPED[quote](plain), { quoted: false });
      return terms.lexeme(pool.textSpeller.lexeme(ESCAPED[quote](plain)));
    };
    if (!this.#quoted.has(quote)) this.#quoted.set(quote, this.#term(write));
    return this.#quoted.get(quote) as Term;
  }

  /** A string of JSON, and of Python too. */
  doubleQuoted(): Term {
    const quote = this.context.literal('"');
    return this.context.terms.seqOf([quote, this.within('"'), quote]);
  }

  /** The input as it is. No lexeme holds one of `stops`, but several may spell one, so a reader must ask `fits`. */
  verbatim(stops: readonly string[]): Term {
    const { context } = this;
    const free = freeText(context, stops)();
    this.#plainTerm();
    return this.#term((expr, maxChars) => context.text(context.pool.text.exprs.and([expr, free]), maxChars));
  }

  canStartWith(text: string): boolean {
    const { terms } = this.context;
    return stepBytes(terms, this.#plainTerm(), utf8(text)) !== terms.never;
  }

  /** Whether the text is a whole input. One with escapes ends at its quote, so there any text will do. */
  fits(text: string): boolean {
    const { terms } = this.context;
    const start = this.#plain;
    if (!start) return true;
    if (!this.#verdicts.has(text)) {
      if (this.#verdicts.size >= KEPT_VERDICTS) this.#verdicts.clear();
      let rest = start;
      // Each piece has a call's allowance of work, as each token had.
      for (const piece of utf8(text).match(/.{1,64}/gs) ?? [])
        rest = terms.call(() => stepBytes(terms, rest, piece));
      this.#verdicts.set(
        text,
        terms.call(() => frontOf(terms, rest).nullable),
      );
    }
    return this.#verdicts.get(text) as boolean;
  }

  #plainTerm(): Term {
    this.#plain ??= this.#term((expr, maxChars) => this.context.text(expr, maxChars));
    return this.#plain;
  }

  #term(write: WriteText): Term {
    const { context } = this;
    const { syntax, definition, path } = this.format;
    if (syntax === "lark") return larkToTerm(context, definition, path, write);
    const expr = context.attempt(() => context.regex({ source: definition, path }));
    const term = write(expr ?? context.pool.text.exprs.anyText);
    if (term === context.terms.never)
      context.report(
        "error",
        "unsatisfiable",
        path,
        "No text that a call can hold matches the pattern. Loosen it.",
      );
    return term;
  }
}
