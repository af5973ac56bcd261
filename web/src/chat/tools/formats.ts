/** How each model family is told of its tools, writes calls, and is given their results. */

import { WebConstrainError } from "../../errors.ts";
import type { Bundle } from "../../types.ts";

/** Calls are: an opener, then `beforeName name afterName arguments afterArguments` with separators, then the closer. */
export interface ToolFormat {
  /** The first is the usual one. */
  openers: string[];
  beforeName: string;
  afterName: string;
  afterArguments: string;
  separator: string;
  closer: string;
  /** Texts that commit the model to a call. Every way to begin the calls starts with one of them. */
  triggers: string[];
  /** Whether text may come first. If not, a trigger counts only at the start of the reply. */
  allowsPreamble: boolean;
  /** `definitions` are JSON texts; `example` is a call with placeholders. */
  describe(definitions: string[], example: string): string;
  /** Whether results go in the template's tool role, where it has one. */
  usesToolRole: boolean;
  result(content: string, call: { id: string; name?: string }, inToolRole: boolean): string;
}

const json: ToolFormat = {
  openers: [""],
  beforeName: '{"name": "',
  afterName: '", "arguments": ',
  afterArguments: "}",
  separator: "\n",
  closer: "",
  triggers: ['{"name"'],
  allowsPreamble: false,
  describe: (definitions, example) =>
    `You can call these functions:\n${definitions.join("\n")}\n\nTo call one, reply with only ${example}`,
  usesToolRole: false,
  result: (content, { name }) => `Result of ${name ?? "the function"}: ${content}`,
};

const hermes: ToolFormat = {
  ...json,
  beforeName: '<tool_call>\n{"name": "',
  afterArguments: "}\n</tool_call>",
  triggers: ["<tool_call>"],
  allowsPreamble: true,
  describe: (definitions, example) =>
    `# Tools\n\nYou can call the functions in these XML tags:\n<tools>\n${definitions.join("\n")}\n</tools>\n\n` +
    `Write each call as a JSON object in tool_call tags:\n${example}`,
  usesToolRole: true,
  result: (content) => `<tool_response>\n${content}\n</tool_response>`,
};

const llama3: ToolFormat = {
  ...json,
  openers: ["", "<|python_tag|>"],
  afterName: '", "parameters": ',
  separator: "; ",
  triggers: ['{"name"', "<|python_tag|>"],
  describe: (definitions, example) => `Environment: ipython\n\n${json.describe(definitions, example)}`,
  usesToolRole: true,
  result: (content, call, inToolRole) => (inToolRole ? content : json.result(content, call, false)),
};

const mistral: ToolFormat = {
  ...json,
  // The SentencePiece models put a space after a control token; the Tekken ones do not.
  openers: ["[TOOL_CALLS][", "[TOOL_CALLS] ["],
  separator: ", ",
  closer: "]",
  triggers: ["[TOOL_CALLS]"],
  allowsPreamble: true,
  describe: (definitions) => `[AVAILABLE_TOOLS][${definitions.join(", ")}][/AVAILABLE_TOOLS]`,
  result: (content, { id }) =>
    `[TOOL_RESULTS]{"content": ${JSON.stringify(content)}, "call_id": ${JSON.stringify(id)}}[/TOOL_RESULTS]`,
};

const mistralArgs: ToolFormat = {
  ...mistral,
  openers: [""],
  beforeName: "[TOOL_CALLS]",
  afterName: "[ARGS]",
  afterArguments: "",
  separator: "",
  closer: "",
  result: (content) => `[TOOL_RESULTS]${content}[/TOOL_RESULTS]`,
};

export const FORMATS: Readonly<Record<string, ToolFormat>> = {
  json,
  hermes,
  llama3,
  mistral,
  "mistral-args": mistralArgs,
};

export function toolFormatOf({ manifest }: Bundle): ToolFormat {
  const name = manifest.template?.tool_format ?? "json";
  if (Object.hasOwn(FORMATS, name)) return FORMATS[name];
  throw new WebConstrainError(
    "unknown-tool-format",
    `The bundle for "${manifest.model}" has the tool format "${name}". ` +
      `Package it with a template that names one of ${Object.keys(FORMATS).join(", ")}.`,
  );
}

export function writeCalls(
  format: ToolFormat,
  calls: readonly { name: string; arguments: string }[],
): string {
  const { openers, beforeName, afterName, afterArguments, separator, closer } = format;
  const each = calls.map((call) => beforeName + call.name + afterName + call.arguments + afterArguments);
  return openers[0] + each.join(separator) + closer;
}
