import * as transformers from "@huggingface/transformers";
import { createEngine } from "webconstrain/transformers";

// A client that went round our fetch would send its request to its maker.
globalThis.fetch = (url) => Promise.reject(new Error(`The network was asked for ${url}`));
Object.assign(transformers.env, { localModelPath: process.env.MODELS, allowRemoteModels: false });

/** Of the models with random weights. */
export const pipelineOf = (name, options) =>
  transformers.pipeline("text-generation", name, { session_options: { intraOpNumThreads: 1 }, ...options });
export const engine = await createEngine(transformers, pipelineOf("noise"));
