/** Times whole requests on a real model in Node: the engine, the library alone, and the library's own processor. */

import * as transformers from "@huggingface/transformers";
import { StructuredOutputProcessor } from "@huggingface/transformers-structured-output";
import type { ChatRequest, Engine, RequestOptions } from "../web/src/hosts/transformers/index.ts";

export interface Timing {
  firstTokenMs: number;
  wholeMs: number;
  /** The tokens that came after the first pass, which took the rest of the time. */
  laterTokens: number;
  text: string;
  prompt?: string;
  passes?: number;
}

let pipeline: transformers.TextGenerationPipeline;
let engine: Engine;

export async function openModel({ folder, engineUrl }: { folder: string; engineUrl: string }) {
  const began = performance.now();
  pipeline = await transformers.pipeline("text-generation", folder, {
    dtype: "q8",
    session_options: { intraOpNumThreads: 1 },
  });
  const loaded = performance.now();
  engine = await (await import(/* @vite-ignore */ engineUrl)).createEngine(transformers, pipeline);
  return { model_ms: loaded - began, engine_ms: performance.now() - loaded };
}

export async function timeEngine({
  request,
  options,
}: {
  request: ChatRequest;
  options: RequestOptions;
}): Promise<Timing> {
  const began = performance.now();
  const extra_body = { webconstrain: { ...options, trace: true } };
  const timing: Timing = { firstTokenMs: 0, wholeMs: 0, laterTokens: 0, text: "" };
  const kinds: string[] = [];
  for await (const { choices } of await engine.chatCompletion({ ...request, extra_body, stream: true })) {
    const [{ tokens = [], webconstrain: report }] = choices;
    kinds.push(...tokens.map((token) => token.kind));
    timing.firstTokenMs ||= performance.now() - began;
    timing.text += tokens.map((token) => token.text).join("");
    if (report) Object.assign(timing, { prompt: report.prompt, passes: report.passes });
  }
  // The first pass ends on the first token that was neither forced nor drafted.
  const sampledAt = kinds.findIndex((kind) => kind !== "forced" && kind !== "drafted");
  const laterTokens = sampledAt < 0 ? 0 : kinds.length - 1 - sampledAt;
  return { ...timing, laterTokens, wholeMs: performance.now() - began };
}

/** Greedy `generate` on the engine's own prompt. Null if the processor refuses the schema. */
export async function timeLibrary({
  prompt,
  maxTokens,
  schema,
}: {
  prompt: string;
  maxTokens: number;
  schema?: never;
}): Promise<Timing | null> {
  const { model, tokenizer } = pipeline;
  const began = performance.now();
  let logits_processor: unknown;
  try {
    if (schema)
      logits_processor = new StructuredOutputProcessor(tokenizer, {
        type: "json_schema",
        json_schema: schema,
      });
  } catch {
    return null;
  }
  const inputs = tokenizer(prompt, { add_special_tokens: false });
  const times: number[] = [];
  // The streamer gets the prompt first.
  const streamer = { put: () => times.push(performance.now() - began), end() {} };
  const options = { ...inputs, max_new_tokens: maxTokens, do_sample: false, streamer, logits_processor };
  const [ids] = ((await model.generate(options as never)) as transformers.Tensor).tolist() as bigint[][];
  const text = tokenizer.decode(ids.slice(inputs.input_ids.dims[1]), { skip_special_tokens: true });
  return { firstTokenMs: times[1], wholeMs: performance.now() - began, laterTokens: times.length - 2, text };
}
