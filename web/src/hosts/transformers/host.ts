/** A Transformers.js model and its tokenizer, as decoding sees them. */

import type { Host, HostStore } from "../../decode/host.ts";
import { encodePieces } from "../../decode/prompt-tokens.ts";
import type { Bundle } from "../../types.ts";
import type { Model, Tokenizer } from "./library.ts";
import { createQueue } from "./queue.ts";
import { CpuSampler, seededRandom } from "./sampler.ts";
import { samplingOf } from "./sampling-options.ts";
import type { Sequence } from "./sequence.ts";
import { describeTokenizer, languageConfig } from "./vocabulary.ts";

/** A model that loops would take many minutes to fill its context window on a CPU. */
export const DEFAULT_MAX_TOKENS = 1024;

export interface HostParts {
  modelId: string;
  bundle: Bundle;
  model: Model;
  tokenizer: Tokenizer;
  sequence: Sequence;
  store?: HostStore;
  contextWindow?: number;
}

export function transformersHost({
  modelId,
  bundle,
  model,
  tokenizer,
  sequence,
  store,
  contextWindow,
}: HostParts): Host {
  const config = languageConfig(model.config);
  const generationConfig = model.generation_config ?? {};
  const encode = (text: string) => tokenizer.encode(text, { add_special_tokens: false });
  return {
    modelId,
    bundle,
    tokenizer: describeTokenizer(
      tokenizer,
      config._name_or_path || `this ${config.model_type} model`,
      config.vocab_size,
    ),
    prompting: {},
    contextWindow: contextWindow ?? config.max_position_embeddings ?? config.n_positions ?? Infinity,
    defaultMaxTokens: generationConfig.max_new_tokens ?? DEFAULT_MAX_TOKENS,
    get abilities() {
      return {
        jumps: true,
        rewinds: sequence.rewinds,
        drafts: sequence.checksDrafts,
        topK: true,
        media: false,
      };
    },
    cache: sequence,
    store,
    acquire: createQueue(),
    encode,
    encodePrompt: async (prompt) => encodePieces(bundle, encode, "pieces" in prompt ? prompt.pieces : []),
    sampling(settings) {
      const options = samplingOf(settings, generationConfig, bundle.vocabSize);
      const random = seededRandom(options.seed);
      return () => new CpuSampler(bundle, options, random);
    },
  };
}
