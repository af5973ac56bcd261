/** Requests that web-llm answers by itself. They gain a `signal`, and the cache that our last reply left. */

import { abortable, signalOf, unlessAborted } from "../../api/signals.ts";
import type { Chunk, Reply } from "../../api/types.ts";
import type { ChatRequest } from "../../chat/request.ts";
import { sizeOf } from "../../decode/host.ts";
import { type Engine, hasMembers } from "./internals.ts";
import { type Model, modelOf } from "./model.ts";
import { rehearse } from "./rehearsal.ts";

/** A stopped stream may still give a token, its finish reason and its usage, and then ends. */
const LAST_READS = 4;

/** By the request as web-llm is given it, and by the options that web-llm makes from that. */
const signals = new WeakMap<object, AbortSignal>();

/** `send` is web-llm's own `chatCompletion`, and is called at once. */
export async function sendPlain(
  request: ChatRequest,
  send: (request: object) => Promise<Reply>,
): Promise<Reply> {
  const { tools, tool_choice, parallel_tool_calls, signal: _, ...plain } = request;
  if (plain.max_completion_tokens != null) plain.max_tokens = plain.max_completion_tokens;
  const signal = signalOf(request);
  if (!signal) return send(plain);
  signal.throwIfAborted();
  signals.set(plain, signal);
  const closing = (reply: Reply) =>
    Symbol.asyncIterator in reply ? abortable(drainedOnAbort(reply, signal), signal) : reply;
  return unlessAborted(send(plain).then(closing), signal);
}

/** Before 0.2.86 a stream holds the lock from its creation, and gives it up only when read to its end. */
function drainedOnAbort(chunks: AsyncIterable<Chunk>, signal: AbortSignal): AsyncIterable<Chunk> {
  const source = chunks[Symbol.asyncIterator]();
  const iterator: AsyncIterator<Chunk> = {
    next: () => source.next(),
    async return() {
      for (let left = LAST_READS; signal.aborted && left > 0; left--) await source.next();
      return (await source.return?.()) ?? { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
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
  const { conversation } = await rehearse(model.engine, { model: model.id, messages });
  const reply = conversation.messages.pop();
  const beforeReply = await model.encode(conversation);
  conversation.messages.push(reply);
  if (cache.shared(beforeReply) < beforeReply.length) return;
  const history = await model.encode(conversation);
  if (sizeOf(history) >= model.contextWindow) return;
  try {
    await model.forward(history.slice(cache.truncate(cache.shared(history))), 1);
  } finally {
    model.releaseMemory();
  }
  pipeline.setConversation?.(conversation);
  pipeline.finishReason = undefined;
}
