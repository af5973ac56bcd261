/** The engine's side of a job: gives each task a signal, and holds a stream's chunks until they are read. */

import { failureOf, type Job, type Outcome, type Send, type Task } from "./jobs.ts";

export type Perform = (task: Task, signal: AbortSignal) => Promise<unknown>;

export class JobServer {
  readonly #open = new Map<string, { controller: AbortController; stream?: ReadAhead }>();

  constructor(private readonly perform: Perform) {}

  get isIdle(): boolean {
    return this.#open.size === 0;
  }

  /** Starts a task at once, so that tasks keep the order of the calls. It never rejects. */
  readonly serve: Send = async (job) => {
    try {
      return await this.#serve(job);
    } catch (error) {
      this.#open.delete(job.id);
      return failureOf(error);
    }
  };

  async #serve(job: Job): Promise<Outcome> {
    if (job.kind === "cancel") {
      this.#open.get(job.id)?.controller.abort();
      this.#close(job.id);
      return {};
    }
    if (job.kind === "read") {
      const chunks = (await this.#open.get(job.id)?.stream?.take()) ?? [];
      if (chunks.length === 0) this.#close(job.id);
      return { value: chunks };
    }
    const entry: { controller: AbortController; stream?: ReadAhead } = { controller: new AbortController() };
    this.#open.set(job.id, entry);
    const value = await this.perform(job, entry.controller.signal);
    if (!(Symbol.asyncIterator in Object(value))) {
      this.#close(job.id);
      return { value };
    }
    entry.stream = new ReadAhead(value as AsyncIterable<unknown>);
    if (entry.controller.signal.aborted) entry.stream.start();
    return { isStream: true };
  }

  /** Before 0.2.86, web-llm's own streams hold its lock until they are read to their end, which an abort brings near. */
  #close(id: string): void {
    this.#open.get(id)?.stream?.start();
    this.#open.delete(id);
  }
}

/** From its first read on, a stream runs to its end whether or not anyone reads on, and so frees the model. */
class ReadAhead {
  readonly #chunks: unknown[] = [];
  #running?: Promise<void>;
  #onChunk?: () => void;
  #hasEnded = false;

  constructor(private readonly source: AsyncIterable<unknown>) {}

  start(): void {
    this.#running ??= this.#run();
    this.#running.catch(() => {});
  }

  /** All chunks since the last call. There are none only at the end, where the stream's error is thrown. */
  async take(): Promise<unknown[]> {
    this.start();
    if (this.#chunks.length === 0 && !this.#hasEnded) {
      await new Promise<void>((resume) => {
        this.#onChunk = resume;
      });
    }
    if (this.#chunks.length === 0) await this.#running;
    return this.#chunks.splice(0);
  }

  async #run(): Promise<void> {
    try {
      for await (const chunk of this.source) {
        this.#chunks.push(chunk);
        this.#onChunk?.();
      }
    } finally {
      this.#hasEnded = true;
      this.#onChunk?.();
    }
  }
}
