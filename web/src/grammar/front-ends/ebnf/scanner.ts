/** Reads the literals and character classes of EBNF. */

import { ALL_CHARS, type CharSet, charRange, subtract, unionOf } from "../../chars/char-set.ts";
import { Scanner } from "../rules/scanner.ts";

export const SPACE = /\s+|#.*/y;
/** A rule's name, its options and the sign that defines it. */
export const RULE_HEAD = /([\w.-]{1,500})(?:\[([^\]\n]*)\])?\s*::=/y;
/**
 * `\x` takes every hex digit, as in XGrammar. It takes two, as in llama.cpp, where more are no code point, and where
 * the two are a quote, backslash, tab or line break before what reads as a word.
 */
const HEX_ESCAPE =
  /\\(?:x((?:22|5[cC]|0[9aAdD])(?=(?:\d|[a-fA-F]+)(?![\da-fA-F]))|0{0,6}(?:10[\da-fA-F]{4}|[\da-fA-F]{1,5})(?![\da-fA-F])|[\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;
/** Read whole, these are as likely two digits before a word: `\xe9e`, `\x20and`, `\x20face`. */
const UNCLEAR_HEX = /^(...|20[a-f]+)$/i;
const ESCAPE_LETTERS = "abefnrtv0";
const ESCAPED_CHARS = "\x07\b\x1b\f\n\r\t\v\0";

export class EbnfScanner extends Scanner {
  private hasWarned = false;

  string(): string {
    const start = this.offset++;
    let text = "";
    while (this.source[this.offset] !== '"') text += String.fromCodePoint(this.char(start));
    this.offset++;
    return text;
  }

  charClass(): CharSet {
    const start = this.offset++;
    const negated = this.match(/\^/y);
    const ranges: CharSet[] = [];
    while (!this.match(/\]/y)) {
      const offset = this.offset;
      const first = this.char(start);
      const last = this.match(/-(?!\])/y) ? this.char(start) : first;
      if (last < first)
        this.fail("this range runs backwards. Swap its ends, or write \\- for a dash.", offset);
      this.context.pool.work.spend(10);
      ranges.push(charRange(first, last));
    }
    return negated ? subtract(ALL_CHARS, unionOf(ranges)) : unionOf(ranges);
  }

  /** One character of the literal or class that opens at `start`. */
  private char(start: number): number {
    const offset = this.offset;
    const codePoint = this.source.codePointAt(offset);
    // llama.cpp lets a literal span lines, so only the next rule shows that one was left open.
    if (codePoint === undefined || this.match(/[\r\n][ \t]*[\w.-]+[ \t]*::=/y)) {
      this.fail(`this ${this.source[start]} is never closed.`, start);
    }
    if (codePoint !== 0x5c) {
      this.offset += codePoint > 0xffff ? 2 : 1;
      return codePoint;
    }
    const hex = this.match(HEX_ESCAPE);
    const value = hex && Number.parseInt(hex[1] ?? hex[2] ?? hex[3], 16);
    if (value !== null && value <= 0x10ffff) {
      if (hex?.[1]) this.noteIfAmbiguous(hex[1], offset);
      return value;
    }
    const letter = !hex && this.match(/\\([abefnrtv0 -/:-@[-`{-~])/y)?.[1];
    if (letter) return (ESCAPED_CHARS[ESCAPE_LETTERS.indexOf(letter)] ?? letter).charCodeAt(0);
    const written = hex?.[0] ?? this.source.slice(offset, offset + 2);
    return this.fail(`${written} is not an escape. Write \\\\ for a backslash, and [0-9] for \\d.`, offset);
  }

  /** A warning is given once: a grammar that is written for one dialect may have thousands. */
  private noteIfAmbiguous(digits: string, offset: number): void {
    const written = /^[\da-f]*/i.exec(this.source.slice(offset + 2, offset + 14))?.[0] ?? "";
    if (written.length <= 2 || Number.parseInt(written, 16) > 0x10ffff) return;
    const problem = `\\x${written} is read as \\x${digits}: llama.cpp takes two digits, and XGrammar all. Use \\u, which takes four.`;
    if (this.context.options.strict && UNCLEAR_HEX.test(digits)) this.fail(problem, offset);
    if (!this.hasWarned) this.context.warn("ambiguous-escape", ...this.locate(problem, offset));
    this.hasWarned = true;
  }
}
