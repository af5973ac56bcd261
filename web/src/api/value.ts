/** The value of an answer's JSON: parsed without loss, and put through every validator that its schema holds. */

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { schemaAsMeant } from "../chat/as-meant.ts";
import { jsonText } from "../chat/constraint.ts";
import { jsonSpans } from "../decode/json-spans.ts";
import { WebConstrainError } from "../errors.ts";
import { compileConstraint } from "../grammar/front-ends/constraint.ts";
import { asJsonSchema, isLibrarySchema } from "../grammar/front-ends/json-schema/library-schemas.ts";
import { readAsMeant } from "../grammar/front-ends/json-schema/slips.ts";
import { wrappedField } from "../grammar/front-ends/json-schema/wrappers.ts";
import { pointerTo } from "../grammar/front-ends/json-text.ts";
import { FULL_ALPHABET } from "../grammar/lexemes/alphabet.ts";
import { matchesAsText } from "../grammar/terms/mismatch.ts";

type Members = Record<string, unknown>;
/** What one of a library's schemas made of the part of the value that these keys lead to. */
type Verdict = { keys: string[]; result: StandardSchemaV1.Result<unknown> };

/** `pointer` is the place of the text's value within the answer. */
export async function parseValue(schema: unknown, text: string, pointer = ""): Promise<unknown> {
  requireExactNumbers(text, pointer);
  while (!validatorOf(schema) && wrappedField(schema))
    schema = Object(schema)[wrappedField(schema) as string];
  const holder = { value: JSON.parse(text) };
  // The JSON that zod emits keeps its validator out of sight, and that counts only for a whole schema.
  const verdicts = validatorOf(schema)
    ? await judge(schema, holder.value, [])
    : holdsValidator(schema)
      ? await verdictsOf(schema, holder.value, [], schema)
      : [];
  for (const { keys, result } of verdicts) {
    if (result.issues) throw refinementFailed(result.issues, keys.reduce(pointerTo, pointer), text);
    const path = ["value", ...keys];
    const parent = path.slice(0, -1).reduce((part, key) => Object(part)[key], holder);
    const value = { value: result.value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(Object(parent), path[keys.length], value);
  }
  return holder.value;
}

export function requireExactNumbers(text: string, pointer = ""): void {
  for (const span of /\d{16}/.test(text) ? jsonSpans(text, pointer) : []) {
    const written = text.slice(span.start, span.end);
    if (
      !/^-?\d{16,}$/.test(written) ||
      Number(written).toLocaleString("en", { useGrouping: false }) === written
    )
      continue;
    const message =
      `The answer has ${written} at "${span.pointer}", which a JavaScript number would change to ${Number(written)}. ` +
      "Ask for a string of digits there. The text is in this error's cause.";
    throw new WebConstrainError("inexact-number", message, span.pointer, { cause: { text } });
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

async function judge(schema: unknown, value: unknown, keys: string[]): Promise<Verdict[]> {
  const result = await validatorOf(schema)?.(value);
  return result ? [{ keys, result }] : [];
}

const passes = (verdicts: Verdict[]) => verdicts.every(({ result }) => !result.issues);

/**
 * Follows a plain schema along a value that fits it, to the library's schemas within. Their refinements and
 * transforms are not part of their JSON Schema, so the grammar cannot stand in for them.
 */
async function verdictsOf(given: unknown, value: unknown, keys: string[], root: unknown): Promise<Verdict[]> {
  if (isLibrarySchema(given)) return judge(given, value, keys);
  if (Object(given) !== given) return [];
  const key = keys.length > 0 ? "items" : undefined;
  const schema = readAsMeant(asJsonSchema(given, "", key), key).value as Members;
  const here = (part: unknown) => verdictsOf(part, value, keys, root);
  /** Those of the first branch that takes the value, or else of the first that only a validator refuses. */
  async function either(branches: unknown[]): Promise<Verdict[] | undefined> {
    const tries = await Promise.all(branches.filter((branch) => fits(branch, value, root)).map(here));
    return tries.find(passes) ?? tries[0];
  }

  const found = [here(targetOf(schema.$ref, root)), ...[schema.allOf].flat().map(here)];
  for (const branches of [schema.anyOf, schema.oneOf].filter(Array.isArray))
    found.push(either(branches).then((verdicts) => verdicts ?? []));
  if (schema.if !== undefined)
    found.push(
      either([schema.if]).then((verdicts) => here(verdicts && passes(verdicts) ? schema.then : schema.else)),
    );
  if (Object(value) !== value) return (await Promise.all(found)).flat();

  for (const [key, member] of Object.entries(value as Members)) {
    const parts = Array.isArray(value) ? [itemSchema(schema, Number(key))] : memberSchemas(schema, key);
    for (const part of parts) found.push(verdictsOf(part, member, [...keys, key], root));
    found.push(here(Object(schema.dependentSchemas)[key]));
    found.push(judge(schema.propertyNames, key, [...keys, key]).then((each) => (passes(each) ? [] : each)));
  }
  // A field that was left out may have a default.
  const hasDefault = ({ result }: Verdict) => !result.issues && result.value !== undefined;
  for (const [key, part] of Object.entries(Object(schema.properties))) {
    if (!Object.hasOwn(value as object, key))
      found.push(judge(part, undefined, [...keys, key]).then((verdicts) => verdicts.filter(hasDefault)));
  }
  return (await Promise.all(found)).flat();
}

function itemSchema(
  { items, prefixItems, additionalItems, unevaluatedItems }: Members,
  index: number,
): unknown {
  const [first, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items];
  return Object(first)[index] ?? rest ?? unevaluatedItems;
}

function memberSchemas(
  { properties, patternProperties, additionalProperties }: Members,
  key: string,
): unknown[] {
  const listed = [
    ...Object.entries(Object(properties)).filter(([name]) => name === key),
    ...Object.entries(Object(patternProperties)).filter(([pattern]) => new RegExp(pattern).test(key)),
  ];
  return listed.length > 0 ? listed.map(([, part]) => part) : [additionalProperties];
}

function targetOf(ref: unknown, root: unknown): unknown {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  const keys = decodeURIComponent(ref).split("/").slice(1);
  return keys.reduce((part, key) => Object(part)[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

function fits(branch: unknown, value: unknown, root: unknown): boolean {
  const { $defs = {}, definitions = {} } = Object(root);
  // The list keeps a branch that nothing can match from being refused.
  const schema = schemaAsMeant(jsonText({ type: "array", items: branch, $defs, definitions }));
  const options = { strict: false, keyOrder: "any", onUnsupported: "report" } as const;
  const { context, root: term } = compileConstraint(FULL_ALPHABET, { schema }, options);
  return context.pool.work.run(() => matchesAsText(context.terms, term, JSON.stringify([value])));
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
