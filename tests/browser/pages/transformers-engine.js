// An engine on the tiny random model. As a worker's script, this exposes one.

import { createEngine, exposeEngine } from "/dist/transformers.js";
import * as transformers from "/node_modules/@huggingface/transformers/dist/transformers.js";

const runtime = "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify";
Object.assign(transformers.env, { allowRemoteModels: false, allowLocalModels: true, useBrowserCache: false });
transformers.env.localModelPath = "/cache/onnx/";
transformers.env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };

export function engineOn(device) {
  return createEngine(transformers, transformers.pipeline("text-generation", "noise", { device }));
}

if (!globalThis.document) exposeEngine(engineOn(self.name));
