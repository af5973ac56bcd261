/** Reads shorthand such as `{ name: "string", tags: ["string"] }`, and other languages' names for types. */

import { isRecord, keysOf, objectOf } from "../json-text.ts";
import { formatMeant, isFormat } from "./formats.ts";
import { TYPES, typesOf } from "./keywords.ts";
import { isLibrarySchema, isOptional } from "./library-schemas.ts";
import type { Fields, Reading } from "./reading.ts";

const ALIASES = Object.entries({
  string: /^(str|text)$/,
  integer: /^(int|long)$/,
  number: /^(float|double)$/,
  boolean: /^bool$/,
  object: /^(dict|map)$/,
  array: /^(list|tuple)$/,
  null: /^none$/,
});
/** An annotation such as `widget: "date"` or `name: "list"` can hold the other names by chance. */
const SURE_NAME = /^(str(ing)?|number|int(eger)?|float|bool(ean)?)(\[\])?$/i;
const STRUCTURE = /^(properties|patternProperties|allOf|anyOf|oneOf|\$ref|enum|const)$/;
/** At the root, these are more likely fields than keywords if they hold shorthand. */
const FIELD_NAME = /^(title|description|id|items?|options|choices)$/;
/** It also ends the search in an object that holds itself. */
const MOST_LEVELS = 30;

/** The schema that a name such as "int", "date" or "string[]" stands for. */
export function typeNamed(written: unknown): Fields | undefined {
  if (typeof written !== "string" || written.length > MOST_LEVELS) return undefined;
  const name = written.toLowerCase();
  if (name.endsWith("[]")) {
    const items = typeNamed(name.slice(0, -2));
    return items && { type: "array", items };
  }
  const type = TYPES.includes(name) ? name : ALIASES.find(([, names]) => names.test(name))?.[0];
  if (type || name === "any") return { type };
  const format = formatMeant(name) ?? name;
  return isFormat(format) && !/int\d/.test(format) ? { type: "string", format } : undefined;
}

const isSchema = (value: Fields) =>
  [value.type].flat().every(typeNamed) || Object.keys(value).some((key) => STRUCTURE.test(key));

/** Undefined unless the value is a schema, or shorthand whose every name and schema passes `accepts`. */
export function expanded(value: unknown, accepts = (_: unknown) => true, depth = 0): Fields | undefined {
  if (isLibrarySchema(value) || (isRecord(value) && isSchema(value)))
    return accepts(value) ? (value as Fields) : undefined;
  if (Object(value) !== value || depth > MOST_LEVELS) return accepts(value) ? typeNamed(value) : undefined;
  const fields = new Map<string, unknown>();
  for (const key of keysOf(value as object)) {
    const field = expanded((value as Fields)[key], accepts, depth + 1);
    if (!field) return undefined;
    fields.set(key, field);
  }
  if (Array.isArray(value)) return fields.size === 1 ? { type: "array", items: fields.get("0") } : undefined;
  return fields.size > 0 ? objectWith(fields, true) : undefined;
}

function objectWith(fields: Map<string, unknown>, requiresAll: boolean): Fields {
  const required = [...fields.keys()].filter((key) => !isOptional(fields.get(key)));
  return { type: "object", properties: objectOf(fields), ...(requiresAll && { required }) };
}

const isSureName = (value: unknown) => typeof value === "string" && SURE_NAME.test(value);

/** Moves fields into `properties`. `unknown` holds the keys that are neither keywords nor near one. */
export function readFields(schema: Reading, unknown: readonly string[], isRoot: boolean): void {
  const keys = schema.keys().filter((key) => key[0] !== "$");
  const type = typeNamed(schema.get("type"))?.type ?? typesOf(schema.get("type"));
  const isDescribed = schema.keys().some((key) => STRUCTURE.test(key));
  const isBareRoot = isRoot && !type && !isDescribed;
  // `javaType: "string"` and its kin speak of the value itself.
  const named = unknown.filter((key) => !/type$/i.test(key) || isBareRoot);
  const holds = (accepts?: (leaf: unknown) => boolean) => (key: string) => expanded(schema.get(key), accepts);
  const isField = holds((leaf) => isBareRoot || typeof leaf !== "string" || isSureName(leaf));

  if (isDescribed || (type && type !== "object")) {
    const required = [schema.get("required")].flat();
    const isAllNames = keys.every((key) => isSureName(schema.get(key)));
    for (const key of isRoot && isAllNames ? keys : named) {
      const isStray = isSureName(schema.get(key))
        ? key !== "type" && (isRoot || isAllNames)
        : required.includes(key) && isField(key) && !Object.hasOwn(Object(schema.get("properties")), key);
      if (isStray) schema.note(key, 'looks like a field. Move it into "properties"', true);
    }
    return;
  }
  const hasFields =
    named.some(isField) || (isBareRoot && keys.filter((key) => FIELD_NAME.test(key)).some(holds(isSureName)));
  if (!hasFields) return;

  const fields = new Map<string, unknown>();
  const isShort = keys.some((key) => key !== "type" && holds((leaf) => typeof leaf === "string")(key));
  for (const key of keys) {
    const value = schema.get(key);
    if (/^(additionalProperties|definitions)$/.test(key) || (key === "type" && type)) continue;
    if (key === "required" && Array.isArray(value)) continue;
    const field = expanded(value);
    if (field) {
      fields.set(key, field);
      schema.set({ [key]: undefined });
    } else if (isShort || (isBareRoot && unknown.includes(key))) {
      schema.note(key, 'stands among fields, but names no type. Write one, such as "string"', true);
    }
  }
  schema.set(objectWith(fields, !schema.get("required") && (isShort || isBareRoot)));
  schema.origins.set("properties", null);
  schema.note(
    undefined,
    'has its fields outside "properties". Write { type: "object", properties: { ... } }',
  );
}
