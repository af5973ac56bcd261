/** Takes chat requests through one model: plans each, waits for its turn, generates, and shapes the reply. */

import { invalidRequest } from "../chat/errors.ts";
import { type Settings, withOptions } from "../chat/options.ts";
import type { Planner } from "../chat/planner.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { HitRates } from "../decode/drafter.ts";
import { type Experience, Generation, type Job } from "../decode/generation.ts";
import type { Host, Sampler } from "../decode/host.ts";
import { checkMaxTokens, fitJob } from "../decode/job.ts";
import { labelProbabilities } from "../decode/labels.ts";
import { PassCosts } from "../decode/pass-costs.ts";
import { WebConstrainError } from "../errors.ts";
import { Deltas, wholeChoice } from "./choices.ts";
import { labelsOf, scoredChoice } from "./labels.ts";
import type { Queue } from "./queue.ts";
import { abortable, signalOf, unlessAborted } from "./signals.ts";
import type { Choice, Chunk, Completion, Envelope, Reply } from "./types.ts";
import { UsageMeter } from "./usage.ts";
import { Warnings } from "./warnings.ts";

const MAX_CHOICES = 128;

/** One request, from its planning to its reply. */
interface Run {
  request: ChatRequest;
  settings: Settings;
  turn: Turn;
  signal: AbortSignal;
  choiceCount: number;
  nextSampler(): Sampler;
  meter: UsageMeter;
  envelope: Envelope;
}

export class Runner {
  readonly #host: Host;
  readonly #planner: Planner;
  readonly #queue: Queue;
  readonly #experience: Experience = { costs: new PassCosts(), rates: new HitRates() };
  readonly #warnings = new Warnings();
  #isInterrupted = false;

  constructor(host: Host, planner: Planner, queue: Queue) {
    this.#host = host;
    this.#planner = planner;
    this.#queue = queue;
  }

  /** A whole reply joins the queue at this call. A stream does at its first read, so one never read holds nothing. */
  async complete(request: ChatRequest, defaults: Settings): Promise<Reply> {
    if (Object(request) !== request)
      throw invalidRequest("", "A request is an object, such as { messages }.");
    const signal = signalOf(request);
    signal?.throwIfAborted();
    const planned = this.#plan(request, defaults, signal ?? new AbortController().signal);
    if (request.stream) return abortable(this.#chunks(await unlessAborted(planned, signal)), signal);
    const reply = this.#takeTurn().then((release) =>
      planned.then((run) => this.#completion(run)).finally(release),
    );
    // A faulty request is refused without waiting for its turn.
    return unlessAborted(Promise.all([reply, planned]), signal).then(([completion]) => completion);
  }

  /** Ends the running request: a text with the finish reason "abort", and a choice of a label with an error. */
  interrupt(): void {
    this.#isInterrupted = true;
  }

  async #takeTurn(): Promise<() => void> {
    const release = await this.#queue.acquire();
    this.#isInterrupted = false;
    return release;
  }

  async #plan(request: ChatRequest, defaults: Settings, signal: AbortSignal): Promise<Run> {
    const meter = new UsageMeter();
    if (request.constraint) {
      throw invalidRequest(
        "/constraint",
        "The engine takes no constraint field. Call chat(engine, request).",
      );
    }
    const choiceCount = request.n ?? 1;
    if (!Number.isInteger(choiceCount) || choiceCount < 1 || choiceCount > MAX_CHOICES) {
      throw invalidRequest("/n", `n must be a whole number from 1 to ${MAX_CHOICES}.`);
    }
    const settings = withOptions(defaults, request.extra_body?.webconstrain);
    const nextSampler = this.#host.sampling(request);
    const turn = await this.#planner.plan(request, settings);
    checkMaxTokens(request, settings, turn);
    meter.planned();
    this.#warnings.show(turn.findings);
    const id = `chatcmpl-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
    const envelope = { id, model: this.#host.modelId, created: Math.floor(Date.now() / 1000) };
    return { request, settings, turn, signal, choiceCount, nextSampler, meter, envelope };
  }

  async #completion(run: Run): Promise<Completion> {
    const { request, signal, meter, envelope } = run;
    const job = await this.#fit(run);
    const labels = labelsOf(request);
    const choices: Choice[] = [];
    if (labels) {
      const probabilities = await labelProbabilities(
        this.#host,
        job,
        labels,
        signal,
        () => this.#isInterrupted,
      );
      if (!probabilities) throw new WebConstrainError("unfinished", "The choice of a label was interrupted.");
      choices.push(scoredChoice(labels, probabilities));
    }
    while (choices.length < run.choiceCount) {
      const [generation, passes] = this.#generate(run, job, choices.length);
      for await (const _ of passes);
      choices.push(wholeChoice(choices.length, job, generation));
    }
    return { ...envelope, object: "chat.completion", choices, usage: meter.usage(job) };
  }

  async *#chunks(run: Run): AsyncGenerator<Chunk> {
    const { request, meter } = run;
    const envelope = { ...run.envelope, object: "chat.completion.chunk" } as const;
    const closing: Chunk[] = [];
    const release = await this.#takeTurn();
    try {
      const job = await this.#fit(run);
      for (let index = 0; index < run.choiceCount; index++) {
        yield* closing.splice(0);
        const [generation, passes] = this.#generate(run, job, index);
        const deltas = new Deltas(index, job, generation);
        for await (const _ of passes) yield { ...envelope, choices: [deltas.next()] };
        for (const choice of deltas.last()) closing.push({ ...envelope, choices: [choice] });
      }
      if (request.stream_options?.include_usage)
        closing.push({ ...envelope, choices: [], usage: meter.usage(job) });
    } finally {
      release();
    }
    // The engine is free by now, since an app may await its next request on seeing the finish reason.
    yield* closing;
  }

  #fit({ request, settings, turn, signal }: Run): Promise<Job> {
    signal.throwIfAborted();
    const withoutInstructions = () => this.#planner.plan(request, { ...settings, instructions: false });
    return fitJob(this.#host, request, settings, turn, withoutInstructions);
  }

  #generate(run: Run, job: Job, index: number): [Generation, AsyncIterable<void>] {
    const { signal, meter } = run;
    signal.throwIfAborted();
    const generation = new Generation(this.#host, job, run.nextSampler(), this.#experience);
    const passes = generation.passes(signal, job.settings.reusePrompt || index > 0);
    return [generation, meter.time(generation, this.#untilInterrupted(passes))];
  }

  async *#untilInterrupted(passes: AsyncGenerator<void>): AsyncGenerator<void> {
    while (!this.#isInterrupted && !(await passes.next()).done) yield;
  }
}
