/** Fills a grammar's lexeme cache from the GPU where that pays, and otherwise leaves it to the matcher. */

import { requireBundle } from "../bundle/argument.ts";
import { forEachInSlices } from "../bundle/slices.ts";
import { WebConstrainError } from "../errors.ts";
import type { CompiledGrammar } from "../matcher/grammar.ts";
import { requireGrammar } from "../matcher/require-grammar.ts";
import { wideLexemes } from "../matcher/wide-lexemes.ts";
import type { Bundle, Grammar } from "../types.ts";
import { packBatch } from "./batch.ts";
import { ClassifyKernel } from "./classify-kernel.ts";
import { payoffFor } from "./payoff.ts";

export interface ClassifierOptions {
  /** "auto", the default, uses the GPU while it is measured to save time, and never a software adapter. */
  path?: "auto" | "gpu" | "cpu";
}

export interface Classification {
  /** With "cpu", the matcher walks each state when it first meets it. The masks are the same. */
  path: "gpu" | "cpu";
  /** How many lexeme states the GPU added to the cache. */
  states: number;
  /** Why the path is "cpu". */
  reason?: string;
}

export interface Classifier {
  /**
   * Submits at most once for each grammar, and matchers may run meanwhile.
   * A missing, failing or lost device gives the path "cpu", never a rejection.
   */
  classify(grammar: Grammar): Promise<Classification>;
  destroy(): void;
}

export function createClassifier(
  device: GPUDevice | null | undefined,
  bundle: Bundle,
  { path = "auto" }: ClassifierOptions = {},
): Classifier {
  if (!["auto", "gpu", "cpu"].includes(path)) {
    throw new WebConstrainError("invalid-argument", `path must be "auto", "gpu" or "cpu", but is "${path}".`);
  }
  if (device && typeof device.createBuffer !== "function") {
    const message =
      "The first argument is not a GPUDevice. Pass `await adapter.requestDevice()`, or undefined.";
    throw new WebConstrainError("invalid-argument", message);
  }
  requireBundle(bundle);
  /** Once set, the GPU is not tried again. */
  let declined: string | undefined;
  if (path === "cpu") declined = "The CPU path was asked for.";
  else if (path === "auto" && device?.adapterInfo?.isFallbackAdapter) {
    declined = "The WebGPU adapter runs in software, which is slower than the CPU path.";
  }
  const payoff = device && path === "auto" && !declined ? payoffFor(bundle) : undefined;
  let kernel: ClassifyKernel | undefined;
  /** Batches take turns: they share buffers, and each skips the states that earlier ones cached. */
  let queue: Promise<unknown> = Promise.resolve();
  /** A second batch would hold only the states that the first could not decide. */
  const submitted = new WeakMap<Grammar, Classification>();

  async function classifyNow(grammar: CompiledGrammar): Promise<Classification> {
    const earlier = submitted.get(grammar);
    if (earlier) return earlier;
    if (!device) return onCpu("There is no WebGPU device.");
    if (declined) return onCpu(declined);
    if (payoff?.favoursGpu === false) return onCpu("No gain from the GPU has been measured.");
    let began = performance.now();
    const lexemes = wideLexemes(grammar);
    if (lexemes.length === 0) return onCpu("No wide lexeme state is left to classify.");

    let states = 0;
    try {
      if (!kernel) {
        kernel = await ClassifyKernel.create(device, bundle);
        // The upload is not repeated, so it says nothing of what later batches cost.
        began = performance.now();
      }
      const batch = packBatch(lexemes, kernel.limits);
      if (batch.rows.length === 0) return onCpu("The lexemes' automata are too large to upload.");
      const bitsets = await kernel.run(batch);
      await forEachInSlices(bitsets.length, (row) => {
        const bits = bitsets[row];
        if (!bits) return;
        batch.rows[row].lexeme.fill(batch.rows[row].state, bits);
        states++;
      });
    } catch (error) {
      declined ??= `The WebGPU device failed or was lost: ${(error as Error).message}`;
      kernel?.destroy();
      return onCpu(declined);
    }
    payoff?.charge(performance.now() - began);
    const result: Classification = { path: "gpu", states };
    submitted.set(grammar, result);
    return result;
  }

  return {
    async classify(grammar) {
      requireGrammar(grammar);
      if (grammar.bundle !== bundle) {
        throw new WebConstrainError(
          "invalid-argument",
          `This classifier holds the bundle of ${bundle.manifest.model}, but the grammar was compiled with ` +
            `another, of ${grammar.bundle.manifest.model}. Create a classifier for each loaded bundle.`,
        );
      }
      const result = queue.then(() => classifyNow(grammar));
      queue = result.catch(() => {});
      return result;
    },

    destroy() {
      declined = "The classifier was destroyed.";
      queue = queue.then(() => kernel?.destroy());
    },
  };
}

function onCpu(reason: string): Classification {
  return { path: "cpu", states: 0, reason };
}
