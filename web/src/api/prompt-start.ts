/** Finds the start that a request's prompt has whatever the user says next. */

import type { Pools } from "../chat/examples/pool.ts";
import type { Settings } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { fitWithExamples } from "../decode/fit-examples.ts";
import type { Host, Input } from "../decode/host.ts";
import { sharedLength } from "../decode/model-cache.ts";

export interface StartParts {
  host: Host;
  pools: Pools;
  settings: Settings;
  turnOf(request: ChatRequest, settings: Settings): Promise<Turn>;
  signal: AbortSignal;
}

/** It is what two prompts share that differ in their last message. Only the model's holder may call the function. */
export async function promptStart(
  request: ChatRequest,
  { host, pools, settings, turnOf, signal }: StartParts,
): Promise<() => Promise<Input[]>> {
  const { prompt, decode } = settings;
  const ask = (content: string, own: Settings) =>
    turnOf({ ...request, messages: [...request.messages, { role: "user", content }] }, own);
  // Two messages may well be given the same examples, where a third is not.
  const examples = pools.of(prompt.examples).followsInput(prompt) ? [] : prompt.examples;
  const turns = await Promise.all([
    // `extract` would pick them by its text.
    ask("a", { ...settings, prompt: { ...prompt, examplePick: "fixed" } }),
    ask("?", { ...settings, prompt: { ...prompt, examples } }),
  ]);
  return async () => {
    const one = await fitWithExamples(host, turns[0], decode, signal);
    const other = await fitWithExamples(host, turns[1], decode, signal);
    return one.prompt.slice(0, sharedLength(one.prompt, other.prompt));
  };
}

/** The request as it was before its conversation began. */
export function beforeConversation(request: ChatRequest): ChatRequest {
  const { messages, continue_final_message, add_generation_prompt, ...rest } = request;
  // An app looks these up by what its user has asked.
  const chat_template_kwargs = { ...request.chat_template_kwargs, documents: undefined };
  const first = messages.findIndex(({ role }) => role !== "system" && role !== "developer");
  return { ...rest, chat_template_kwargs, messages: first < 0 ? messages : messages.slice(0, first) };
}
