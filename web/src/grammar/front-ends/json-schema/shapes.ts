/** A shape is a set of JSON values of one type, described with no logic left in it. Shapes are immutable. */

import type { CharExpr } from "../../chars/char-expr.ts";
import type { Decimal } from "./decimal.ts";
import type { Rule } from "./rule.ts";

interface ScalarBase {
  /** If present, the shape is exactly these: strings as they are, numbers in plain spelling, other values as JSON. */
  readonly values?: readonly string[];
  /** A number is written with no fraction and no exponent. */
  readonly integer?: boolean;
}

export interface WordShape extends ScalarBase {
  readonly type: "null" | "boolean";
  readonly values: readonly string[];
}

export interface Bound {
  readonly value: Decimal;
  readonly exclusive: boolean;
}

export interface NumberShape extends ScalarBase {
  readonly type: "number";
  readonly lower: readonly Bound[];
  readonly upper: readonly Bound[];
  readonly multipleOf: readonly Decimal[];
  readonly notMultipleOf: readonly Decimal[];
  /** Sets of constants, each as the doubles that it rounds to. */
  readonly excluded: readonly ReadonlySet<number>[];
}

/** Bounds on the characters, items or keys of a value. */
export interface Counted {
  readonly min: number;
  readonly max: number;
}

export interface StringShape extends ScalarBase, Counted {
  readonly type: "string";
  readonly patterns: readonly CharExpr[];
  /** A date, a time or a duration, which a model converts from a text and does not quote. */
  readonly isTemporal?: boolean;
}

/** Bounds on how many items, from index `from` on, satisfy `rule`. */
export interface Tally extends Counted {
  readonly rule: Rule;
  readonly from: number;
}

export interface ArrayShape extends Counted {
  readonly type: "array";
  readonly prefix: readonly (readonly Rule[])[];
  readonly rest: readonly Rule[];
  readonly tallies: readonly Tally[];
  /** The pointer of the `uniqueItems` that applies. */
  readonly unique?: string;
}

export interface Member {
  /** Everything that the value must satisfy, the shape's `everyKey` included. */
  readonly rules: readonly Rule[];
  readonly required: boolean;
  /** Named by the schema other than under a negation, so `strict` keeps it. */
  readonly listed: boolean;
  /** Named in `properties`, so it has a place in the key order. */
  readonly ordered: boolean;
}

/** Speaks of the keys that satisfy `keys`, less those in `except`, and of their values. */
export interface KeyClause {
  readonly keys: Rule;
  readonly except?: ReadonlySet<string>;
  readonly value: Rule;
}

export interface ObjectShape extends Counted {
  readonly type: "object";
  readonly members: ReadonlyMap<string, Member>;
  readonly everyKey: readonly KeyClause[];
  readonly someKey: readonly KeyClause[];
  /** If the first key is present, so is the second. */
  readonly dependencies: readonly (readonly [string, string])[];
  readonly listsProperties: boolean;
  /** The extra keys that the schema mentions, which `strict` keeps. */
  readonly mentioned: readonly Rule[];
}

export type ScalarShape = WordShape | NumberShape | StringShape;
export type Shape = ScalarShape | ArrayShape | ObjectShape;

const UNCOUNTED = { min: 0, max: Infinity };

export const ANY_STRING: StringShape = { type: "string", ...UNCOUNTED, patterns: [] };

export const ANY_VALUE: readonly Shape[] = [
  {
    type: "object",
    ...UNCOUNTED,
    members: new Map(),
    everyKey: [],
    someKey: [],
    dependencies: [],
    listsProperties: false,
    mentioned: [],
  },
  { type: "array", ...UNCOUNTED, prefix: [], rest: [], tallies: [] },
  ANY_STRING,
  { type: "number", lower: [], upper: [], multipleOf: [], notMultipleOf: [], excluded: [] },
  { type: "boolean", values: ["true", "false"] },
  { type: "null", values: ["null"] },
];

export const isScalar = (shape: Shape): shape is ScalarShape =>
  shape.type !== "object" && shape.type !== "array";

/** The shape that is exactly these values: `shape` itself if it already is, and none if there are none. */
export function withValues(shape: ScalarShape, values: readonly string[]): Shape[] {
  if (values.length === shape.values?.length) return [shape];
  const whole = ANY_VALUE.find(({ type }) => type === shape.type) as ScalarShape;
  return values.length > 0 ? [{ ...whole, values, integer: shape.integer }] : [];
}

/** Joins the lists of values of each type, so that a union of constants is one shape. */
export function joinValues(shapes: Shape[]): Shape[] {
  if (shapes.length < 2) return shapes;
  const joined: Shape[] = [];
  const lists = new Map<string, ScalarShape[]>();
  for (const shape of new Set(shapes)) {
    if (!isScalar(shape) || !shape.values) joined.push(shape);
    else if (!lists.get(shape.type + !shape.integer)?.push(shape))
      lists.set(shape.type + !shape.integer, [shape]);
  }
  for (const list of lists.values()) {
    joined.push(...withValues(list[0], [...new Set(list.flatMap(({ values = [] }) => values))]));
  }
  return joined;
}

/** True only if `narrow` is `wide` with further conditions. */
export function covers(wide: Shape, narrow: Shape): boolean {
  if (wide.type !== "object" || narrow.type !== "object") return false;
  const within = <T>(some: readonly T[], all: readonly T[]) => some.every((part) => all.includes(part));
  if (wide.min > narrow.min || wide.max < narrow.max || wide.everyKey !== narrow.everyKey) return false;
  if (wide.dependencies !== narrow.dependencies || !within(wide.someKey, narrow.someKey)) return false;
  if (wide.listsProperties !== narrow.listsProperties) return false;
  for (const [name, member] of wide.members) {
    const other = narrow.members.get(name);
    if (other === member) continue;
    if (!other || (member.required && !other.required) || !within(member.rules, other.rules)) return false;
  }
  return true;
}

/** How much a container must hold. */
export function demandsOf(shape: Shape): number {
  if (shape.type !== "object") return shape.type === "array" ? shape.tallies.length : 0;
  let demands = shape.someKey.length;
  for (const { required } of shape.members.values()) demands += Number(required);
  return demands;
}
