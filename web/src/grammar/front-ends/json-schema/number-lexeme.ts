/** The lexeme of the JSON numbers in a range. Prefixes with the same continuations share one state. */

import { Lexeme } from "../../lexemes/lexeme.ts";
import {
  compare,
  type Decimal,
  decimal,
  leastCommonMultiple,
  negate,
  placesOf,
  scaled,
  tenTo,
  ZERO,
} from "./decimal.ts";

export interface NumberRange {
  /** Both inclusive. */
  readonly min: Decimal;
  readonly max: Decimal;
  readonly multipleOf: readonly Decimal[];
  readonly notMultipleOf: readonly Decimal[];
  /** No fraction and no exponent. */
  readonly integer: boolean;
  /** No exponent, and so few digits that rounding to a double loses nothing. */
  readonly lossless: boolean;
}

type States = Map<string, Lexeme | null>;

const LOSSLESS_DIGITS = 15;
const MAX_SAFE = decimal(Number.MAX_SAFE_INTEGER);
const EXPONENT_DIGITS = 3;
/** No bound is as small as 10 to this power, so more leading zeros change nothing. */
const LOWEST_POINT = -2000;

const shorter = (a: string | null, b: string | null) =>
  a === null || (b !== null && b.length < a.length) ? b : a;

function intern(states: States, key: string, build: () => Lexeme | null): Lexeme | null {
  if (!states.has(key)) states.set(key, build());
  return states.get(key) as Lexeme | null;
}

function lexemeOf(witness: string | null, next: (char: string) => Lexeme | null): Lexeme | null {
  if (witness === null) return null;
  const rule = { next: (byte: number) => next(String.fromCharCode(byte)), shortest: () => witness };
  return new Lexeme(witness === "", 0x2b, 0x65, rule);
}

/** A state that needs one of `chars` next. */
function branch(chars: string, next: (char: string) => Lexeme | null): Lexeme | null {
  let witness: string | null = null;
  for (const char of chars) {
    const target = witness?.length === 1 ? null : next(char);
    if (target) witness = shorter(witness, char + target.shortest);
  }
  return lexemeOf(witness, (char) => (chars.includes(char) ? next(char) : null));
}

const DIGITS = "0123456789";

/** Null if the range holds no number. */
export function numberLexeme(states: States, range: NumberRange): Lexeme | null {
  return intern(states, JSON.stringify(range), () => {
    const magnitudes = (low: Decimal, high: Decimal) => {
      const min = low.sign > 0 ? low : ZERO;
      const max = range.lossless && compare(high, MAX_SAFE) > 0 ? MAX_SAFE : high;
      return compare(min, max) > 0 ? null : new Magnitudes(states, { ...range, min, max });
    };
    const positive = magnitudes(range.min, range.max);
    const negative = range.min.sign < 0 ? magnitudes(negate(range.max), negate(range.min)) : null;
    const afterMinus = () => negative && branch(DIGITS, (digit) => negative.after(digit));
    return branch(`${DIGITS}-`, (char) => (char === "-" ? afterMinus() : (positive?.after(char) ?? null)));
  });
}

const rangeNumbers = new WeakMap<States, Map<string, number>>();

/** A short name for a range, since it is part of the key of each of its states. */
function rangeNumber(states: States, range: string): number {
  const numbers = rangeNumbers.get(states) ?? new Map<string, number>();
  rangeNumbers.set(states, numbers);
  if (!numbers.has(range)) numbers.set(range, numbers.size);
  return numbers.get(range) as number;
}

/** The unsigned numbers of a range with `0 <= min <= max`. */
class Magnitudes {
  private readonly key: string;
  private readonly steps: readonly Decimal[];
  private readonly stepPlaces: number;
  private readonly allowsExponent: boolean;

  constructor(
    private readonly states: States,
    private readonly range: NumberRange,
  ) {
    this.key = `${rangeNumber(states, JSON.stringify(Object.values(range)))}:`;
    this.steps = [...range.multipleOf, ...range.notMultipleOf];
    this.stepPlaces = Math.max(0, ...this.steps.map(placesOf));
    this.allowsExponent = !range.integer && !range.lossless;
  }

  /** `text` is digits with at most one point. */
  after(text: string): Lexeme | null {
    return intern(this.states, this.key + this.#signature(text), () => {
      const isScientific = this.allowsExponent && /^[1-9](\.|$)/.test(text);
      let witness = this.#isInRange(text) ? "" : this.#completion(text, 0);
      if (isScientific && (witness === null || witness.length > 3)) {
        const { min, max } = this.range;
        const near = min.sign ? min.point : max.point - 1;
        for (const exponent of [near - 1, near]) {
          const rest = exponent === 0 ? null : this.#completion(text, exponent);
          if (rest !== null) witness = shorter(witness, `${rest}e${exponent}`);
        }
      }
      return lexemeOf(witness, (char) => {
        if (DIGITS.includes(char)) return text === "0" ? null : this.after(text + char);
        if (char === ".") return this.range.integer || text.includes(".") ? null : this.after(text + char);
        if (!this.allowsExponent || !"eE".includes(char) || text.endsWith(".")) return null;
        return isScientific || witness === "" ? this.#exponent(decimal(text)) : null;
      });
    });
  }

  /** A quick answer for most texts: they are in the range as they stand, and need no search. */
  #isInRange(text: string): boolean {
    const { min, max, lossless } = this.range;
    if (lossless || text.endsWith(".")) return false;
    const value = decimal(text);
    return compare(min, value) <= 0 && compare(value, max) <= 0;
  }

  /** All that the continuations depend on: the scale, the digits against each bound's, and the remainder. */
  #signature(text: string): string {
    const [whole, fraction] = text.split(".");
    const places = fraction?.length ?? 0;
    const digits = (whole + (fraction ?? "")).replace(/^0+/, "");
    const against = (bound: Decimal) => {
      const start = bound.digits.slice(0, digits.length).padEnd(digits.length, "0");
      return digits === start ? Math.min(digits.length, bound.digits.length) : digits < start;
    };
    const { min, max, lossless } = this.range;
    const remainders = this.steps.map(
      (step) => BigInt(digits) % scaled(step, Math.max(places, this.stepPlaces)),
    );
    const phase = fraction === undefined ? -1 : lossless ? places : Math.min(places, 1);
    const point = Math.max(digits.length - places, LOWEST_POINT);
    return [phase, point, digits === "", against(min), against(max), ...remainders].join();
  }

  /** The fewest further characters that bring `text`, times `10^exponent`, into the range. */
  #completion(text: string, exponent: number): string | null {
    const { range } = this;
    const [min, max] = [range.min, range.max].map((bound) =>
      bound.sign ? { ...bound, point: bound.point - exponent } : bound,
    );
    const [whole, fraction] = text.split(".");
    const typedPlaces = fraction?.length ?? 0;
    const fewestPlaces = fraction === undefined ? 0 : Math.max(typedPlaces, 1);
    // Everything below counts in units of 10^-scale, fine enough to find a number if there is one.
    const needed = Math.max(placesOf(min), placesOf(max), this.stepPlaces);
    const scale = Math.max(needed, typedPlaces) + 2;
    const mostPlaces = range.integer ? 0 : range.lossless ? Math.max(needed + 1, LOSSLESS_DIGITS) : scale;
    const [low, high] = [scaled(min, scale), scaled(max, scale)];
    const steps = range.multipleOf.map((step) => scaled(step, scale));
    const avoided = range.notMultipleOf.map((step) => scaled(step, scale));
    const typed = BigInt(whole + (fraction ?? ""));
    const canGrow = fraction === undefined && whole !== "0" && exponent === 0;

    let best: string | null = null;
    for (let growth = canGrow ? Math.max(min.point - whole.length, 0) : 0; ; growth++) {
      const width = tenTo(scale - typedPlaces + growth);
      if (typed * width > high || (best !== null && best.length <= growth)) break;
      const first = typed * width > low ? typed * width : low;
      const last = (typed + 1n) * width <= high ? (typed + 1n) * width - 1n : high;
      for (let places = fewestPlaces; first <= last && places <= Math.min(mostPlaces, scale); places++) {
        const unit = tenTo(scale - places);
        const grid = steps.reduce(leastCommonMultiple, unit);
        let value = ((first + grid - 1n) / grid) * grid;
        if (avoided.some((step) => grid % step === 0n)) continue;
        while (avoided.some((step) => value % step === 0n)) value += grid;
        if (value > last) continue;
        const digits = String(value / unit);
        if (range.lossless && places > 0 && digits.length > LOSSLESS_DIGITS) break;
        const padded = digits.padStart(places + 1, "0");
        const spelled = places > 0 ? `${padded.slice(0, -places)}.${padded.slice(-places)}` : padded;
        best = shorter(best, spelled.slice(text.length));
        break;
      }
      if (!canGrow) break;
    }
    return best;
  }

  /** The state after the `e` that follows this mantissa. */
  #exponent({ sign, digits, point }: Decimal): Lexeme | null {
    const { min, max } = this.range;
    if (sign && !max.sign) return null;
    const low = sign && min.sign ? min.point - point + Number(digits < min.digits) : -Infinity;
    const high = sign ? max.point - point - Number(digits > max.digits) : Infinity;
    const signed = (first: number, last: number) =>
      exponentDigits(this.states, [[1, 0], ...Array(EXPONENT_DIGITS).fill([first, last])]);
    return intern(this.states, `e${low} ${high}`, () =>
      branch(`${DIGITS}-+`, (char) => {
        if (char === "-") return signed(-high, -low);
        return char === "+" ? signed(low, high) : (signed(low, high)?.step(char.charCodeAt(0)) ?? null);
      }),
    );
  }
}

/** `ranges[n]` bounds the value of the rest, if the rest has n digits. */
function exponentDigits(states: States, unclipped: number[][]): Lexeme | null {
  const ranges = unclipped.map(([low, high], length) => {
    const clipped = [Math.max(low, 0), Math.min(high, 10 ** length - 1)];
    return clipped[0] <= clipped[1] ? clipped : [1, 0];
  });
  return intern(states, ranges.join(), () => {
    const length = ranges.findIndex(([low, high]) => low <= high);
    const witness = length < 0 ? null : String(10 ** length + ranges[length][0]).slice(1);
    return lexemeOf(witness, (char) => {
      if (!DIGITS.includes(char)) return null;
      const rest = ranges.slice(1).map((ends, left) => ends.map((end) => end - Number(char) * 10 ** left));
      return exponentDigits(states, rest);
    });
  });
}
