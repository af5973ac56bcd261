/** Takes one chat request through web-llm: rewrites it, runs it under its constraint, and shapes the reply. */

import type { Binding } from "./binding.ts";
import { fromResponseFormat } from "./constraint.ts";
import { invalidRequest, portable } from "./errors.ts";
import { Generation, usableTokens } from "./generation.ts";
import { type Settings, withOptions } from "./options.ts";
import { type ReadAnswer, shapeChunks, shapeCompletion } from "./reply.ts";
import { toolFormatOf } from "./tools/formats.ts";
import { offeredTools } from "./tools/offer.ts";
import { planTools } from "./tools/plan.ts";
import { withTools } from "./tools/prompt.ts";
import type { ChatRequest, Chunk, Completion } from "./types.ts";

type Reply = Completion | AsyncIterable<Chunk>;
export type Send = (request: ChatRequest) => Promise<Reply>;

interface Host {
  defaults: Settings;
  loading?: Promise<void>;
  bindingFor(request: ChatRequest): Binding;
}

/** `send` is web-llm's own `chatCompletion`. */
export async function complete(request: ChatRequest, send: Send, host: Host): Promise<Reply> {
  if (request.constraint) {
    throw invalidRequest("/constraint", "The engine takes no constraint field. Call chat(engine, request).");
  }
  const constraint = fromResponseFormat(request.response_format);
  const offer = offeredTools(request);
  const recallsTools = request.messages.some(
    (message) => "tool_calls" in message && message.tool_calls?.length,
  );
  const { tools, tool_choice, parallel_tool_calls, ...plain } = request;
  if (!constraint && !tools?.length && !recallsTools) return send(plain);

  const settings = withOptions(host.defaults, request.extra_body?.webconstrain);
  // Nothing else is awaited before `send`, so requests join web-llm's queue in the order they were made.
  if (host.loading) await host.loading;
  const binding = host.bindingFor(request);
  if (tools?.length || recallsTools) {
    plain.messages = withTools(request.messages, offer, toolFormatOf(binding.bundle), binding.model.template);
  }
  if (!offer && !constraint) return send(plain);
  if (request.ignore_eos) {
    throw invalidRequest("/ignore_eos", "A constrained answer ends with a stop token. Remove ignore_eos.");
  }

  const { plan, read } = offer
    ? planTools(offer, constraint, binding, request, settings)
    : { plan: binding.plan(constraint as NonNullable<typeof constraint>, request, settings), read: readText };
  // Refused here, before web-llm drops its KV cache, and before a stream is read.
  usableTokens(plan, { byMaxTokens: request.max_tokens ?? Infinity, byContext: Infinity, midText: false });

  const generations: Generation[] = [];
  // This type makes web-llm report grammar timings, and refuse resumable generation as it does unattached.
  const responseFormat = { type: "json_object" } as const;
  const constrain = () =>
    binding.model.constrain(responseFormat, {
      start(room) {
        const generation = new Generation(plan, room);
        generations.push(generation);
        plan.compileSeconds = 0;
        return generation;
      },
      whilePrefilling: () => binding.classify(plan),
    });

  const release = constrain();
  const reply = await send({ ...plain, response_format: responseFormat }).finally(release);
  if (Symbol.asyncIterator in reply) return whileRead(shapeChunks(reply, generations, read), constrain);
  return shapeCompletion(reply, generations, read);
}

const readText: ReadAnswer = (content) => ({ content, calls: [], freeText: false });

/** web-llm starts a stream at its first read, so one that is never read leaves no hooks behind. */
async function* whileRead(chunks: AsyncIterable<Chunk>, constrain: () => () => void): AsyncGenerator<Chunk> {
  const release = constrain();
  try {
    yield* chunks;
  } catch (error) {
    throw portable(error);
  } finally {
    release();
  }
}
