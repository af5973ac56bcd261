/** Finds the constraints inside a request, a `response_format` or a list of tools, however deep an API puts them. */

import { meantField } from "../../src/chat/offer.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import { typeNamed } from "../../src/grammar/front-ends/json-schema/shorthand.ts";
import { isObject, type JsonTree, pointerTo } from "../json-tree.ts";

export interface Found {
  /** Under "json", a request asks for JSON and gives no schema. A "choice" is a list of texts. */
  form: "schema" | "json" | "ebnf" | "regex" | "choice" | "structuralTag" | "tool";
  pointer: string;
  value: unknown;
}

/** A value with one of these is a schema, whatever else it holds. */
const KEYWORDS = ["$schema", "$ref", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf"];
const JSON_TYPE = /^(?:object|array|string|number|integer|boolean|null)$/i;
/** Keys are compared in lower case and without underscores. */
const FORMS = Object.entries({
  schema: /schema$|^(?:guided)?json$/,
  ebnf: /^(?:guided)?(?:grammar|ebnf)$/,
  regex: /^(?:guided)?regex$/,
  choice: /^(?:guided)?choice$/,
  structuralTag: /^structuraltag$/,
  tool: /^(?:tools|functions|functiondeclarations)$/,
}) as [Found["form"], RegExp][];
/** Parts of a structural tag that may hold a constraint, and are more than it. */
const TAG_FORMAT = /^(?:sequence|or|optional|plus|star|repeat|tag|.*tags.*|.*dispatch|.*xml.*)$/;
/** What these hold is the conversation, or the app's own. */
const PASSED_OVER = /^(?:messages|contents|input|system|metadata|toolchoice|functioncall)$/;

const bare = (key: string) => key.toLowerCase().replaceAll("_", "");
const formOf = (key: string) => FORMS.find(([, names]) => names.test(bare(key)))?.[0];

/** `named` is the form that the value's key promises. */
export function constraintsIn(value: unknown, pointer = "", named?: Found["form"]): Found[] {
  const found = (form: Found["form"]) => [{ form, pointer, value }];
  if (typeof value === "string") {
    if (named) return typeNamed(value) ? [] : found(named); // `regex: "string"` is a field in shorthand
    return /(?:format|mime_?type|type)$/i.test(pointer) && /^(?:application\/)?json(?:_object)?$/.test(value)
      ? found("json")
      : [];
  }
  if (Array.isArray(value)) {
    if (named === "choice") return found(named);
    return named === "tool" || !pointer
      ? value.flatMap((each, i) => constraintsIn(each, `${pointer}/${i}`, "tool"))
      : [];
  }
  if (!isObject(value)) return [];
  const keys = Object.keys(value);
  const { type } = value;
  const isSchema = JSON_TYPE.test(String([type].flat()[0])) || KEYWORDS.some((key) => key in value);
  if (named === "tool")
    return keys.some((key) => formOf(key) === "tool") ? inner(value, pointer) : found("tool");
  if (isSchema) return found("schema");
  const hasParameters = keys.some(
    (key) => key !== "schema" && meantField(key) === "parameters" && isObject(value[key]),
  );
  if (type === "function" || (typeof value.name === "string" && !typeNamed(value.name) && hasParameters))
    return found("tool");
  if (type === "structural_tag" && !("structural_tag" in value)) return found("structuralTag");
  if (
    named === "structuralTag" ||
    (!pointer && (TAG_FORMAT.test(String(type)) || (type && "style" in value)))
  )
    return found("structuralTag");
  const within = inner(value, pointer);
  // Under a schema's key, it may be shorthand, or have only keywords such as `minLength`.
  return named === "schema" &&
    within.every(({ form, value }) => form === "schema" && isObject(value)) &&
    !("schema" in value)
    ? found(named)
    : within;
}

function inner(holder: Record<string, unknown>, pointer: string): Found[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    // As in { type: "regex", pattern } and { type: "json", value }.
    const named = formOf(/^(?:value|pattern)$/.test(key) ? String(holder.type) : key);
    return PASSED_OVER.test(bare(key)) ? [] : constraintsIn(value, pointerTo(pointer, key), named);
  });
}

/** Tools of any API's shape as OpenAI's list, with the way back from a path into a request. */
export function toolsIn(found: Found[], tree: JsonTree) {
  const places = new Map<string, string>();
  const tools = found.map(({ pointer, value }, index) => {
    const tool: Record<string, unknown> = Object(value);
    const isFlat = "name" in tool && (tool.type ?? "function") === "function";
    const [given, at] = isFlat ? [tool, pointer] : [tool.function, `${pointer}/function`];
    places.set(`/tools/${index}`, pointer);
    if (!isObject(given)) return tool;
    const fields = Object.entries(given).flatMap(([key, field]) => {
      const [meant, text] = [isFlat ? meantField(key) : key, tree.text(pointerTo(at, key))];
      if (!meant || (meant !== key && meant in given)) return [];
      places.set(`/tools/${index}/function/${meant}`, pointerTo(at, key));
      // Only as text do long numbers keep their digits.
      return [[meant, isObject(field) && /[\d.]{16}|\de[+-]?\d{3}/i.test(text) ? text : field]];
    });
    return { ...(isFlat ? { type: "function" } : tool), function: Object.fromEntries(fields) };
  });
  const pathInSource = (path: string) => {
    const [from, to] = [...places].findLast(([start]) => `${path}/`.startsWith(`${start}/`)) ?? [path, ""];
    return to + path.slice(from.length);
  };
  return { demand: { tools: tools as ToolDefinition[] }, pathInSource };
}
