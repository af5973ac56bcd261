/** Lets WebGPU classify the vocabulary for a grammar's wide lexemes, and puts what happened into words. */

import { type Classifier, createClassifier } from "../../src/gpu/index.ts";
import type { Bundle, Grammar } from "../../src/index.ts";
import { count, duration } from "../format.ts";
import type { Settings } from "../workspace/work.ts";

let device: Promise<GPUDevice | undefined> | undefined;
let current: { bundle: Bundle; path: Settings["path"]; classifier: Classifier } | undefined;

export async function classify(grammar: Grammar, path: Settings["path"]): Promise<string> {
  const { bundle } = grammar;
  if (path !== "cpu") device ??= navigator.gpu?.requestAdapter().then((adapter) => adapter?.requestDevice());
  const gpu = await device?.catch(() => undefined);
  if (path === "cpu") return "";
  if (!gpu) return "This browser offers no WebGPU here. The CPU gives the same masks.";
  if (current?.bundle !== bundle || current.path !== path) {
    current?.classifier.destroy();
    current = { bundle, path, classifier: createClassifier(gpu, bundle, { path }) };
  }
  const began = performance.now();
  const { states, reason } = await current.classifier.classify(grammar);
  const took = duration(performance.now() - began);
  return reason ?? `WebGPU classified the vocabulary for ${count(states, "pattern state")} in ${took}.`;
}
