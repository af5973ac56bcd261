/** What a Transformers.js model and its tokenizer say about their vocabulary and their chat template. */

import type { ModelVocabulary } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import type { Bundle, ChatTemplates } from "../../types.ts";
import type { Model, Tokenizer } from "./library.ts";

const VERBATIM = { skip_special_tokens: false, clean_up_tokenization_spaces: false };

export function vocabularyOf(tokenizer: Tokenizer, modelId: string, logitCount?: number): ModelVocabulary {
  let knownCount = 0;
  for (const id of tokenizer.get_vocab().values()) knownCount = Math.max(knownCount, id + 1);
  const decode = (ids: number[]) => tokenizer.decode(ids, VERBATIM);
  return {
    modelId,
    logitCount: logitCount ?? knownCount,
    knownCount,
    decode,
    idToToken: (id) => tokenizer._tokenizer?.id_to_token(id) ?? decode([id]),
  };
}

/** For a bundle that carries none. */
export function templatesOf({ chat_template: template, config }: Tokenizer): ChatTemplates | null {
  if (!template) return null;
  const tokens = Object.entries(config).flatMap(([name, token]) => {
    const text = Object(token).content ?? token;
    return name.endsWith("_token") && typeof text === "string" ? [[name, text]] : [];
  });
  return {
    templates: typeof template === "string" ? { default: template } : { ...template },
    special_tokens: Object.fromEntries(tokens),
  };
}

export async function bundleOf(_model: Model, _tokenizer: Tokenizer, modelId: string): Promise<Bundle> {
  throw new WebConstrainError(
    "no-bundle",
    `Run \`webconstrain package\` on ${modelId}, and pass { bundle }.`,
  );
}
