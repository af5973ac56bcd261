/** An OpenAI-shaped chat engine on a Transformers.js model. */

import { isBundle } from "../../api/bundle-argument.ts";
import { createQueue } from "../../api/queue.ts";
import { Runner } from "../../api/runner.ts";
import { Cancellations } from "../../api/signals.ts";
import type { Chunk, Completion, Reply } from "../../api/types.ts";
import { invalidOption } from "../../chat/errors.ts";
import { DEFAULTS, withOptions } from "../../chat/options.ts";
import { Planner } from "../../chat/planner.ts";
import type { ChatRequest, RequestOptions } from "../../chat/request.ts";
import { checkTokenizer } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import { indexTokens } from "../../matcher/bundle-tables.ts";
import type { Bundle } from "../../types.ts";
import { TransformersHost } from "./host.ts";
import type { Library, Model, Session, Tokenizer } from "./library.ts";
import { Sequence } from "./sequence.ts";
import { bundleOf, hostTemplatesOf, vocabularyOf } from "./vocabulary.ts";

export interface EngineOptions extends RequestOptions {
  /** By default, one is made from the model's tokenizer. */
  bundle?: Bundle | PromiseLike<Bundle>;
  /** How many tokens a prompt and its reply may have together. By default, what the model's config says. */
  contextWindow?: number;
}

export interface CreateCompletion {
  (request: ChatRequest & { stream: true }): Promise<AsyncIterable<Chunk>>;
  (request: ChatRequest & { stream?: false | null }): Promise<Completion>;
  (request: ChatRequest): Promise<Reply>;
}

export interface Engine {
  readonly chat: { readonly completions: { readonly create: CreateCompletion } };
  readonly chatCompletion: CreateCompletion;
  /** Ends the running request early, with `finish_reason: "abort"`. */
  interruptGenerate(): void;
  /** Frees the attention cache, once the requests made so far have ended. */
  resetChat(): Promise<void>;
}

export function engineOf(
  complete: (request: ChatRequest) => Promise<Reply>,
  rest: Pick<Engine, "interruptGenerate" | "resetChat">,
): Engine {
  const create = complete as CreateCompletion;
  return { chat: { completions: { create } }, chatCompletion: create, ...rest };
}

/** `source` is a text-generation pipeline, or `{ model, tokenizer }`. It stays the app's, to use and to dispose of. */
export async function createEngine(
  transformers: { Tensor: unknown },
  source: { model: object; tokenizer: object } | PromiseLike<{ model: object; tokenizer: object }>,
  options?: EngineOptions,
): Promise<Engine> {
  const library = checkLibrary(transformers);
  const known = { ...DEFAULTS, bundle: undefined, contextWindow: undefined };
  if (isBundle(options)) throw invalidOption("Pass the bundle among the options, as { bundle }.");
  const {
    bundle: given,
    contextWindow: window,
    ...defaults
  } = withOptions<typeof DEFAULTS & EngineOptions>(known, options);
  if (window !== undefined && !(Number.isInteger(window) && window > 0)) {
    throw invalidOption(`contextWindow must be a number of tokens, but is ${JSON.stringify(window)}.`);
  }
  const [{ model, tokenizer, session }, loaded] = await Promise.all([
    Promise.resolve(source).then(checkSource),
    given,
  ]);
  if (loaded !== undefined && !isBundle(loaded))
    throw invalidOption("bundle must be the result of loadBundle(url).");

  const config = { ...model.config, ...model.config.text_config };
  const modelId = config._name_or_path || loaded?.manifest.model || config.model_type || "model";
  if (loaded)
    await checkTokenizer(
      vocabularyOf(tokenizer, config._name_or_path || `this ${config.model_type} model`, config.vocab_size),
      loaded,
    );
  const bundle = loaded ?? (await bundleOf(model, tokenizer, modelId));
  for (const { message } of loaded ? [] : bundle.manifest.warnings) console.warn("webconstrain: %s", message);
  void indexTokens(bundle);

  const sequence = new Sequence(library, model, session);
  const contextWindow = window ?? config.max_position_embeddings ?? config.n_positions ?? Infinity;
  const host = new TransformersHost({
    modelId,
    bundle,
    tokenizer,
    sequence,
    contextWindow,
    config: model.generation_config ?? {},
  });
  const queue = createQueue();
  const runner = new Runner(host, new Planner(bundle, { templates: hostTemplatesOf(tokenizer) }), queue);
  const cancellations = new Cancellations();
  return engineOf((request) => cancellations.serve(request, (each) => runner.complete(each, defaults)), {
    interruptGenerate: () => runner.interrupt(),
    async resetChat() {
      const release = await queue.acquire();
      sequence.truncate(0);
      release();
    },
  });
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
