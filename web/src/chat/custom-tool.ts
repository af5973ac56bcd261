/**
 * OpenAI's custom tools, whose input is one text. No chat template knows them, so the model is shown a function with
 * one string argument, and its calls are turned back when they are read.
 */

import { nearName } from "../grammar/front-ends/near-name.ts";
import { invalidRequest } from "./errors.ts";
import { MAX_GRAMMAR_LENGTH, tidyRules } from "./instructions/wording.ts";
import type { CustomTool, FlatCustomTool } from "./request.ts";

/** The function's one argument. */
export const INPUT = "input";

export interface InputFormat {
  syntax: "lark" | "regex" | "text";
  definition: string;
  /** The JSON pointer of `definition` in the request. */
  path: string;
}

const FORMATS =
  'A format is { type: "text" }, or { type: "grammar", grammar: { syntax: "lark" or "regex", definition } }.';
/** Fields that are meant to constrain the input. */
const MISPLACED = [
  "format",
  "grammar",
  "definition",
  "pattern",
  "regex",
  "lark",
  "parameters",
  "schema",
  "input_schema",
];
/** The whole escapes and characters of the argument's value. */
const WRITTEN_INPUT = /^[^:]*:\s*"([^"\\]*(?:\\(?:u.{4}|[^u])[^"\\]*)*)/;

/** The function that stands for the tool, and the place of its name in the request. */
export function customFields(tool: CustomTool | FlatCustomTool, place: string) {
  const isFlat = Object(tool).custom == null;
  const owner = isFlat ? place : `${place}/custom`;
  const given: Record<string, unknown> = isFlat ? tool : Object(tool).custom;
  // Under a misspelt or misplaced format, any text would pass.
  for (const [holder, path] of [
    [given, owner],
    [tool, place],
  ] as const) {
    for (const [key, value] of Object.entries(holder)) {
      if (value == null || (holder === given && key === "format")) continue;
      if (nearName(key, MISPLACED))
        throw invalidRequest(
          `${path}/${key}`,
          `A custom tool is { type: "custom", custom: { name, format } }. ${FORMATS}`,
        );
    }
  }
  const input = inputFormat(given.format, `${owner}/format`);
  const parameters = {
    type: "object",
    properties: { [INPUT]: { type: "string", description: wordingOf(input) } },
    required: [INPUT],
    additionalProperties: false,
  };
  const fields = {
    name: given.name as string,
    description: given.description as string | undefined,
    parameters,
  };
  return { fields, owner, path: input.path, input };
}

/** Chat Completions has the grammar in a field of its own, and the Responses API does not. */
function inputFormat(format: unknown, path: string): InputFormat {
  const { type, grammar, ...flat } = Object(format ?? { type: "text" });
  const { syntax, definition } = grammar ?? flat;
  if (type === "text" && grammar == null && definition == null)
    return { syntax: "text", definition: "", path };
  if (type === "grammar" && (syntax === "lark" || syntax === "regex") && typeof definition === "string")
    return { syntax, definition, path: `${path}${grammar ? "/grammar" : ""}/definition` };
  throw invalidRequest(path, FORMATS);
}

function wordingOf({ syntax, definition }: InputFormat): string {
  const shown = syntax === "lark" ? tidyRules(definition) : definition;
  if (syntax === "text" || shown.length > MAX_GRAMMAR_LENGTH) return "The tool's input, as plain text.";
  return `The tool's input, in a form that matches this ${syntax === "lark" ? "grammar:\n" : "pattern: "}${shown}`;
}

/** Takes any start of the function's arguments. The result only grows as they do. */
export function inputOf(args: string): string {
  const text: string = JSON.parse(`"${WRITTEN_INPUT.exec(args)?.[1] ?? ""}"`);
  return text.replace(/[\ud800-\udbff]$/, "");
}
