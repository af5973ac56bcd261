/** Reads one schema as its author meant it, where the letter of the specification would ignore or refuse a part. */

import { isRecord, keysOf } from "../json-text.ts";
import { nearName } from "../near-name.ts";
import { formatMeant, isFormat } from "./formats.ts";
import { KEYWORDS, typesOf } from "./keywords.ts";
import { readPydantic } from "./pydantic.ts";
import { type Fields, Reading } from "./reading.ts";
import { expanded, readFields, typeNamed } from "./shorthand.ts";

const NAMES = [...KEYWORDS.keys(), "nullable"];
/** `cost` and `noneOf` are one letter from a keyword, and do not mean it. */
const ANNOTATION =
  /^([$_@#/]|x-|(id|title|description|default|examples?|definitions|deprecated|readOnly|writeOnly|content[A-Z]\w+|then|else|minContains|maxContains|cost|noneOf)$)/;

/** The keywords that speak of one type only. */
const TYPE_OF_KEYWORD: [RegExp, string][] = [
  [/(minimum|maximum)$|^multipleOf/i, "number"],
  [/Length$|^pattern$/, "string"],
  [/[iI]tems$|^contains/, "array"],
  [/[pP]ropert|^required/, "object"],
];

/** Other validators' names for a keyword. pydantic leaves its own in a schema where it cannot translate them. */
const SYNONYMS = Object.entries({
  enum: /^(choices|options|values|allowed_?values)$/i,
  properties: /^(property|fields)$/,
  pattern: /^regexp?$/,
  uniqueItems: /^unique$/,
  minimum: /^(gt?e|min_?value)$/i,
  maximum: /^(lt?e|max_?value)$/i,
  exclusiveMinimum: /^(gt|exclusive_?min)$/i,
  exclusiveMaximum: /^(lt|exclusive_?max)$/i,
});
/** Which keyword one of these means depends on the type. */
const BOUND = /^m(in|ax)(_?(len|size|count))?$/i;
const LIST_BOUNDS = ["minItems", "maxItems", "uniqueItems"];

/** `key` is what the schema stands under, and `outerKey` what holds that. The root has neither. */
export function readAsMeant(written: unknown, key?: string, outerKey?: string): Reading | undefined {
  if (!isRecord(written)) {
    // These are the keywords of the object around them, with a brace out of place.
    const isAstray = key === "required" || (key === "type" && written === "object");
    const long = key !== undefined && !isAstray && expanded(written);
    const schema = long ? new Reading(long) : undefined;
    schema?.note(undefined, 'is shorthand. Write it as in { type: "string" }');
    return schema;
  }
  const schema = new Reading(written);
  const unknownKeys = () => schema.keys().filter((name) => !NAMES.includes(name) && !ANNOTATION.test(name));
  const isRoot = key === undefined;
  readFields(
    schema,
    unknownKeys().filter((name) => !keywordMeant(schema, name)),
    isRoot,
  );
  for (const name of unknownKeys()) {
    const meant = keywordMeant(schema, name);
    if (meant === UNCLEAR) schema.note(name, 'is no keyword. Write "minimum", "maxLength" or the like', true);
    else if (meant && schema.get(meant) == null) schema.rename(name, meant);
  }
  readNames(schema);
  readRequired(schema, outerKey === "properties");
  readLists(schema);
  readMisplaced(schema, key === "items");
  readPydantic(schema);
  const isIdle = !schema.keys().some((name) => NAMES.includes(name) || name === "$schema");
  if (isRoot && isIdle && schema.slips.length === 0 && unknownKeys().length > 0)
    schema.note(undefined, 'has no keyword. Write { type: "object", properties: { ... } }', true);
  return schema;
}

const typesIn = (schema: Reading) =>
  typesOf([schema.get("type")].flat().map((name) => typeNamed(name)?.type))?.map((type) =>
    type === "integer" ? "number" : type,
  );

function applies(schema: Reading, keyword: string): boolean {
  const type = TYPE_OF_KEYWORD.find(([names]) => names.test(keyword))?.[1];
  return !type || (typesIn(schema)?.includes(type) ?? true);
}

const boundsOf = (schema: Reading, name: string) =>
  ["imum", "Length", "Items"]
    .map((end) => name.slice(0, 3).toLowerCase() + end)
    .filter((bound) => applies(schema, bound));

const UNCLEAR = "?";

function keywordMeant(schema: Reading, name: string): string | undefined {
  const value = schema.get(name);
  if (typeof value === "number" && name === "length" && !applies(schema, "minimum")) return UNCLEAR;
  if (typeof value === "number" && BOUND.test(name)) {
    const bounds = boundsOf(schema, name);
    return bounds.length > 1 ? UNCLEAR : bounds[0];
  }
  const meant = SYNONYMS.find(([, names]) => names.test(name))?.[0] ?? nearName(name, NAMES);
  // A bound for another type is still a bound, and `readMisplaced` settles it.
  return meant && suits(meant, value) && (applies(schema, meant) || /^m(in|ax)/.test(meant))
    ? meant
    : undefined;
}

/** Whether the keyword could take the value. `types: 3` or `options: {}` is an annotation, however near its name. */
function suits(keyword: string, value: unknown): boolean {
  const isListOf = (test: (item: unknown) => unknown) =>
    Array.isArray(value) && value[0] != null && value.every(test);
  if (keyword === "type") return [value].flat().every(typeNamed);
  if (keyword === "$ref") return typeof value === "string" && value[0] === "#";
  if (/^(min|max|multiple|exclusive)/.test(keyword)) return typeof value === "number";
  if (/^(required|enum)$/.test(keyword)) return isListOf((item) => Object(item) !== item);
  if (/^prefixItems|Of$/.test(keyword)) return isListOf(isRecord);
  if (/^(pattern|format|const)$/.test(keyword)) return typeof value === "string";
  if (keyword === "properties")
    return isRecord(value) && Object.values(value).every((item) => expanded(item));
  return keyword === "items"
    ? !!expanded(value)
    : isRecord(value) || (typeof value === "boolean" && keyword.length > 5);
}

/** The names of types and formats. */
function readNames(schema: Reading): void {
  const [type, format] = [schema.get("type"), schema.get("format")];
  const named = [type].flat().map(typeNamed);
  if (!typesOf(type) && named.every((each) => each && (each.type || named.length === 1))) {
    const meant = {
      ...Object.assign({}, ...named),
      type: Array.isArray(type) ? named.map((each) => each?.type) : named[0]?.type,
    };
    for (const [key, value] of Object.entries(meant))
      if (key === "type" || !schema.get(key)) schema.set({ [key]: value });
    schema.note("type", `is not one of JSON Schema's. Write ${JSON.stringify(meant)}`);
  }
  // A pattern or a list of values says all that there is to say of a format of one's own.
  if (
    typeof format !== "string" ||
    schema.get("pattern") ||
    schema.get("enum") ||
    !applies(schema, "pattern")
  )
    return;
  const meant = formatMeant(format);
  if (format[0] === "^") schema.rename("format", "pattern");
  else if (meant) {
    schema.set({ format: meant });
    schema.note("format", `names no known format. Write "${meant}"`);
  }
}

function readRequired(schema: Reading, isProperty: boolean): void {
  const properties: Fields = Object(schema.get("properties"));
  const names = keysOf(properties);
  if (isProperty && schema.get("required") === true) {
    schema.set({ required: undefined });
    schema.note("required", 'belongs beside "properties". List the name there');
  }
  schema.require(names.filter((name) => Object(properties[name]).required === true));
  const required = schema.get("required");
  // Other keywords may declare what these properties do not.
  const hasMore = schema.keys().some((key) => /^(\$ref|a..Of|oneOf|patternProperties)$/.test(key));
  if (!Array.isArray(required) || hasMore || isRecord(schema.get("additionalProperties"))) return;
  const listed = new Set(required);
  const optional = names.filter((name) => !listed.has(name));
  const undeclared = required.filter((name) => !Object.hasOwn(properties, name));
  const nearest = (name: unknown) => nearName(String(name), optional);
  if (undeclared.length > 0 && undeclared.length < 20 && undeclared.every(nearest))
    schema.note(
      "required",
      `lists "${undeclared[0]}", which is no property. Write "${nearest(undeclared[0])}"`,
      true,
    );
}

/** What is said of a list on its items, and of its items on the list. */
function readLists(schema: Reading): void {
  const [items, required] = [schema.get("items"), schema.get("required")];
  if (
    Array.isArray(items) &&
    items.length === 1 &&
    !schema.keys().some((key) => /^(additional|unevaluated|max)Items$/.test(key))
  ) {
    schema.set({ additionalItems: items[0] });
    schema.note("items", "speaks only of the first item when it is a list. Remove its brackets");
  }
  if (!isRecord(items)) return;
  const isItemsField = (name: string) => Object.hasOwn(Object(items.properties), name);
  if (
    !applies(schema, "required") &&
    Array.isArray(required) &&
    required[0] &&
    required.every(isItemsField)
  ) {
    schema.set({
      required: undefined,
      items: { ...items, required: [...required, ...(Array.isArray(items.required) ? items.required : [])] },
    });
    schema.note("required", 'is for objects. Move it into "items"');
  }
  for (const key of LIST_BOUNDS) {
    if (!items[key] || schema.get(key) != null || applies(new Reading(items), key)) continue;
    schema.set({ [key]: items[key] });
    schema.note("items", `holds "${key}", which is for the list. Move it out`);
  }
}

/** Keywords for another type than the schema's. Most that ask for nothing, or for a value not to be empty, are leftovers. */
function readMisplaced(schema: Reading, isItem: boolean): void {
  const has = (key: string) => schema.get(key) != null;
  for (const key of has("enum") || has("const") ? [] : schema.keys()) {
    const value = schema.get(key);
    const isListFormat = key === "format" && isFormat(value) && String(typesIn(schema)) === "array";
    if (!KEYWORDS.has(key) || (applies(schema, key) && !isListFormat)) continue;
    const [bound] = /^m(in|ax)/.test(key) ? boundsOf(schema, key) : [];
    if (has(bound) || (isItem && LIST_BOUNDS.includes(key)) || (/^min/.test(key) && !value)) continue;
    if (/Length/.test(key) && /Items/.test(bound)) schema.rename(key, bound);
    else if (
      /^(m(in|ax)|exclusive|multiple)/.test(key)
        ? !/^min/.test(key) || value !== 1 || /Items|Length/.test(bound)
        : /^(pattern|format|items|properties)$/.test(key) &&
          keysOf(Object(value)).length > 0 &&
          !(has("items") && has("properties"))
    )
      schema.note(
        key,
        `has no effect on this "type". Move it${bound ? `, or write "${bound}"` : ", or correct the type"}`,
        true,
      );
  }
}
