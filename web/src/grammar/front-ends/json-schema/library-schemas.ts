/** Turns the schemas of zod, arktype and their like into JSON Schema, wherever in a schema they stand. */

import type { StandardJSONSchemaV1 } from "@standard-schema/spec";
import { WebConstrainError } from "../../../errors.ts";
import { isRecord, pointerTo } from "../json-text.ts";

interface LibrarySchema {
  "~standard": { vendor: string; jsonSchema?: StandardJSONSchemaV1.Converter };
  _zod?: { optin?: string; def: { type: string; coerce?: boolean } };
}

export const HOLDS_SCHEMAS_BY_NAME =
  /^(\$defs|definitions|properties|patternProperties|dependencies|dependentSchemas)$/;
/** Alone, these keys make a schema or a wrapper. Any other, `items` too, is more likely the name of a field. */
const HOLDS_ONE_SCHEMA =
  /schema$|^(additional|unevaluated)(Properties|Items)$|^(not|if|then|else|contains|propertyNames)$/i;

/** It holds for objects of any realm. */
export function isPlain(value: object): boolean {
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
}

export function isLibrarySchema(value: unknown): value is LibrarySchema {
  if (!(value as Partial<LibrarySchema> | null)?.["~standard"]?.vendor) return false;
  // zod hides a "~standard" on the JSON that it emits, but that JSON may have been edited since.
  return !isPlain(value as object) || Object.keys(value as object).includes("~standard");
}

const inheritsMethods = (value: object): boolean =>
  !isPlain(value) &&
  (Reflect.ownKeys(Object.getPrototypeOf(value)).length > 1 || inheritsMethods(Object.getPrototypeOf(value)));

/** Refuses an object that says more than its JSON would, such as a RegExp or a schema of Joi. */
export function asJson(given: unknown, path: string): unknown {
  const value = Object(given).toJSON?.call ? Object(given).toJSON() : given;
  const isCode = (field: unknown) => typeof field === "function";
  if (!isRecord(value) || !(inheritsMethods(value) || Object.values(value).some(isCode))) return value;
  const message = `The schema${path && ` at ${path}`} is neither plain JSON nor a Standard JSON Schema. Convert it first.`;
  throw new WebConstrainError("invalid-schema", message, path);
}

export const isOptional = (field: unknown): boolean =>
  Boolean(Object(field)._zod?.optin || Object(field).optional === true || Object(field).required === false);

/**
 * The JSON Schema of a library's schema, or of a raw shape such as `{ city: z.string() }`, whose fields are left to be
 * converted in their turn. Anything else is returned as it is. `key` is what the value stands under; none at the root.
 */
export function asJsonSchema(value: unknown, path: string, key?: string): unknown {
  if (Object(value) !== value || Array.isArray(value)) return value;
  if (isLibrarySchema(value)) {
    const json = convert(value, path);
    // Its references start from itself, not from the schema around it.
    return key && JSON.stringify(json).includes('"$ref"')
      ? { ...json, $id: `converted/${value["~standard"].vendor}` }
      : json;
  }
  const fields = Object.entries(value as object);
  if (!fields.every(([, field]) => isLibrarySchema(field)) || HOLDS_SCHEMAS_BY_NAME.test(key ?? ""))
    return value;
  if (fields.every(([name]) => HOLDS_ONE_SCHEMA.test(name))) return value;
  const required = fields.filter(([, field]) => !isOptional(field)).map(([name]) => name);
  return { type: "object", properties: value, required };
}

function convert(schema: LibrarySchema, path: string): object {
  const { vendor, jsonSchema } = schema["~standard"];
  let place = path;
  let wayOut = schema._zod ? 'Pass z.toJSONSchema(schema, { io: "input" })' : "Convert it first";
  if (vendor === "zod" && !schema._zod) wayOut = 'Import z from "zod/v4", or pass zodToJsonSchema(schema)';
  let wasAsked = false;
  /** zod asks this about each type that JSON lacks, and throws if it has no answer. */
  function unrepresentable(part: { zodSchema: Required<LibrarySchema>; path: string[] }): object | undefined {
    const { type, coerce } = part.zodSchema._zod.def;
    wasAsked = true;
    if (type === "date" && coerce)
      return { type: "string", anyOf: [{ format: "date-time" }, { format: "date" }] };
    place = part.path.map(String).reduce(pointerTo, path);
    wayOut = type === "date" ? "Use z.coerce.date()" : "Use a JSON type, and .transform() it";
  }
  try {
    if (!jsonSchema) throw new Error("it is no Standard JSON Schema");
    // What the model writes is the input of the caller's validator.
    const input = (libraryOptions = {}) => jsonSchema.input({ target: "draft-2020-12", libraryOptions });
    try {
      return input();
    } catch (error) {
      // An older zod never calls the function, and takes it for leave to drop such types.
      const json = input({ unrepresentable });
      if (wasAsked) return json;
      throw error;
    }
  } catch (cause) {
    const message = `The ${vendor} schema${place && ` at ${place}`} cannot be read (${(cause as Error).message}). ${wayOut}.`;
    throw new WebConstrainError("invalid-schema", message, place, { cause });
  }
}
