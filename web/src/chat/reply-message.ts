/** A whole reply as a message in OpenAI's shape, which the next request can take. */

import { randomCallId } from "./messages.ts";
import type { Reading } from "./turn.ts";

export interface CalledFunction {
  name: string;
  arguments: string;
  /** What a tool's zod or arktype schema made of `arguments`. */
  parsed_arguments?: unknown;
}

export interface ToolCall<Called = CalledFunction> {
  id: string;
  type: "function";
  function: Called;
}

export interface ReadMessage<Called = CalledFunction> {
  role: "assistant";
  /** Null if the reply holds only calls. */
  content: string | null;
  reasoning_content?: string;
  /** Whole calls only. Absent if there are none. */
  tool_calls?: ToolCall<Called>[];
}

export function messageOf({ content, reasoning, calls }: Reading): ReadMessage {
  const whole = calls.filter((call) => call.complete).map(toolCall);
  return {
    role: "assistant",
    content: content || (whole.length > 0 ? null : ""),
    ...(reasoning !== undefined && { reasoning_content: reasoning }),
    ...(whole.length > 0 && { tool_calls: whole }),
  };
}

export function toolCall({ name, arguments: text }: ToolCall["function"]): ToolCall {
  return { id: randomCallId(), type: "function", function: { name, arguments: text } };
}
