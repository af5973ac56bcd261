/** A web-llm model and its bundle, as the `Host` that replies are decoded on. */

import type { ChatRequest } from "../../chat/request.ts";
import type { Prompt } from "../../chat/turn.ts";
import type { Abilities, Host, Input, Logits, Sampler } from "../../decode/host.ts";
import { encodePieces } from "../../decode/prompt-tokens.ts";
import { type Classifier, createClassifier } from "../../gpu/index.ts";
import type { Bundle, Grammar } from "../../types.ts";
import { keepsEveryToken } from "./cache.ts";
import { addsEmptyThought, encodeMessages, refuseLong, withEmptyThought } from "./conversation.ts";
import { gpuOf } from "./internals.ts";
import type { Model } from "./model.ts";
import type { Entry } from "./routes.ts";
import { PipelineSampler } from "./sampler.ts";

export type ClassifierPath = "auto" | "gpu" | "cpu";

export class WebLlmHost implements Host {
  readonly modelId: string;
  readonly bundle: Bundle;
  readonly contextWindow: number;
  readonly defaultMaxTokens = Infinity;
  readonly abilities: Abilities;

  readonly #model: Model;
  readonly #classifier: Classifier;
  /** The next `reuse` is for a new prompt or a further choice, and not a step back within a reply. */
  #startsReply = false;

  constructor(model: Model, bundle: Bundle, path: ClassifierPath) {
    this.#model = model;
    this.modelId = model.id;
    this.bundle = bundle;
    this.contextWindow = model.contextWindow;
    this.abilities = {
      jumps: keepsEveryToken(model.pipeline),
      drafts: model.cache.canCut && model.logits.maxRows > 1,
    };
    this.#classifier = createClassifier(gpuOf(model.pipeline)?.device, bundle, { path });
  }

  encode(text: string): Int32Array {
    return this.#model.tokenizer.encode(text);
  }

  async encodePrompt(prompt: Prompt, request: ChatRequest): Promise<Input[]> {
    this.#startsReply = true;
    const skipsThought = addsEmptyThought(request, this.bundle);
    if ("messages" in prompt) return encodeMessages(this.#model, prompt.messages, skipsThought);
    const pieces = skipsThought ? withEmptyThought(prompt.pieces, this.bundle) : prompt.pieces;
    return encodePieces(this.bundle, (text) => this.#encodeWithControls(text), pieces);
  }

  /** With only a tokenizer.model, web-llm would spell out the name of a control token, such as [INST]. */
  #encodeWithControls(text: string): ArrayLike<number> {
    if (this.#model.pipeline.config.tokenizer_files.includes("tokenizer.json")) return this.encode(text);
    const ids = new Map([...this.bundle.controlTokens].map(([id, name]) => [name, id]));
    const names = [...ids.keys()].filter((name) => name && text.includes(name));
    const pattern = names.sort((a, b) => b.length - a.length).map((name) => name.replace(/\W/g, "\\$&"));
    const parts = names.length > 0 ? text.split(new RegExp(`(${pattern.join("|")})`)) : [text];
    return parts.flatMap((part) => ids.get(part) ?? (part ? [...this.encode(part)] : []));
  }

  refuseLong(promptSize: number): Promise<never> {
    return refuseLong(this.#model.pipeline, promptSize);
  }

  reuse(inputs: readonly Input[]): number {
    const { cache, pipeline } = this.#model;
    const before = cache.entries.length;
    const held = this.#model.reuse(inputs as Entry[]);
    // web-llm resets an app's processor unless the request carries on from the last one.
    if (this.#startsReply && (held === 0 || held < before)) pipeline.logitProcessor?.resetState();
    this.#startsReply = false;
    return held;
  }

  cut(count: number): void {
    const { cache } = this.#model;
    this.#model.checkLoaded();
    cache.truncate(cache.entries.length - count);
  }

  forward(inputs: readonly Input[], rows: number, signal: AbortSignal): Promise<Logits[]> {
    return this.#model.forward(inputs as Entry[], rows, signal);
  }

  /** web-llm has checked the options by now; see `checkOptions`. */
  sampling(request: ChatRequest): () => Sampler {
    const model = this.#model;
    let { seed } = request;
    return () => {
      model.checkLoaded();
      if (seed != null) {
        model.pipeline.setSeed(seed);
        model.atRelease(() => model.pipeline.setSeed(Date.now()));
        // Later choices draw on from where this one ends.
        seed = undefined;
      }
      this.#startsReply = true;
      return new PipelineSampler(model, this.bundle, request);
    };
  }

  /** The CPU walks whatever is not classified, so a failure costs only time. */
  expect(grammar: Grammar): void {
    this.#classifier.classify(grammar).catch(() => {});
  }

  destroy(): void {
    this.#classifier.destroy();
  }
}
