/** An engine's work on one model, whatever its host: makes a turn of each task, waits for the model, and runs it. */

import { nextTask } from "../bundle/slices.ts";
import { type AnswerConstraint, constraintOf } from "../chat/constraint.ts";
import { refuseUnreadFields } from "../chat/fields.ts";
import type { LabelSet } from "../chat/labels.ts";
import { toolsOf } from "../chat/offer.ts";
import { type Settings, withOptions } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { TurnBuilder } from "../chat/turn-builder.ts";
import { HitRates } from "../decode/drafter.ts";
import { checkMaxTokens, type FittedTurn } from "../decode/fit.ts";
import { fitWithExamples } from "../decode/fit-examples.ts";
import type { RunningModel } from "../decode/generation.ts";
import type { Host, Input } from "../decode/host.ts";
import { ModelCache } from "../decode/model-cache.ts";
import { PassCosts } from "../decode/pass-costs.ts";
import { refuseLongMessages } from "../decode/prompt-size.ts";
import { checkTokenizer, checkTokenizerSample } from "../decode/tokenizer-check.ts";
import { WebConstrainError } from "../errors.ts";
import { indexTokens } from "../matcher/bundle-tables.ts";
import { Chooser } from "./chooser.ts";
import type { EngineSettings } from "./engine-options.ts";
import { unlessAborted } from "./job-client.ts";
import type { Results, Task, TaskContext } from "./jobs.ts";
import { beforeConversation, promptStart } from "./prompt-start.ts";
import { ReplyWriter } from "./reply-writer.ts";
import type { Chunk, Reply } from "./types.ts";

/** The last step before a task runs, which only the holder of the model may take. */
type Fit = () => Promise<FittedTurn>;

export class Runner {
  /** Comparing every token of a bundle with the tokenizer's takes long. No task ends before that is done. */
  readonly verified: Promise<void>;

  readonly #model: RunningModel;
  readonly #settings: EngineSettings;
  readonly #turns: TurnBuilder;
  readonly #chooser: Chooser;
  /** One-time work, done in slices, which the first request would otherwise do in one long task. */
  readonly #prepared: Promise<unknown>;
  #mismatch?: unknown;
  /** The end of the latest `warm`. Two that took turns would each drop what the other has read. */
  #warmed: Promise<unknown> = Promise.resolve();

  /** Throws if a sample of the tokens shows that the bundle is another model's. */
  constructor(host: Host, settings: EngineSettings, bundleOrigin: "given" | "made from the tokenizer") {
    const { bundle, tokenizer } = host;
    checkTokenizerSample(tokenizer, bundle);
    this.#model = {
      host,
      cache: new ModelCache(host.cache),
      costs: new PassCosts(),
      rates: new HitRates(),
      interruption: new AbortController(),
    };
    this.#chooser = new Chooser(this.#model);
    this.#settings = settings;
    this.#turns = new TurnBuilder(bundle, { ...host.prompting, embedder: settings.embedder });
    // A broken chat template is reported by the requests that need it.
    this.#prepared = Promise.allSettled([indexTokens(bundle), nextTask().then(() => this.#turns.canThink())]);
    const isGiven = bundleOrigin === "given";
    this.verified = this.#prepared.then(() => (isGiven ? checkTokenizer(tokenizer, bundle) : undefined));
    this.verified.catch((error) => {
      this.#mismatch = error;
    });
    // The packager has shown a given bundle's warnings to its maker.
    for (const warning of isGiven ? [] : bundle.manifest.warnings) settings.warn({ ...warning, path: "" });
  }

  /** A task joins the queue at this call. A stream does at its first read, so one that is never read holds nothing. */
  async perform(task: Task, given: TaskContext): Promise<Results[Task["kind"]]> {
    const context = { ...given, onProgress: given.onProgress ?? this.#settings.onPromptProgress };
    switch (task.kind) {
      case "chat":
        return this.#chat(task.request, context);
      case "choose":
        return this.#choose(task.request, task.set, context);
      case "warm":
        return this.#warm(task.request, context);
      case "describe": {
        const { topK, media } = this.#model.host.abilities;
        return { thinks: await this.#turns.canThink(), takesTopK: topK, takesMedia: media };
      }
      case "reset":
        return this.#whenFree(this.#prepared, context, async () => void this.#model.cache.clear());
      case "interrupt":
        return this.#interrupt();
    }
  }

  async #chat(request: ChatRequest, context: TaskContext): Promise<Reply> {
    const writer = new ReplyWriter(this.#model, request, context.signal);
    const ready = this.#prepare(request, context.signal).finally(() => writer.meter.compiled());
    if (request.stream) return this.#stream(writer, await ready, context);
    return this.#whenFree(ready, context, async (fit) => writer.whole(await fit()));
  }

  async *#stream(writer: ReplyWriter, fit: Fit, context: TaskContext): AsyncGenerator<Chunk> {
    const release = await this.#acquire(context);
    try {
      for await (const chunk of writer.chunks(await fit())) {
        if (chunk.choices[0]?.finish_reason) await this.verified;
        yield chunk;
      }
    } finally {
      release();
    }
  }

  async #choose(given: ChatRequest, set: LabelSet, context: TaskContext): Promise<number[]> {
    const { signal } = context;
    const request = {
      ...given,
      max_tokens: undefined,
      max_completion_tokens: undefined,
      max_new_tokens: undefined,
    };
    const settings = this.#settingsOf(request);
    const pool = this.#turns.pools.of(settings.prompt.examples);
    const turnOf = (each: ChatRequest, own: Settings) => this.#turnOf(each, own, set);
    const ready = this.#chooser.prepare({ set, request, settings, pool, turnOf, signal });
    return this.#whenFree(unlessAborted(ready, signal), context, async (run) => {
      await this.#beforeReading(settings, await this.#toStore(request, settings, set, signal));
      return run();
    });
  }

  async #warm(request: ChatRequest, context: TaskContext): Promise<undefined> {
    const { signal } = context;
    const { host, cache } = this.#model;
    const constraint = constraintOf(request);
    const settings = this.#settingsOf(request);
    const ready = unlessAborted(this.#startOf(request, settings, constraint, signal), signal);
    const [start, toStore] = await this.#whenFree(ready, context, async (fit) => [
      await fit(),
      await this.#toStore(request, settings, constraint, signal),
    ]);
    if (!settings.decode.reusePrompt) return;
    const step = async (readCount: number) => {
      // `interruptGenerate` is meant for a reply.
      cache.watch({ onProgress: context.onProgress });
      await this.#beforeReading(settings, toStore);
      if (host.store?.conversations) await host.store.keep(start);
      return cache.readAhead(start, readCount, signal);
    };
    const reading = this.#warmed.then(async () => {
      let readCount: number | undefined = 0;
      while (readCount !== undefined)
        readCount = await this.#whenFree(ready, context, () => step(readCount ?? 0));
    });
    this.#warmed = reading.catch(() => {});
    await reading;
  }

  async #prepare(request: ChatRequest, signal: AbortSignal): Promise<Fit> {
    const constraint = constraintOf(request);
    const settings = this.#settingsOf(request);
    const turn = await unlessAborted(this.#turnOf(request, settings, constraint), signal);
    return async () => {
      const fitted = await fitWithExamples(this.#model.host, turn, settings.decode, signal);
      await this.#beforeReading(settings, await this.#toStore(request, settings, constraint, signal));
      return fitted;
    };
  }

  /** What the model's holder does before it reads. */
  async #beforeReading(settings: Settings, toStore: Input[]): Promise<void> {
    const { store, cache } = this.#model.host;
    cache.pacer.isOn = settings.decode.drafts;
    await store?.keep(toStore);
  }

  /** For the model's holder. It is found without the conversation, so no word of that can be stored. */
  async #toStore(
    request: ChatRequest,
    settings: Settings,
    constraint: AnswerConstraint | undefined,
    signal: AbortSignal,
  ): Promise<Input[]> {
    if (!this.#model.host.store || !settings.decode.reusePrompt) return [];
    const finding = this.#startOf(beforeConversation(request), settings, constraint, signal).then((fit) =>
      fit(),
    );
    // A template may refuse the made-up conversation, where it took the real one.
    return finding.catch(() => []);
  }

  #startOf(
    request: ChatRequest,
    settings: Settings,
    constraint: AnswerConstraint | undefined,
    signal: AbortSignal,
  ): Promise<() => Promise<Input[]>> {
    const turnOf = (each: ChatRequest, own: Settings) => this.#turnOf(each, own, constraint);
    const { host } = this.#model;
    return promptStart(request, { host, pools: this.#turns.pools, settings, turnOf, signal });
  }

  #settingsOf(request: ChatRequest): Settings {
    if (this.#mismatch) throw this.#mismatch;
    refuseUnreadFields(request, this.#model.host.abilities.topK);
    return withOptions(this.#settings.defaults, request.extra_body?.webconstrain);
  }

  /** All that needs no model, so that a faulty request is refused without waiting for it. */
  async #turnOf(request: ChatRequest, settings: Settings, constraint?: AnswerConstraint): Promise<Turn> {
    refuseLongMessages(this.#model.host, request, constraint !== undefined || toolsOf(request).length > 0);
    await this.#prepared;
    const turn = await this.#turns.build(request, settings, constraint);
    checkMaxTokens(turn, settings.decode);
    for (const finding of turn.findings) if (finding.level === "warning") this.#settings.warn(finding);
    return turn;
  }

  /** Takes its place in the queue now, and gives it up as soon as `ready` fails. */
  async #whenFree<Ready, Result>(
    ready: Promise<Ready>,
    context: TaskContext,
    run: (ready: Ready) => Promise<Result>,
  ): Promise<Result> {
    const running = this.#acquire(context).then((release) => ready.then(run).finally(release));
    const [result] = await Promise.all([running, ready]);
    await this.verified;
    return result;
  }

  async #acquire({ onProgress }: TaskContext): Promise<() => void> {
    const release = await this.#model.host.acquire(() => this.#interrupt());
    const interruption = new AbortController();
    this.#model.interruption = interruption;
    this.#model.cache.watch({ onProgress, interruption: interruption.signal });
    return release;
  }

  /** Ends the running task: a text with the finish reason "abort", and a choice of a label with an error. */
  #interrupt(): undefined {
    this.#model.interruption.abort(new WebConstrainError("unfinished", "The request was interrupted."));
  }
}
