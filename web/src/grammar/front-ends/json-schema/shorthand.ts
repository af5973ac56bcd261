/** Reads shorthand such as `{ name: "string", tags: ["string"] }`, and other languages' names for types. */

import { isRecord, keysOf, objectOf } from "../json-text.ts";
import type { Fields, Note } from "./document.ts";
import { formatMeant, isFormat } from "./formats.ts";
import { TYPES } from "./keywords.ts";
import { isLibrarySchema, isOptional } from "./library-schemas.ts";

/** In the order of `TYPES`. */
const ALIASES = [
  /^none$/,
  /^bool$/,
  /^(dict|map)$/,
  /^(list|tuple)$/,
  /^(float|double)$/,
  /^(int|long)$/,
  /^str$/,
];
/** An annotation such as `widget: "date"` or `name: "list"` can hold the other names by chance. */
const SURE_NAME = /^(str(ing)?|number|int(eger)?|float|bool(ean)?)(\[\])?$/i;
export const STRUCTURE = /^(properties|patternProperties|allOf|anyOf|oneOf|\$ref|enum|const)$/;
/** At the root, these are more likely fields than keywords or annotations if they hold shorthand. */
const FIELD_NAME = /^(title|description|id|items?|options|choices|values|fields|cost|_.*)$/;
/** It also ends the search in an object that holds itself. */
const MOST_LEVELS = 30;

const isText = (value: unknown) => typeof value === "string";
const isSureName = (value: unknown) => isText(value) && SURE_NAME.test(value);

/** The schema that a name such as "int", "date" or "string[]" stands for. */
export function typeNamed(written: unknown): Fields | undefined {
  if (!isText(written) || written.length > MOST_LEVELS) return undefined;
  const name = written.toLowerCase();
  if (name.endsWith("[]")) return expanded([name.slice(0, -2)]);
  const type = TYPES.find((each, index) => each === name || ALIASES[index].test(name));
  if (type || name === "any") return { type };
  const format = formatMeant(name) ?? name;
  return isFormat(format) ? { type: "string", format } : undefined;
}

const isSchema = (value: Fields) =>
  [value.type].flat().every(typeNamed) ||
  keysOf(value).some((key) => key === "$schema" || STRUCTURE.test(key));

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
  return fields.size > 0 ? objectWith(fields) : undefined;
}

function objectWith(fields: Map<string, unknown>): Fields {
  const required = [...fields.keys()].filter((key) => !isOptional(fields.get(key)));
  return { type: "object", properties: objectOf(fields), required };
}

/**
 * The schema with its fields moved into `properties`, if it has any outside. `unknown` holds the keys that are neither
 * keywords nor near one.
 */
export function withFields(
  schema: Fields,
  unknown: string[],
  isRoot: boolean,
  doubt: Note,
): Fields | undefined {
  const keys = keysOf(schema).filter((key) => key[0] !== "$");
  const type = typeNamed([schema.type].flat()[0])?.type;
  const isDescribed = keysOf(schema).some((key) => STRUCTURE.test(key));
  const isBareRoot = isRoot && !type && !isDescribed;
  // `javaType: "string"` and its kin speak of the value itself.
  const named = unknown.filter((key) => isBareRoot || !/type$/i.test(key));
  const likely = keys.filter((key) => isRoot && FIELD_NAME.test(key));
  const holds = (accepts: (leaf: unknown) => boolean) => (key: string) => expanded(schema[key], accepts);
  const isField = holds((leaf) => isBareRoot || !isText(leaf) || isSureName(leaf));
  const stray = (key: string) => doubt(key, 'looks like a field. Give it a schema inside "properties"');

  if (isDescribed || (type && type !== "object")) {
    // A title such as "Number" is a class's name, and no one writes shorthand beside `$schema`.
    const isAllNames =
      isRoot &&
      !schema.$schema &&
      keys.every((key) => isSureName(schema[key]) && !/^[A-Z]/.test(String(schema[key])));
    for (const key of isAllNames ? [...named, ...likely] : named) {
      const isMissed = [schema.required].flat().includes(key) && !Object(schema.properties)[key];
      if (isField(key) && (isSureName(schema[key]) ? isRoot : isMissed)) stray(key);
    }
    return undefined;
  }
  if (!named.some(isField) && !(isBareRoot && likely.some(holds(isSureName)))) return undefined;

  const [fields, rest] = [new Map<string, unknown>(), { ...schema }];
  const isShort = keys.some((key) => key !== "type" && holds(isText)(key));
  for (const key of keys) {
    if (/^(additionalProperties|definitions)$/.test(key) || (key === "type" && type)) continue;
    if (key === "required" && Array.isArray(schema.required)) continue;
    const field = expanded(schema[key]);
    if (field) {
      fields.set(key, field);
      delete rest[key];
    } else if (isShort || (isBareRoot && unknown.includes(key))) stray(key);
  }
  // Whole schemas inside a typed object lack only the word "properties", which requires nothing.
  return { ...objectWith(fields), ...(!isShort && !isBareRoot && { required: undefined }), ...rest };
}
