/** Constraints as plain JSON, which can cross to a worker and serve as a cache key. */

import { WebConstrainError } from "../errors.ts";
import {
  asJson,
  asJsonSchema,
  isOptional,
  isPlain,
} from "../grammar/front-ends/json-schema/library-schemas.ts";
import type { Quotes } from "../grammar/front-ends/json-schema/quote-scope.ts";
import { unwrap, wrappedField } from "../grammar/front-ends/json-schema/wrappers.ts";
import { isRecord, parseJson, pointerTo } from "../grammar/front-ends/json-text.ts";
import type { Constraint } from "../types.ts";
import { invalidRequest } from "./errors.ts";
import type { LabelSet } from "./labels.ts";
import type { ChatRequest, ResponseFormat } from "./request.ts";

export type PlainConstraint =
  // Only `extract` sets `quotes`, and `shown`: the schema of the prompt, where the answer is a part of it.
  | { schema: string; quotes?: Quotes; shown?: string }
  | { regex: string | { source: string; flags: string } }
  | { ebnf: string }
  | { lark: string }
  | { structuralTag: string };

/** With `labels`, the answer is exactly one of them. */
export type AnswerConstraint = PlainConstraint | LabelSet;

const KINDS = ["schema", "regex", "ebnf", "lark", "structuralTag"];

/** One that is plain already stays as it is. */
export function toPlain(constraint: Constraint | PlainConstraint): PlainConstraint {
  const fields: Partial<Record<string, unknown>> = Object(constraint);
  const kinds = KINDS.filter((kind) => fields[kind] !== undefined);
  if (kinds.length !== 1 || "~standard" in fields) {
    throw invalidRequest(
      "/constraint",
      "A constraint is { schema }, { regex }, { ebnf }, { lark } or { structuralTag }.",
    );
  }
  const value = fields[kinds[0]];
  if (kinds[0] === "schema") {
    const schema = jsonText(value);
    if (fields.quotes === undefined) return { schema };
    return { schema, quotes: plainQuotes(fields.quotes), shown: jsonText(fields.shown ?? schema) };
  }
  if (kinds[0] === "structuralTag") {
    if (!holdsRefinement(value)) return { structuralTag: jsonText(value) };
    const message =
      "A structural tag's answer is text, so a zod refinement in it would never run. Remove it, and check the value yourself.";
    throw invalidRequest("/constraint/structuralTag", message);
  }
  if (typeof value === "string") return { [kinds[0]]: value } as PlainConstraint;
  // `instanceof` fails for a RegExp from another realm, such as an iframe.
  const { source, flags } = Object(value);
  if (kinds[0] === "regex" && typeof source === "string") return { regex: { source, flags } };
  const expected = kinds[0] === "regex" ? "a RegExp, or its source as a string" : "a string";
  throw invalidRequest(`/constraint/${kinds[0]}`, `The ${kinds[0]} must be ${expected}.`);
}

function plainQuotes(quotes: unknown): Quotes {
  const { text, unquoted = [] } = Object(quotes);
  if (typeof text !== "string") throw invalidRequest("/constraint/quotes/text", "The text must be a string.");
  if (Array.isArray(unquoted) && unquoted.every((pointer) => typeof pointer === "string"))
    return { text, unquoted: [...unquoted] };
  const message = 'unquoted must be a list of JSON pointers, such as ["/summary"].';
  throw invalidRequest("/constraint/quotes/unquoted", message);
}

export const hasQuotes = (
  constraint?: AnswerConstraint,
): constraint is { schema: string; quotes: Quotes; shown?: string } =>
  constraint !== undefined && "schema" in constraint && constraint.quotes !== undefined;

function holdsRefinement(value: unknown, seen = new Set<unknown>()): boolean {
  if (typeof value !== "object" || value === null || seen.has(value)) return false;
  const parts = Object(value)._zod?.def ?? value;
  return (
    parts.check === "custom" || Object.values(parts).some((part) => holdsRefinement(part, seen.add(value)))
  );
}

export function fromPlain(plain: PlainConstraint): Constraint {
  if (!("regex" in plain)) return plain;
  const { regex } = plain;
  return { regex: typeof regex === "string" ? regex : new RegExp(regex.source, regex.flags) };
}

/** A tool's parameters as plain values, out of any wrapper, with each zod or arktype schema in them converted. */
export function jsonSchemaOf(schema: unknown, path: string): unknown {
  return typeof schema === "string" ? schema : JSON.parse(jsonText(...unwrap(schema, path)));
}

export function jsonText(value: unknown, path = ""): string {
  if (typeof value === "string") return value;
  const pointers = new Map<unknown, string>();
  function replace(this: Record<string, unknown>, key: string, item: unknown): unknown {
    const outer = pointers.get(this);
    const place = outer === undefined ? path : pointerTo(outer, key);
    // `item` is what `toJSON` gave, and arktype's gives a form of its own that is no JSON Schema.
    let json = asJsonSchema(this[key], place, key);
    if (Object.is(json, this[key])) json = checked(this, key, item, place);
    // Among shorthand, a field is required unless it says otherwise.
    else if (outer !== undefined && !outer.endsWith("/properties") && isOptional(this[key]))
      json = { ...(json as object), optional: true };
    pointers.set(json, place);
    return json;
  }
  function checked(parent: object, key: string, item: unknown, place: string): unknown {
    // JSON.stringify would write null or nothing, which changes the schema.
    if (typeof item === "number" && !Number.isFinite(item)) throw new RangeError(`${item} is no JSON number`);
    if (typeof Object(item).then === "function")
      throw new TypeError("it holds a promise, which must be awaited");
    if (wrappedField(parent) && wrappedField(parent) !== key) return item;
    if (typeof item === "function") throw notJson(`"${key}" is a function`, place);
    return isRecord(item) && !isPlain(item) && !wrappedField(item) ? asJson(item, place) : item;
  }
  try {
    return JSON.stringify(value, replace);
  } catch (cause) {
    if (cause instanceof WebConstrainError) throw cause;
    throw notJson(cause, path);
  }
}

function notJson(cause: unknown, path: string): WebConstrainError {
  const message = `The constraint is not JSON (${cause}). Use plain values, and $ref for recursion.`;
  return new WebConstrainError("invalid-schema", message, path, { cause });
}

const FIELD_OF_TYPE = {
  json_object: "schema",
  json_schema: "json_schema",
  grammar: "grammar",
  structural_tag: "structural_tag",
} as const;

export function fromResponseFormat(format: ResponseFormat | null | undefined): PlainConstraint | undefined {
  if (format == null) return undefined;
  const type = typeof format === "object" ? (format.type ?? "text") : undefined;
  const types = ["text", ...Object.keys(FIELD_OF_TYPE)];
  if (!types.includes(type as string)) {
    throw invalidRequest("/response_format/type", `response_format.type must be one of ${types.join(", ")}.`);
  }
  for (const [owner, field] of Object.entries(FIELD_OF_TYPE)) {
    if (format[field] == null || owner === type) continue;
    throw invalidRequest(`/response_format/${field}`, `response_format.${field} needs type: "${owner}".`);
  }

  const { schema, json_schema, grammar, syntax, structural_tag } = format;
  if (type === "text") return undefined;
  const fields = ["type", ...Object.values(FIELD_OF_TYPE), "name", "strict"];
  refuseOtherFields(format, "/response_format", type === "grammar" ? [...fields, "syntax"] : fields);
  if (type === "json_object") return toPlain({ schema: schema ?? { type: "object" } });
  if (json_schema?.schema != null) {
    refuseOtherFields(json_schema, "/response_format/json_schema", [
      "schema",
      "description",
      "name",
      "strict",
    ]);
    return { schema: described(jsonText(json_schema.schema), json_schema.description) };
  }
  if (syntax != null && syntax !== "ebnf" && syntax !== "lark")
    throw invalidRequest("/response_format/syntax", 'response_format.syntax must be "ebnf" or "lark".');
  if (grammar != null) return syntax === "lark" ? { lark: grammar } : { ebnf: grammar };
  if (structural_tag != null) return toPlain({ structuralTag: structural_tag });
  const field = type === "json_schema" ? "json_schema.schema" : type;
  throw invalidRequest("/response_format", `A response_format of type "${type}" needs its ${field}.`);
}

/** Under a misspelt `schema`, any JSON would pass. */
function refuseOtherFields(given: object, path: string, fields: readonly string[]): void {
  const [name] = Object.entries(given).find(([key, value]) => value != null && !fields.includes(key)) ?? [];
  if (name === undefined) return;
  const message = `response_format has no field "${name}" here. The fields are ${fields.join(", ")}.`;
  throw invalidRequest(pointerTo(path, name), message);
}

/** The model is shown the format's description as the schema's, unless that has its own. In shorthand it would be a key. */
function described(schema: string, description: unknown): string {
  if (!description || typeof description !== "string") return schema;
  const root = Object(parseJson(schema, ""));
  const takesIt =
    (root.type ? root.properties || root.items || root.enum : root.anyOf) && !("description" in root);
  return takesIt ? schema.replace("{", () => `{"description":${JSON.stringify(description)},`) : schema;
}

/** The request's `constraint` or `response_format`. */
export function constraintOf({ constraint, response_format }: ChatRequest): PlainConstraint | undefined {
  if (constraint === undefined) return fromResponseFormat(response_format);
  if (response_format == null) return toPlain(constraint);
  throw invalidRequest("/constraint", "Give a constraint or a response_format, but not both.");
}
