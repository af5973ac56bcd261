/** What a vocabulary can spell, which is all that a grammar knows of it, and the lexemes built on that. */

import { CharAutomaton } from "../chars/automaton.ts";
import type { CharExpr } from "../chars/char-expr.ts";
import { ALL_CHARS, type CharSet, has, hasRange, subtract } from "../chars/char-set.ts";
import { LIMITS, StateCounter, WorkBudget } from "../limits.ts";
import { isWellFormed } from "./bytes.ts";
import type { Lexeme } from "./lexeme.ts";
import { type Escapes, NEEDS_ESCAPE, Speller } from "./speller.ts";

export interface ControlToken {
  readonly id: number;
  readonly isStop: boolean;
  /** The one character that stands for the token in a shortest completion; none for a stop token. */
  readonly mark: string | null;
}

export interface Alphabet {
  /** A character is here only if every prefix of it that a token can end in can also be finished. */
  readonly chars: CharSet;
  /** By name. */
  readonly controlTokens: ReadonlyMap<string, ControlToken>;
  /** The text, or the control name, of the token with this id or text. Absent where there is no vocabulary. */
  readonly findToken?: (token: number | string) => string | undefined;
}

export const FULL_ALPHABET: Alphabet = { chars: ALL_CHARS, controlTokens: new Map() };

/** Past this many states, new grammars start a new pool, and the old one goes with the grammars that use it. */
const POOL_STATES = 8_000;

/** The lexemes that grammars over one alphabet share, so that they also share what is cached about them. */
export class LexemePool {
  /** For plain text, and for the characters of JSON strings, which escapes make a wider universe. */
  readonly text: CharAutomaton;
  readonly strings: CharAutomaton;
  readonly textSpeller: Speller;
  readonly stringSpeller: Speller;
  /** For enum values, which have one spelling so that their tokens can be forced. */
  readonly wordSpeller: Speller;
  /** For taken values, which must be recognised however they are spelled. */
  readonly takenSpeller: Speller;
  /** Number states by what distinguishes them. Null marks a dead one. */
  readonly numbers = new Map<string, Lexeme | null>();
  /** Parsed patterns, by source. */
  readonly patterns = new Map<string, CharExpr>();
  readonly work = new WorkBudget();
  private readonly lexemeCounter = new StateCounter();

  constructor(
    readonly alphabet: Alphabet,
    escapes: Escapes,
  ) {
    const raw = alphabet.chars;
    const canEscape = hasRange(raw, 0x20, 0x7e);
    this.text = new CharAutomaton(raw, this.work);
    this.strings = new CharAutomaton(canEscape ? ALL_CHARS : subtract(raw, NEEDS_ESCAPE), this.work);
    this.textSpeller = new Speller({ raw, quoted: false, escapes: "none" }, this.lexemeCounter);
    this.stringSpeller = new Speller(
      { raw, quoted: true, escapes: canEscape ? escapes : "none" },
      this.lexemeCounter,
    );
    this.wordSpeller = new Speller({ raw, quoted: true, escapes: canEscape ? "needed" : "none" });
    this.takenSpeller = new Speller({ raw: ALL_CHARS, quoted: true, escapes: "any" });
  }

  get isFull(): boolean {
    const lexemes = this.lexemeCounter.count + this.numbers.size;
    return lexemes + (this.text.size + this.strings.size) / 4 > POOL_STATES;
  }

  /** So near the limit that its grammars had better move to a new pool. */
  get isNearLimit(): boolean {
    return (
      Math.max(this.lexemeCounter.count, this.text.size, this.strings.size, this.numbers.size) >
      LIMITS.patternStates / 2
    );
  }

  canSpell(text: string): boolean {
    return within(this.alphabet.chars, text);
  }

  /** Whether the text can be written as a JSON string. */
  canQuote(text: string): boolean {
    return has(this.alphabet.chars, 0x22) && within(this.strings.exprs.universe, text);
  }
}

function within(chars: CharSet, text: string): boolean {
  if (chars === ALL_CHARS) return isWellFormed(text);
  for (const char of text) if (!has(chars, char.codePointAt(0) as number)) return false;
  return true;
}

const pools = { any: new WeakMap<Alphabet, LexemePool>(), needed: new WeakMap<Alphabet, LexemePool>() };

export function poolFor(alphabet: Alphabet, escapes: Escapes): LexemePool {
  let pool = pools[escapes].get(alphabet);
  if (!pool || pool.isFull) {
    pool = new LexemePool(alphabet, escapes);
    pools[escapes].set(alphabet, pool);
  }
  return pool;
}
