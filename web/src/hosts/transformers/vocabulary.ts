/** What a Transformers.js model and its tokenizer say about their vocabulary and their chat template. */

import type { ModelTokenizer } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import { specialTokensIn, templatesOf } from "../../tokenizer/declarations.ts";
import { bundleFromTokenizer } from "../../tokenizer/index.ts";
import type { Bundle, ChatTemplates } from "../../types.ts";
import type { Model, ModelConfig, Tokenizer } from "./library.ts";

const VERBATIM = { skip_special_tokens: false, clean_up_tokenization_spaces: false };

export function describeTokenizer(
  tokenizer: Tokenizer,
  modelId: string,
  logitCount?: number,
): ModelTokenizer {
  let knownCount = 0;
  for (const id of tokenizer.get_vocab().values()) knownCount = Math.max(knownCount, id + 1);
  const decode = (ids: number[]) => tokenizer.decode(ids, VERBATIM);
  return {
    modelId,
    logitCount: logitCount ?? knownCount,
    knownCount,
    encode: (text) => tokenizer.encode(text, { add_special_tokens: false }),
    decode,
    idToToken: (id) => (tokenizer._tokenizer ? (tokenizer._tokenizer.id_to_token(id) ?? "") : decode([id])),
    isControl: (id) => tokenizer.decode([id], { ...VERBATIM, skip_special_tokens: true }) === "",
    templates: withSpecialTokens(
      templatesOf(tokenizer.chat_template, "the tokenizer's chat_template"),
      tokenizer,
    ),
  };
}

/** A model that also takes images or sound keeps its language model's fields in a section, which can nest. */
export function languageConfig(config: ModelConfig): ModelConfig {
  const section = config.thinker_config ?? config.text_config ?? config.language_config ?? config.phi_config;
  return section ? { ...config, ...languageConfig(section) } : config;
}

export function withSpecialTokens(
  templates: ChatTemplates["templates"] | undefined,
  { config, _tokenizerJSON }: Tokenizer,
): ChatTemplates | null {
  return templates ? { templates, special_tokens: specialTokensIn({ ..._tokenizerJSON }, config) } : null;
}

export async function bundleOf(
  model: Model,
  tokenizer: Tokenizer,
  modelId: string,
  chatTemplate?: ChatTemplates["templates"],
): Promise<Bundle> {
  if (!tokenizer._tokenizerJSON) {
    throw new WebConstrainError(
      "no-bundle",
      "This version of Transformers.js does not keep its tokenizer's file. " +
        "Run `webconstrain package` on the model, and pass { bundle }.",
    );
  }
  const config = languageConfig(model.config);
  return bundleFromTokenizer({
    tokenizer: tokenizer._tokenizerJSON,
    tokenizerConfig: tokenizer.config,
    chatTemplate,
    eosTokenIds: [model.generation_config, model.config, config].flatMap((each) => each?.eos_token_id ?? []),
    vocabSize: config.vocab_size,
    model: modelId,
  });
}
