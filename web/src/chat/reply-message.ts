/** A whole reply as a message in OpenAI's shape, which the next request can take. */

import { inputOf } from "./custom-tool.ts";
import { randomCallId } from "./messages.ts";
import type { AnyTools } from "./request.ts";
import type { Call, Reading } from "./turn.ts";

export interface CalledFunction {
  name: string;
  arguments: string;
  /** What a tool's zod or arktype schema made of `arguments`. */
  parsed_arguments?: unknown;
}

export interface CalledCustom {
  name: string;
  input: string;
}

export type AnyCalled = CalledFunction | CalledCustom;

export type ToolCall<Called = CalledFunction> = Called extends CalledCustom
  ? { id: string; type: "custom"; custom: Called }
  : { id: string; type: "function"; function: Called };

/** The calls that these tools can give. Where their kind is unknown, a reply stays assignable to web-llm's types. */
export type CalledOf<Tools> = Tools extends readonly (infer Tool)[]
  ? [Extract<Tool, { type: "custom" }>] extends [never]
    ? CalledFunction
    : AnyTools[number] extends Tool
      ? CalledFunction
      : AnyCalled
  : CalledFunction;

export interface ReadMessage<Called = CalledFunction> {
  role: "assistant";
  /** Null if the reply holds only calls. */
  content: string | null;
  reasoning_content?: string;
  /** Whole calls only. Absent if there are none. */
  tool_calls?: ToolCall<Called>[];
}

export function messageOf({ content, reasoning, calls }: Reading): ReadMessage<AnyCalled> {
  const whole = calls.filter((call) => call.complete).map(toolCall);
  return {
    role: "assistant",
    content: content || (whole.length > 0 ? null : ""),
    ...(reasoning !== undefined && { reasoning_content: reasoning }),
    ...(whole.length > 0 && { tool_calls: whole }),
  };
}

export function toolCall({ name, arguments: text, isCustom }: Call): ToolCall<AnyCalled> {
  const id = randomCallId();
  return isCustom
    ? { id, type: "custom", custom: { name, input: inputOf(text) } }
    : { id, type: "function", function: { name, arguments: text } };
}
