import { fileURLToPath } from "node:url";
import * as transformers from "@huggingface/transformers";
import { createEngine } from "../../src/hosts/transformers/index.ts";

transformers.env.localModelPath = fileURLToPath(new URL("../../../.cache/onnx/", import.meta.url));
transformers.env.allowRemoteModels = false;

// The runtime's idle threads spin, which takes a core from the tests that run beside these.
const ONE_THREAD = { session_options: { intraOpNumThreads: 1 } };
const pipelines = new Map();

/** A model that `python -m tests.model.onnx NAME` wrote. */
export function pipelineOf(name: string) {
  if (!pipelines.has(name)) pipelines.set(name, transformers.pipeline("text-generation", name, ONE_THREAD));
  return pipelines.get(name);
}

export const engineOn = (name: string, options?) => createEngine(transformers, pipelineOf(name), options);
export const asking = (content: string) => [{ role: "user" as const, content }];
export const withOptions = (webconstrain) => ({ extra_body: { webconstrain } });

/** The library's own logits after each token, from one pass with no cache: the slow twin of the engine's. */
export async function plainLogits(name: string, ids: number[]): Promise<number[][]> {
  const { model } = await pipelineOf(name);
  const input_ids = new transformers.Tensor("int64", ids.map(BigInt), [1, ids.length]);
  const { logits } = await model({ input_ids, attention_mask: transformers.ones([1, ids.length]) });
  const width = logits.dims[2];
  return ids.map((_, row) => logits.data.subarray(row * width, (row + 1) * width));
}

export function probabilityOf(logits: number[], ids: number[]): number {
  const total = (some: ArrayLike<number>) =>
    Array.from(some).reduce((sum, logit) => sum + Math.exp(logit), 0);
  return total(ids.map((id) => logits[id])) / total(logits);
}
