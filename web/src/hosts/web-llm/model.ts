/** A loaded chat model, which our requests and web-llm's own take turns on. */

import { nextTask } from "../../bundle/slices.ts";
import { type HostCache, type Input, sizeOf } from "../../decode/host.ts";
import { Pacer } from "../../decode/pacer.ts";
import { WebConstrainError } from "../../errors.ts";
import type { Encode } from "../../types.ts";
import { Cache } from "./cache.ts";
import {
  type Conversation,
  checkPipeline,
  type Engine,
  type Lock,
  type Pipeline,
  scopedAsync,
  type Tokenizer,
} from "./internals.ts";
import { DeviceLogits, type Row } from "./logits.ts";
import { type Entry, type Route, routeOf } from "./routes.ts";

/** Even a slow GPU reads these in time. */
const FIRST_PASS_TOKENS = 64;

const models = new WeakMap<Pipeline, Model>();

/** The model that web-llm would pick for a request; it throws web-llm's own errors. */
export function selectModel(engine: Engine, requested?: string | null): Model {
  const [id, pipeline] = engine.getLLMStates("ChatCompletionRequest", requested);
  checkPipeline(pipeline);
  const model = models.get(pipeline) ?? new Model(engine, id, pipeline);
  models.set(pipeline, model);
  return model;
}

export function modelOf(pipeline: Pipeline): Model | undefined {
  return models.get(pipeline);
}

/** Embedding models are left out. */
export function chatModelIds(engine: Engine): string[] {
  if (engine.deviceLostIsError === false) return [];
  const pipelines = [...engine.loadedModelIdToPipeline];
  return pipelines.filter(([, pipeline]) => !("embedStep" in pipeline)).map(([id]) => id);
}

/** It watches the pipeline for as long as that lives, since a request may outlast its attachment. */
export class Model implements HostCache {
  readonly engine: Engine;
  readonly id: string;
  readonly pipeline: Pipeline;
  readonly cache: Cache;
  readonly logits: DeviceLogits;
  readonly pacer = new Pacer(FIRST_PASS_TOKENS);
  /** We changed the cache since web-llm last ran, so its conversation no longer describes it. */
  cacheIsOurs = false;
  /** Ends our task, while one holds the lock. */
  interrupt?: () => void;

  readonly #route: Route;
  readonly #lock: Lock;
  #unloaded = false;
  #inOwnPass = false;
  #work = { began: 0, tokenCount: 0 };
  /** Set while we hold the lock. */
  #atRelease?: (() => void)[];

  constructor(engine: Engine, id: string, pipeline: Pipeline) {
    this.engine = engine;
    this.id = id;
    this.pipeline = pipeline;
    this.#route = routeOf(pipeline);
    this.#lock = engine.loadedModelIdToLock.get(id) as Lock;
    this.cache = new Cache(pipeline);
    this.logits = new DeviceLogits(pipeline);

    const { resetChat, dispose } = pipeline;
    this.#route.watch((entries, pass) => (this.#inOwnPass ? pass() : this.cache.add(entries, pass)));
    pipeline.resetChat = (keepStats) => {
      // `engine.resetChat` takes no lock, and would pull the prompt from under a reply.
      if (this.#atRelease) return this.atRelease(() => pipeline.resetChat(keepStats));
      this.cache.forget();
      resetChat.call(pipeline, keepStats);
    };
    pipeline.dispose = () => {
      this.#unloaded = true;
      dispose.call(pipeline);
    };
  }

  get unloaded(): boolean {
    return this.#unloaded;
  }

  get tokenizer(): Tokenizer {
    this.checkLoaded();
    return this.pipeline.tokenizer;
  }

  /** Waits for web-llm's lock, and gives the function that releases it. */
  async acquire(interrupt: () => void): Promise<() => void> {
    await this.#lock.acquire();
    this.interrupt = interrupt;
    const tasks = [() => this.releaseMemory()];
    this.#atRelease = tasks;
    // Compiling the grammar and making its first mask would be too long for one task.
    await nextTask();
    return () => {
      this.#atRelease = this.interrupt = undefined;
      try {
        if (!this.#unloaded) for (const task of tasks) task();
      } finally {
        this.#lock.release();
      }
    };
  }

  atRelease(task: () => void): void {
    this.#atRelease?.push(task);
  }

  releaseMemory(): void {
    this.logits.release();
    this.#route.release();
  }

  /** A disposed pipeline's wasm must not be called. */
  checkLoaded(): void {
    if (!this.#unloaded) return;
    const message = `"${this.id}" was unloaded while a request to it was under way. Load it, and ask again.`;
    throw new WebConstrainError("model-unloaded", message);
  }

  /** Whatever an unloading in the middle of `work` breaks is reported as that. */
  async whileLoaded<Result>(work: () => Promise<Result>): Promise<Result> {
    this.checkLoaded();
    return work().finally(() => this.checkLoaded());
  }

  encode(
    conversation: Conversation,
    encodeText: Encode = (text) => this.tokenizer.encode(text),
  ): Promise<Entry[]> {
    return this.whileLoaded(() => this.#route.encode(conversation, encodeText, this.cache.entries));
  }

  get held(): readonly Entry[] {
    return this.cache.entries;
  }

  get passTokens(): number {
    return this.pacer.within(this.pipeline.prefillChunkSize);
  }

  keep(count: number): void {
    this.checkLoaded();
    // With no conversation to continue, web-llm's next request starts afresh.
    this.pipeline.conversation.reset();
    this.cacheIsOurs = true;
    this.cache.truncate(count);
  }

  /** web-llm resets an app's processor unless a request carries on from the last one. */
  beginReply(carriesOn: boolean): void {
    if (!carriesOn) this.pipeline.logitProcessor?.resetState();
  }

  /** Only submits the last pass: the wait for it falls on whoever uses a row. */
  forward(
    inputs: readonly Input[],
    rowCount: number,
    signal: AbortSignal,
    beforePass?: () => void,
  ): Promise<Row[]> {
    const entries = inputs as readonly Entry[];
    return this.whileLoaded(async () => {
      this.#work = { began: performance.now(), tokenCount: sizeOf(entries) };
      this.logits.release();
      const rows: Row[] = [];
      for (let at = 0; at < entries.length; ) {
        beforePass?.();
        signal.throwIfAborted();
        const began = performance.now();
        const pass = nextPass(entries, at, rowCount, this.passTokens, this.logits.maxRows);
        rows.push(...(await this.#run(pass)));
        at += pass.entries.length;
        if (at === entries.length) break;
        // A GPU's queue cannot be cancelled, so a long prompt is given to it chunk by chunk.
        await this.whileLoaded(() => this.pipeline.device.sync());
        if (typeof pass.entries[0] === "number")
          this.pacer.record(pass.entries.length, performance.now() - began);
      }
      return rows;
    });
  }

  /** What was run, and for how long, since the latest `forward` began or this was last called. */
  takeWork(): { seconds: number; tokenCount: number } {
    const { began, tokenCount } = this.#work;
    this.#work = { began: performance.now(), tokenCount: 0 };
    return { seconds: (this.#work.began - began) / 1000, tokenCount };
  }

  async #run({ entries, rowCount }: Pass): Promise<Row[]> {
    const [first] = entries;
    const run = () => (typeof first === "object" ? first.run() : this.#route.run(entries as number[]));
    const restore = this.logits.ask(rowCount);
    this.#inOwnPass = true;
    try {
      return this.logits.rows(
        await this.cache.add(entries, () => scopedAsync(this.pipeline.tvm, run)),
        rowCount,
      );
    } finally {
      this.#inOwnPass = false;
      restore();
    }
  }
}

/** Either tokens, or one image or sound. Logits are wanted after each of the last `rowCount`. */
interface Pass {
  entries: Entry[];
  rowCount: number;
}

function nextPass(
  entries: readonly Entry[],
  start: number,
  rowCount: number,
  maxSize: number,
  maxRows: number,
): Pass {
  const firstRow = Math.max(entries.length - rowCount, start);
  const most = entries.slice(start, Math.min(start + maxSize, firstRow + maxRows));
  const media = most.findIndex((entry) => typeof entry === "object");
  const count = media < 0 ? most.length : Math.max(media, 1);
  return { entries: most.slice(0, count), rowCount: Math.max(start + count - firstRow, 0) };
}
