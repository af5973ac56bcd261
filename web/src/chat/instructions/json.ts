/** Writes schemas and example values for a model to read. Long numbers and numeric keys stay as they were given. */

import { keysOf, numberText } from "../../grammar/front-ends/json-text.ts";

type Members = Record<string, unknown>;

/** The keys of an object that are written, in order, given the keys that lead to it. */
type ChooseKeys = (object: Members, path: readonly string[]) => string[];

const HOLDS_VALUES = new Set(["const", "enum", "default", "examples"]);
const HOLDS_NAMES = new Set([
  "properties",
  "patternProperties",
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

/** Without the keywords that generators add, which cost tokens and tell a model nothing. */
export function showSchema(schema: unknown): string {
  return write(schema, " ", (object, path) =>
    keysOf(object).filter((key) => !(isNoise(object, key) && holdsKeywords(path))),
  );
}

/** The same for a tool's parameters, which a model may have learnt to read with `additionalProperties`. */
export function showParameters(schema: unknown): string {
  return write(schema, "", (object, path) =>
    keysOf(object).filter(
      (key) => key === "additionalProperties" || !(isNoise(object, key) && holdsKeywords(path)),
    ),
  );
}

function isNoise(schema: Members, keyword: string): boolean {
  const value = schema[keyword];
  if (keyword === "additionalProperties") return value === false;
  // zod spells each format out as a long pattern too, and bounds each integer by what a double holds.
  if (keyword === "pattern") return "format" in schema && String(value).length > 40;
  if (keyword === "minimum" || keyword === "maximum")
    return Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER;
  return keyword === "$schema" || keyword === "$comment";
}

function holdsKeywords(path: readonly string[]): boolean {
  let atNames = false;
  for (const key of path) {
    if (!atNames && HOLDS_VALUES.has(key)) return false;
    atNames = !atNames && HOLDS_NAMES.has(key);
  }
  return !atNames;
}

/** Each object's keys follow the `properties` of the schema that list most of them. */
export function showInSchemaOrder(value: unknown, schema: unknown, space: string): string {
  const orders = [...propertyLists(schema)];
  return write(value, space, (object) => {
    const keys = keysOf(object);
    const listed = orders
      .map((order) => order.filter((key) => Object.hasOwn(object, key)))
      .reduce((best, order) => (order.length > best.length ? order : best), []);
    return [...new Set([...listed, ...keys])];
  });
}

export function showAsGiven(value: unknown, space: string): string {
  return write(value, space, keysOf);
}

function* propertyLists(schema: unknown): Generator<string[]> {
  if (typeof schema !== "object" || schema === null) return;
  yield keysOf(Object((schema as Members).properties));
  for (const inner of Object.values(schema)) yield* propertyLists(inner);
}

function write(root: unknown, space: string, chooseKeys: ChooseKeys): string {
  function member(container: Members, key: string, path: readonly string[]): string {
    const value = container[key] as Members;
    if (typeof value === "number") return numberText(container, key);
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const inner = (name: string) => member(value, name, [...path, name]);
    if (Array.isArray(value)) return `[${Object.keys(value).map(inner).join(`,${space}`)}]`;
    const members = chooseKeys(value, path).map((name) => `${JSON.stringify(name)}:${space}${inner(name)}`);
    return `{${members.join(`,${space}`)}}`;
  }
  return member({ root }, "root", []);
}
