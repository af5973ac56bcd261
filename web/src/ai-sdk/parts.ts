/** Turns a reply's chunks into the AI SDK's stream parts. */

import type {
  SharedV4ProviderMetadata as Metadata,
  LanguageModelV4StreamPart as Part,
  LanguageModelV4FinishReason as SdkFinishReason,
  LanguageModelV4Usage as SdkUsage,
} from "@ai-sdk/provider";
import type { Chunk, FinishReason, ReplyHeader, Report, TracedToken, Usage } from "../api/types.ts";

const REASONS = { stop: "stop", length: "length", tool_calls: "tool-calls", abort: "other" } as const;

export function responseOf({ id, model, created }: ReplyHeader): {
  id: string;
  modelId: string;
  timestamp: Date;
} {
  return { id, modelId: model, timestamp: new Date(created * 1000) };
}

export function finishOf(
  reason: FinishReason,
  usage: Usage | undefined,
  report: (Partial<Report> & { tokens?: TracedToken[] }) | undefined,
): { finishReason: SdkFinishReason; usage: SdkUsage; providerMetadata: Metadata } {
  const cacheRead = usage?.prompt_tokens_details?.cached_tokens;
  const total = usage?.prompt_tokens;
  return {
    finishReason: { unified: REASONS[reason], raw: reason },
    usage: {
      inputTokens: { total, noCache: total && total - (cacheRead ?? 0), cacheRead, cacheWrite: undefined },
      outputTokens: { total: usage?.completion_tokens, text: undefined, reasoning: undefined },
    },
    providerMetadata: { webconstrain: JSON.parse(JSON.stringify(report ?? {})) },
  };
}

export async function* partsOf(chunks: AsyncIterable<Chunk>, includesRaw = false): AsyncGenerator<Part> {
  const calls: { id: string; toolName: string; input: string }[] = [];
  const tokens: TracedToken[] = [];
  let block: "text" | "reasoning" | undefined;
  let reason: FinishReason = "abort";
  let report: Report | undefined;
  let usage: Usage | undefined;
  let isFirst = true;

  function* enter(next: typeof block): Generator<Part> {
    if (block === next) return;
    if (block) yield { type: `${block}-end`, id: block };
    if (next) yield { type: `${next}-start`, id: next };
    block = next;
  }

  for await (const chunk of chunks) {
    if (includesRaw) yield { type: "raw", rawValue: chunk };
    if (isFirst) yield { type: "response-metadata", ...responseOf(chunk) };
    isFirst = false;
    usage ??= chunk.usage;
    const [choice] = chunk.choices;
    if (!choice) continue;
    reason = choice.finish_reason ?? reason;
    report ??= choice.webconstrain;
    tokens.push(...(choice.tokens ?? []));
    const { reasoning_content: reasoning, content: text, tool_calls: callParts = [] } = choice.delta;
    for (const [kind, delta] of [
      ["reasoning", reasoning],
      ["text", text],
    ] as const) {
      if (!delta) continue;
      yield* enter(kind);
      yield { type: `${kind}-delta`, id: kind, delta };
    }
    for (const { index, id, function: call } of callParts) {
      yield* enter(undefined);
      if (id) {
        calls[index] = { id, toolName: call?.name ?? "", input: "" };
        yield { type: "tool-input-start", id, toolName: calls[index].toolName };
      }
      calls[index].input += call?.arguments ?? "";
      if (call?.arguments) yield { type: "tool-input-delta", id: calls[index].id, delta: call.arguments };
    }
  }

  yield* enter(undefined);
  for (const { id, toolName, input } of calls) {
    yield { type: "tool-input-end", id };
    // The SDK would run a call that was interrupted half way.
    if (isJson(input)) yield { type: "tool-call", toolCallId: id, toolName, input };
  }
  yield { type: "finish", ...finishOf(reason, usage, { ...report, ...(tokens.length > 0 && { tokens }) }) };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
