/** A web-llm model and its bundle, as the `Host` that replies are decoded on. */

import { escapeRegex } from "../../chat/calls/format.ts";
import type { Host } from "../../decode/host.ts";
import { encodePieces } from "../../decode/prompt-tokens.ts";
import type { Classifier } from "../../gpu/index.ts";
import type { Bundle } from "../../types.ts";
import { keepsEveryToken } from "./cache.ts";
import { encodeMessages, hostTemplate } from "./conversation.ts";
import { contextWindowOf, overflowError } from "./internals.ts";
import type { Model } from "./model.ts";
import { PipelineSampler } from "./sampler.ts";

/** `isCustomised` says that the app has overridden the model's conversation template. */
export function webLlmHost(
  model: Model,
  bundle: Bundle,
  classifier: Classifier,
  isCustomised: boolean,
): Host {
  const { pipeline } = model;
  const drafts = model.cache.canCut && model.logits.maxRows > 1;
  return {
    modelId: model.id,
    bundle,
    tokenizer: {
      modelId: model.id,
      logitCount: pipeline.fullVocabSize,
      knownCount: model.tokenizer.getVocabSize(),
      encode: (text) => Array.from(encodeWithControls(model, bundle, text)),
      decode: (ids) => model.tokenizer.decode(Int32Array.from(ids)),
      idToToken: (id) => model.tokenizer.idToToken(id),
    },
    prompting: { hostTemplate: hostTemplate(pipeline.conversation, isCustomised) },
    contextWindow: contextWindowOf(pipeline),
    defaultMaxTokens: Infinity,
    abilities: { jumps: keepsEveryToken(pipeline), rewinds: drafts, drafts, topK: false, media: true },
    cache: model,
    acquire: (interrupt) => model.acquire(interrupt),
    encode: (text) => model.tokenizer.encode(text),
    async encodePrompt(prompt) {
      if ("messages" in prompt) return encodeMessages(model, bundle, prompt);
      return encodePieces(bundle, (text) => encodeWithControls(model, bundle, text), prompt.pieces);
    },
    // web-llm has checked the settings by now; see `checkOptions`.
    sampling(settings) {
      let { seed } = settings;
      return () => {
        model.checkLoaded();
        if (seed != null) {
          pipeline.setSeed(seed);
          model.atRelease(() => pipeline.setSeed(Date.now()));
          // Later choices draw on from where this one ends.
          seed = undefined;
        }
        return new PipelineSampler(model, bundle, settings);
      };
    },
    overflowError,
    // The CPU walks whatever is not classified, so a failure costs only time.
    expect: (grammar) => void classifier.classify(grammar).catch(() => {}),
  };
}

/** With only a tokenizer.model, web-llm would spell out the name of a control token, such as [INST]. */
function encodeWithControls({ pipeline, tokenizer }: Model, bundle: Bundle, text: string): ArrayLike<number> {
  if (pipeline.config.tokenizer_files.includes("tokenizer.json")) return tokenizer.encode(text);
  const ids = new Map([...bundle.controlTokens].map(([id, name]) => [name, id]));
  const names = [...ids.keys()].filter((name) => name && text.includes(name));
  const pattern = names.sort((a, b) => b.length - a.length).map(escapeRegex);
  const parts = names.length > 0 ? text.split(new RegExp(`(${pattern.join("|")})`)) : [text];
  return parts.flatMap((part) => ids.get(part) ?? (part ? [...tokenizer.encode(part)] : []));
}
