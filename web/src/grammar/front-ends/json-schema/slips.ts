/** Reads one schema as its author meant it, where the letter of the specification would ignore or refuse a part. */

import { isRecord, keysOf } from "../json-text.ts";
import { nearName } from "../near-name.ts";
import type { Fields, Note, Reading } from "./document.ts";
import { formatMeant, isFormat } from "./formats.ts";
import { KEYWORDS, TYPES, typesOf } from "./keywords.ts";
import { expanded, STRUCTURE, typeNamed, withFields } from "./shorthand.ts";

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
  enum: /^(choices|options|values)$/,
  properties: /^(property|props|fields|parameters)$/,
  required: /^required_?(fields|keys|properties)$/i,
  pattern: /^regexp?$/,
  uniqueItems: /^unique$/,
  minimum: /^(gt?e|min(imum)?_?value)$/i,
  maximum: /^(lt?e|max(imum)?_?value)$/i,
  exclusiveMinimum: /^(gt|exclusive_?min)$/i,
  exclusiveMaximum: /^(lt|exclusive_?max)$/i,
});
/** Which keyword one of these means depends on the type. */
const LOOSE_BOUND = /^m(in|ax)(_?(len|size|count|chars))?$/i;
const BOUND = /^(m(in|ax)|exclusive|multiple)/;
const NUMERAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const LIST_BOUND = /^(min|max|unique)Items$/;
const LONG_FORM = 'Write { type: "object", properties: { ... } }';
/** Of pydantic's URLs, only `HttpUrl` has this limit. */
const HTTP_URL_LENGTH = 2083;
/** How pydantic 2.12 starts the pattern of a `Decimal`, which may lack its last `$`. */
const DECIMAL_START = "^(?!^[-+.]*$)";

/** `key` is what the schema stands under, and `outerKey` what holds that. The root has neither. */
export function readAsMeant(written: unknown, key?: string, outerKey?: string): Reading {
  const reading: Reading = { value: written, slips: [], origins: new Map() };
  const writtenAs = (name: string) => reading.origins.get(name) ?? name;
  const noting =
    (isUnclear: boolean): Note =>
    (meant, problem) => {
      const name = meant && writtenAs(meant);
      const message = `${name === undefined ? "The schema" : JSON.stringify(name)} ${problem}.`;
      reading.slips.push({ key: name, message, isUnclear });
    };
  const [note, doubt] = [noting(false), noting(true)];
  if (!isRecord(written)) {
    // These are the keywords of the object around them, with a brace out of place.
    const isAstray = key === "required" || (key === "type" && written === "object");
    const long = key !== undefined && !isAstray && expanded(written);
    if (long) note(undefined, 'is shorthand. Write it as in { type: "string" }');
    return { ...reading, value: long || written };
  }

  const unknownIn = (fields: Fields) =>
    keysOf(fields).filter((name) => fields[name] !== null && !NAMES.includes(name) && !ANNOTATION.test(name));
  const unexplained = unknownIn(written).filter((name) => !keywordMeant(written, name));
  const mayHaveFields = key === undefined || unexplained.length > 0;
  const long = mayHaveFields ? withFields(written, unexplained, key === undefined, doubt) : undefined;
  const schema = long ?? { ...written };
  if (long) {
    reading.origins.set("properties", null);
    // Where a value may have to fail this schema, the reading would admit what the letter forbids.
    const isNegated = outerKey === "oneOf" || (outerKey !== "properties" && /^(not|if)$/.test(key ?? ""));
    (isNegated ? doubt : note)(undefined, `has its fields outside "properties". ${LONG_FORM}`);
  }
  function rename(name: string, meant: string): void {
    reading.origins.set(meant, writtenAs(name));
    // pydantic writes a Decimal's bound as a string.
    schema[meant] =
      BOUND.test(meant) && typeof schema[name] === "string" ? Number(schema[name]) : schema[name];
    delete schema[name];
    note(name, `is not the keyword for this. Write "${meant}"`);
  }

  for (const name of unknownIn(schema)) {
    const meant = keywordMeant(schema, name);
    if (meant === name) doubt(name, 'is no keyword. Write "minimum", "maxLength" or the like');
    else if (meant && schema[meant] == null) rename(name, meant);
  }
  readNames(schema, note, rename);
  readRequired(schema, outerKey === "properties", doubt);
  readItems(schema, reading.origins.has("enum"), note);
  if (!schema.enum) readMisplaced(schema, key === "items", doubt, rename);
  const isIdle = !keysOf(schema).some((name) => NAMES.includes(name) || name === "$schema");
  // A property with only unknown keys of prose is an object whose fields were described, and admits anything.
  const isProse =
    outerKey === "properties" &&
    unexplained.length === keysOf(schema).length &&
    unexplained.every((name) => /\w \w/.test(String(schema[name])));
  if ((key === undefined || isProse) && isIdle && unexplained.length > 0)
    doubt(undefined, `has no keyword. ${LONG_FORM}`);
  return { ...reading, value: schema };
}

function applies({ type }: Fields, keyword: string): boolean {
  const wanted = TYPE_OF_KEYWORD.find(([names]) => names.test(keyword))?.[1];
  if (!wanted || wanted === type) return true;
  const types = [type].flat().map((name) => typeNamed(name)?.type);
  return types.some((each) => !each || (each === "integer" ? "number" : each) === wanted);
}

const boundsOf = (schema: Fields, name: string) =>
  ["imum", "Length", "Items", "Properties"]
    .map((end) => name.slice(0, 3).toLowerCase() + end)
    .filter((bound) => applies(schema, bound));

/** `name` itself, if it could mean several keywords. */
function keywordMeant(schema: Fields, name: string): string | undefined {
  const value = schema[name];
  if (typeof value === "number" && name === "length" && !applies(schema, "minimum")) return name;
  if (typeof value === "number" && LOOSE_BOUND.test(name)) {
    const [bound, other] = boundsOf(schema, name);
    return other ? name : bound;
  }
  const meant = SYNONYMS.find(([, names]) => names.test(name))?.[0] ?? nearName(name, NAMES);
  // A bound for another type is still a bound, and `readMisplaced` settles it.
  return meant && suits(meant, value) && (applies(schema, meant) || BOUND.test(meant)) ? meant : undefined;
}

/** Whether the keyword could take the value. `types: 3` or `options: {}` is an annotation, however near its name. */
function suits(keyword: string, value: unknown): unknown {
  const [first] = Array.isArray(value) ? value : [];
  if (keyword === "type") return [value].flat().every(typeNamed);
  if (keyword === "$ref") return Object(value)[0] === "#";
  if (BOUND.test(keyword)) return typeof value !== "object" && NUMERAL.test(String(value));
  if (/^(required|enum)$/.test(keyword)) return first !== undefined && Object(first) !== first;
  if (/^prefixItems|Of$/.test(keyword)) return isRecord(first);
  if (/^(pattern|format|const)$/.test(keyword)) return typeof value === "string";
  if (keyword === "items") return expanded(value);
  if (keyword === "properties")
    return isRecord(value) && Object.values(value).every((each) => expanded(each));
  return isRecord(value) || (typeof value === "boolean" && keyword.length > 5);
}

/** The names of types and formats. */
function readNames(schema: Fields, note: Note, rename: (name: string, meant: string) => void): void {
  if (schema.contentEncoding === "base64") schema.format ??= "base64";
  const { type, format, pattern } = schema;
  const named = !type || TYPES.includes(type as string) || typesOf(type) ? [] : [type].flat().map(typeNamed);
  if (named[0] && named.every((each) => each && (each.type || !named[1]))) {
    const types = named[1] ? named.map((each) => each?.type) : named[0]?.type;
    Object.assign(schema, ...named, { ...schema }, { type: types });
    note("type", `is not one of JSON Schema's. Write ${JSON.stringify(types ?? {})}`);
  }
  if (typeof pattern === "string" && pattern.startsWith(DECIMAL_START)) schema.pattern = `${pattern}$`;
  // A pattern or a list of values says all that there is to say of a format of one's own.
  if (typeof format !== "string" || pattern || schema.enum || !applies(schema, "pattern")) return;
  const meant = formatMeant(format);
  if (format === "uri" && schema.maxLength === HTTP_URL_LENGTH && schema.minLength === 1)
    schema.format = "http-url";
  else if (format[0] === "^") rename("format", "pattern");
  else if (meant) {
    schema.format = meant;
    note("format", `is not a known one. Write "${meant}"`);
  }
}

function readRequired(schema: Fields, isProperty: boolean, doubt: Note): void {
  if (!schema.properties && !schema.required && !schema.discriminator) return;
  const properties: Fields = Object(schema.properties);
  const names = keysOf(properties);
  // Draft 3 and Mongoose say it on the property.
  if (isProperty && schema.required === true) delete schema.required;
  const more = names.filter((name) => Object(properties[name]).required === true);
  // pydantic does not list a tag that has a default, but cannot read the union without it. OpenAPI requires it too.
  const tag = Object(schema.discriminator).propertyName;
  if (typeof tag === "string" && (schema.oneOf || schema.anyOf)) more.push(tag);
  const listed = new Set<string>(Array.isArray(schema.required) ? schema.required : []);
  if (more.length > 0 && (listed.size > 0 || typeof schema.required !== "string"))
    schema.required = [...new Set([...listed, ...more])];

  // Other keywords may declare what these properties do not.
  if (
    keysOf(schema).some((key) => key !== "properties" && STRUCTURE.test(key)) ||
    isRecord(schema.additionalProperties)
  )
    return;
  const optional = names.filter((name) => !listed.has(name));
  const [undeclared] = [...listed].filter((name) => !Object.hasOwn(properties, name));
  const meant = typeof undeclared === "string" && nearName(undeclared, optional);
  if (meant) doubt("required", `lists "${undeclared}", which is no property. Write "${meant}"`);
}

/** What is said of a list on its items, and of its items on the list. */
function readItems(schema: Fields, hasChoices: boolean, note: Note): void {
  const { items, required } = schema;
  if (
    Array.isArray(items) &&
    items.length === 1 &&
    !keysOf(schema).some((key) => /^(additional|unevaluated|max)Items$/.test(key))
  ) {
    schema.additionalItems = items[0];
    note("items", "is a list, which speaks only of the first item. Remove its brackets");
  }
  if (schema.type === "array" && hasChoices) {
    schema.items = { ...(isRecord(items) ? items : {}), enum: schema.enum };
    delete schema.enum;
    note("enum", 'is for the items. Move it into "items"');
  }
  if (!isRecord(items)) return;
  if (!applies(schema, "required") && Array.isArray(required) && Object(items.properties)[required[0]]) {
    schema.items = {
      ...(schema.items as Fields),
      required: required.concat(Array.isArray(items.required) ? items.required : []),
    };
    delete schema.required;
    note("required", 'is for the items. Move it into "items"');
  }
  for (const key of keysOf(items)) {
    if (!LIST_BOUND.test(key) || !items[key] || schema[key] != null || applies(items, key)) continue;
    schema[key] = items[key];
    note("items", `has "${key}", which is for the list. Move it out`);
  }
}

/** Keywords for another type than the schema's. Those that ask for next to nothing are leftovers, and are let be. */
function readMisplaced(
  schema: Fields,
  isItem: boolean,
  doubt: Note,
  rename: (name: string, meant: string) => void,
): void {
  for (const key of keysOf(schema)) {
    const value = schema[key];
    if (value === null || !KEYWORDS.has(key)) continue;
    const isInPlace = key === "format" ? schema.type !== "array" || !isFormat(value) : applies(schema, key);
    if (isInPlace || (isItem && LIST_BOUND.test(key))) continue;
    const [bound = ""] = /^m(in|ax)/.test(key) ? boundsOf(schema, key) : [];
    if (schema[bound] != null || value === 0 || value === false) continue;
    const isLeftover = BOUND.test(key)
      ? /^min/.test(key) && value === 1 && !/Length|Items/.test(bound)
      : !/^(pattern|format|items|properties)$/.test(key) ||
        keysOf(Object(value)).length === 0 ||
        (schema.items && schema.properties);
    if (/Length/.test(key) && /Items|Properties/.test(bound)) rename(key, bound);
    else if (!isLeftover)
      doubt(key, `is for another type. Move it, or ${bound ? `write "${bound}"` : 'correct "type"'}`);
  }
}
