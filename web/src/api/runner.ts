/** An engine's work on one model, whatever its host: makes a turn of each task, waits for the model, and runs it. */

import { nextTask } from "../bundle/slices.ts";
import { type AnswerConstraint, constraintOf } from "../chat/constraint.ts";
import { invalidRequest } from "../chat/errors.ts";
import { withOptions } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import { TurnBuilder } from "../chat/turn-builder.ts";
import { HitRates } from "../decode/drafter.ts";
import { checkMaxTokens, type FittedTurn, fitTurn } from "../decode/fit.ts";
import { Generation, type RunningModel } from "../decode/generation.ts";
import type { Host, SamplingSettings } from "../decode/host.ts";
import { labelProbabilities } from "../decode/labels.ts";
import { ModelCache } from "../decode/model-cache.ts";
import { PassCosts } from "../decode/pass-costs.ts";
import { refuseLongMessages } from "../decode/prompt-size.ts";
import { checkTokenizer, checkTokenizerSample } from "../decode/tokenizer-check.ts";
import { WebConstrainError } from "../errors.ts";
import { warm } from "../matcher/warm.ts";
import { Deltas, wholeChoice } from "./choices.ts";
import type { EngineSettings } from "./engine-options.ts";
import type { Results, Task } from "./jobs.ts";
import type { Choice, Chunk, Reply, ReplyHeader } from "./types.ts";
import { UsageMeter } from "./usage.ts";

const MAX_CHOICES = 128;

/** The last step before a task runs, which only the holder of the model may take. */
type Fit = () => Promise<FittedTurn>;

export class Runner {
  /** Comparing every token of a bundle with the tokenizer's takes long. No task ends before that is done. */
  readonly verified: Promise<void>;

  readonly #model: RunningModel;
  readonly #settings: EngineSettings;
  readonly #turns: TurnBuilder;
  /** One-time work, done in slices, which the first request would otherwise do in one long task. */
  readonly #prepared: Promise<unknown>;
  #isInterrupted = false;

  /** Throws if a sample of the tokens shows that the bundle is another model's. */
  constructor(host: Host, settings: EngineSettings, bundleOrigin: "given" | "made from the tokenizer") {
    const { bundle, tokenizer } = host;
    checkTokenizerSample(tokenizer, bundle);
    this.#model = { host, cache: new ModelCache(host.cache), costs: new PassCosts(), rates: new HitRates() };
    this.#settings = settings;
    this.#turns = new TurnBuilder(bundle, host.prompting);
    // A broken chat template is reported by the requests that need it.
    this.#prepared = Promise.allSettled([warm(bundle), nextTask().then(() => this.#turns.canThink())]);
    const isGiven = bundleOrigin === "given";
    this.verified = this.#prepared.then(() => (isGiven ? checkTokenizer(tokenizer, bundle) : undefined));
    this.verified.catch(() => {});
    // The packager has shown a given bundle's warnings to its maker.
    for (const warning of isGiven ? [] : bundle.manifest.warnings) settings.warn({ ...warning, path: "" });
  }

  /** A task joins the queue at this call. A stream does at its first read, so one that is never read holds nothing. */
  async perform(task: Task, signal: AbortSignal): Promise<Results[Task["kind"]]> {
    switch (task.kind) {
      case "chat":
        return this.#chat(task.request, signal);
      case "choose":
        return this.#choose(task.request, task.labels, signal);
      case "describe": {
        const { topK, media } = this.#model.host.abilities;
        return { thinks: await this.#turns.canThink(), takesTopK: topK, takesMedia: media };
      }
      case "reset":
        return this.#whenFree(this.#prepared, async () => void this.#model.cache.keepStartOf([]));
      case "interrupt":
        return this.#interrupt();
    }
  }

  async #chat(request: ChatRequest, signal: AbortSignal): Promise<Reply> {
    const { host } = this.#model;
    const meter = new UsageMeter();
    const sampling = samplingOf(request);
    const nextSampler = host.sampling(sampling);
    const ready = this.#prepare(request, constraintOf(request), signal).finally(() => meter.compiled());
    const header = headerOf(host.modelId);
    const write = (fitted: FittedTurn, index: number) => {
      const generation = new Generation(this.#model, fitted, sampling, nextSampler());
      const reusesPrompt = fitted.settings.reusePrompt || index > 0;
      return { generation, steps: this.#steps(generation, reusesPrompt, meter, signal) };
    };

    if (!request.stream) {
      return this.#whenFree(ready, async (fit) => {
        const fitted = await fit();
        const choices: Choice[] = [];
        while (choices.length < sampling.choiceCount) {
          const { generation, steps } = write(fitted, choices.length);
          for await (const _ of steps);
          choices.push(wholeChoice(choices.length, generation));
        }
        return { ...header, object: "chat.completion", choices, usage: meter.usage(fitted) } as const;
      });
    }

    const fit = await ready;
    const chunk = (choices: Chunk["choices"]): Chunk => ({
      ...header,
      object: "chat.completion.chunk",
      choices,
    });
    return async function* (this: Runner) {
      const release = await this.#acquire();
      try {
        const fitted = await fit();
        for (let index = 0; index < sampling.choiceCount; index++) {
          const { generation, steps } = write(fitted, index);
          const deltas = new Deltas(index, generation);
          for await (const _ of steps) yield chunk([deltas.next()]);
          await this.verified;
          for (const choice of deltas.last()) yield chunk([choice]);
        }
        if (request.stream_options?.include_usage) yield { ...chunk([]), usage: meter.usage(fitted) };
      } finally {
        release();
      }
    }.call(this);
  }

  async #choose(request: ChatRequest, labels: readonly string[], signal: AbortSignal): Promise<number[]> {
    const unlimited = { ...request, max_tokens: undefined, max_completion_tokens: undefined };
    return this.#whenFree(this.#prepare(unlimited, { labels }, signal), async (fit) => {
      return labelProbabilities(this.#model, await fit(), labels, signal, () => {
        if (this.#isInterrupted)
          throw new WebConstrainError("unfinished", "The choice of a label was interrupted.");
      });
    });
  }

  /** All that needs no model, so that a faulty request is refused without waiting for it. */
  async #prepare(
    request: ChatRequest,
    constraint: AnswerConstraint | undefined,
    signal: AbortSignal,
  ): Promise<Fit> {
    const { host } = this.#model;
    const settings = withOptions(this.#settings.defaults, request.extra_body?.webconstrain);
    refuseLongMessages(host, request, constraint !== undefined || Boolean(request.tools?.length));
    await this.#prepared;
    const turn = await this.#turns.build(request, settings, constraint);
    checkMaxTokens(turn, settings.decode);
    for (const finding of turn.findings) if (finding.level === "warning") this.#settings.warn(finding);
    return () => fitTurn(host, turn, settings.decode, signal);
  }

  /** Takes its place in the queue now, and gives it up as soon as `ready` fails. */
  async #whenFree<Ready, Result>(
    ready: Promise<Ready>,
    run: (ready: Ready) => Promise<Result>,
  ): Promise<Result> {
    const running = this.#acquire().then((release) => ready.then(run).finally(release));
    const [result] = await Promise.all([running, ready, this.verified]);
    return result;
  }

  async #acquire(): Promise<() => void> {
    const release = await this.#model.host.acquire(() => this.#interrupt());
    this.#isInterrupted = false;
    return release;
  }

  /** Ends the running task: a text with the finish reason "abort", and a choice of a label with an error. */
  #interrupt(): undefined {
    this.#isInterrupted = true;
  }

  /** Pauses after each step. */
  async *#steps(generation: Generation, reusesPrompt: boolean, meter: UsageMeter, signal: AbortSignal) {
    signal.throwIfAborted();
    meter.add(generation);
    if (!this.#isInterrupted) generation.begin(reusesPrompt);
    while (!this.#isInterrupted && !generation.decoder.finishReason)
      yield await meter.step(generation, signal);
  }
}

function samplingOf(request: ChatRequest): SamplingSettings {
  const choiceCount = request.n ?? 1;
  if (!Number.isInteger(choiceCount) || choiceCount < 1 || choiceCount > MAX_CHOICES) {
    throw invalidRequest("/n", `n must be a whole number from 1 to ${MAX_CHOICES}.`);
  }
  const { temperature, top_p, top_k, seed, logit_bias, logprobs, top_logprobs } = request;
  const { frequency_penalty, presence_penalty, repetition_penalty } = request;
  const timesSteps = Boolean(request.extra_body?.enable_latency_breakdown);
  const penalties = { frequency_penalty, presence_penalty, repetition_penalty };
  return {
    temperature,
    top_p,
    top_k,
    seed,
    logit_bias,
    logprobs,
    top_logprobs,
    ...penalties,
    choiceCount,
    timesSteps,
  };
}

function headerOf(model: string): ReplyHeader {
  const id = `chatcmpl-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  return { id, model, created: Math.floor(Date.now() / 1000) };
}
