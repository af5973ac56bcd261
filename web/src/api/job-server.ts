/** The engine's side of a job: gives each task a signal, and holds a stream's chunks until they are read. */

import { failureOf, type Job, type Outcome, type Send, type Task } from "./jobs.ts";
import { ReceivedPools } from "./pool-transfer.ts";

/** Before 0.2.86, a stream of web-llm's own frees its model only at its end, which is this near after an abort. */
const LAST_READS = 4;

export type Perform = (task: Task, signal: AbortSignal) => Promise<unknown>;

export class JobServer {
  readonly #open = new Map<string, { controller: AbortController; stream?: ReadAhead }>();
  readonly #pools = new ReceivedPools();

  constructor(private readonly perform: Perform) {}

  /** Starts a task at once, so that tasks keep the order of the calls. It never rejects. */
  readonly serve: Send = async (job) => {
    try {
      const whole = this.#pools.restore(job);
      return whole ? await this.#serve(whole) : { lacksPool: true };
    } catch (error) {
      this.#open.delete(job.id);
      return failureOf(error);
    }
  };

  async #serve(job: Job): Promise<Outcome> {
    if (job.kind === "cancel") {
      this.#open.get(job.id)?.controller.abort();
      this.#open.delete(job.id);
      return {};
    }
    if (job.kind === "read") {
      const chunks = (await this.#open.get(job.id)?.stream?.take()) ?? [];
      if (chunks.length === 0) this.#open.delete(job.id);
      return { value: chunks };
    }
    const entry: { controller: AbortController; stream?: ReadAhead } = { controller: new AbortController() };
    this.#open.set(job.id, entry);
    const value = await this.perform(job, entry.controller.signal);
    if (!(Symbol.asyncIterator in Object(value))) {
      this.#open.delete(job.id);
      return { value };
    }
    entry.stream = new ReadAhead(value as AsyncIterable<unknown>, entry.controller.signal);
    return { isStream: true };
  }
}

/** From its first read on, a stream runs to its end whether or not anyone reads on, and so frees the model. */
class ReadAhead {
  readonly #chunks: unknown[] = [];
  #running?: Promise<void>;
  #onChunk?: () => void;
  #hasEnded = false;

  constructor(
    private readonly source: AsyncIterable<unknown>,
    private readonly signal: AbortSignal,
  ) {
    if (signal.aborted) this.#start();
    signal.addEventListener("abort", () => this.#start());
  }

  #start(): void {
    this.#running ??= this.#run();
    this.#running.catch(() => {});
  }

  /** All chunks since the last call. There are none only at the end, where the stream's error is thrown. */
  async take(): Promise<unknown[]> {
    this.#start();
    if (this.#chunks.length === 0 && !this.#hasEnded) {
      await new Promise<void>((resume) => {
        this.#onChunk = resume;
      });
    }
    if (this.#chunks.length === 0) await this.#running;
    return this.#chunks.splice(0);
  }

  async #run(): Promise<void> {
    let readsLeft = LAST_READS;
    try {
      for await (const chunk of this.source) {
        if (this.signal.aborted && --readsLeft === 0) return;
        this.#chunks.push(chunk);
        this.#onChunk?.();
      }
    } finally {
      this.#hasEnded = true;
      this.#onChunk?.();
    }
  }
}
