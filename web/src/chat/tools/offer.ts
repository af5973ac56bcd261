/** Reads and checks a request's `tools`, `tool_choice` and `parallel_tool_calls`. */

import { jsonSchemaOf } from "../constraint.ts";
import { invalidRequest } from "../errors.ts";
import type { ChatRequest } from "../request.ts";

export interface Tool {
  name: string;
  description?: string;
  parameters: object;
  /** The JSON pointer of `parameters` in the request. */
  path: string;
}

export interface Offer {
  /** Those that the model may call. */
  tools: Tool[];
  required: boolean;
  parallel: boolean;
}

/** These need no escaping in any call format. */
const NAME = /^[\p{L}\p{M}\p{N} _.:/-]{1,128}$/u;
const NO_PARAMETERS = { type: "object", properties: {}, additionalProperties: false };

/** Undefined if the reply can hold no call. */
export function offeredTools(request: ChatRequest): Offer | undefined {
  const tools = readTools(request.tools ?? []);
  const choice = request.tool_choice ?? "auto";
  const parallel = request.parallel_tool_calls !== false;
  if (choice === "none" || (choice === "auto" && tools.length === 0)) return undefined;
  if (tools.length === 0)
    throw invalidRequest("/tool_choice", "tool_choice asks for a call, but tools is empty.");
  if (choice === "auto" || choice === "required") return { tools, required: choice === "required", parallel };

  const named = tools.find((tool) => tool.name === choice.function?.name);
  if (named) return { tools: [named], required: true, parallel: false };
  throw invalidRequest(
    "/tool_choice",
    `tool_choice is ${JSON.stringify(choice)}, but must be "auto", "required", "none", or ` +
      `{ type: "function", function: { name } } with one of ${tools.map((tool) => tool.name).join(", ")}.`,
  );
}

function readTools(tools: NonNullable<ChatRequest["tools"]>): Tool[] {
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
    const { name, description } = tool.function;
    if (typeof name !== "string" || !NAME.test(name) || names.has(name)) {
      throw invalidRequest(
        `${place}/function/name`,
        `Tool ${index} is named ${JSON.stringify(name)}. Give each tool a name of its own, ` +
          "of up to 128 letters, digits, spaces and _ . : / -",
      );
    }
    names.add(name);

    const path = `${place}/function/parameters`;
    const schema = jsonSchemaOf(tool.function.parameters ?? {}, path) as { type?: unknown };
    if (
      typeof schema !== "object" ||
      Array.isArray(schema) ||
      ![schema.type ?? "object"].flat().includes("object")
    ) {
      throw invalidRequest(path, `The parameters of "${name}" must be a JSON Schema of type "object".`);
    }
    const parameters = Object.keys(schema).length > 0 ? { ...schema, type: "object" } : NO_PARAMETERS;
    return { name, description, parameters, path };
  });
}
