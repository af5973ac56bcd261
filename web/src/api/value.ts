/** The value of an answer's JSON: parsed without loss, and put through every validator that its schema holds. */

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { type Place, SchemaGuide } from "../chat/schema-guide.ts";
import { jsonSpans } from "../decode/json-spans.ts";
import { WebConstrainError } from "../errors.ts";
import { isLibrarySchema } from "../grammar/front-ends/json-schema/library-schemas.ts";
import { rootWithin } from "../grammar/front-ends/json-schema/wrappers.ts";
import { isRecord, pointerTo } from "../grammar/front-ends/json-text.ts";

/** A part of the value. It `isShared` if other schemas speak of it too, so that no validator may drop its keys. */
type Part = { keys: string[]; value: unknown; isShared?: boolean };
/** What one of a library's schemas made of a part. */
type Verdict = Part & { result: StandardSchemaV1.Result<unknown> };

/** `pointer` is the place of the text's value within the answer. */
export async function parseValue(schema: unknown, text: string, pointer = ""): Promise<unknown> {
  requireExactNumbers(text, pointer);
  const { given, json } = rootWithin(schema, "");
  const whole = { keys: [], value: JSON.parse(text) };
  // The JSON that zod emits keeps its validator out of sight, and that counts only for a whole schema.
  const guide = !validatorOf(given) && holdsValidator(json) ? new SchemaGuide(json) : undefined;
  const verdicts = await (guide ? verdictsOf(guide, guide.root, whole) : judge(given, whole));
  const holder = { value: JSON.parse(text) };
  for (const { keys, value, isShared, result } of verdicts) {
    if (result.issues) throw refinementFailed(result.issues, keys.reduce(pointerTo, pointer), text);
    const path = ["value", ...keys];
    const parent = Object(path.slice(0, -1).reduce((part, key) => Object(part)[key], holder));
    const key = path[keys.length];
    const made = isShared ? withChanges(parent[key], value, result.value) : result.value;
    Object.defineProperty(parent, key, { value: made, enumerable: true, writable: true, configurable: true });
  }
  return holder.value;
}

/** `current` with whatever a validator changed in making `result` of `written`. */
function withChanges(current: unknown, written: unknown, result: unknown): unknown {
  if (result === written) return current;
  const merged = ([key, made]: [string, unknown]) => [
    key,
    withChanges(Object(current)[key], Object(written)[key], made),
  ];
  if (Array.isArray(result) && result.length === Object(written).length)
    return Object.entries(result).map((entry) => merged(entry)[1]);
  if (!isRecord(current) || Object(result).constructor !== Object) return result;
  return { ...current, ...Object.fromEntries(Object.entries(Object(result)).map(merged)) };
}

/** The whole numbers that `JSON.parse` would change. The text may be unfinished. */
export function inexactNumbers(
  text: string,
  pointer = "",
): { pointer: string; start: number; digits: string }[] {
  return (/\d{16}/.test(text) ? jsonSpans(text, pointer) : []).flatMap((span) => {
    const digits = /^(-?\d{16,})(?:\.0*)?$/.exec(text.slice(span.start, span.end))?.[1];
    const isInexact = digits && Number(digits).toLocaleString("en", { useGrouping: false }) !== digits;
    return isInexact ? [{ ...span, digits }] : [];
  });
}

export function requireExactNumbers(text: string, outerPointer = ""): void {
  for (const { pointer, digits } of inexactNumbers(text, outerPointer)) {
    const message =
      `The answer has ${digits} at "${pointer}", which a JavaScript number would change to ${Number(digits)}. ` +
      "Ask for a string of digits there. The text is in this error's cause.";
    throw new WebConstrainError("inexact-number", message, pointer, { cause: { text } });
  }
}

export function holdsValidator(schema: unknown): boolean {
  return (
    Object(schema) === schema &&
    (isLibrarySchema(schema) || Object.values(Object(schema)).some(holdsValidator))
  );
}

function validatorOf(schema: unknown): StandardSchemaV1.Props["validate"] | undefined {
  return Object(schema)["~standard"]?.validate;
}

async function judge(schema: unknown, part: Part): Promise<Verdict[]> {
  const result = await validatorOf(schema)?.(part.value);
  return result ? [{ ...part, result }] : [];
}

const passes = (verdicts: Verdict[]) => verdicts.every(({ result }) => !result.issues);

/**
 * Follows a plain schema along a value that fits it, to the library's schemas within. Their refinements and
 * transforms are not part of their JSON Schema, so the grammar cannot stand in for them. `seen` collects the part's
 * keys that some schema has spoken of.
 */
async function verdictsOf(
  guide: SchemaGuide,
  place: Place | undefined,
  part: Part,
  seen = new Set<string>(),
): Promise<Verdict[]> {
  const { keys, value } = part;
  const members = Object.entries(typeof value === "object" ? Object(value) : {});
  if (!place) return [];
  if (isLibrarySchema(place.given)) {
    for (const key of Object.keys(Object(place.get("properties")))) seen.add(key);
    return judge(place.given, part);
  }
  const isShared = part.isShared || ["properties", "allOf", "if"].some((keyword) => place.has(keyword));
  const here = (schema?: Place) => verdictsOf(guide, schema, { ...part, isShared }, seen);
  const within = (schema: Place | undefined, key: string) =>
    verdictsOf(guide, schema, {
      keys: [...keys, key],
      value: Object(value)[key],
      isShared: part.isShared || place.has("allOf"),
    });
  /** Those of the first try that passes, or else of the first. */
  const best = (tries: Promise<Verdict[]>[]) =>
    Promise.all(tries).then((all) => all.find(passes) ?? all.at(0));
  const either = (branches: Place[]) =>
    best(branches.filter((branch) => guide.fits(branch, value)).map(here));

  const found = [];
  for (const [key] of members) {
    const schemas = guide.inside(place, Array.isArray(value) ? Number(key) : key);
    if (schemas.length > 0) seen.add(key);
    found.push(
      ...schemas.map((schema) => within(schema, key)),
      here(guide.at(place, "dependentSchemas", key)),
    );
    const name = judge(place.get("propertyNames"), { keys: [...keys, key], value: key });
    found.push(name.then((verdicts) => (passes(verdicts) ? [] : verdicts)));
  }
  found.push(...[guide.target(place), ...guide.each(place, "allOf")].map(here));
  found.push(either(guide.each(place, "anyOf")), either(guide.each(place, "oneOf")));
  const [condition, contains] = [guide.at(place, "if"), guide.at(place, "contains")];
  if (condition) {
    const verdicts = await either([condition]);
    found.push(here(guide.at(place, verdicts && passes(verdicts) ? "then" : "else")));
  }
  if (contains && Array.isArray(value))
    found.push(
      best(members.filter(([, item]) => guide.fits(contains, item)).map(([key]) => within(contains, key))),
    );
  // A field that was left out may have a default.
  const hasDefault = ({ result }: Verdict) => !result.issues && result.value !== undefined;
  for (const { key, given } of isRecord(value) ? guide.each(place, "properties") : []) {
    if (!Object.hasOwn(value as object, key))
      found.push(
        judge(given, { keys: [...keys, key], value: undefined }).then((all) => all.filter(hasDefault)),
      );
  }

  const verdicts = (await Promise.all(found)).flatMap((some) => some ?? []);
  const rest = guide.at(place, Array.isArray(value) ? "unevaluatedItems" : "unevaluatedProperties");
  for (const [key] of members) if (!seen.has(key)) verdicts.push(...(await within(rest, key)));
  return verdicts;
}

function refinementFailed(
  issues: readonly StandardSchemaV1.Issue[],
  place: string,
  text: string,
): WebConstrainError {
  const [{ message, path = [] }] = issues;
  const pointer = path
    .map((step) => String(typeof step === "object" ? step.key : step))
    .reduce(pointerTo, place);
  return new WebConstrainError(
    "refinement-failed",
    `The answer fits the JSON Schema, but the schema's own validator rejects "${pointer}": ${message}. ` +
      "State that rule in keywords, or retry. The text is in this error's cause.",
    pointer,
    { cause: { text, issues } },
  );
}
