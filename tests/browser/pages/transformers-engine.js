// An engine on the tiny random model. As a worker's script, this exposes one.

import { createEngine, exposeEngine } from "/dist/transformers.js";
import * as transformers from "/node_modules/@huggingface/transformers/dist/transformers.js";

const runtime = "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify";
Object.assign(transformers.env, { allowRemoteModels: false, allowLocalModels: true, useBrowserCache: false });
transformers.env.localModelPath = "/cache/onnx/";
transformers.env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };

const pipelines = new Map();

/** Engines with the same `loading` share a model. */
export function engineOn(device, options, { model = "noise", ...loading } = {}) {
  const key = JSON.stringify([device, model, loading]);
  if (!pipelines.has(key))
    pipelines.set(key, transformers.pipeline("text-generation", model, { device, ...loading }));
  return createEngine(transformers, pipelines.get(key), options);
}

if (!globalThis.document) exposeEngine(engineOn(self.name));
