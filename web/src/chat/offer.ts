/** Reads and checks a request's `tools`, `tool_choice` and `parallel_tool_calls`. */

import { isObject } from "../bundle/manifest.ts";
import { unwrap } from "../grammar/front-ends/json-schema/wrappers.ts";
import { parseJson } from "../grammar/front-ends/json-text.ts";
import { nearName } from "../grammar/front-ends/near-name.ts";
import type { Finding } from "../types.ts";
import { jsonText } from "./constraint.ts";
import { invalidRequest } from "./errors.ts";
import type { ChatRequest, ToolDefinition } from "./request.ts";

export interface Tool {
  name: string;
  description?: string;
  /** A JSON Schema, as text, which keeps long numbers and the order of numeric keys. */
  parameters: string;
  /** The JSON pointer of `parameters` in the request. */
  path: string;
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

/** Undefined if the reply can hold no call. */
export function offeredTools(request: ChatRequest): Offer | undefined {
  const findings: Finding[] = [];
  const tools = readTools(request.tools ?? [], findings);
  const choice = request.tool_choice ?? "auto";
  const parallel = request.parallel_tool_calls !== false;
  if (choice === "none" || (choice === "auto" && tools.length === 0)) return undefined;
  if (tools.length === 0)
    throw invalidRequest("/tool_choice", "tool_choice asks for a call, but tools is empty.");
  if (choice === "auto" || choice === "required")
    return { tools, listed: tools, findings, required: choice === "required", parallel };

  const named = tools.find((tool) => tool.name === choice.function?.name);
  if (named) return { tools: [named], listed: tools, findings, required: true, parallel: false };
  throw invalidRequest(
    "/tool_choice",
    `tool_choice is ${JSON.stringify(choice)}, but must be "auto", "required", "none", or ` +
      `{ type: "function", function: { name } } with one of ${tools.map((tool) => tool.name).join(", ")}.`,
  );
}

function readTools(tools: NonNullable<ChatRequest["tools"]>, findings: Finding[]): Tool[] {
  if (!Array.isArray(tools)) throw invalidRequest("/tools", "tools must be an array.");
  const names = new Set<string>();
  return tools.map((tool, index) => {
    const place = `/tools/${index}`;
    if (tool?.type !== "function" || !tool.function) {
      throw invalidRequest(
        place,
        `Tool ${index} must be { type: "function", function: { name, parameters } }.`,
      );
    }
    const { fields, path } = withoutSlips(tool, place, findings);
    const { name, description } = fields;
    if (typeof name !== "string" || !NAME.test(name) || names.has(name)) {
      throw invalidRequest(
        `${place}/function/name`,
        `Tool ${index} is named ${JSON.stringify(name)}. Give each tool a name of its own, ` +
          "of up to 128 letters, digits, spaces and _ . : / -",
      );
    }
    names.add(name);

    if (typeof (description ?? "") !== "string") {
      throw invalidRequest(`${place}/function/description`, `The description of "${name}" must be a string.`);
    }
    const text = fields.parameters == null ? undefined : parametersOf(fields.parameters, name, path);
    const parameters = text === undefined || /^\{\s*\}$/.test(text) ? NO_PARAMETERS : text;
    const given = { ...tool, function: { ...fields, parameters: text } };
    return { name, description, parameters, path, given };
  });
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
