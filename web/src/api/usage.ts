/** Counts a request's tokens and times its phases. */

import type { FittedTurn } from "../decode/fit.ts";
import type { Generation } from "../decode/generation.ts";
import { sizeOf } from "../decode/host.ts";
import type { Usage } from "./types.ts";

const seconds = () => performance.now() / 1000;

export class UsageMeter {
  readonly #received = seconds();
  readonly #generations: Generation[] = [];
  #compilingSeconds = 0;
  #prefillSeconds = 0;
  #decodeSeconds = 0;
  /** Tokens that came after their choice's first pass. */
  #decodedCount = 0;

  compiled(): void {
    this.#compilingSeconds = seconds() - this.#received;
  }

  add(generation: Generation): void {
    this.#generations.push(generation);
  }

  /** Runs a step of the generation. Its first one reads the prompt. */
  async step(generation: Generation, signal: AbortSignal): Promise<void> {
    const { tokens } = generation.decoder;
    const [began, isFirst, countBefore] = [seconds(), generation.passCount === 0, tokens.length];
    await generation.step(signal);
    if (isFirst) this.#prefillSeconds += seconds() - began;
    else {
      this.#decodeSeconds += seconds() - began;
      this.#decodedCount += tokens.length - countBefore;
    }
  }

  usage({ turn, prompt }: FittedTurn): Usage {
    const promptSize = sizeOf(prompt);
    const sum = (of: (generation: Generation) => number) =>
      this.#generations.reduce((total, generation) => total + of(generation), 0);
    const per = (amount: number, unit: number) => (unit > 0 ? amount / unit : 0);
    const written = sum(({ decoder }) => decoder.tokens.length);
    const cached = this.#generations[0]?.cachedCount ?? 0;
    return {
      prompt_tokens: promptSize,
      completion_tokens: written,
      total_tokens: promptSize + written,
      prompt_tokens_details: { cached_tokens: cached },
      extra: {
        e2e_latency_s: seconds() - this.#received,
        prefill_tokens_per_s: per(promptSize - cached, this.#prefillSeconds),
        decode_tokens_per_s: per(this.#decodedCount, this.#decodeSeconds),
        time_to_first_token_s: this.#prefillSeconds,
        time_per_output_token_s: per(this.#decodeSeconds, this.#decodedCount),
        ...this.#generations.at(-1)?.sampler.extra,
        ...(turn.grammar && {
          grammar_init_s: this.#compilingSeconds,
          grammar_per_token_s: per(
            sum(({ matchingSeconds }) => matchingSeconds),
            written,
          ),
        }),
      },
    };
  }
}
