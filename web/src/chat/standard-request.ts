/** Rewrites what other APIs and clients say in another way, so that the engine and web-llm need to know only one. */

import { isObject } from "../bundle/manifest.ts";
import { textOf } from "./messages.ts";
import type { ChatRequest, Message } from "./request.ts";
import { withoutFiles } from "./result-files.ts";

/** OpenAI's Python client has no argument for these, so vLLM's examples put them into `extra_body`. */
const ALSO_IN_EXTRA_BODY = [
  "add_generation_prompt",
  "chat_template_kwargs",
  "continue_final_message",
  "ignore_eos",
  "reasoning_effort",
  "repetition_penalty",
  "top_k",
];

/** Refuses nothing: whatever is faulty stays in place for the code that reads it. */
export function standardRequest(given: ChatRequest): ChatRequest {
  const request = withExtraBodyLifted(given);
  // As in Transformers.js, where the temperature then has no effect.
  if (request.do_sample === false) request.temperature = 0;
  // vLLM's way to say "no limit".
  if (request.top_k === -1) request.top_k = 0;
  if (request.top_logprobs === 0 && !request.logprobs) request.top_logprobs = undefined;
  if (Array.isArray(request.messages)) request.messages = request.messages.map(standardMessage);
  return request;
}

function withExtraBodyLifted(given: ChatRequest): ChatRequest {
  if (!isObject(given.extra_body)) return { ...given };
  const extra_body: Record<string, unknown> = { ...given.extra_body };
  const request = { ...given, extra_body };
  for (const name of ALSO_IN_EXTRA_BODY) {
    if (extra_body[name] == null || Object(given)[name] != null) continue;
    Object.assign(request, { [name]: extra_body[name] });
    delete extra_body[name];
  }
  return request;
}

function standardMessage(message: Message): Message {
  if (message?.role === "tool" || message?.role === "function")
    return { ...message, role: "tool", content: withoutFiles(message.content) } as Message;
  if (message?.role !== "assistant") return message;
  const { refusal, function_call, ...rest } = message;
  if (function_call && !rest.tool_calls?.length) rest.tool_calls = [{ function: function_call }];
  const parts = [rest.content ?? []].flat();
  const refusals = [...parts.map((part) => Object(part).refusal), refusal].filter(Boolean);
  if (refusals.length > 0) rest.content = [textOf(rest.content), ...refusals].filter(Boolean).join("\n");
  return rest;
}
