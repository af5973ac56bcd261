/** The two WebGPU kernels, for hosts that run a model on a device of their own. */

export {
  type Classification,
  type Classifier,
  type ClassifierOptions,
  createClassifier,
} from "./classifier.ts";
export { createLogitsMasker, type Logits, type LogitsMasker } from "./logits-masker.ts";
