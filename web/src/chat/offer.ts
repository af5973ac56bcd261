/** Reads and checks a request's `tools`, `tool_choice` and `parallel_tool_calls`, or its older `functions`. */

import { isObject } from "../bundle/manifest.ts";
import { unwrap } from "../grammar/front-ends/json-schema/wrappers.ts";
import { parseJson } from "../grammar/front-ends/json-text.ts";
import { nearName } from "../grammar/front-ends/near-name.ts";
import type { Finding } from "../types.ts";
import { jsonText } from "./constraint.ts";
import { customFields, type InputFormat } from "./custom-tool.ts";
import { invalidRequest } from "./errors.ts";
import type { AnyTools, ChatRequest, CustomTool, FlatTool, ToolDefinition } from "./request.ts";

export interface Tool {
  name: string;
  description?: string;
  /** A JSON Schema, as text, which keeps long numbers and the order of numeric keys. */
  parameters: string;
  /** The JSON pointer of `parameters` in the request. */
  path: string;
  /** Present for a custom tool. The other fields are those of the function that stands for it. */
  input?: InputFormat;
  /** As the app wrote it, but for its slips, and with any parameters as text. */
  given: { function: { parameters?: string } };
}

export interface Offer {
  /** Those that the model may call. */
  tools: Tool[];
  /** Those that it is told of. */
  listed: Tool[];
  findings: Finding[];
  required: boolean;
  parallel: boolean;
}

/** These need no escaping in any call format. */
const NAME = /^[\p{L}\p{M}\p{N} _.:/-]{1,128}$/u;
const NO_PARAMETERS = '{"type":"object","properties":{},"additionalProperties":false}';
const FIELDS = ["name", "description", "parameters", "strict"];
/** What other APIs call `parameters`. */
const OTHER_NAMES = ["input_schema", "schema", "params", "arguments", "parameters_json_schema"];
/** MCP's and Anthropic's, which are no slips in a flat tool. */
const FLAT_NAMES = ["inputSchema", "input_schema"];

/** Undefined if the reply can hold no call. */
export function offeredTools(request: ChatRequest): Offer | undefined {
  const findings: Finding[] = [];
  const isOld = Boolean(request.functions?.length);
  if ((isOld && request.tools?.length) || (request.function_call != null && request.tool_choice != null)) {
    const message =
      "functions and function_call are the older names of tools and tool_choice. Give one of each.";
    throw invalidRequest(request.function_call == null ? "/functions" : "/function_call", message);
  }
  const listed = readTools(toolsOf(request), isOld ? "functions" : "tools", findings);
  const field = request.function_call == null ? "tool_choice" : "function_call";
  const choice = request[field] ?? "auto";
  if (choice === "none" || (choice === "auto" && listed.length === 0)) return undefined;
  if (listed.length === 0) throw invalidRequest(`/${field}`, `${field} asks for a call, but tools is empty.`);

  const offer = { listed, findings, parallel: !isOld && request.parallel_tool_calls !== false };
  if (choice === "auto" || choice === "required")
    return { ...offer, tools: listed, required: choice === "required" };
  const named = (given: unknown) => {
    const { name } = Object(Object(given).function ?? Object(given).custom ?? given);
    const tool = listed.find((each) => each.name === name);
    if (tool) return tool;
    throw invalidRequest(
      `/${field}`,
      `${field} has ${JSON.stringify(given)}, but must be "auto", "required", "none", or ` +
        `{ type: "function", function: { name } } with one of ${listed.map((each) => each.name).join(", ")}.`,
    );
  };
  const { type, allowed_tools = choice } = Object(choice);
  if (type !== "allowed_tools") return { ...offer, tools: [named(choice)], required: true, parallel: false };

  const { mode, tools } = Object(allowed_tools);
  if (!Array.isArray(tools) || !(mode === "auto" || (mode === "required" && tools.length > 0))) {
    const message =
      'allowed_tools is { mode: "auto" or "required", tools }. "required" needs at least one tool.';
    throw invalidRequest(`/${field}`, message);
  }
  const allowed = [...new Set(tools.map(named))];
  return allowed.length > 0 ? { ...offer, tools: allowed, required: mode === "required" } : undefined;
}

/** As they were given, under either name. */
export const toolsOf = ({ tools, functions }: ChatRequest) => (functions?.length ? functions : tools) ?? [];

function readTools(tools: AnyTools, field: string, findings: Finding[]): Tool[] {
  if (!Array.isArray(tools)) {
    const advice = "tools" in Object(tools) ? " Of an MCP server's list, pass its tools." : "";
    throw invalidRequest(`/${field}`, `${field} must be an array.${advice}`);
  }
  const names = new Set<string>();
  return tools.map((tool, index) => {
    const { fields, path, owner, input } = fieldsOf(tool, field, index, findings);
    const { name, description } = fields;
    if (typeof name !== "string" || !NAME.test(name) || names.has(name)) {
      throw invalidRequest(
        `${owner}/name`,
        `Tool ${index} is named ${JSON.stringify(name)}. Give each tool a name of its own, ` +
          "of up to 128 letters, digits, spaces and _ . : / -",
      );
    }
    names.add(name);

    if (typeof (description ?? "") !== "string") {
      throw invalidRequest(`${owner}/description`, `The description of "${name}" must be a string.`);
    }
    const text = fields.parameters == null ? undefined : parametersOf(fields.parameters, name, path);
    const parameters = text === undefined || /^\{\s*\}$/.test(text) ? NO_PARAMETERS : text;
    const given = {
      ...(owner.endsWith("/function") ? tool : { type: "function" }),
      function: { ...fields, parameters: text },
    };
    return { name, description, parameters, path, given, input };
  });
}

/** A tool of any shape as a function. `owner` is the place of its name, and `path` that of its parameters. */
function fieldsOf(
  tool: AnyTools[number],
  field: string,
  index: number,
  findings: Finding[],
): { fields: ToolDefinition["function"]; path: string; owner: string; input?: InputFormat } {
  const place = `/${field}/${index}`;
  const { type: given, name, function: inner, input_schema } = Object(tool);
  // Anthropic calls a function "custom", to tell it from its own tools.
  const type = given === "custom" && input_schema != null ? "function" : given;
  if (type === "custom" && field === "tools") return customFields(tool as CustomTool, place);
  if (inner == null && (type ?? "function") === "function" && name != null)
    return { ...flatFields(tool as FlatTool, place, findings), owner: place };
  if (type === "function" && inner)
    return { ...withoutSlips(tool as ToolDefinition, place, findings), owner: `${place}/function` };
  throw invalidRequest(
    place,
    `Tool ${index} must be { type: "function", function: { name, parameters } }, ` +
      `a function in MCP's or the Responses API's shape, or, in tools, { type: "custom", custom: { name, format } }.`,
  );
}

/** The field of a tool's function that a key names, however it is spelt. */
export function meantField(key: string): string | undefined {
  return nearName(key, FIELDS) ?? (nearName(key, OTHER_NAMES) && "parameters");
}

/** Reads a misspelt or misplaced field as the one that was meant. `path` is where the parameters were found. */
function withoutSlips(tool: ToolDefinition, place: string, findings: Finding[]) {
  const fields: Record<string, unknown> = {};
  let path = `${place}/function/parameters`;
  for (const [owner, ownerPath] of [
    [tool.function, `${place}/function`],
    [tool, place],
  ] as const) {
    for (const [key, value] of Object.entries(owner)) {
      const meant = meantField(key);
      const isSlip = meant && value != null && !(meant in tool.function || meant in fields);
      if (isSlip) {
        const message = `"${key}" is read as the function's "${meant}". Write it as function: { ${meant} }.`;
        findings.push({ level: "warning", code: "misspelt", path: `${ownerPath}/${key}`, message });
        if (meant === "parameters") path = `${ownerPath}/${key}`;
      }
      if (isSlip || owner !== tool) fields[isSlip ? meant : key] = value;
    }
  }
  return { fields: fields as ToolDefinition["function"], path };
}

/** The model is shown only a function's fields, and not such others as MCP's `outputSchema` and `icons`. */
function flatFields(tool: FlatTool, place: string, findings: Finding[]) {
  const fields: Record<string, unknown> = {};
  let path = `${place}/parameters`;
  for (const meant of FIELDS) {
    const given = Object.entries(tool).filter(([key, value]) => value != null && meantField(key) === meant);
    const [key, value] = given.find(([each]) => each === meant) ?? given[0] ?? [];
    if (key === undefined) continue;
    fields[meant] = value;
    if (meant === "parameters") path = `${place}/${key}`;
    if (key === meant || FLAT_NAMES.includes(key)) continue;
    const message = `"${key}" is read as "${meant}". Write it so.`;
    findings.push({ level: "warning", code: "misspelt", path: `${place}/${key}`, message });
  }
  return { fields: fields as ToolDefinition["function"], path };
}

function parametersOf(given: unknown, name: string, path: string): string {
  const [inner, innerPath] = unwrap(given ?? {}, path);
  const text = jsonText(typeof given === "string" && innerPath === path ? given : inner, path).trim();
  const schema = parseJson(text, path);
  if (
    !isObject(schema) ||
    ![schema.type ?? "object"].flat().some((type) => /^(?:object|dict)$/i.test(String(type)))
  ) {
    throw invalidRequest(path, `The parameters of "${name}" must be a JSON Schema of type "object".`);
  }
  return text;
}
