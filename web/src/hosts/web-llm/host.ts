/** A web-llm model and its bundle, as the `Host` that replies are decoded on. */

import { nextTask } from "../../bundle/slices.ts";
import type { Prompt } from "../../chat/turn.ts";
import type { HostPrompting } from "../../chat/turn-builder.ts";
import type { Abilities, Host, HostCache, Input, Sampler, SamplingSettings } from "../../decode/host.ts";
import { encodePieces } from "../../decode/prompt-tokens.ts";
import type { ModelTokenizer } from "../../decode/tokenizer-check.ts";
import { type Classifier, createClassifier } from "../../gpu/index.ts";
import type { Bundle, Grammar } from "../../types.ts";
import { keepsEveryToken } from "./cache.ts";
import { encodeMessages, hostTemplate } from "./conversation.ts";
import { gpuOf } from "./internals.ts";
import { onInterrupt } from "./interruption.ts";
import type { Model } from "./model.ts";
import { PipelineSampler } from "./sampler.ts";

export type ClassifierPath = "auto" | "gpu" | "cpu";

export class WebLlmHost implements Host {
  readonly modelId: string;
  readonly bundle: Bundle;
  readonly tokenizer: ModelTokenizer;
  readonly prompting: HostPrompting;
  readonly contextWindow: number;
  readonly defaultMaxTokens = Infinity;
  readonly abilities: Abilities;
  readonly cache: HostCache;

  readonly #model: Model;
  readonly #classifier: Classifier;

  /** `isCustomised` says that the app has overridden the model's conversation template. */
  constructor(model: Model, bundle: Bundle, path: ClassifierPath, isCustomised: boolean) {
    const { pipeline } = model;
    this.#model = model;
    this.modelId = model.id;
    this.bundle = bundle;
    this.tokenizer = {
      modelId: model.id,
      logitCount: pipeline.fullVocabSize,
      knownCount: model.tokenizer.getVocabSize(),
      decode: (ids) => model.tokenizer.decode(Int32Array.from(ids)),
      idToToken: (id) => model.tokenizer.idToToken(id),
    };
    this.prompting = { hostTemplate: hostTemplate(pipeline.conversation, isCustomised) };
    this.contextWindow = model.contextWindow;
    const drafts = model.cache.canCut && model.logits.maxRows > 1;
    this.abilities = { jumps: keepsEveryToken(pipeline), rewinds: drafts, drafts, topK: false, media: true };
    this.cache = model;
    this.#classifier = createClassifier(gpuOf(pipeline)?.device, bundle, { path });
  }

  async acquire(interrupt: () => void): Promise<() => void> {
    const release = await this.#model.acquire();
    // Compiling the grammar and making its first mask would be too long for one task.
    await nextTask();
    const stopListening = onInterrupt(this.#model.engine, interrupt);
    return () => {
      stopListening();
      release();
    };
  }

  encode(text: string): Int32Array {
    return this.#model.tokenizer.encode(text);
  }

  async encodePrompt(prompt: Prompt): Promise<Input[]> {
    if ("messages" in prompt) return encodeMessages(this.#model, prompt.messages, prompt.replyStart);
    return encodePieces(this.bundle, (text) => this.#encodeWithControls(text), prompt.pieces);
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

  /** web-llm exports no class for it, so apps know it by its name and its first words. */
  overflowError(message: string): Error {
    const error = new Error(`Prompt tokens exceed context window size. ${message}`);
    return Object.assign(error, { name: "ContextWindowSizeExceededError" });
  }

  /** web-llm has checked the options by now; see `checkOptions`. */
  sampling(settings: SamplingSettings): () => Sampler {
    const model = this.#model;
    let { seed } = settings;
    return () => {
      model.checkLoaded();
      if (seed != null) {
        model.pipeline.setSeed(seed);
        model.atRelease(() => model.pipeline.setSeed(Date.now()));
        // Later choices draw on from where this one ends.
        seed = undefined;
      }
      return new PipelineSampler(model, this.bundle, settings);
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
