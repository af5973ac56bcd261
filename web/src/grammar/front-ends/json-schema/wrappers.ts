/** Finds the schema inside what an API wraps it in: a response format, a tool, or the AI SDK's `jsonSchema()`. */

import { parseJson } from "../json-text.ts";
import { KEYWORDS } from "./keywords.ts";
import { asJsonSchema } from "./library-schemas.ts";

const WRAPPER_FIELD =
  /^((json|input|output|response|response_?json)?_?schema|(response_?)?format|function|parameters)$/i;
const WRAPPER_TYPES: unknown[] = ["function", "json_object", "json_schema"];
/** Beside `name: "string"`, `parameters` is one more field. */
const SHORTHAND: unknown[] = ["string", "number", "integer", "boolean"];

/** The field that holds the schema, if `value` says nothing as a schema itself. */
export function wrappedField(value: unknown): string | undefined {
  const entries = Object.entries<unknown>(Object(value));
  const found = entries.find(
    ([key, field]) =>
      WRAPPER_FIELD.test(key) &&
      (typeof field === "string" ? /^\s*\{/.test(field) : Object(field) === field && !Array.isArray(field)),
  );
  const isKeyword = ([key, field]: [string, unknown]) =>
    (KEYWORDS.has(key) && key !== found?.[0] && !WRAPPER_TYPES.includes(field)) || SHORTHAND.includes(field);
  return entries.some(isKeyword) ? undefined : found?.[0];
}

/** The root of a schema as JSON, and its pointer. */
export function unwrap(given: unknown, path: string): [schema: unknown, path: string] {
  const root = rootWithin(given, path);
  return [root.json, root.path];
}

/** `given` is the root before any conversion. A request, the deepest wrapper, has three levels. */
export function rootWithin(
  given: unknown,
  path: string,
  levels = 4,
): { given: unknown; json: unknown; path: string } {
  const json = typeof given === "string" ? parseJson(given, path) : asJsonSchema(given, path);
  const field = levels > 0 && typeof json === "object" && wrappedField(json);
  if (field) return rootWithin(Object(json)[field], `${path}/${field}`, levels - 1);
  return { given, json: Object(json).type === "json_object" ? { type: "object" } : json, path };
}
