/** Finds the constraints inside a request, a `response_format` or a list of tools, however deep an API puts them. */

import { meantField } from "../../src/chat/offer.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import { typeNamed } from "../../src/grammar/front-ends/json-schema/shorthand.ts";
import { isObject, type JsonTree, pointerTo } from "../json-tree.ts";

/** Under "json", a request asks for JSON and gives no schema. A "choice" is a list of texts. */
type Form = keyof typeof KEYS | "json";
export type Found = { form: Form; pointer: string; value: unknown };

/** The keys that hold each form, without their underscores. */
const KEYS = {
  schema: /schema$|^(?:guided)?json$/i,
  ebnf: /^(?:guided)?(?:grammar|ebnf)$/i,
  lark: /^lark(?:grammar)?$/i,
  regex: /^(?:guided)?regex$/i,
  choice: /^(?:guided)?choice$/i,
  structuralTag: /^structuraltag$/i,
  tool: /^(?:tools|functions|functiondeclarations)$/i,
};
/** A value with one of these is a schema, whatever else it holds. */
const KEYWORDS = ["$schema", "$ref", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf"];
const JSON_TYPE = /^(?:object|array|string|number|integer|boolean|null)$/i;
const JSON_MODE = /(?:format|type) (?:application\/)?json(?:_object)?$/i;
/** Parts of a structural tag that are more than the constraint that they may hold. */
const TAG_FORMAT = /^(?:const_string|any_\w+|sequence|or|optional|plus|star|repeat)$|tag|token|dispatch|xml/;
const REQUEST_KEY = /^(?:messages|contents|response_format|tools|generation_?config|jsonrpc)$/i;
/** What these hold is the conversation, or the app's own. */
const PASSED_OVER = /^(?:messages|contents|input|system|metadata|tool_?choice|function_call)$/i;

const formOf = (key: string) =>
  (Object.keys(KEYS) as Form[]).find((form) => Object(KEYS)[form].test(key.replaceAll("_", "")));

/** Empty for a request that constrains nothing. */
export function constraintsIn(value: unknown, wantsTools = false): Found[] {
  const { name, description, type } = Object(value);
  const found = search(value, "");
  const isWrapped = found.some(
    ({ form, pointer }) => form !== "schema" || /(?:schema|json|format)\b/i.test(pointer),
  );
  const isRequest = Object.keys(Object(value)).some((key) => REQUEST_KEY.test(key)) || type === "text";
  if (isWrapped || isRequest || Array.isArray(value)) return found;
  // Any other value is a schema, perhaps in shorthand whose fields are schemas.
  return [{ form: wantsTools && name && description && !type ? "tool" : "schema", pointer: "", value }];
}

/** `named` is the form that the value's key promises. */
function search(value: unknown, pointer: string, named?: Form): Found[] {
  const found = (form: Form) => [{ form, pointer, value }];
  if (typeof value === "string") {
    if (!named || typeNamed(value)) return JSON_MODE.test(`${pointer} ${value}`) ? found("json") : [];
    // vLLM takes both kinds of grammar under one key.
    return found(named === "ebnf" && !value.includes("::=") ? "lark" : named);
  }
  if (Array.isArray(value) && (named === "tool" || !pointer))
    return value.flatMap((each, index) => search(each, `${pointer}/${index}`, "tool"));
  if (!isObject(value)) return named === "choice" && Array.isArray(value) ? found(named) : [];

  const [keys, type] = [Object.keys(value), String([value.type].flat()[0])];
  if (named && !keys.some((key) => formOf(key) === named) && /^(?:tool|schema|struct)/.test(named))
    return found(named);
  if (JSON_TYPE.test(type) || KEYWORDS.some((key) => key in value)) return found("schema");
  const hasParameters = keys.some((key) => key !== "schema" && meantField(key) === "parameters");
  if (/^(?:function|custom)$/.test(type) || (hasParameters && value.name && !typeNamed(value.name)))
    return found("tool");
  const isTag =
    type === "structural_tag" || (!pointer && (TAG_FORMAT.test(type) || (value.type && value.style)));
  if (isTag && !value.structural_tag) return found("structuralTag");
  return keys.flatMap((key) => {
    // As in { type: "regex", pattern }, { type: "json", value } and { syntax: "lark", definition }.
    const form = formOf(/^(?:pattern|value|definition)$/.test(key) ? String(value.syntax ?? type) : key);
    return PASSED_OVER.test(key) ? [] : search(value[key], pointerTo(pointer, key), form);
  });
}

/** The library reads a tool in any API's shape. Only as text do its parameters keep a long number's digits. */
export function exactTool({ pointer, value }: Omit<Found, "form">, tree: JsonTree): ToolDefinition {
  const fields = Object.entries(Object(value)).map(([key, field]) => {
    const at = pointerTo(pointer, key);
    if (!isObject(field) || !/[\d.]{16}|\de[+-]?\d{3}/i.test(tree.text(at))) return [key, field];
    return [
      key,
      meantField(key) === "parameters" ? tree.text(at) : exactTool({ pointer: at, value: field }, tree),
    ];
  });
  return Object.fromEntries(fields);
}
