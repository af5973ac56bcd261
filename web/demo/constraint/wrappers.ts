/** Finds the constraint inside a request, a `response_format` or a tool, as the common APIs shape them. */

import type { ToolDefinition } from "../../src/chat/request.ts";
import { isObject, pointerTo } from "../json-tree.ts";

type Form = "schema" | "ebnf" | "regex" | "structuralTag" | "tools";
type Tab = "schema" | "tools";

export interface Found {
  form: Form;
  pointer: string;
  /** Undefined where the request asks for any JSON object. */
  value: unknown;
  /** It is not what the tab is named for. */
  isForeign?: boolean;
}

/** A value with one of these is a schema, whatever else it holds. */
const KEYWORDS = ["$schema", "$ref", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf"];
const JSON_TYPE = /^(?:object|array|string|number|integer|boolean|null)$/i;
const PARAMETER_KEYS = ["parameters", "input_schema", "inputSchema"];
const TOOL_KEYS = ["tools", "functions", "functionDeclarations", "function_declarations"];
const CONSTRAINT_KEYS: Record<string, Form> = {
  schema: "schema",
  json_schema: "schema",
  jsonSchema: "schema",
  responseSchema: "schema",
  responseJsonSchema: "schema",
  grammar: "ebnf",
  ebnf: "ebnf",
  regex: "regex",
  structural_tag: "structuralTag",
  structuralTag: "structuralTag",
};
/** These lead to a constraint's key, or in Ollama's `format` to a schema itself. */
const OUTER_KEYS = [
  "response_format",
  "constraint",
  "text",
  "output_config",
  "generationConfig",
  "config",
  "format",
];

/** Undefined for a request that constrains nothing. Of one with tools and a schema, the tab decides. */
export function findConstraint(value: unknown, tab: Tab): Found | undefined {
  const found = search(value, "", tab);
  if (found) return { ...found, isForeign: (found.form === "schema") !== (tab === "schema") };
  const isRequest = ["messages", "response_format", "tools"].some((key) => key in Object(value));
  if (isRequest || Object(value).type === "text") return undefined;
  return { form: tab === "tools" ? "structuralTag" : "schema", pointer: "", value };
}

function search(value: unknown, pointer: string, tab: Tab): Found | undefined {
  const found = (form: Form): Found => ({ form, pointer, value });
  if (Array.isArray(value)) return tab === "tools" || value.some(isTool) ? found("tools") : undefined;
  if (!isObject(value)) return undefined;
  const { type } = value;
  if (JSON_TYPE.test(String([type].flat()[0])) || KEYWORDS.some((key) => key in value))
    return found("schema");
  if (
    isTool(value) ||
    (tab === "tools" && "name" in value && "description" in value && !("schema" in value))
  ) {
    return found("tools");
  }
  if (type === "structural_tag" && !("structural_tag" in value)) return found("structuralTag");
  // Any other type, or a style, makes it one of a tag's formats.
  if ("style" in value || !/^(?:json_schema|json_object|grammar|structural_tag)?$/.test(String(type ?? ""))) {
    return undefined;
  }
  const tools = toolList(value, pointer);
  if (tools && tab === "tools") return tools;
  const anyObject = type === "json_object" ? { ...found("schema"), value: undefined } : undefined;
  return inner(value, pointer, tab) ?? anyObject ?? tools;
}

function inner(holder: Record<string, unknown>, pointer: string, tab: Tab): Found | undefined {
  for (const [key, form] of Object.entries(CONSTRAINT_KEYS)) {
    const [value, at] = [holder[key], pointerTo(pointer, key)];
    if (value === undefined || value === null) continue;
    return (form === "schema" && search(value, at, "schema")) || { form, pointer: at, value };
  }
  for (const key of OUTER_KEYS) {
    const found = search(holder[key], pointerTo(pointer, key), tab);
    if (found) return found;
  }
  return undefined;
}

function toolList(holder: Record<string, unknown>, pointer: string): Found | undefined {
  const key = TOOL_KEYS.find((each) => Array.isArray(holder[each]) && holder[each].length > 0);
  if (!key) return undefined;
  const [value, at] = [holder[key] as unknown[], pointerTo(pointer, key)];
  // Gemini's one tool holds the list of functions.
  return (isObject(value[0]) && toolList(value[0], `${at}/0`)) || { form: "tools", pointer: at, value };
}

function isTool(value: unknown): boolean {
  if (!isObject(value)) return false;
  return value.type === "function" || ("name" in value && PARAMETER_KEYS.some((key) => key in value));
}

/** One tool or a list, in any API's shape, as OpenAI's list, with the way back from a path into a request. */
export function toolsIn(value: unknown, pointer: string) {
  const given = [value].flat();
  const parameterKeys = given.map(
    (tool) => PARAMETER_KEYS.find((key) => key in Object(tool)) ?? "parameters",
  );
  const isFlat = (tool: unknown): tool is Record<string, unknown> => isObject(tool) && "name" in tool;
  const tools = given.map((tool, index) => {
    if (!isFlat(tool)) return tool;
    const { type = "function", [parameterKeys[index]]: parameters, ...rest } = tool;
    return { type, function: { ...rest, ...(parameters !== undefined && { parameters }) } };
  });
  const pathInSource = (path: string) => {
    const [, index, rest] = /^\/tools\/(\d+)(.*)$/s.exec(path) ?? [];
    if (index === undefined) return pointer;
    const flat = rest.replace(/^\/function/, "").replace(/^\/parameters/, `/${parameterKeys[Number(index)]}`);
    return (
      (Array.isArray(value) ? `${pointer}/${index}` : pointer) + (isFlat(given[Number(index)]) ? flat : rest)
    );
  };
  return { demand: { tools: tools as ToolDefinition[] }, pathInSource };
}

export function lastUserMessage(request: unknown): string | undefined {
  const { messages } = Object(request);
  const content = Array.isArray(messages) && messages.findLast((each) => each?.role === "user")?.content;
  return typeof content === "string" ? content : undefined;
}
