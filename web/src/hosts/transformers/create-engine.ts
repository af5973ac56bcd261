/** Makes an engine of a Transformers.js model. */

import { engineSettings, type SharedEngineOptions } from "../../api/engine-options.ts";
import { JobServer } from "../../api/job-server.ts";
import { Runner } from "../../api/runner.ts";
import { isBundle } from "../../bundle/argument.ts";
import { invalidOption } from "../../chat/errors.ts";
import { WebConstrainError } from "../../errors.ts";
import type { Bundle } from "../../types.ts";
import { type Engine, engineOver } from "./engine.ts";
import { transformersHost } from "./host.ts";
import type { Library, Model, Session, Tokenizer } from "./library.ts";
import { Sequence } from "./sequence.ts";
import { bundleOf } from "./vocabulary.ts";

const PROMPT_CACHE_BYTES = 256 * 2 ** 20;

export interface EngineOptions extends SharedEngineOptions {
  /** By default, one is made from the model's tokenizer. */
  bundle?: Bundle | PromiseLike<Bundle>;
  /** How many tokens a prompt and its reply may have together. By default, what the model's config says. */
  contextWindow?: number;
  /** How much memory the attention caches of earlier prompts may take. */
  promptCacheBytes?: number;
}

/** `source` is a text-generation pipeline, or `{ model, tokenizer }`. It stays the app's, to use and to dispose of. */
export async function createEngine(
  transformers: { Tensor: unknown },
  source: { model: object; tokenizer: object } | PromiseLike<{ model: object; tokenizer: object }>,
  options?: EngineOptions,
): Promise<Engine> {
  const library = checkLibrary(transformers);
  if (isBundle(options)) throw invalidOption("Pass the bundle among the options, as { bundle }.");
  const { bundle: coming, contextWindow, promptCacheBytes = PROMPT_CACHE_BYTES, ...shared } = options ?? {};
  const settings = engineSettings(shared, ["bundle", "contextWindow", "promptCacheBytes"]);
  if (contextWindow !== undefined && !(Number.isInteger(contextWindow) && contextWindow > 0)) {
    throw invalidOption(`contextWindow must be a number of tokens, but is ${JSON.stringify(contextWindow)}.`);
  }
  if (!(typeof promptCacheBytes === "number" && promptCacheBytes >= 0))
    throw invalidOption(
      `promptCacheBytes must be a number of bytes, but is ${JSON.stringify(promptCacheBytes)}.`,
    );
  const [{ model, tokenizer, session }, given] = await Promise.all([
    Promise.resolve(source).then(checkSource),
    coming,
  ]);
  if (given !== undefined && !isBundle(given))
    throw invalidOption("bundle must be the result of loadBundle(url).");

  const modelId = model.config._name_or_path || given?.manifest.model || model.config.model_type || "model";
  const bundle = given ?? (await bundleOf(model, tokenizer, modelId));
  const sequence = new Sequence(library, model, session, promptCacheBytes);
  const host = transformersHost({ modelId, bundle, model, tokenizer, sequence, contextWindow });
  const runner = new Runner(host, settings, given ? "given" : "made from the tokenizer");
  await runner.verified;
  return engineOver(new JobServer((task, signal) => runner.perform(task, signal)).serve);
}

function checkLibrary(transformers: unknown): Library {
  const { Tensor, DynamicCache } = Object(transformers);
  if (Tensor && DynamicCache) return transformers as Library;
  if (Tensor) {
    throw new WebConstrainError(
      "unsupported-engine",
      "createEngine needs @huggingface/transformers 4. Upgrade it.",
    );
  }
  throw new WebConstrainError(
    "invalid-argument",
    'The first argument is not the library. Pass `import * as transformers from "@huggingface/transformers"`.',
  );
}

function checkSource(source: unknown): { model: Model; tokenizer: Tokenizer; session: Session } {
  const { model, tokenizer }: { model?: Model; tokenizer?: Tokenizer } = Object(source);
  if (!model?.sessions || !tokenizer?.encode) {
    const message =
      'The second argument must be a "text-generation" pipeline, or { model, tokenizer } with both awaited.';
    throw new WebConstrainError("invalid-argument", message);
  }
  const session = model.sessions.decoder_model_merged ?? model.sessions.model;
  if (session && model.can_generate && !model.config.is_encoder_decoder) return { model, tokenizer, session };
  const [kind, remedy] = model.config.is_encoder_decoder
    ? ["is an encoder-decoder", "Use the `constrain` logits processor with it"]
    : ["does not generate text", 'Load a chat model with pipeline("text-generation", ...)'];
  throw new WebConstrainError(
    "unsupported-engine",
    `This ${model.config.model_type} model ${kind}. ${remedy}.`,
  );
}
