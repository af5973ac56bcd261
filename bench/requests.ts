/** Times whole requests on a real model: the engine, the library alone, and the library's own processor. */

import * as transformers from "@huggingface/transformers";
import { StructuredOutputProcessor } from "@huggingface/transformers-structured-output";
import type * as Ours from "../web/src/hosts/transformers/index.ts";

export interface Timing {
  firstTokenMs: number;
  wholeMs: number;
  /** The tokens that came after the first pass, which took the rest of the time. */
  laterTokens: number;
  text: string;
  prompt?: string;
  usage?: Ours.Completion["usage"];
  /** Of each pass that the model ran. */
  passMs?: number[];
}

interface ModelSetup {
  /** A folder of `home`. */
  name: string;
  home: string;
  engineUrl: string;
  /** Absent in Node, which has its own runtime. */
  wasmUrl?: string;
  device?: "wasm" | "webgpu";
  threads: number;
  options: Ours.EngineOptions;
}

let pipeline: transformers.TextGenerationPipeline;
let ours: typeof Ours;
let engine: Ours.Engine;
let passMs: number[] = [];

export async function openModel({ name, home, engineUrl, wasmUrl, device, threads, options }: ModelSetup) {
  const { env } = transformers;
  Object.assign(env, { localModelPath: home, allowLocalModels: true, allowRemoteModels: false });
  Object.assign(env, { useBrowserCache: false, useWasmCache: false });
  const wasmPaths = { mjs: `${wasmUrl}.mjs`, wasm: `${wasmUrl}.wasm` };
  if (wasmUrl) Object.assign(env.backends.onnx.wasm ?? {}, { wasmPaths, numThreads: threads });
  const began = performance.now();
  const session_options = wasmUrl ? {} : { intraOpNumThreads: threads };
  pipeline = await transformers.pipeline("text-generation", name, { dtype: "q8", device, session_options });
  const loaded = performance.now();
  ours = await import(/* @vite-ignore */ engineUrl);
  engine = await ours.createEngine(transformers, pipeline, options);
  const engine_ms = performance.now() - loaded;

  const { model } = pipeline;
  const forward = model.forward.bind(model);
  model.forward = (inputs) => {
    const start = performance.now();
    return forward(inputs).finally(() => passMs.push(performance.now() - start));
  };
  return { model_ms: loaded - began, engine_ms };
}

export async function timeEngine({
  request,
  options,
}: {
  request: Ours.ChatRequest;
  options: Ours.RequestOptions;
}): Promise<Timing> {
  passMs = [];
  const began = performance.now();
  const extra_body = { webconstrain: { ...options, trace: true } };
  const timing: Timing = { firstTokenMs: 0, wholeMs: 0, laterTokens: 0, text: "" };
  const kinds: string[] = [];
  const streaming = { stream: true, stream_options: { include_usage: true } } as const;
  for await (const { choices, usage } of await engine.chatCompletion({
    ...request,
    extra_body,
    ...streaming,
  })) {
    timing.usage ??= usage;
    const { tokens = [], webconstrain: report } = choices[0] ?? {};
    kinds.push(...tokens.map((token) => token.kind));
    timing.firstTokenMs ||= performance.now() - began;
    timing.text += tokens.map((token) => token.text).join("");
    if (report) timing.prompt = report.prompt;
  }
  // The first pass ends on the first token that was neither forced nor drafted.
  const sampledAt = kinds.findIndex((kind) => kind !== "forced" && kind !== "drafted");
  const laterTokens = sampledAt < 0 ? 0 : kinds.length - 1 - sampledAt;
  return { ...timing, laterTokens, wholeMs: performance.now() - began, passMs };
}

/** Its first token follows the form's prompt. The later time includes the prompts of any further questions. */
export async function timeExtract({ schema, text }: { schema: object; text: string }): Promise<Timing> {
  passMs = [];
  const began = performance.now();
  let firstTokenMs = 0;
  const found = await ours.extract(engine, { schema }, text, {
    onPromptProgress({ read, total }) {
      if (read === total) firstTokenMs ||= performance.now() - began;
    },
  });
  const wholeMs = performance.now() - began;
  return {
    firstTokenMs,
    wholeMs,
    laterTokens: found.usage.completion_tokens,
    text: found.text,
    passMs,
  };
}

/** The limit of decoding: a reply's later tokens in one pass, as if all had been guessed, with one row of logits. */
export async function timeOnePass({ usage, laterTokens }: Timing): Promise<Timing> {
  const { Tensor, DynamicCache, ones } = transformers;
  const { model } = pipeline;
  const [past, count] = [usage?.prompt_tokens ?? 0, Math.max(laterTokens, 1)];
  const inputs: { name: string; shape: number[] }[] = model.sessions.model.inputMetadata;
  const cache = inputs
    .filter(({ name }) => name.startsWith("past_"))
    .map(({ name, shape }) => [name, transformers.rand([1, shape[1], past, shape[3]])]);
  const began = performance.now();
  await model.forward({
    input_ids: ones([1, count]),
    attention_mask: ones([1, past + count]),
    past_key_values: new DynamicCache(Object.fromEntries(cache)),
    num_logits_to_keep: new Tensor("int64", [1n], []),
  });
  return { firstTokenMs: 0, wholeMs: performance.now() - began, laterTokens: count, text: "" };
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
