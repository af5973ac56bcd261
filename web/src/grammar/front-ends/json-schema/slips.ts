/** Warns of what a schema says in vain, where its author can hardly have meant an annotation. */

import type { Context } from "../context.ts";
import { isRecord } from "../json-text.ts";
import { nearName } from "../near-name.ts";
import type { Place } from "./document.ts";
import { KEYWORDS, typesOf } from "./keywords.ts";

const NAMES = [...KEYWORDS.keys(), "nullable"];
const ANNOTATION =
  /^([$_@#/]|x-|(id|title|description|default|examples?|definitions|deprecated|readOnly|writeOnly|nullable|content[A-Z]\w+|then|else|minContains|maxContains)$)/;

/** The keywords that speak of one type only. */
const TYPE_OF_KEYWORD: [RegExp, string][] = [
  [/(minimum|maximum)$|^multipleOf/i, "number"],
  [/Length$|^pattern$/, "string"],
  [/[iI]tems$|^contains/, "array"],
  [/[pP]ropert|^required/, "object"],
];

/** Other validators' names for a keyword. */
const SYNONYMS = new Map(
  Object.entries({
    choices: "enum",
    options: "enum",
    property: "properties",
    regex: "pattern",
    unique: "uniqueItems",
  }),
);
/** Which bound one of these means depends on the type. */
const BOUND = /^m(in|ax)(_?(value|len|size|count)|imum|Length|Items)?$/i;

export function warnOfSlips(context: Context, schema: Place): void {
  const fields = schema.value as Record<string, unknown>;
  const types = typesOf(fields.type)?.map((type) => (type === "integer" ? "number" : type));
  const applies = (keyword: string) => {
    const type = TYPE_OF_KEYWORD.find(([names]) => names.test(keyword))?.[1];
    return !type || !types || types.includes(type);
  };
  const describesFields = Object.keys(fields).some(
    (name) => /^(\w*[pP]roperties|allOf|anyOf|oneOf|\$ref)$/.test(name) && fields[name],
  );
  const findingCount = context.findings.length;
  let hasUnknown = false;
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) continue;
    const warn = (code: "misspelt" | "ignored-keyword", reason: string) =>
      context.warn(code, schema.at(name).path, `${JSON.stringify(name)} constrains nothing: ${reason}.`);
    const bound =
      BOUND.test(name) &&
      ["imum", "Length", "Items"].map((end) => name.slice(0, 3).toLowerCase() + end).find(applies);
    if (KEYWORDS.has(name)) {
      if (!schema.has(name))
        warn("ignored-keyword", "it is newer than the draft in $schema. Use a later one");
      // Other keywords for another type are mostly harmless leftovers.
      else if (bound && value !== 0 && !applies(name) && !schema.has(bound)) {
        warn("ignored-keyword", `it is for another type. Write "${bound}"`);
      }
    } else if (!ANNOTATION.test(name)) {
      hasUnknown = true;
      const meant = SYNONYMS.get(name) ?? nearName(name, NAMES) ?? bound;
      if (meant && applies(meant) && suits(meant, value) && !schema.has(meant)) {
        warn("misspelt", `it is no keyword. Write "${meant}"`);
      } else if (typesOf(Object(value).type) && applies("properties") && !describesFields) {
        warn("ignored-keyword", 'it is no keyword. If it is a field, move it into "properties"');
      }
    }
  }
  const isIdle =
    !schema.parent && context.findings.length === findingCount && !NAMES.some((name) => schema.has(name));
  if (hasUnknown && isIdle) {
    const message =
      'The schema has no keyword, and constrains nothing. Write { type: "object", properties: { ... } }.';
    context.warn("ignored-keyword", schema.path, message);
  }
}

/** Whether the keyword could take the value. `types: 3` or `cost: 3` is an annotation, however near its name. */
function suits(keyword: string, value: unknown): boolean {
  if (keyword === "type") return typesOf(value) !== undefined;
  if (keyword === "$ref") return String(value)[0] === "#";
  if (/^(min|max|multiple|exclusive)/.test(keyword)) return typeof value === "number";
  if (/^(required|enum|prefixItems|allOf|anyOf|oneOf)$/.test(keyword)) return Array.isArray(value);
  if (/^(pattern|format|const)$/.test(keyword)) return typeof value === "string";
  return isRecord(value) || (typeof value === "boolean" && keyword.length > 5);
}
