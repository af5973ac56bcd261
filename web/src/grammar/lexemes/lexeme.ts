/** A lexeme is a state of a lazy DFA over bytes. It knows nothing of its context, so it can be shared. */

import type { CharState } from "../chars/automaton.ts";
import type { ByteString } from "./bytes.ts";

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

/** Never written. */
const NO_TABLE: (Lexeme | null | undefined)[] = new Array(256);

// One final class, with the differences in `rule`, keeps the trie walk monomorphic.
export class Lexeme {
  private table = NO_TABLE;
  /** Most lexemes only ever read one symbol, and need no table. */
  private firstSymbol = -1;
  private firstTarget: Lexeme | null = null;
  private witness: ByteString | undefined = undefined;

  /** No symbol outside `low` to `high` has a transition. */
  constructor(
    readonly accepting: boolean,
    readonly low: number,
    readonly high: number,
    private readonly rule: LexemeRule,
    readonly text: TextPosition | null = null,
  ) {}

  step(symbol: number): Lexeme | null {
    if (symbol < this.low || symbol > this.high) return null;
    const next = this.table[symbol - this.low];
    if (next !== undefined) return next;
    return symbol === this.firstSymbol && this.table === NO_TABLE ? this.firstTarget : this.learn(symbol);
  }

  private learn(symbol: number): Lexeme | null {
    const next = symbol === this.firstSymbol ? this.firstTarget : this.rule.next(symbol);
    if (this.text?.state.isFleeting) return next;
    if (this.firstSymbol < 0) {
      this.firstSymbol = symbol;
      this.firstTarget = next;
    } else {
      if (this.table === NO_TABLE) this.table = new Array(this.high - this.low + 1);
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
