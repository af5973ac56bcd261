/** The keywords on arrays. */

import { keywordFor, type Logic } from "./logic.ts";
import type { Rule } from "./rule.ts";
import type { ArrayShape, Tally } from "./shapes.ts";

/** The rules of each position, spelled out for at least `length` of them. */
function positions(shape: ArrayShape, length: number, logic: Logic): (readonly Rule[])[] {
  const count = Math.max(length, shape.prefix.length);
  logic.spend(count >> 2);
  return Array.from({ length: count }, (_, index) => shape.prefix[index] ?? shape.rest);
}

function withPrefix(shape: ArrayShape, from: number, rules: readonly Rule[], logic: Logic): ArrayShape {
  const prefix = positions(shape, from + rules.length, logic);
  rules.forEach((rule, index) => {
    prefix[from + index] = [...prefix[from + index], rule];
  });
  return { ...shape, prefix };
}

function withRest(shape: ArrayShape, from: number, rule: Rule, logic: Logic): ArrayShape {
  const prefix = positions(shape, from, logic).map((rules, index) =>
    index < from ? rules : [...rules, rule],
  );
  return { ...shape, prefix, rest: [...shape.rest, rule] };
}

function withTally(shape: ArrayShape, tally: Tally, logic: Logic): ArrayShape[] {
  const { rule, from } = tally;
  const min = Math.max(shape.min, tally.min > 0 ? from + tally.min : 0);
  if (tally.min > tally.max || min > shape.max) return [];
  if (tally.min === 0 && tally.max >= shape.max) return [shape];
  if (tally.max === 0) return [withRest(shape, from, rule.negation, logic)];
  const prefix = positions(shape, from, logic);
  const never = (wanted: Rule) =>
    [...prefix.slice(from), shape.rest].every((rules) => logic.isVoid([...rules, wanted]));
  if (never(rule)) return tally.min > 0 ? [] : [shape];
  if (never(rule.negation)) {
    const max = Math.min(shape.max, from + tally.max);
    return min > max ? [] : [{ ...shape, min, max }];
  }
  return [{ ...shape, min, prefix, tallies: [...shape.tallies, tally] }];
}

export function prefixRule(path: string, rules: readonly Rule[]): Rule {
  return keywordFor("array", path, (shape, positive, logic) => {
    if (positive) return [withPrefix(shape, 0, rules, logic)];
    return rules.slice(0, shape.max).map((rule, index) => ({
      ...withPrefix(shape, index, [rule.negation], logic),
      min: Math.max(shape.min, index + 1),
    }));
  });
}

/** Every item from index `from` on satisfies the rule. */
export function itemsRule(path: string, from: number, rule: Rule): Rule {
  return keywordFor("array", path, (shape, positive, logic) =>
    positive
      ? [withRest(shape, from, rule, logic)]
      : withTally(shape, { rule: rule.negation, from, min: 1, max: Infinity }, logic),
  );
}

export function containsRule(path: string, rule: Rule, least: number, most: number): Rule {
  return keywordFor("array", path, (shape, positive, logic) => {
    const between = (min: number, max: number) => withTally(shape, { rule, from: 0, min, max }, logic);
    if (positive) return between(least, most);
    return [...between(0, least - 1), ...(most < Infinity ? between(most + 1, Infinity) : [])];
  });
}

export function uniqueRule(path: string): Rule {
  return keywordFor("array", path, (shape, positive, logic) => {
    if (shape.max < 2 || shape.unique !== undefined) return positive ? [shape] : [];
    if (positive) return [{ ...shape, unique: path }];
    logic.narrow(path, "Under a negation, arrays that differ only by repeating an item are left out.");
    return [];
  });
}
