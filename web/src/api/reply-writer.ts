/** Writes the reply to one chat request, whole or as chunks, with a generation for each of its choices. */

import { invalidRequest } from "../chat/errors.ts";
import { type ChatRequest, SAMPLING_FIELDS } from "../chat/request.ts";
import type { FittedTurn } from "../decode/fit.ts";
import { Generation, type RunningModel } from "../decode/generation.ts";
import type { Sampler, SamplingSettings } from "../decode/host.ts";
import { Deltas, wholeChoice } from "./choices.ts";
import type { Choice, Chunk, Completion, ReplyHeader } from "./types.ts";
import { UsageMeter } from "./usage.ts";

const MAX_CHOICES = 128;

export class ReplyWriter {
  readonly meter = new UsageMeter();
  readonly #sampling: SamplingSettings;
  readonly #nextSampler: () => Sampler;
  readonly #header: ReplyHeader;

  /** Throws if the request's sampling options are faulty. */
  constructor(
    private readonly model: RunningModel,
    private readonly request: ChatRequest,
    private readonly signal: AbortSignal,
  ) {
    const choiceCount = request.n ?? 1;
    if (!Number.isInteger(choiceCount) || choiceCount < 1 || choiceCount > MAX_CHOICES) {
      throw invalidRequest("/n", `n must be a whole number from 1 to ${MAX_CHOICES}.`);
    }
    const fields = Object.fromEntries(SAMPLING_FIELDS.map((name) => [name, request[name]]));
    this.#sampling = { ...fields, choiceCount, timesSteps: !!request.extra_body?.enable_latency_breakdown };
    this.#nextSampler = model.host.sampling(this.#sampling);
    const id = `chatcmpl-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
    this.#header = { id, model: model.host.modelId, created: Math.floor(Date.now() / 1000) };
  }

  async whole(fitted: FittedTurn): Promise<Completion> {
    const choices: Choice[] = [];
    for (const [index, generation] of this.#generations(fitted)) {
      while (this.#goesOn(generation)) await this.#step(generation);
      choices.push(wholeChoice(index, generation));
    }
    return { ...this.#header, object: "chat.completion", choices, usage: this.meter.usage(fitted) };
  }

  async *chunks(fitted: FittedTurn): AsyncGenerator<Chunk> {
    const header = { ...this.#header, object: "chat.completion.chunk" } as const;
    for (const [index, generation] of this.#generations(fitted)) {
      const deltas = new Deltas(index, generation);
      while (this.#goesOn(generation)) {
        await this.#step(generation);
        yield { ...header, choices: [deltas.next()] };
      }
      for (const choice of deltas.last()) yield { ...header, choices: [choice] };
    }
    if (this.request.stream_options?.include_usage)
      yield { ...header, choices: [], usage: this.meter.usage(fitted) };
  }

  *#generations(fitted: FittedTurn): Generator<[index: number, Generation]> {
    for (let index = 0; index < this.#sampling.choiceCount; index++) {
      this.signal.throwIfAborted();
      const generation = new Generation(this.model, fitted, this.#sampling, this.#nextSampler());
      this.meter.add(generation);
      if (!this.model.interruption.signal.aborted) generation.begin(fitted.settings.reusePrompt || index > 0);
      yield [index, generation];
    }
  }

  #goesOn({ decoder }: Generation): boolean {
    return !decoder.finishReason && !this.model.interruption.signal.aborted;
  }

  /** An interruption while the prompt is read ends the reply as a later one does. */
  async #step(generation: Generation): Promise<void> {
    await this.meter.step(generation, this.signal).catch((error) => {
      if (error !== this.model.interruption.signal.reason) throw error;
    });
  }
}
