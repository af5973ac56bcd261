/** Turns a reply's chunks into the AI SDK's stream parts. */

import type {
  LanguageModelV3CallOptions as CallOptions,
  SharedV3ProviderMetadata as Metadata,
  LanguageModelV3StreamPart as Part,
  LanguageModelV3GenerateResult as Result,
  LanguageModelV3FinishReason as SdkFinishReason,
  LanguageModelV3Usage as SdkUsage,
  SharedV3Warning as Warning,
} from "@ai-sdk/provider";
import type { Chunk, FinishReason, Report, TracedToken, Usage } from "../api/types.ts";
import { requireExactNumbers } from "../api/value.ts";

const REASONS = { stop: "stop", length: "length", tool_calls: "tool-calls", abort: "other" } as const;

/** The SDK parses whatever JSON is whole, whatever the finish reason. So its end waits until it is known to be uncut. */
const CLOSERS = /["\]}\s]*$/;

function finishOf(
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

export async function* partsOf(chunks: AsyncIterable<Chunk>, call: CallOptions): AsyncGenerator<Part> {
  const calls: { id: string; toolName: string; input: string }[] = [];
  const tokens: TracedToken[] = [];
  let block: "text" | "reasoning" | undefined;
  let reason: FinishReason = "abort";
  let report: Report | undefined;
  let usage: Usage | undefined;
  let isFirst = true;
  const isJson = call.responseFormat?.type === "json";
  let [answer, heldBack] = ["", ""];

  function* enter(next: typeof block): Generator<Part> {
    if (block === next) return;
    if (block) yield { type: `${block}-end`, id: block };
    if (next) yield { type: `${next}-start`, id: next };
    block = next;
  }

  function* add(kind: "text" | "reasoning", delta: string): Generator<Part> {
    yield* enter(kind);
    yield { type: `${kind}-delta`, id: kind, delta };
  }

  for await (const chunk of chunks) {
    if (call.includeRawChunks) yield { type: "raw", rawValue: chunk };
    if (isFirst)
      yield {
        type: "response-metadata",
        id: chunk.id,
        modelId: chunk.model,
        timestamp: new Date(chunk.created * 1000),
      };
    isFirst = false;
    usage ??= chunk.usage;
    const [choice] = chunk.choices;
    if (!choice) continue;
    reason = choice.finish_reason ?? reason;
    report ??= choice.webconstrain;
    tokens.push(...(choice.tokens ?? []));
    const { reasoning_content: reasoning, content: text, tool_calls: callParts = [] } = choice.delta;
    if (reasoning) yield* add("reasoning", reasoning);
    if (text) {
      answer += text;
      const due = heldBack + text;
      // A lone number is whole JSON after every digit.
      const sure = !isJson ? due : /^\s*[-\d]/.test(answer) ? "" : due.replace(CLOSERS, "");
      heldBack = due.slice(sure.length);
      if (sure) yield* add("text", sure);
    }
    for (const { index, id, function: made } of callParts) {
      yield* enter(undefined);
      if (id) {
        calls[index] = { id, toolName: made?.name ?? "", input: "" };
        yield { type: "tool-input-start", id, toolName: calls[index].toolName };
      }
      calls[index].input += made?.arguments ?? "";
      if (made?.arguments) yield { type: "tool-input-delta", id: calls[index].id, delta: made.arguments };
    }
  }

  if (reason === "stop" && isJson) requireExactNumbers(answer);
  if (reason === "stop" && heldBack) yield* add("text", heldBack);
  yield* enter(undefined);
  for (const [index, { id, toolName, input }] of calls.entries()) {
    yield { type: "tool-input-end", id };
    // The SDK would run a call that was cut or interrupted.
    if (reason !== "tool_calls") continue;
    requireExactNumbers(input, `/${index}/arguments`);
    yield { type: "tool-call", toolCallId: id, toolName, input };
  }
  yield { type: "finish", ...finishOf(reason, usage, { ...report, ...(tokens.length > 0 && { tokens }) }) };
}

/** A whole call is the sum of its stream's parts. */
export async function resultOf(parts: AsyncIterable<Part>, warnings: Warning[]): Promise<Result> {
  const result = { content: [], warnings } as unknown as Result;
  const { content } = result;
  for await (const part of parts) {
    const { type, ...fields } = part;
    if (type === "response-metadata") result.response = fields as Result["response"];
    if (type === "text-start") content.push({ type: "text", text: "" });
    if (type === "reasoning-start") content.push({ type: "reasoning", text: "" });
    if (type === "text-delta" || type === "reasoning-delta") Object(content.at(-1)).text += part.delta;
    if (type === "tool-call") content.push(part);
    if (type === "finish") Object.assign(result, fields);
  }
  const cut = result.providerMetadata?.webconstrain.cut as string[] | undefined;
  const message = `maxOutputTokens or the context window cut these values short: ${JSON.stringify(cut)}.`;
  if (cut?.length) warnings.push({ type: "other", message });
  return result;
}
