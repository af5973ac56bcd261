/** Requests that web-llm answers by itself. They gain a `signal`, and the cache that our last reply left. */

import { type ChatRequest, maxTokensField } from "../../chat/request.ts";
import { sizeOf } from "../../decode/host.ts";
import { ModelCache, sharedLength } from "../../decode/model-cache.ts";
import { refuseLongMessages } from "../../decode/prompt-size.ts";
import { dryRun } from "./dry-run.ts";
import { contextWindowOf, type Engine, hasMembers, overflowError } from "./internals.ts";
import { type Model, modelOf } from "./model.ts";

/** By the request as web-llm is given it, and by the options that web-llm makes from that. */
const signals = new WeakMap<object, AbortSignal>();

/** `send` is web-llm's own `chatCompletion`, and is called at once. */
export async function sendPlain(
  engine: Engine,
  request: ChatRequest,
  signal: AbortSignal,
  send: (request: object) => Promise<unknown>,
): Promise<unknown> {
  const { tools, tool_choice, parallel_tool_calls, ...plain } = request;
  plain.max_tokens = request[maxTokensField(request)];
  const [, pipeline] = engine.getLLMStates("ChatCompletionRequest", request.model);
  refuseLongMessages({ contextWindow: contextWindowOf(pipeline), overflowError }, request, false);
  signal.throwIfAborted();
  signals.set(plain, signal);
  return send(plain);
}

/** Wrappers for what happens under a model's lock. Without web-llm's two steps, an abort only rejects. */
export function lockedSteps(engine: Engine): Partial<Engine> {
  const { prefill, decode, interruptGenerate } = engine;
  async function interrupt(): Promise<void> {
    const running = [...engine.loadedModelIdToPipeline]
      .filter(([id]) => engine.loadedModelIdToLock.get(id)?.acquired !== false)
      .map(([, pipeline]) => modelOf(pipeline)?.interrupt);
    for (const ours of running) ours?.();
    // Before 0.2.86, an interruption that no request of web-llm's is there to take would end its next ones.
    if (running.includes(undefined)) await interruptGenerate.call(engine);
  }
  if (!prefill || !decode) return { interruptGenerate: interrupt };
  return {
    interruptGenerate: interrupt,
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
  if (sizeOf(history) >= contextWindowOf(pipeline)) return;
  try {
    await new ModelCache(model).logitsAfter(history, 1, new AbortController().signal);
  } finally {
    model.cacheIsOurs = false;
    model.releaseMemory();
  }
  pipeline.setConversation?.(conversation);
  pipeline.finishReason = undefined;
}
