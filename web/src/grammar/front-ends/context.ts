/** What every front end works with while it compiles one constraint. */

import { type ErrorCode, WebConstrainError } from "../../errors.ts";
import type { CompileOptions, Finding } from "../../types.ts";
import type { CharState } from "../chars/automaton.ts";
import type { CharExpr } from "../chars/char-expr.ts";
import { type RegexSource, regexToExpr } from "../chars/regex.ts";
import type { LexemePool } from "../lexemes/alphabet.ts";
import { utf8 } from "../lexemes/bytes.ts";
import { controlLexeme } from "../lexemes/lexeme.ts";
import { type Term, Terms } from "../terms/term.ts";

export class Context {
  readonly terms: Terms;
  readonly findings: Finding[] = [];
  /** The start of each text lexeme, for a GPU to classify ahead of need. */
  readonly textStarts = new Map<CharState, { quoted: boolean }>();
  hasControlTokens = false;
  /** Stop tokens that the grammar reads as markers, where it can, and goes on after. */
  readonly markerStops = new Set<number>();
  private readonly reported = new Set<string>();

  constructor(
    readonly pool: LexemePool,
    readonly options: Required<CompileOptions>,
  ) {
    this.terms = new Terms(pool.work);
  }

  /** Records a finding, once. An error does not stop the front end, so that `check` can list them all. */
  report(level: Finding["level"], code: Finding["code"], path: string, message: string): void {
    const key = `${code} ${path} ${message}`;
    if (!this.reported.has(key)) this.findings.push({ level, code, path, message });
    this.reported.add(key);
  }

  /** Something that cannot be enforced: an error, unless the caller asked for a report instead. */
  refuse(path: string, message: string): void {
    this.report(
      this.options.onUnsupported === "report" ? "unenforced" : "error",
      "unsupported",
      path,
      message,
    );
  }

  warn(code: Finding["code"], path: string, message: string): void {
    this.report("warning", code, path, message);
  }

  /** A slip whose meaning is unclear. `strict` refuses it with `errorCode`; otherwise the letter holds, with a warning. */
  doubt(errorCode: ErrorCode, code: Finding["code"], path: string, message: string): void {
    if (this.options.strict) this.report("error", errorCode, path, message);
    else this.warn(code, path, message);
  }

  /** A pattern that the whole of a plain text must match. */
  regex(
    regex: Pick<RegexSource, "source" | "flags" | "path" | "isRegExp" | "inTerminal">,
    warn = (code: Finding["code"], message: string) => this.warn(code, regex.path, message),
  ): CharExpr {
    return regexToExpr(this.pool.text.exprs, { ...regex, anchored: true, strict: this.options.strict, warn });
  }

  /** Runs `work`. If it throws a `WebConstrainError`, records that and returns undefined. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof WebConstrainError) || error.code === "limit") throw error;
      if (error.code === "unsupported") this.refuse(error.path, error.message);
      else this.report("error", error.code, error.path, error.message);
      return undefined;
    }
  }

  /** Exactly this text, never a control token. `terms.never` if the vocabulary cannot spell it. */
  literal(text: string): Term {
    return this.pool.canSpell(text) ? this.terms.bytes(utf8(text)) : this.terms.never;
  }

  /** Plain text that matches an expression of `pool.text.exprs`. */
  text(expr: CharExpr, maxChars = Infinity): Term {
    const state = this.pool.text.start(expr, 0, maxChars);
    if (!state) return this.terms.never;
    this.textStarts.set(state, { quoted: false });
    return this.terms.lexeme(this.pool.textSpeller.lexeme(state));
  }

  /**
   * The control token with this name, or its spelling as text if `orText`. A stop token is allowed only where
   * the output can end right after it, so it is never offered without its spelling: that would be a dead end.
   */
  control(name: string, orText: boolean): Term {
    const token = this.pool.alphabet.controlTokens.get(name);
    const spelled = orText ? this.literal(name) : this.terms.never;
    if (!token || (token.mark === null && spelled === this.terms.never)) return spelled;
    this.hasControlTokens = true;
    return this.terms.alt([this.terms.lexeme(controlLexeme(token.id, token.mark ?? utf8(name))), spelled]);
  }
}
