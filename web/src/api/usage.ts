/** Counts a request's tokens and times its phases. */

import type { Generation, Job } from "../decode/generation.ts";
import type { Usage } from "./types.ts";

const seconds = () => performance.now() / 1000;

export class UsageMeter {
  readonly #received = seconds();
  readonly #generations: Generation[] = [];
  #planningSeconds = 0;
  #prefillSeconds = 0;
  #decodeSeconds = 0;
  /** Tokens that came after their choice's first pass. */
  #decodedCount = 0;

  planned(): void {
    this.#planningSeconds = seconds() - this.#received;
  }

  /** Times the passes, but not the pauses in which a stream waits to be read. */
  async *time(generation: Generation, passes: AsyncIterable<void>): AsyncGenerator<void> {
    const { tokens } = generation.decoder;
    this.#generations.push(generation);
    let resumed = seconds();
    let counted: number | undefined;
    for await (const _ of passes) {
      if (counted === undefined) this.#prefillSeconds += seconds() - resumed;
      else this.#decodeSeconds += seconds() - resumed;
      this.#decodedCount += tokens.length - (counted ?? tokens.length);
      counted = tokens.length;
      yield;
      resumed = seconds();
    }
  }

  usage({ turn, promptSize }: Job): Usage {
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
        ...this.#generations.at(-1)?.hostUsage,
        ...(turn.grammar && {
          grammar_init_s: this.#planningSeconds,
          grammar_per_token_s: per(
            sum(({ matchingSeconds }) => matchingSeconds),
            written,
          ),
        }),
      },
    };
  }
}
