/** Constraints as plain JSON, which can cross to a worker and serve as a cache key. */

import { WebConstrainError } from "../../errors.ts";
import { asJsonSchema } from "../../grammar/front-ends/json-schema/library-schemas.ts";
import type { Constraint } from "../../types.ts";
import { invalidRequest } from "./errors.ts";

export type PlainConstraint =
  { schema: string } | { regex: string; flags?: string } | { ebnf: string } | { structuralTag: string };

const KINDS = ["schema", "regex", "ebnf", "structuralTag"];

export function toPlain(constraint: Constraint): PlainConstraint {
  const kinds = KINDS.filter((kind) => kind in Object(constraint));
  if (kinds.length !== 1 || "~standard" in constraint) {
    throw invalidRequest(
      "/constraint",
      "A constraint is { schema }, { regex }, { ebnf } or { structuralTag }.",
    );
  }
  if ("schema" in constraint) return { schema: jsonText(constraint.schema) };
  if ("structuralTag" in constraint) return { structuralTag: jsonText(constraint.structuralTag) };
  if ("ebnf" in constraint) return { ebnf: constraint.ebnf as string };
  const { regex } = constraint;
  return regex instanceof RegExp ? { regex: regex.source, flags: regex.flags } : { regex };
}

export function fromPlain(plain: PlainConstraint): Constraint {
  if (!("regex" in plain)) return plain;
  return { regex: plain.flags === undefined ? plain.regex : new RegExp(plain.regex, plain.flags) };
}

/** A tool's parameters as plain values, with each zod or arktype schema in them converted. */
export function jsonSchemaOf(schema: unknown, path: string): unknown {
  return typeof schema === "string" ? schema : JSON.parse(jsonText(schema, path));
}

function jsonText(value: unknown, path = ""): string {
  if (typeof value === "string") return value;
  function replace(this: Record<string, unknown>, key: string, item: unknown): unknown {
    // `item` is what `toJSON` gave, and arktype's gives a form of its own that is no JSON Schema.
    const converted = asJsonSchema(this[key], path, key);
    if (!Object.is(converted, this[key])) return converted;
    // JSON.stringify would write null or nothing, which changes the schema.
    if (typeof item === "number" && !Number.isFinite(item)) throw new RangeError(`${item} is no JSON number`);
    if (typeof item === "function") throw new TypeError(`"${key}" is a function`);
    return item;
  }
  try {
    return JSON.stringify(value, replace);
  } catch (cause) {
    if (cause instanceof WebConstrainError) throw cause;
    const message = `The constraint is not JSON (${cause}). Use plain values, and $ref for recursion.`;
    throw new WebConstrainError("invalid-schema", message, path, { cause });
  }
}

/** web-llm's own formats, OpenAI's `json_schema`, and the one that the page-side helpers send. */
interface ResponseFormat {
  type?: string | null;
  schema?: Schema;
  grammar?: string | null;
  structural_tag?: object | string | null;
  json_schema?: { schema?: Schema } | null;
  webconstrain?: PlainConstraint;
}
type Schema = object | boolean | string | null;

const FIELD_OF_TYPE = {
  json_object: "schema",
  json_schema: "json_schema",
  grammar: "grammar",
  structural_tag: "structural_tag",
} as const;

/** An engine that nothing is attached to rejects this, for want of a `grammar`, instead of ignoring it. */
export function toResponseFormat(constraint: Constraint): { type: "grammar"; webconstrain: PlainConstraint } {
  return { type: "grammar", webconstrain: toPlain(constraint) };
}

export function fromResponseFormat(format: ResponseFormat | null | undefined): PlainConstraint | undefined {
  if (format == null) return undefined;
  if (format.webconstrain) return format.webconstrain;
  const type = typeof format === "object" ? (format.type ?? "text") : undefined;
  const types = ["text", ...Object.keys(FIELD_OF_TYPE)];
  if (!types.includes(type as string)) {
    throw invalidRequest("/response_format/type", `response_format.type must be one of ${types.join(", ")}.`);
  }
  for (const [owner, field] of Object.entries(FIELD_OF_TYPE)) {
    if (format[field] == null || owner === type) continue;
    throw invalidRequest(`/response_format/${field}`, `response_format.${field} needs type: "${owner}".`);
  }

  const { schema, json_schema, grammar, structural_tag } = format;
  if (type === "text") return undefined;
  if (type === "json_object") return toPlain({ schema: schema ?? { type: "object" } });
  if (json_schema?.schema != null) return toPlain({ schema: json_schema.schema });
  if (grammar != null) return { ebnf: grammar };
  if (structural_tag != null) return toPlain({ structuralTag: structural_tag });
  const field = type === "json_schema" ? "json_schema.schema" : type;
  throw invalidRequest("/response_format", `A response_format of type "${type}" needs its ${field}.`);
}
