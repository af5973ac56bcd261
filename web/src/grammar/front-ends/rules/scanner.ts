/** Reads on through the text of a grammar, knows where it stands, and holds it to the limits. */

import { type ErrorCode, WebConstrainError } from "../../../errors.ts";
import { LIMITS, limitError } from "../../limits.ts";
import type { Context } from "../context.ts";

type Bounds = [min: number, max: number];

export class Scanner {
  offset = 0;
  private depth = 0;
  private size = 0;

  /** `path` is the place of the grammar itself, if it is part of a tag or a request. `space` is skipped between words. */
  constructor(
    readonly source: string,
    private readonly path: string,
    readonly context: Context,
    private readonly space: RegExp,
  ) {
    if (typeof source !== "string")
      throw new WebConstrainError("invalid-argument", "Pass a grammar as a string.", path);
    if (source.length > LIMITS.sourceLength) throw limitError("The grammar is too long", path);
  }

  /** The path of an offset, and a message that names it. */
  locate(message: string, offset: number): [path: string, message: string] {
    this.context.pool.work.spend(offset >> 5);
    const lines = this.source
      .slice(0, offset)
      .replace(/^\ufeff/, "")
      .split(/\r\n?|\n/);
    const column = lines[lines.length - 1].length + 1;
    const grammar = this.path ? `the grammar at ${this.path}` : "the grammar";
    return [
      `${this.path && `${this.path}:`}${lines.length}:${column}`,
      `In ${grammar}, line ${lines.length}, column ${column}: ${message}`,
    ];
  }

  fail(problem: string, offset = this.offset, code: ErrorCode = "invalid-grammar"): never {
    const [path, message] = this.locate(problem, offset);
    throw new WebConstrainError(code, message, path);
  }

  expected(what: string): never {
    const [next] = this.source.slice(this.offset, this.offset + 2);
    return this.fail(`expected ${what}, but found ${next ? JSON.stringify(next) : "the end"}.`);
  }

  /** Skips white space and comments, and returns the next character. */
  peek(): string | undefined {
    while (this.match(this.space));
    return this.source[this.offset];
  }

  /** Whether a sticky pattern comes next, after any space. */
  sees(pattern: RegExp): boolean {
    this.peek();
    pattern.lastIndex = this.offset;
    return pattern.test(this.source);
  }

  take(pattern: RegExp): RegExpExecArray | null {
    this.peek();
    return this.match(pattern);
  }

  skip(sign: string): boolean {
    this.peek();
    const found = this.source.startsWith(sign, this.offset);
    if (found) this.offset += sign.length;
    return found;
  }

  expect(sign: string): void {
    if (!this.skip(sign)) this.expected(`"${sign}"`);
  }

  refuse(what: string, wayOut: string, offset: number): void {
    this.context.refuse(...this.locate(`${what} cannot be enforced. ${wayOut}.`, offset));
  }

  nested<T>(read: () => T, offset = this.offset): T {
    if (++this.depth > LIMITS.depth) this.fail("groups nest too deeply. Split the rule.", offset, "limit");
    const result = read();
    this.depth--;
    return result;
  }

  /** Counts one element of the grammar. */
  grow(offset = this.offset): void {
    if (++this.size > LIMITS.grammarSize)
      this.fail("there are too many elements. Simplify the grammar.", offset, "limit");
  }

  /** The counts of a repeat, once its sign is passed: one of `*+?`, or the brace of `{2,5}`. */
  bounds(sign: string, allowsNoLeast = false): Bounds {
    if (sign !== "{") return [sign === "+" ? 1 : 0, sign === "?" ? 1 : Infinity];
    const offset = this.offset - 1;
    const min = allowsNoLeast && this.sees(/,\s*\d/y) ? 0 : this.count();
    // XGrammar prints an open upper bound as -1.
    const upper = this.skip(",") ? Number(this.take(/\d{1,15}|-1/y)?.[0] ?? -1) : min;
    this.expect("}");
    return this.ordered(min, upper < 0 ? Infinity : upper, offset);
  }

  count(): number {
    return Number((this.take(/\d{1,15}/y) ?? this.expected("a count, as in {0,5}"))[0]);
  }

  ordered(min: number, max: number, offset: number): Bounds {
    return min <= max ? [min, max] : this.fail("the least count exceeds the greatest. Swap them.", offset);
  }

  protected match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.source);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }
}
