/** Runs Transformers.js. One model answers both ways: through the engine, and through its own `generate`. */

import * as transformers from "@huggingface/transformers";
import runtimeScript from "onnxruntime-web/ort-wasm-simd-threaded.asyncify.mjs?url";
import runtimeBinary from "onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm?url";
import { nextTask } from "../../src/bundle/slices.ts";
import { chat, createEngine, type Engine } from "../../src/hosts/transformers/index.ts";
import { loadBundle, WebConstrainError } from "../../src/index.ts";
import { count } from "../format.ts";
import type { Command, Job, OnnxModel, Outcome, Results } from "./protocol.ts";
import { obey, ourRequest, post, readStream, runExtraction, Stopwatch } from "./worker-side.ts";

const { env } = transformers;
// By default the runtime comes from a CDN, and is copied into the browser's storage.
Object.assign(env.backends.onnx.wasm ?? {}, { wasmPaths: { mjs: runtimeScript, wasm: runtimeBinary } });
env.useWasmCache = false;

let pipeline: transformers.TextGenerationPipeline;
let engine: Engine;
const stopper = new transformers.InterruptableStoppingCriteria();
/** What the engine gave the model last. The unconstrained side reads the same. */
let exactPrompt: string | undefined;

obey(run, () => {
  engine.interruptGenerate();
  stopper.interrupt();
});

async function run(command: Command) {
  stopper.reset();
  if (command.kind === "generate")
    return command.job.side === "ours" ? constrained(command.job) : unconstrained(command.job);
  if (command.kind === "extract") return runExtraction(engine, command.job);
  if (command.kind === "load" && command.model.host === "transformers")
    return load(command.model, command.bundleUrl);
  throw new TypeError("This worker runs only ONNX models.");
}

async function load({ source, dtype, device }: OnnxModel, bundleUrl: string): Promise<Results["load"]> {
  const bundle = await loadBundle(bundleUrl);
  if ("url" in source) {
    // The revision must be part of the path: `pipeline` reads the config from "main" whatever it is told.
    const { origin, pathname } = new URL(source.url);
    Object.assign(env, { remoteHost: origin, remotePathTemplate: pathname, useBrowserCache: false });
  }
  const modelId = "url" in source ? "served" : source.repository;
  pipeline = await transformers.pipeline("text-generation", modelId, {
    dtype: dtype as transformers.DataType,
    device,
    use_external_data_format: "url" in source ? source.externalData : undefined,
    progress_callback: showProgress,
  });
  // The first pass is slow, and would count against whichever side ran first.
  await pipeline("Hello", { max_new_tokens: 2 });
  try {
    engine = await createEngine(transformers, pipeline, { bundle, modelId });
    return { ownVocabulary: false };
  } catch (error) {
    if (!(error instanceof WebConstrainError && error.code === "bundle-mismatch")) throw error;
    engine = await createEngine(transformers, pipeline, { modelId });
    return { ownVocabulary: true };
  }
}

let shownPercent = -1;

function showProgress(info: transformers.ProgressInfo): void {
  if (info.status !== "progress_total" || Math.floor(info.progress) === shownPercent) return;
  shownPercent = Math.floor(info.progress);
  const [loaded, total] = [info.loaded, info.total].map((bytes) => count(Math.ceil(bytes / 1e6)));
  const download = { fraction: info.loaded / info.total, text: `Downloading: ${loaded} of ${total} MB` };
  post({ kind: "loading", ...(info.loaded < info.total ? download : { text: "Starting the model…" }) });
}

async function constrained(job: Job): Promise<Outcome> {
  exactPrompt = undefined;
  const outcome = await readStream(() => chat(engine, ourRequest(job)), job);
  exactPrompt = outcome.prompt;
  return outcome;
}

async function unconstrained({ prompt, maxTokens, demand }: Job): Promise<Outcome> {
  const { model, tokenizer } = pipeline;
  const inputs = tokenizer(exactPrompt ?? prompt, { add_special_tokens: false });
  const stopwatch = new Stopwatch();
  let [text, tokenCount] = ["", 0];
  const streamer = new transformers.TextStreamer(tokenizer, {
    skip_prompt: true,
    skip_special_tokens: !("tools" in demand), // they may mark a call
    callback_function(piece) {
      text += piece;
      post({ kind: "text", text: piece });
    },
    token_callback_function: () => stopwatch.tick(++tokenCount),
  });
  await withPauses(model, () => {
    return model.generate({
      ...inputs,
      max_new_tokens: maxTokens,
      do_sample: false,
      streamer,
      stopping_criteria: stopper,
    });
  });
  const ending = stopper.interrupted ? "abort" : tokenCount >= maxTokens ? "length" : "stop";
  return { text, ending, ...stopwatch.stop(tokenCount) };
}

/** On the CPU `generate` never lets the worker read a message, so Stop could not reach it. */
async function withPauses(model: transformers.PreTrainedModel, work: () => Promise<unknown>): Promise<void> {
  const { forward } = model;
  model.forward = async (inputs) => {
    await nextTask();
    return forward.call(model, inputs);
  };
  try {
    await work();
  } finally {
    model.forward = forward;
  }
}
