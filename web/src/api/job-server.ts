/** The engine's side of a job: gives each task a signal, and holds its progress and its chunks until they are read. */

import type { PromptProgress } from "../chat/request.ts";
import { failureOf, type Job, type Outcome, type Send, type Task, type TaskContext } from "./jobs.ts";
import { ReceivedPools } from "./pool-transfer.ts";

/** Before 0.2.86, a stream of web-llm's own frees its model only at its end, which is this near after an abort. */
const LAST_READS = 4;

export type Perform = (task: Task, context: TaskContext) => Promise<unknown>;

export class JobServer {
  readonly #open = new Map<string, OpenTask>();
  readonly #pools = new ReceivedPools();

  constructor(private readonly perform: Perform) {}

  /** Starts a task at once, so that tasks keep the order of the calls. It never rejects. */
  readonly serve: Send = async (job) => {
    const outcome = await this.#serve(job).catch(failureOf);
    if (!outcome.goesOn) this.#open.delete(job.id);
    return outcome;
  };

  async #serve(given: Job): Promise<Outcome> {
    const job = this.#pools.restore(given);
    if (!job) return { lacksPool: true };
    const open = this.#open.get(job.id);
    if (job.kind === "read") return open?.next() ?? { value: [] };
    if (job.kind === "cancel") {
      open?.controller.abort();
      return {};
    }
    const task = new OpenTask((context) => this.perform(job, context), job.isWatched);
    this.#open.set(job.id, task);
    return task.next();
  }
}

class OpenTask {
  readonly controller = new AbortController();
  /** The result, or a stream's next chunks, which may still be on their way. */
  #coming?: Promise<Outcome>;
  #stream?: ReadAhead;
  /** The latest that the app has not heard of. */
  #progress?: PromptProgress;
  #wake?: () => void;

  constructor(perform: (context: TaskContext) => Promise<unknown>, isWatched = false) {
    const { signal } = this.controller;
    const onProgress = (progress: PromptProgress) => {
      this.#progress = progress;
      this.#wake?.();
    };
    this.#coming = perform({ signal, onProgress: isWatched ? onProgress : undefined }).then((value) => {
      if (!(Symbol.asyncIterator in Object(value))) return { value };
      this.#stream = new ReadAhead(value as AsyncIterable<unknown>, signal);
      return { isStream: true, goesOn: true };
    }, failureOf);
  }

  /** Progress comes before the outcome that it leads to. */
  async next(): Promise<Outcome> {
    this.#coming ??= this.#stream?.take().then((value) => ({ value, goesOn: value.length > 0 }), failureOf);
    const coming = this.#coming as Promise<Outcome>;
    if (!this.#progress) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
        coming.then(() => wake());
      });
    }
    const progress = this.#progress;
    this.#progress = undefined;
    if (progress) return { progress, goesOn: true };
    this.#coming = undefined;
    return coming;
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
