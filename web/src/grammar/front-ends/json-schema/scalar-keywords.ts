/** The keywords on types, constants, strings and numbers, and the count bounds that containers share. */

import type { CharExpr } from "../../chars/char-expr.ts";
import { compare, type Decimal, decimal, isDouble, isMultiple, ONE, placesOf, toDouble } from "./decimal.ts";
import { keyword, keywordFor, type Logic } from "./logic.ts";
import type { Rule } from "./rule.ts";
import {
  type Bound,
  isScalar,
  type NumberShape,
  type ScalarShape,
  type Shape,
  type StringShape,
  withValues,
} from "./shapes.ts";

export function typeRule(path: string, types: readonly string[]): Rule {
  return keyword(
    path,
    (shape, positive, logic) => {
      if (shape.type === "number" && types.includes("integer") && !types.includes("number")) {
        if (shape.integer) return positive ? [shape] : [];
        const change = positive ? { integer: true } : { notMultipleOf: [...shape.notMultipleOf, ONE] };
        return changeNumber(shape, change, logic);
      }
      return types.includes(shape.type) === positive ? [shape] : [];
    },
    types.map((type) => (type === "integer" ? "number" : type)),
  );
}

/** `constants` holds the values of each scalar type, spelled as in `ScalarShape.values`. */
export function constantsRule(path: string, constants: ReadonlyMap<string, ReadonlySet<string>>): Rule {
  const numbers = [...(constants.get("number") ?? [])];
  const areDoubles = numbers.every(isDouble);
  const rounded = new Set(numbers.map(Number));
  return keyword(
    path,
    (shape, positive, logic) => {
      const listed = constants.get(shape.type);
      if (!listed || !isScalar(shape)) return positive ? [] : [shape];
      logic.spend((shape.values?.length ?? listed.size) >> 3);
      if (shape.type === "number") {
        // Numbers that differ only beyond a double's precision are neither safely equal nor safely distinct.
        if (!areDoubles || shape.values?.some((value) => !isDouble(value))) logic.lose();
        if (!positive) return changeNumber(shape, { excluded: [...shape.excluded, rounded] }, logic);
      }
      if (shape.values) return keepValues(shape, (value) => listed.has(value) === positive);
      if (shape.type === "string") {
        if (positive) return withValues(shape, [...listed].filter(stringTest(shape, logic)));
        const { exprs } = logic.context.pool.strings;
        const any = exprs.or(Array.from(listed, (value) => exprs.literal(value)));
        return changeString(shape, { patterns: [...shape.patterns, exprs.not(any)] }, logic);
      }
      return withValues(shape, [...listed].filter(numberTest(shape as NumberShape, logic)));
    },
    [...constants.keys()],
  );
}

const keepValues = (shape: ScalarShape, test: (value: string) => boolean) =>
  withValues(shape, (shape.values ?? []).filter(test));

/** `minLength`, `maxItems` and their kin. */
export function countRule(
  path: string,
  type: "string" | "array" | "object",
  isMin: boolean,
  count: number,
): Rule {
  return keywordFor(type, path, (shape, positive, logic) => {
    const min = isMin === positive ? Math.max(shape.min, positive ? count : count + 1) : shape.min;
    const max = isMin === positive ? shape.max : Math.min(shape.max, positive ? count : count - 1);
    if (min === shape.min && max === shape.max) return [shape];
    if (shape.type === "string") return changeString(shape, { min, max }, logic);
    return min > max ? [] : [{ ...shape, min, max }];
  });
}

export function patternRule(path: string, expr: CharExpr, isTemporal = false): Rule {
  return keywordFor("string", path, (shape, positive, logic) => {
    const wanted = positive ? expr : logic.context.pool.strings.exprs.not(expr);
    const change = { patterns: [...shape.patterns, wanted] };
    return changeString(shape, positive && isTemporal ? { ...change, isTemporal } : change, logic);
  });
}

/** See `Format` for `narrow` and `wide`. */
export function formatRule(
  path: string,
  narrow: CharExpr,
  wide: () => CharExpr,
  { maxLength = Infinity, isTemporal }: { maxLength?: number; isTemporal: boolean },
): Rule {
  return keywordFor("string", path, (shape, positive, logic) => {
    logic.lose();
    const wanted = positive ? narrow : logic.context.pool.strings.exprs.not(wide());
    const max = positive ? Math.min(shape.max, maxLength) : shape.max;
    const change = { patterns: [...shape.patterns, wanted], max };
    return changeString(shape, positive && isTemporal ? { ...change, isTemporal } : change, logic);
  });
}

function changeString(shape: StringShape, change: Partial<StringShape>, logic: Logic): Shape[] {
  const changed = { ...shape, ...change };
  if (shape.values) return keepValues(shape, stringTest(changed, logic));
  return changed.min > changed.max ? [] : [changed];
}

function stringTest({ min, max, patterns }: StringShape, logic: Logic): (value: string) => boolean {
  return (value) => {
    logic.spend(1 + patterns.length * value.length);
    const { length } = [...value];
    const { strings } = logic.context.pool;
    return length >= min && length <= max && patterns.every((expr) => strings.test(expr, value));
  };
}

export function boundRule(path: string, isLower: boolean, { value, exclusive }: Bound): Rule {
  return keywordFor("number", path, (shape, positive, logic) => {
    const bound = { value, exclusive: exclusive === positive };
    const change =
      isLower === positive ? { lower: [...shape.lower, bound] } : { upper: [...shape.upper, bound] };
    return changeNumber(shape, change, logic);
  });
}

export function multipleRule(path: string, step: Decimal): Rule {
  return keywordFor("number", path, (shape, positive, logic) => {
    const change = positive
      ? { multipleOf: [...shape.multipleOf, step] }
      : { notMultipleOf: [...shape.notMultipleOf, step] };
    return changeNumber(shape, change, logic);
  });
}

function changeNumber(shape: NumberShape, change: Partial<NumberShape>, logic: Logic): Shape[] {
  const changed = { ...shape, ...change };
  if (shape.values) return keepValues(change.integer ? changed : shape, numberTest(changed, logic));
  logic.spend(changed.lower.length * changed.upper.length);
  const crosses = (lower: Bound, upper: Bound) =>
    toDouble(lower.value) > toDouble(upper.value) ||
    ((lower.exclusive || upper.exclusive) && compare(lower.value, upper.value) === 0);
  return changed.lower.some((lower) => changed.upper.some((upper) => crosses(lower, upper))) ? [] : [changed];
}

/** A constant must fit both as it is written and once everything is rounded to doubles. */
function numberTest(shape: NumberShape, logic: Logic): (text: string) => boolean {
  const fits = (value: Decimal, order: (bound: Decimal) => number) =>
    shape.lower.every((bound) => order(bound.value) > 0 || (order(bound.value) === 0 && !bound.exclusive)) &&
    shape.upper.every((bound) => order(bound.value) < 0 || (order(bound.value) === 0 && !bound.exclusive)) &&
    (!shape.integer || placesOf(value) === 0) &&
    shape.multipleOf.every((step) => isMultiple(value, step)) &&
    !shape.notMultipleOf.some((step) => isMultiple(value, step));
  const isUnbounded = [shape.lower, shape.upper, shape.multipleOf, shape.notMultipleOf].every(
    ({ length }) => !length,
  );
  return (text) => {
    logic.spend(2 + (shape.excluded.length >> 3));
    if (shape.excluded.some((doubles) => doubles.has(Number(text)))) return false;
    if (isUnbounded && isDouble(text)) return !shape.integer || !text.includes(".");
    const [exact, double] = [decimal(text), Number(text)];
    const asWritten = fits(exact, (bound) => compare(exact, bound));
    const rounded = Number.isFinite(double) && fits(decimal(double), (bound) => double - toDouble(bound));
    if (asWritten !== rounded) logic.lose();
    return asWritten && rounded;
  };
}
