/** What a pipeline's KV cache holds, whether we or web-llm put it there. */

import { sizeOf } from "../../decode/host.ts";
import { hasMembers, override, type Pipeline, scoped, type TvmFunction } from "./internals.ts";
import type { Entry } from "./routes.ts";

/** A recurrent state keeps no history, and a sliding window has dropped some. */
export function keepsEveryToken({ kvStateKind, config }: Pipeline): boolean {
  return kvStateKind === "kv_cache" && config.sliding_window_size === -1;
}

export class Cache {
  readonly #pipeline: Pipeline;
  readonly #pop?: TvmFunction;
  /** Always a start of what the cache holds. It stops growing at the first input that was not seen. */
  #entries: Entry[] = [];
  #size = 0;

  constructor(pipeline: Pipeline) {
    this.#pipeline = pipeline;
    this.#pop = findPop(pipeline);
  }

  get entries(): readonly Entry[] {
    return this.#entries;
  }

  get canCut(): boolean {
    return this.#pop !== undefined;
  }

  /** Runs a pass that adds `entries`. */
  add<Result>(entries: Entry[], pass: () => Result): Result {
    if (this.#pipeline.filledKVCacheLength === this.#size) {
      this.#entries.push(...entries);
      this.#size += sizeOf(entries);
    }
    try {
      const result = pass();
      if (result instanceof Promise) result.catch(() => this.forget());
      return result;
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  forget(): void {
    this.#entries = [];
    this.#size = 0;
  }

  /** Keeps the first `count` entries, or none if the rest cannot be dropped. */
  truncate(count: number): void {
    const pipeline = this.#pipeline;
    this.#size -= sizeOf(this.#entries.splice(count));
    const excess = pipeline.filledKVCacheLength - this.#size;
    if (count === 0 || (excess > 0 && !this.#pop)) {
      this.#clear();
    } else if (excess > 0) {
      this.#pop?.(pipeline.kvCache, pipeline.tvm.scalar(0, "int64"), pipeline.tvm.scalar(excess, "int32"));
      pipeline.filledKVCacheLength = this.#size;
    }
  }

  #clear(): void {
    const pipeline = this.#pipeline;
    // An app's LogitProcessor is reset with each new conversation, which is the sampler's to tell.
    const restore = override(pipeline, { logitProcessor: undefined });
    try {
      Object.getPrototypeOf(pipeline).resetChat.call(pipeline, true);
    } finally {
      restore();
    }
    this.forget();
  }
}

/** TVM's runtime, which each model library holds, has the function; web-llm itself does not call it. */
function findPop(pipeline: Pipeline): TvmFunction | undefined {
  if (!keepsEveryToken(pipeline) || !hasMembers(pipeline, "kvCache tvm.scalar")) return undefined;
  try {
    return scoped(pipeline.tvm, () => pipeline.tvm.getGlobalFunc("vm.builtin.kv_state_popn"));
  } catch {
    return undefined;
  }
}
