/** Spells a character automaton in bytes: as plain UTF-8, or as the body and closing quote of a JSON string. */

import type { CharEdge, CharState } from "../chars/automaton.ts";
import {
  ALL_CHARS,
  type CharSet,
  charRange,
  charsOf,
  fromCodePoints,
  has,
  hasRange,
  intersect,
  subtract,
  union,
} from "../chars/char-set.ts";
import type { StateCounter } from "../limits.ts";
import { type ByteString, tailLength, utf8 } from "./bytes.ts";
import { FINISHED, Lexeme } from "./lexeme.ts";

export const NEEDS_ESCAPE: CharSet = union(charRange(0, 0x1f), charsOf('"\\'));

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** The letter after a backslash, and the character that it stands for. */
const SHORT_ESCAPES = new Map(
  [...'"\\/bfnrt'].map((letter, i) => [letter.charCodeAt(0), '"\\/\b\f\n\r\t'.charCodeAt(i)]),
);
const WITHOUT_SHORT_ESCAPE = subtract(ALL_CHARS, fromCodePoints([...SHORT_ESCAPES.values()]));
/** The first code point that takes two, three and four bytes; a lower one would be an overlong form. */
export const LOWEST_WITH_TAIL = [0, 0x80, 0x800, 0x10000];

/** "needed" gives each character one spelling: that of `JSON.stringify`, or `\u` for one that cannot be raw. */
export type Escapes = "any" | "needed";

export interface Spelling {
  /** Characters that can be written as themselves. */
  readonly raw: CharSet;
  readonly quoted: boolean;
  readonly escapes: Escapes | "none";
}

export class Speller {
  /** By target, then by how many continuation bytes remain. */
  private readonly tails = new WeakMap<CharState, Lexeme[]>();
  private readonly raw: CharSet;
  private readonly lexemeFor = (state: CharState) => this.lexeme(state);

  /** `counter` is for lexemes that the pool keeps alive. Those of a word trie go with the trie. */
  constructor(
    private readonly spelling: Spelling,
    private readonly counter?: StateCounter,
    private readonly lexemes = new WeakMap<CharState, Lexeme>(),
  ) {
    this.raw = spelling.quoted ? subtract(spelling.raw, NEEDS_ESCAPE) : spelling.raw;
  }

  /** A speller that holds on to its states until it goes itself. For thousands of them, that is a third faster. */
  forOneGrammar(): Speller {
    return new Speller(this.spelling, undefined, new Map());
  }

  lexeme(state: CharState): Lexeme {
    let lexeme = this.lexemes.get(state);
    if (!lexeme) {
      lexeme = this.between(state);
      if (!state.isFleeting) this.lexemes.set(state, lexeme);
    }
    return lexeme;
  }

  /** The one spelling of a text that completions and declared keys use. */
  spell(text: string): ByteString {
    if (!this.spelling.quoted) return utf8(text);
    const escaped = JSON.stringify(text).slice(1, -1);
    return utf8(
      escaped.replace(/[^ -~]/gu, (char) =>
        has(this.raw, char.codePointAt(0) as number) ? char : hexEscape(char),
      ),
    );
  }

  private count(state: CharState): void {
    if (!state.isFleeting) this.counter?.add();
  }

  private between(state: CharState): Lexeme {
    const { quoted } = this.spelling;
    const edges = state.edges();
    if (!quoted && edges.length === 0) return FINISHED;
    let low = quoted && state.accepting ? QUOTE : 0xff;
    let high = quoted && state.accepting ? QUOTE : 0;
    for (const { chars } of edges) {
      const last = chars[chars.length - 1] - 1;
      low = Math.min(low, chars[0] < 0x80 ? chars[0] : 0xc2);
      high = Math.max(high, last < 0x80 ? last : 0xf4);
    }
    if (this.spelling.escapes !== "none" && edges.some((edge) => this.escapable(edge.chars).length > 0)) {
      low = Math.min(low, BACKSLASH);
      high = Math.max(high, BACKSLASH);
    }
    const next = (byte: number): Lexeme | null => {
      if (quoted && byte === QUOTE) return state.accepting ? FINISHED : null;
      if (quoted && byte === BACKSLASH)
        return this.spelling.escapes === "none" ? null : this.escape(state.edges());
      if (byte < 0x80) return has(this.raw, byte) ? this.after(state.edges(), byte) : null;
      if (byte < 0xc2) return null;
      const tail = tailLength(byte);
      const first = (byte & (0x3f >> tail)) << (6 * tail);
      const range = charRange(Math.max(first, LOWEST_WITH_TAIL[tail]), first + 64 ** tail - 1);
      return this.utf8Tail(narrow(state.edges(), intersect(range, this.raw)), first, tail);
    };
    const shortest = () => this.spell(state.shortest()) + (quoted ? '"' : "");
    this.count(state);
    return new Lexeme(
      !quoted && state.accepting,
      low,
      high,
      { next, shortest },
      { state, quoted, lexemeFor: this.lexemeFor },
    );
  }

  private after(edges: readonly CharEdge[], char: number): Lexeme | null {
    for (const edge of edges) if (has(edge.chars, char)) return this.lexeme(edge.target);
    return null;
  }

  /** A state inside one character. `edges` holds just the characters that the bytes so far can become. */
  private partial(
    edges: readonly CharEdge[],
    [low, high]: readonly [number, number],
    next: (byte: number) => Lexeme | null,
    restOf: (char: string) => ByteString,
  ): Lexeme | null {
    if (edges.length === 0) return null;
    const shortest = () =>
      edges
        .map((edge) => restOf(String.fromCodePoint(edge.chars[0])) + this.lexeme(edge.target).shortest)
        .reduce((best, text) => (text.length < best.length ? text : best));
    this.count(edges[0].target);
    return new Lexeme(false, low, high, { next, shortest });
  }

  /** `remaining` continuation bytes pick among the 64^remaining code points from `first`. */
  private utf8Tail(edges: readonly CharEdge[], first: number, remaining: number): Lexeme | null {
    if (remaining === 0) return this.after(edges, first);
    if (edges.length === 1 && hasRange(edges[0].chars, first, first + 64 ** remaining - 1)) {
      return this.anyTail(edges[0].target, remaining);
    }
    const span = 64 ** (remaining - 1);
    const next = (byte: number) => {
      const start = first + (byte & 0x3f) * span;
      return this.utf8Tail(
        span === 1 ? edges : narrow(edges, charRange(start, start + span - 1)),
        start,
        remaining - 1,
      );
    };
    return this.partial(edges, [0x80, 0xbf], next, (char) => utf8(char).slice(-remaining));
  }

  private anyTail(target: CharState, remaining: number): Lexeme {
    if (remaining === 0) return this.lexeme(target);
    const tails = this.tails.get(target) ?? [];
    if (!tails[remaining]) {
      const next = () => this.anyTail(target, remaining - 1);
      tails[remaining] = new Lexeme(false, 0x80, 0xbf, { next, shortest: () => `\x80${next().shortest}` });
      this.tails.set(target, tails);
      this.count(target);
    }
    return tails[remaining];
  }

  private escapable(chars: CharSet): CharSet {
    return this.spelling.escapes === "any" ? chars : subtract(chars, this.raw);
  }

  private escape(allEdges: readonly CharEdge[]): Lexeme | null {
    const isAny = this.spelling.escapes === "any";
    const edges = isAny ? allEdges : narrow(allEdges, this.escapable(ALL_CHARS));
    const next = (byte: number) => {
      if (byte === 0x75) return this.hexDigits(isAny ? edges : narrow(edges, WITHOUT_SHORT_ESCAPE), "");
      const char = SHORT_ESCAPES.get(byte);
      return char === undefined ? null : this.after(edges, char);
    };
    return this.partial(edges, [QUOTE, 0x75], next, (char) =>
      (isAny ? hexEscape(char) : this.spell(char)).slice(1),
    );
  }

  /** `typed` is what has followed the first `\u`, in lower case. A high surrogate must be followed by a low one. */
  private hexDigits(allEdges: readonly CharEdge[], typed: string): Lexeme | null {
    const range = hexRange(typed);
    if (range.length === 0) return null;
    if (typed.length === (/^d[89ab]/.test(typed) ? 10 : 4)) return this.after(allEdges, range[0]);
    const edges = narrow(allEdges, range);
    const digit = this.spelling.escapes === "any" ? /[\da-f]/i : /[\da-f]/;
    const next = (byte: number) => {
      const char = String.fromCharCode(byte);
      const expected = typed.length === 4 ? /\\/ : typed.length === 5 ? /u/ : digit;
      return expected.test(char) ? this.hexDigits(edges, typed + char.toLowerCase()) : null;
    };
    return this.partial(edges, [0x30, 0x75], next, (char) => hexEscape(char).slice(2 + typed.length));
  }
}

export function narrow(edges: readonly CharEdge[], allowed: CharSet): CharEdge[] {
  const narrowed: CharEdge[] = [];
  for (const edge of edges) {
    const chars = intersect(edge.chars, allowed);
    if (chars.length > 0) narrowed.push({ chars, target: edge.target });
  }
  return narrowed;
}

const hexValue = (digits: string) => Number.parseInt(digits, 16);

export function hexEscape(char: string): string {
  return char.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The code points whose escape goes on with `typed` after its first `\u`. */
export function hexRange(typed: string): CharSet {
  const [first, last] = /^d[89ab]/.test(typed)
    ? pairRange(typed)
    : [hexValue(typed.padEnd(4, "0")), hexValue(typed.padEnd(4, "f"))];
  const range = first > last ? [] : charRange(first, last);
  return typed === "" || typed === "d" ? union(range, charRange(0x10000, 0x10ffff)) : range;
}

/** The code points whose escape starts with `typed`, a prefix of `d83d\ude00`. Empty if first > last. */
function pairRange(typed: string): [number, number] {
  const [high, low] = [typed.slice(0, 4), typed.slice(6)];
  const lowFirst = Math.max(hexValue(low.padEnd(4, "0")), 0xdc00);
  const lowLast = Math.min(hexValue(low.padEnd(4, "f")), 0xdfff);
  const codePoint = (highUnit: number, lowUnit: number) =>
    0x10000 + ((highUnit - 0xd800) << 10) + lowUnit - 0xdc00;
  return [
    codePoint(hexValue(high.padEnd(4, "0")), lowFirst),
    codePoint(hexValue(high.padEnd(4, "f")), lowLast),
  ];
}
