/** Reads and checks the values that keywords take: counts, numbers, names, patterns and constants. */

import type { CharExpr } from "../../chars/char-expr.ts";
import { type RegexSource, regexToExpr } from "../../chars/regex.ts";
import { limitError } from "../../limits.ts";
import type { Context } from "../context.ts";
import { isRecord } from "../json-text.ts";
import { prefixRule } from "./array-keywords.ts";
import { type Decimal, decimal, plain } from "./decimal.ts";
import type { Place } from "./document.ts";
import { everyKeyRule, membersRule } from "./object-keywords.ts";
import { ANYTHING, NOTHING, Rule } from "./rule.ts";
import { constantsRule, countRule, patternRule, typeRule } from "./scalar-keywords.ts";

/** The most digits, and the largest exponent, of a number in a schema. */
const NUMBER_SIZE = 400;
/** A constant array or object costs as much as the schema that spells it out. */
const CONTAINER_PARTS = 20;

export function countAt(place: Place): number {
  // Gemini's API writes 64-bit integers as strings.
  const value =
    typeof place.value === "string" && /^\d+$/.test(place.value) ? Number(place.value) : place.value;
  if (typeof value !== "number" || value < 0 || Math.floor(value) !== value) {
    throw place.invalid("a whole number, 0 or more");
  }
  return value;
}

export function numberAt(place: Place): Decimal {
  const text = typeof place.value === "number" ? place.digits : "";
  if (!/\d/.test(text)) throw place.invalid("a finite number");
  const number = decimal(text);
  if (Math.max(number.digits.length, Math.abs(number.point)) > NUMBER_SIZE) {
    throw limitError(`A number has over ${NUMBER_SIZE} digits`, place.path);
  }
  return number;
}

function plainNumberAt(place: Place): string {
  const text = place.digits;
  return /^-?[1-9]\d{0,15}$/.test(text) ? text : plain(numberAt(place));
}

export function namesAt(place: Place): string[] {
  const { value } = place;
  if (Array.isArray(value) && value.findIndex((name) => typeof name !== "string") < 0) return value;
  throw place.invalid('a list of property names, beside the "properties" that declare them');
}

export function entriesAt(place: Place): Place[] {
  if (place.value != null && !isRecord(place.value)) throw place.invalid("an object");
  return place.children();
}

export function patternExpr(context: Context, source: string, path: string): CharExpr {
  const { patterns, strings } = context.pool;
  let expr = patterns.get(source);
  if (!expr) {
    let hasWarning = false;
    const warn: RegexSource["warn"] = (code, message) => {
      hasWarning = true;
      context.warn(code, path, message);
    };
    expr = regexToExpr(strings.exprs, {
      source,
      anchored: false,
      path,
      strict: context.options.strict,
      warn,
    });
    // One with a warning is parsed each time, so that every use of it is reported.
    if (!hasWarning) patterns.set(source, expr);
  }
  return expr;
}

/** The rule on keys that an entry of `patternProperties` stands for. */
export const keyPatternAt = (context: Context, { key, path }: Place): Rule =>
  patternRule(path, patternExpr(context, key, path));

/** The value equals one of those at `places`. */
export function equalsRule(path: string, places: readonly Place[]): Rule {
  const scalars = new Map<string, Set<string>>();
  const containers: Rule[] = [];
  for (const place of places) {
    const { value } = place;
    const type = value === null ? "null" : typeof value;
    if (type === "object" && !Object(value).toJSON?.call) containers.push(containerRule(place));
    else if (["null", "boolean", "number", "string"].includes(type)) {
      const text = type === "number" ? plainNumberAt(place) : String(value);
      scalars.set(type, (scalars.get(type) ?? new Set<string>()).add(text));
    } else throw place.invalid("a JSON value");
  }
  const rule = constantsRule(path, scalars);
  if (containers.length === 0) return rule;
  return new Rule("any", path, scalars.size > 0 ? [rule, ...containers] : containers);
}

function containerRule(place: Place): Rule {
  const { path } = place;
  place.charge(CONTAINER_PARTS);
  const children = place.children();
  const rules = children.map((child) => equalsRule(child.path, [child]));
  if (Array.isArray(place.value)) {
    const length = [true, false].map((isMin) => countRule(path, "array", isMin, rules.length));
    return new Rule("all", path, [typeRule(path, ["array"]), ...length, prefixRule(path, rules)]);
  }
  const members = children.map(({ key }, index) => ({
    name: key,
    rule: rules[index],
    required: true,
    listed: true,
    ordered: true,
  }));
  const except = new Set(children.map(({ key }) => key));
  return new Rule("all", path, [
    typeRule(path, ["object"]),
    membersRule(path, members, true),
    everyKeyRule(path, { keys: ANYTHING, except, value: NOTHING }),
  ]);
}
