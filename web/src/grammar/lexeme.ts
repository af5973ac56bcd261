/** A lexeme is a state of a lazy DFA over bytes. It knows nothing of its context, so it can be shared. */

import type { ByteString } from "./bytes.ts";
import type { CharState } from "./chars/automaton.ts";

/** Symbols from here up are control tokens: `CONTROL_BASE + id`. */
export const CONTROL_BASE = 256;

export interface LexemeRule {
  /** Must return a live state, or null. */
  next(symbol: number): Lexeme | null;
  /** A short way to an accepting state. */
  shortest(): ByteString;
}

/** What a lexeme reads, where it stands between two characters of a text. */
export interface TextPosition {
  readonly state: CharState;
  /** Inside a JSON string: some characters need escapes, and a quote ends the lexeme. */
  readonly quoted: boolean;
  lexemeFor(state: CharState): Lexeme;
}

// One final class, with the differences in `rule`, keeps the trie walk monomorphic.
export class Lexeme {
  private readonly table: (Lexeme | null | undefined)[];
  private witness: ByteString | undefined = undefined;

  /** No symbol outside `low` to `high` has a transition. */
  constructor(
    readonly accepting: boolean,
    readonly low: number,
    readonly high: number,
    private readonly rule: LexemeRule,
    readonly text: TextPosition | null = null,
  ) {
    this.table = new Array(Math.max(high - low + 1, 0));
  }

  step(symbol: number): Lexeme | null {
    if (symbol < this.low || symbol > this.high) return null;
    let next = this.table[symbol - this.low];
    if (next === undefined) {
      next = this.rule.next(symbol);
      this.table[symbol - this.low] = next;
    }
    return next;
  }

  get shortest(): ByteString {
    this.witness ??= this.accepting ? "" : this.rule.shortest();
    return this.witness;
  }
}

/** Accepts, and reads nothing more. */
export const FINISHED = new Lexeme(true, 1, 0, { next: () => null, shortest: () => "" });

class LiteralRule implements LexemeRule {
  constructor(
    private readonly bytes: ByteString,
    private readonly offset: number,
  ) {}

  next(): Lexeme {
    return literalLexeme(this.bytes, this.offset + 1);
  }

  shortest(): ByteString {
    return this.bytes.slice(this.offset);
  }
}

export function literalLexeme(bytes: ByteString, offset = 0): Lexeme {
  if (offset === bytes.length) return FINISHED;
  const byte = bytes.charCodeAt(offset);
  return new Lexeme(false, byte, byte, new LiteralRule(bytes, offset));
}

/** `witness` stands for the token in shortest completions. */
export function controlLexeme(tokenId: number, witness: ByteString): Lexeme {
  const symbol = CONTROL_BASE + tokenId;
  return new Lexeme(false, symbol, symbol, { next: () => FINISHED, shortest: () => witness });
}
