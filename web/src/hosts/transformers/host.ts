/** A Transformers.js model and its tokenizer, as decoding sees them. */

import type { ChatRequest } from "../../chat/request.ts";
import type { Prompt } from "../../chat/turn.ts";
import type { Abilities, Host, Input, Logits, Sampler } from "../../decode/host.ts";
import { encodePieces } from "../../decode/prompt-tokens.ts";
import type { Bundle } from "../../types.ts";
import type { GenerationConfig, Tokenizer } from "./library.ts";
import { CpuSampler, seededRandom } from "./sampler.ts";
import { samplingOf } from "./sampling-options.ts";
import type { Sequence } from "./sequence.ts";

/** A model that loops would take many minutes to fill its context window on a CPU. */
const DEFAULT_MAX_TOKENS = 1024;

export interface HostParts {
  modelId: string;
  bundle: Bundle;
  tokenizer: Tokenizer;
  sequence: Sequence;
  config: GenerationConfig;
  contextWindow: number;
}

export class TransformersHost implements Host {
  readonly modelId: string;
  readonly bundle: Bundle;
  readonly contextWindow: number;
  readonly defaultMaxTokens: number;
  readonly #parts: HostParts;

  constructor(parts: HostParts) {
    this.modelId = parts.modelId;
    this.bundle = parts.bundle;
    this.contextWindow = parts.contextWindow;
    this.defaultMaxTokens = parts.config.max_new_tokens ?? DEFAULT_MAX_TOKENS;
    this.#parts = parts;
  }

  get abilities(): Abilities {
    const { rewinds, checksDrafts } = this.#parts.sequence;
    return { jumps: true, rewinds, drafts: checksDrafts };
  }

  encode(text: string): number[] {
    return this.#parts.tokenizer.encode(text, { add_special_tokens: false });
  }

  async encodePrompt(prompt: Prompt): Promise<number[]> {
    return encodePieces(this.bundle, (text) => this.encode(text), "pieces" in prompt ? prompt.pieces : []);
  }

  reuse(inputs: readonly Input[]): number {
    const { sequence } = this.#parts;
    let shared = 0;
    while (shared < inputs.length && inputs[shared] === sequence.tokens[shared]) shared++;
    const cached = sequence.truncate(shared);
    // The caller feeds what the cache lacks, so those tokens leave the sequence too.
    return sequence.truncate(cached);
  }

  cut(count: number): void {
    const { sequence } = this.#parts;
    sequence.truncate(sequence.tokens.length - count);
  }

  async forward(inputs: readonly Input[], rows: number, signal: AbortSignal): Promise<Logits[]> {
    const logits = await this.#parts.sequence.forward(inputs as number[], rows, signal);
    return logits.map((row) => ({ read: async () => row }));
  }

  sampling(request: ChatRequest): () => Sampler {
    const options = samplingOf(request, this.#parts.config, this.bundle.vocabSize);
    const random = seededRandom(options.seed);
    return () => new CpuSampler(this.bundle, options, random);
  }
}
