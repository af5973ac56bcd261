/** A whole reply as a message in OpenAI's shape, which the next request can take. */

import { randomCallId } from "./messages.ts";
import type { Reading } from "./turn.ts";

export interface ToolCall {
  id: string;
  type: "function";
  /** `parsed_arguments` is what a tool's zod or arktype schema made of `arguments`. */
  function: { name: string; arguments: string; parsed_arguments?: unknown };
}

export interface ReadMessage {
  role: "assistant";
  /** Null if the reply holds only calls. */
  content: string | null;
  reasoning_content?: string;
  /** Whole calls only. Absent if there are none. */
  tool_calls?: ToolCall[];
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
