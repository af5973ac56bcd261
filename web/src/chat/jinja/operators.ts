/** Python's operators. */

import { percentFormat, repeated, str } from "./print.ts";
import {
  asIndex,
  checkSize,
  compare,
  contains,
  equals,
  isNumber,
  itemsOf,
  LimitError,
  listAs,
  misuse,
  sizeOf,
  table,
  typeName,
  type Value,
} from "./values.ts";

type Operator = (a: Value, b: Value) => Value;

/** Python refuses to print a longer int. */
export const MAX_DIGITS = 4300;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);
const tooLarge = () => new LimitError(`it makes a number of over ${MAX_DIGITS} digits`);

function arithmetic(
  verb: string,
  onFloats: (a: number, b: number) => number,
  onInts?: (a: bigint, b: bigint) => bigint | number,
): Operator {
  return (a, b) => {
    if (!isNumber(a) || !isNumber(b)) throw misuse(verb, a, b);
    if (verb === "divide" && Number(b) === 0) throw new Error("division by zero");
    if (!onInts || typeof a === "number" || typeof b === "number") return onFloats(Number(a), Number(b));
    const result = onInts(BigInt(a), BigInt(b));
    if (result >= TOO_LARGE || -result >= TOO_LARGE) throw tooLarge();
    return result;
  };
}

const floorRest = (a: bigint, b: bigint) => ((a % b) + b) % b;
const sum = arithmetic(
  "add",
  (a, b) => a + b,
  (a, b) => a + b,
);
const product = arithmetic(
  "multiply",
  (a, b) => a * b,
  (a, b) => a * b,
);
const remainder = arithmetic("divide", (a, b) => a - b * Math.floor(a / b), floorRest);

const sameKind = (model: Value, items: Value[]) =>
  typeName(model) === "tuple" ? listAs("tuple", items) : items;

export function add(a: Value, b: Value): Value {
  if (typeof a === "string" && typeof b === "string") return a + b;
  return Array.isArray(a) && Array.isArray(b) ? sameKind(a, a.concat(b)) : sum(a, b);
}

function multiply(a: Value, b: Value): Value {
  const [sequence, times] = isNumber(a) ? [b, a] : [a, b];
  if (typeof sequence === "string") return repeated(sequence, asIndex(times));
  if (!Array.isArray(sequence)) return product(a, b);
  checkSize(sizeOf(sequence) * asIndex(times));
  const length = sequence.length * asIndex(times);
  return Array.from({ length }, (_, index) => sequence[index % sequence.length]);
}

function intPower(base: bigint, exponent: bigint): bigint | number {
  if (exponent < 0n) return Number(base) ** Number(exponent);
  if ((String(base).length - 0.7) * Number(exponent) > MAX_DIGITS) throw tooLarge();
  return base ** exponent;
}

export const OPERATORS = table<Operator>({
  "+": add,
  "-": arithmetic(
    "subtract",
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  "*": multiply,
  "/": arithmetic("divide", (a, b) => a / b),
  "//": arithmetic(
    "divide",
    (a, b) => Math.floor(a / b),
    (a, b) => (a - floorRest(a, b)) / b,
  ),
  "%": (a, b) => (typeof a === "string" ? percentFormat(a, b) : remainder(a, b)),
  "**": arithmetic("raise", (a, b) => a ** b, intPower),
  "~": (a, b) => str(a) + str(b),
  "==": equals,
  "!=": (a, b) => !equals(a, b),
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
});

export function operate(operator: string, a: Value, b: Value): Value {
  return (OPERATORS.get(operator) as Operator)(a, b);
}

/** A text's code points, without the cost of a list where each is one unit. */
export const charsOf = (text: string): ArrayLike<Value> =>
  /[\ud800-\udbff]/.test(text) ? itemsOf(text) : text;

/** `sequence[start:stop:step]` */
export function slice(sequence: Value, start: Value, stop: Value, step: Value): Value {
  if (typeof sequence !== "string" && !Array.isArray(sequence)) throw misuse("slice", sequence);
  const items = typeof sequence === "string" ? charsOf(sequence) : sequence;
  const stride = asIndex(step ?? 1n);
  if (stride === 0) throw new Error("a slice's step cannot be zero");
  const [low, high] = stride > 0 ? [0, items.length] : [-1, items.length - 1];
  const place = (bound: Value, fallback: number) => {
    if (bound === null) return fallback;
    const index = asIndex(bound);
    return Math.min(Math.max(index < 0 ? index + items.length : index, low), high);
  };
  const [from, to] = [place(start, stride > 0 ? low : high), place(stop, stride > 0 ? high : low)];
  if (typeof items === "string" && stride === 1) return items.slice(from, to);
  const chosen = Array.from(
    { length: Math.ceil((to - from) / stride) },
    (_, at) => items[from + at * stride],
  );
  return typeof sequence === "string" ? chosen.join("") : sameKind(sequence, chosen);
}
