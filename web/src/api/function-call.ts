/** A client that sends OpenAI's older `functions` reads the one call from `function_call`, and not from `tool_calls`. */

import type { Choice, Chunk, ChunkChoice, FinishReason, Reply } from "./types.ts";

/** web-llm's types lack it, and our replies stay assignable to those. */
const FUNCTION_CALL = "function_call" as FinishReason;

export function withFunctionCall(reply: Reply): Reply {
  if (Symbol.asyncIterator in reply) return inChunks(reply);
  for (const choice of reply.choices) rewrite(choice, choice.message);
  return reply;
}

async function* inChunks(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  for await (const chunk of chunks) {
    for (const choice of chunk.choices) rewrite(choice, choice.delta);
    yield chunk;
  }
}

function rewrite(choice: Choice | ChunkChoice, message: ChunkChoice["delta"] | Choice["message"]): void {
  if (choice.finish_reason === "tool_calls") choice.finish_reason = FUNCTION_CALL;
  if (!message.tool_calls) return;
  message.function_call = message.tool_calls[0].function;
  delete message.tool_calls;
}
