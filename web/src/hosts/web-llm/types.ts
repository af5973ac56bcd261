/** A request whose fields have web-llm's own types, so that they can also be passed to web-llm. */

import type { ChatCompletionRequestBase as Base } from "@mlc-ai/web-llm";
import type { ChatRequest as AnyRequest, RequestOptions, ToolDefinition } from "../../chat/request.ts";

type Ours =
  | "constraint"
  | "tool_choice"
  | "parallel_tool_calls"
  | "signal"
  | "reasoning_effort"
  | "chat_template_kwargs"
  | "continue_final_message";

export interface ChatRequest extends Omit<Base, "tools" | "extra_body" | Ours>, Pick<AnyRequest, Ours> {
  tools?: ToolDefinition[];
  extra_body?: Base["extra_body"] & { webconstrain?: RequestOptions };
}
