/** What both hosts' workers share: the message loop, and reading a stream into an outcome. */

import { extract } from "../../src/api/index.ts";
import type { ChatEngine, Chunk, Report } from "../../src/api/types.ts";
import type { ChatRequest, PromptProgress } from "../../src/chat/request.ts";
import { ONE_CALL } from "../constraint/tools.ts";
import { messageOf } from "../format.ts";
import type { Command, ExtractJob, Found, FromWorker, Job, Outcome, Results, ToWorker } from "./protocol.ts";

export const post = (message: FromWorker) => postMessage(message);

/** Set while an extraction runs. It is many requests, so interrupting the engine would not end it. */
let extraction: AbortController | undefined;
/** Set once Stop is pressed. An engine does not hear of that before its request has begun to run. */
let stopAgain: (() => void) | undefined;

function onPromptProgress({ read, total }: PromptProgress): void {
  post({ kind: "prompt", fraction: read / total });
  stopAgain?.();
}

export function obey(
  run: (command: Command) => Promise<Results[keyof Results]>,
  interrupt: () => void,
): void {
  addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
    stopAgain = data.kind === "interrupt" ? interrupt : undefined;
    if (data.kind === "interrupt") return extraction ? extraction.abort() : interrupt();
    try {
      post({ kind: "done", result: await run(data) });
    } catch (error) {
      post({ kind: "failed", name: Object(error).name ?? "", message: messageOf(error) });
    }
  });
}

export async function runExtraction(
  engine: ChatEngine,
  { schema, options, text, unquoted }: ExtractJob,
): Promise<Found> {
  extraction = new AbortController();
  try {
    const { value, sources, confidence } = await extract(engine, { schema }, text, {
      unquoted,
      signal: extraction.signal,
      onPromptProgress,
      extra_body: { webconstrain: options },
      onProgress: ({ partial: value, sources, read, total }) =>
        post({ kind: "found", fraction: read / total, found: { value, sources } }),
    });
    return { value, sources, confidence };
  } finally {
    extraction = undefined;
  }
}

export function plainRequest({ prompt, maxTokens, seed }: Job) {
  const messages = [{ role: "user" as const, content: prompt }];
  return {
    messages,
    max_tokens: maxTokens,
    seed,
    stream: true as const,
    stream_options: { include_usage: true },
  };
}

export function ourRequest(job: Job): ChatRequest & { stream: true } {
  const { demand, options } = job;
  return {
    ...plainRequest(job),
    ...demand,
    ...("tools" in demand && ONE_CALL),
    onPromptProgress,
    extra_body: { webconstrain: { ...options, trace: true, confidence: true, onCut: "report" } },
  };
}

/** Times a reply. Forced tokens at its start ride with the prompt, so they do not count towards its speed. */
export class Stopwatch {
  private readonly began = performance.now();
  private first?: { at: number; tokenCount: number };

  /** The model has chosen a token, and the reply now has so many. */
  tick(tokenCount: number): void {
    this.first ??= { at: performance.now(), tokenCount };
  }

  stop(tokenCount: number): Pick<Outcome, "tokenCount" | "firstTokenMs" | "totalMs" | "msPerToken"> {
    const now = performance.now();
    const first = this.first ?? { at: now, tokenCount };
    const laterCount = tokenCount - first.tokenCount;
    const msPerToken = laterCount > 0 ? (now - first.at) / laterCount : undefined;
    return { tokenCount, firstTokenMs: first.at - this.began, totalMs: now - this.began, msPerToken };
  }
}

export async function readStream(
  start: () => Promise<AsyncIterable<Chunk>>,
  { side }: Job,
): Promise<Outcome> {
  const stopwatch = new Stopwatch();
  const call = { name: "", arguments: "" };
  let [text, ending, tokenCount] = ["", "", 0];
  let report: Report | undefined;
  let input: string | undefined;
  for await (const { choices, usage } of await start()) {
    for (const { delta, tokens = [], finish_reason, webconstrain } of choices) {
      tokenCount += side === "ours" ? tokens.length : 1;
      if (side === "stock" || tokens.some(({ kind }) => kind !== "forced")) stopwatch.tick(tokenCount);
      for (const token of tokens) post({ kind: "token", token });
      if (delta.content && side === "stock") post({ kind: "text", text: delta.content });
      text += delta.content ?? "";
      ending = finish_reason ?? ending;
      report ??= webconstrain;
      for (const { function: part, custom } of delta.tool_calls?.filter(({ index }) => index === 0) ?? []) {
        call.name += (part ?? custom)?.name ?? "";
        call.arguments += part?.arguments ?? "";
        if (custom) input = (input ?? "") + (custom.input ?? "");
      }
    }
    tokenCount = usage?.completion_tokens ?? tokenCount;
  }
  // A custom tool's input is left open if the call is.
  if (input !== undefined)
    call.arguments = JSON.stringify({ input }).slice(0, ending === "tool_calls" ? undefined : -2);
  if (call.name) text = `{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}`;
  return {
    text,
    ending,
    ...stopwatch.stop(tokenCount),
    isCut: Boolean(report?.cut.length),
    prompt: report?.prompt,
    confidence: report?.confidence,
  };
}
