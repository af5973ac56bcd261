/** Requests that web-llm answers by itself. They gain a `signal`, and the cache that our last reply left. */

import type { ChatRequest } from "../../chat/request.ts";
import { sizeOf } from "../../decode/host.ts";
import { sharedLength } from "../../decode/model-cache.ts";
import { dryRun } from "./dry-run.ts";
import { type Engine, hasMembers } from "./internals.ts";
import { type Model, modelOf } from "./model.ts";

/** By the request as web-llm is given it, and by the options that web-llm makes from that. */
const signals = new WeakMap<object, AbortSignal>();

/** `send` is web-llm's own `chatCompletion`, and is called at once. */
export async function sendPlain(
  request: ChatRequest,
  signal: AbortSignal,
  send: (request: object) => Promise<unknown>,
): Promise<unknown> {
  const { tools, tool_choice, parallel_tool_calls, ...plain } = request;
  if (plain.max_completion_tokens != null) plain.max_tokens = plain.max_completion_tokens;
  signal.throwIfAborted();
  signals.set(plain, signal);
  return send(plain);
}

/** Wrappers for the two steps that web-llm takes under a model's lock. Without them an abort only rejects. */
export function plainSteps(engine: Engine): Partial<Engine> {
  const { prefill, decode } = engine;
  if (!prefill || !decode) return {};
  return {
    async prefill(request, pipeline, config, options) {
      const signal = signals.get(request);
      signal?.throwIfAborted();
      if (signal) signals.set(options, signal);
      const model = modelOf(pipeline);
      if (model?.cacheIsOurs && "messages" in request) await handOver(model, request as ChatRequest);
      return prefill.call(engine, request, pipeline, config, options);
    },
    async decode(pipeline, options) {
      if (!signals.get(options)?.aborted || !pipeline.triggerStop)
        return decode.call(engine, pipeline, options);
      pipeline.triggerStop();
      // The reply's last token is not in the cache, so it cannot be carried on from.
      pipeline.conversation.reset();
    },
  };
}

/**
 * web-llm runs only the last message if its conversation equals the rest. If the request carries on from our reply,
 * this makes the cache hold exactly the tokens of that conversation. Otherwise web-llm starts afresh.
 */
async function handOver(model: Model, { messages }: ChatRequest): Promise<void> {
  const { pipeline, cache } = model;
  model.cacheIsOurs = false;
  if (messages.at(-2)?.role !== "assistant" || !hasMembers(pipeline, "setConversation conversation.messages"))
    return;
  const { conversation } = await dryRun(model.engine, { model: model.id, messages });
  const reply = conversation.messages.pop();
  const beforeReply = await model.encode(conversation);
  conversation.messages.push(reply);
  if (sharedLength(cache.entries, beforeReply) < beforeReply.length) return;
  const history = await model.encode(conversation);
  if (sizeOf(history) >= model.contextWindow) return;
  try {
    cache.truncate(sharedLength(cache.entries, history));
    await model.forward(history.slice(cache.entries.length), 1);
  } finally {
    model.releaseMemory();
  }
  pipeline.setConversation?.(conversation);
  pipeline.finishReason = undefined;
}
