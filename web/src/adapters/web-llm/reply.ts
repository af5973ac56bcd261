/** Puts a generation's answer, reasoning, tool calls and report into web-llm's completions and chunks. */

import type { ChatCompletionFinishReason as FinishReason } from "@mlc-ai/web-llm";
import type { Generation } from "./generation.ts";
import type { Chunk, ChunkChoice, Completion } from "./types.ts";

export interface Call {
  name: string;
  /** JSON text, still growing unless `complete`. */
  arguments: string;
  complete: boolean;
}

export interface Parts {
  content: string;
  calls: Call[];
  /** The answer is free text, which a budget can only cut off. */
  freeText: boolean;
}

/** As the answer grows, each of its parts may only grow too. */
export type ReadAnswer = (answer: string, final: boolean) => Parts;

export function shapeCompletion(
  completion: Completion,
  generations: Generation[],
  read: ReadAnswer,
): Completion {
  // Choices after an interruption never start, and web-llm gives them the reason of the one before.
  for (const choice of completion.choices.slice(generations.length)) choice.finish_reason = "abort";
  generations.forEach((generation, index) => {
    const choice = completion.choices[index];
    const parts = read(generation.answer(true), true);
    const reasoning = generation.reasoning();
    const calls = parts.calls.filter((call) => call.complete);
    choice.message.content = parts.content || (calls.length > 0 ? null : "");
    if (reasoning !== undefined) choice.message.reasoning_content = reasoning;
    if (calls.length > 0) {
      choice.message.tool_calls = calls.map((call) => ({
        id: callId(),
        type: "function",
        function: { name: call.name, arguments: call.arguments },
      }));
    }
    choice.finish_reason = finishReason(choice.finish_reason, generation, parts);
    choice.webconstrain = generation.report;
    if (generation.tokens) choice.tokens = generation.tokens;
  });
  return completion;
}

/** web-llm takes a step only when asked for a chunk, so the generation is never ahead of the stream. */
export async function* shapeChunks(
  chunks: AsyncIterable<Chunk>,
  generations: Generation[],
  read: ReadAnswer,
): AsyncGenerator<Chunk> {
  let sent: Sent = { content: "", calls: [], reasoning: "" };
  for await (const chunk of chunks) {
    const [generation] = generations;
    const [choice] = chunk.choices;
    if (!choice) {
      yield chunk;
      continue;
    }
    const final = generation.ended || choice.finish_reason !== null;
    const now = { ...read(generation.answer(final), final), reasoning: generation.reasoning() ?? "" };
    const delta = difference(sent, now);
    sent = now;
    const trace = generation.tokens && { tokens: generation.tokens.splice(0) };
    if (choice.finish_reason === null) {
      yield { ...chunk, choices: [{ ...choice, delta, ...trace }] };
      continue;
    }
    if (delta.content || delta.tool_calls || delta.reasoning_content) {
      yield { ...chunk, choices: [{ ...choice, delta, finish_reason: null }] };
    }
    const finish_reason = finishReason(choice.finish_reason, generation, now);
    yield { ...chunk, choices: [{ ...choice, finish_reason, webconstrain: generation.report, ...trace }] };
  }
}

type Sent = Pick<Parts, "content" | "calls"> & { reasoning: string };

function difference(sent: Sent, now: Sent): ChunkChoice["delta"] {
  const delta: ChunkChoice["delta"] = { role: "assistant", content: now.content.slice(sent.content.length) };
  const reasoning = now.reasoning.slice(sent.reasoning.length);
  if (reasoning) delta.reasoning_content = reasoning;
  now.calls.forEach((call, index) => {
    const before = sent.calls[index];
    if (before?.arguments === call.arguments) return;
    delta.tool_calls ??= [];
    delta.tool_calls.push(
      before
        ? { index, function: { arguments: call.arguments.slice(before.arguments.length) } }
        : { index, id: callId(), type: "function", function: { name: call.name, arguments: call.arguments } },
    );
  });
  return delta;
}

function finishReason(reason: FinishReason, generation: Generation, parts: Parts): FinishReason {
  if (reason !== "stop") return reason;
  if (parts.calls.length > 0) return "tool_calls";
  return parts.freeText && generation.stoppedByBudget ? "length" : "stop";
}

/** Nine letters and digits, the only shape that every family's template takes. */
function callId(): string {
  return crypto.randomUUID().replace("-", "").slice(0, 9);
}
