/** Makes an engine of a Transformers.js model. */

import { engineSettings, type SharedEngineOptions } from "../../api/engine-options.ts";
import { JobServer } from "../../api/job-server.ts";
import { Runner } from "../../api/runner.ts";
import { isBundle } from "../../bundle/argument.ts";
import { invalidOption } from "../../chat/errors.ts";
import { WebConstrainError } from "../../errors.ts";
import { templatesOf } from "../../tokenizer/declarations.ts";
import { withChatTemplates } from "../../tokenizer/other-template.ts";
import type { Bundle } from "../../types.ts";
import { type ModelParts, ownTemplates } from "./chat-template.ts";
import { type Engine, engineOver } from "./engine.ts";
import { transformersHost } from "./host.ts";
import type { Library, Session } from "./library.ts";
import { Sequence } from "./sequence.ts";
import { slowSetUp } from "./slow-set-up.ts";
import { checkStorePrompts, openStore, type StorePrompts } from "./stored-prompts.ts";
import { bundleOf, withSpecialTokens } from "./vocabulary.ts";

const PROMPT_CACHE_BYTES = 256 * 2 ** 20;

export interface EngineOptions extends SharedEngineOptions {
  /** By default, one is made from the model's tokenizer. */
  bundle?: Bundle | PromiseLike<Bundle>;
  /** The text of a Jinja chat template, in place of the model's own and the bundle's. */
  chatTemplate?: string;
  /** The id or folder that the model was loaded by. Needed only to read its `chat_template.jinja`. */
  modelId?: string;
  /** How many tokens a prompt and its reply may have together. By default, what the model's config says. */
  contextWindow?: number;
  /** How much memory the attention caches of earlier prompts may take, and how much storage. */
  promptCacheBytes?: number;
  /** Keeps the attention caches of instructions, tools and examples in the browser's storage, for later page loads. */
  storePrompts?: StorePrompts;
}

type Source = { model: object; tokenizer: object } | { model: object; processor: object };

/** `source` is a text-generation pipeline, or its parts. It stays the app's, to use and to dispose of. */
export async function createEngine(
  transformers: { Tensor: unknown },
  source: Source | PromiseLike<Source>,
  options?: EngineOptions,
): Promise<Engine> {
  const library = checkLibrary(transformers);
  if (isBundle(options)) throw invalidOption("Pass the bundle among the options, as { bundle }.");
  const {
    bundle: coming,
    chatTemplate,
    modelId: loadedBy,
    contextWindow,
    promptCacheBytes = PROMPT_CACHE_BYTES,
    storePrompts,
    ...shared
  } = options ?? {};
  const settings = engineSettings(shared, [
    "bundle",
    "chatTemplate",
    "modelId",
    "contextWindow",
    "promptCacheBytes",
    "storePrompts",
  ]);
  if (chatTemplate !== undefined && !(typeof chatTemplate === "string" && /\{[{%]/.test(chatTemplate)))
    throw invalidOption(
      "chatTemplate must be the text of a Jinja template, and not its file's name or address.",
    );
  if (loadedBy !== undefined && !(typeof loadedBy === "string" && loadedBy))
    throw invalidOption("modelId must be the id or the folder that the model was loaded by.");
  if (contextWindow !== undefined && !(Number.isInteger(contextWindow) && contextWindow > 0)) {
    throw invalidOption(`contextWindow must be a number of tokens, but is ${JSON.stringify(contextWindow)}.`);
  }
  if (!(typeof promptCacheBytes === "number" && promptCacheBytes >= 0))
    throw invalidOption(
      `promptCacheBytes must be a number of bytes, but is ${JSON.stringify(promptCacheBytes)}.`,
    );
  if (storePrompts !== undefined) checkStorePrompts(storePrompts);
  const [parts, given] = await Promise.all([Promise.resolve(source).then(checkSource), coming]);
  if (given !== undefined && !isBundle(given))
    throw invalidOption("bundle must be the result of loadBundle(url).");

  const { model, tokenizer, session } = parts;
  const modelId =
    loadedBy || model.config._name_or_path || given?.manifest.model || model.config.model_type || "model";
  const templates =
    templatesOf(chatTemplate, "chatTemplate") ??
    (given?.manifest.chat_template ? undefined : await ownTemplates(library, parts, loadedBy));
  const chat = withSpecialTokens(templates, tokenizer);
  const bundle =
    given && chat
      ? await withChatTemplates(given, chat)
      : (given ?? (await bundleOf(model, tokenizer, modelId, templates)));
  const sequence = new Sequence(library, model, session, promptCacheBytes);
  const { warn } = settings;
  for (const warning of slowSetUp(model, session)) warn(warning);
  const store = storePrompts && (await openStore(storePrompts, sequence, promptCacheBytes, warn));
  const host = transformersHost({ modelId, bundle, model, tokenizer, sequence, store, contextWindow });
  const runner = new Runner(host, settings, given ? "given" : "made from the tokenizer");
  await runner.verified;
  return engineOver(new JobServer((task, context) => runner.perform(task, context)).serve);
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

function checkSource(source: unknown): ModelParts & { session: Session } {
  const { model, processor, tokenizer = processor?.tokenizer }: Partial<ModelParts> = Object(source);
  if (!model?.sessions || !tokenizer?.encode) {
    const message =
      'The second argument must be a "text-generation" pipeline, or { model, tokenizer } or { model, processor } with both awaited.';
    throw new WebConstrainError("invalid-argument", message);
  }
  const session = model.sessions.decoder_model_merged ?? model.sessions.model;
  if (session && model.can_generate && !model.config.is_encoder_decoder)
    return { model, tokenizer, processor, session };
  const [kind, remedy] = model.config.is_encoder_decoder
    ? ["is an encoder-decoder", "Use the `constrain` logits processor with it"]
    : ["does not generate text", 'Load a chat model with pipeline("text-generation", ...)'];
  throw new WebConstrainError(
    "unsupported-engine",
    `This ${model.config.model_type} model ${kind}. ${remedy}.`,
  );
}
