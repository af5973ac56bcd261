/** One sequence of tokens in a Transformers.js model, with the attention cache that belongs to it. */

import { nextTask } from "../../bundle/slices.ts";
import type { HostCache, Input, Logits } from "../../decode/host.ts";
import { sharedLength } from "../../decode/model-cache.ts";
import { Pacer } from "../../decode/pacer.ts";
import {
  type Cache,
  cutOnCpu,
  cutOnGpu,
  isOnGpu,
  type Layout,
  layoutOf,
  pack,
  tokenBytes,
} from "./cache-tensors.ts";
import type { Library, Model, Session, Tensor } from "./library.ts";
import { shortRopeLimit } from "./long-rope.ts";
import { isMostlyIn, Shelf } from "./shelf.ts";

/** Most graphs give logits for every token, so a long prompt in one pass would take gigabytes. */
const MAX_PASS_TOKENS = 256;
/** On longer passes, ONNX Runtime's attention gives wrong logits where subgroups have 4 lanes, as in SwiftShader. */
const MAX_NARROW_PASS_TOKENS = 31;
/** Fewer tokens than this are not worth a copy of the cache. */
export const MIN_RECALLED = 16;

/** Takes the function that gives a cache's bytes. */
type Save = (bytesOf: () => Promise<ArrayBuffer>) => Promise<void>;

/** Whatever the cache lacks is run again. So a model with no cache, or one that cannot be cut, is slower but never wrong. */
export class Sequence implements HostCache {
  /** The cache's tensors may hold more, which the next pass cuts off first. */
  held: number[] = [];
  /** Known after the first pass: the cache can be cut, and a pass can give logits for each of its tokens. */
  checksDrafts = false;
  readonly pacer = new Pacer(1);

  readonly #library: Library;
  readonly #model: Model;
  readonly #session: Session;
  readonly #hasCache: boolean;
  readonly #shelf: Shelf<{ tensors: Cache; isLong: boolean }>;
  readonly #shortLimit: number;
  /** The cache and its checkpoint were made in sequences of over `#shortLimit` tokens, and serve only such ones. */
  #isLong = false;
  #cache: Cache = {};
  /** How many tokens the cache's tensors hold. */
  #storedCount = 0;
  /** Where the cache cannot be cut, an earlier state of it that prompts have been seen to return to. */
  #checkpoint?: { count: number; cache: Cache };
  /** Where the next checkpoint belongs. */
  #sharedCount = 0;
  #device?: GPUDevice;
  #unsaved?: { start: number[]; save: Save };

  constructor(library: Library, model: Model, session: Session, shelfBytes: number) {
    this.#shelf = new Shelf(shelfBytes, ({ tensors }) => this.#free(tensors));
    this.#shortLimit = shortRopeLimit(model.config);
    this.#library = library;
    this.#model = model;
    this.#session = session;
    this.#hasCache = session.inputNames.some((name) => name.startsWith("past_"));
  }

  get rewinds(): boolean {
    return (
      this.#hasCache &&
      this.#canCut() &&
      !this.#session.inputNames.some((name) => /^past_(?!key_values)/.test(name))
    );
  }

  get passTokens(): number {
    const isNarrow = (this.#device?.adapterInfo?.subgroupMaxSize ?? Infinity) < 8;
    return this.pacer.within(isNarrow ? MAX_NARROW_PASS_TOKENS : MAX_PASS_TOKENS);
  }

  keep(count: number): void {
    if (count < this.held.length && (count === 0 || !this.#canCut())) {
      if (this.#checkpoint && this.#checkpoint.count > count) this.#setCheckpoint(undefined);
      this.#store(this.#checkpoint?.cache ?? {}, this.#checkpoint?.count ?? 0);
      // A few tokens further on, a checkpoint would save little, and be lost sooner.
      if (!this.#checkpoint || count > this.#checkpoint.count + 64) this.#sharedCount = count;
    }
    this.held.length = Math.min(count, this.#storedCount);
  }

  recall(inputs: readonly Input[]): void {
    // The prompt's last token is not among the inputs.
    const isLong = inputs.length + 1 > this.#shortLimit;
    if (!this.rewinds) {
      this.#setLong(isLong);
      return;
    }
    const prompt = inputs as number[];
    const { held } = this;
    const usable = isLong === this.#isLong ? held : [];
    const shared = sharedLength(usable, prompt);
    const found = this.#shelf.find(prompt, shared + MIN_RECALLED, (cache) => cache.isLong === isLong);
    // Shelving may drop what was found, so that is copied first.
    const recalled = found && this.#startOf(found.cache.tensors, found.count);
    if (held.length > shared + MIN_RECALLED && (usable !== held || !isMostlyIn(held, prompt))) {
      const copy = (count: number) => ({ tensors: this.#startOf(this.#cache, count), isLong: this.#isLong });
      this.#shelf.add(held, tokenBytes(this.#cache), copy);
    }
    this.#setLong(isLong);
    if (!recalled) return;
    this.#setCheckpoint(undefined);
    this.#store(recalled, found.count);
    this.held = prompt.slice(0, found.count);
  }

  forget(): void {
    this.#shelf.clear();
    this.#unsaved = undefined;
  }

  /** Runs the tokens in one pass, on a new sequence. Undefined if the model's cache cannot be cut. */
  async probe(ids: number[]): Promise<{ logits: Float32Array; layout: Layout } | undefined> {
    // A pass of one token gives the pacer its measure.
    await this.#pass(ids.slice(0, 1), 1);
    this.#store({}, 0);
    const [logits] = await this.#pass(ids, 1);
    const layout = this.rewinds && layoutOf(this.#library, this.#cache);
    this.#store({}, 0);
    return layout ? { logits, layout } : undefined;
  }

  /** Whether a prompt with this start would find it in memory. */
  has(start: number[]): boolean {
    return (
      this.#holds(start) || this.#shelf.find(start, start.length - 1, ({ isLong }) => !isLong) !== undefined
    );
  }

  adopt(start: number[], tensors: Cache): void {
    const copy = (count: number) => ({ tensors: this.#startOf(tensors, count, true), isLong: false });
    this.#shelf.add(start, tokenBytes(tensors), copy);
  }

  /** Calls `save` now or after the pass that completes the start, unless another start is named first. */
  whenRead(start: number[], save: Save): Promise<void> {
    this.#unsaved = { start, save };
    return this.#saveIfRead();
  }

  #holds(start: number[]): boolean {
    return !this.#isLong && sharedLength(this.held, start) === start.length;
  }

  async #saveIfRead(): Promise<void> {
    if (!this.#unsaved || !this.#holds(this.#unsaved.start) || !this.#canCut()) return;
    const { start, save } = this.#unsaved;
    this.#unsaved = undefined;
    await save(() => {
      const tensors = this.#startOf(this.#cache, start.length);
      return pack(tensors, this.#device).finally(() => this.#free(tensors));
    });
  }

  async forward(
    ids: readonly Input[],
    rowCount: number,
    signal: AbortSignal,
    beforePass?: () => void,
  ): Promise<Logits[]> {
    const all = [...this.held, ...(ids as number[])];
    const run = (tokens: number[], count: number) => this.#run(tokens, count, signal, beforePass);
    const longCount = Math.max(all.length - this.#shortLimit, 0);
    if (longCount === 0 || longCount >= rowCount) return run(all, rowCount);
    // Each row is as if its token were the last.
    const short = await run(all.slice(0, -longCount), rowCount - longCount);
    return [...short, ...(await run(all, longCount))];
  }

  #setLong(isLong: boolean): void {
    if (isLong !== this.#isLong) this.keep(0);
    this.#isLong = isLong;
  }

  async #run(
    all: number[],
    rowCount: number,
    signal: AbortSignal,
    beforePass?: () => void,
  ): Promise<Logits[]> {
    this.#setLong(all.length > this.#shortLimit);
    const rows: Float32Array[] = [];
    try {
      while (rows.length < rowCount) {
        beforePass?.();
        // The wasm runtime never returns to the event loop, where aborts arrive and progress leaves.
        await nextTask();
        signal.throwIfAborted();
        const start = this.held.length;
        const end = this.#passEnd(start, all.length);
        const wanted = end - Math.max(start, all.length - rowCount);
        const given = await this.#pass(all.slice(start, end), Math.max(wanted, 1));
        if (wanted > 0) rows.push(...given);
        this.held = all.slice(0, this.#storedCount);
        if (end === this.#sharedCount && this.#hasCache)
          this.#setCheckpoint({ count: end, cache: this.#cache });
        await this.#saveIfRead();
      }
    } catch (error) {
      if (error !== signal.reason) this.keep(0);
      throw error;
    }
    return rows.map((row) => ({ read: async () => row }));
  }

  #passEnd(start: number, total: number): number {
    if (!this.#hasCache) return total;
    // The graph would take a pass that ends sooner for a short sequence.
    if (this.#isLong && start <= this.#shortLimit) return this.#shortLimit + 1;
    return Math.min(start + this.passTokens, start < this.#sharedCount ? this.#sharedCount : total, total);
  }

  async #pass(ids: number[], rowCount: number): Promise<Float32Array[]> {
    if (this.#session.config?.device === "webgpu")
      this.#device ??= await this.#library.env.backends.onnx.webgpu?.device;
    const { Tensor, DynamicCache } = this.#library;
    const start = this.held.length;
    const end = start + ids.length;
    if (start < this.#storedCount) this.#cut(start);
    const int64 = (values: number[], dims: number[]) =>
      new Tensor("int64", BigInt64Array.from(values, BigInt), dims);
    const positions = ids.map((_, index) => start + index);
    const positionShape = this.#session.inputMetadata.find(({ name }) => name === "position_ids")?.shape;
    const began = performance.now();
    const outputs = await this.#model.forward({
      input_ids: int64(ids, [1, ids.length]),
      attention_mask: new Tensor("int64", new BigInt64Array(end).fill(1n), [1, end]),
      past_key_values: start > 0 ? new DynamicCache(this.#cache) : null,
      num_logits_to_keep: int64([rowCount], []),
      // Qwen's multimodal graphs place a token on three axes, which the library does only for one token a pass.
      ...(positionShape?.length === 3 && {
        position_ids: int64([positions, positions, positions].flat(), [3, 1, ids.length]),
      }),
    });

    this.pacer.record(ids.length, performance.now() - began);
    const cache = Object.entries(outputs)
      .filter(([name]) => name.startsWith("present"))
      .map(([name, tensor]) => [
        name.replace(/^present(_?)/, (_, kind) => (kind ? "past_" : "past_key_values")),
        tensor,
      ]);
    this.#store(Object.fromEntries(cache), this.#hasCache ? end : 0);

    const [, given, width] = outputs.logits.dims;
    if (ids.length > 1) {
      const givesRows = given > 1 || this.#session.inputNames.includes("num_logits_to_keep");
      this.checksDrafts = givesRows && this.#hasCache && this.#canCut();
    }
    const { type, data } = outputs.logits;
    const last = new Tensor(type, data.subarray((given - rowCount) * width), [rowCount, width]).to(
      "float32",
    ).data;
    return Array.from({ length: rowCount }, (_, row) => last.subarray(row * width, (row + 1) * width));
  }

  /** Convolution and recurrent states, and windows that have begun to slide, have no place for each token. */
  #canCut(): boolean {
    return Object.entries(this.#cache).every(
      ([name, tensor]) =>
        name.startsWith("past_key_values.") &&
        tensor.dims.length === 4 &&
        tensor.dims[2] === this.#storedCount &&
        (!isOnGpu(tensor) || (this.#device !== undefined && tensor.type.startsWith("float"))),
    );
  }

  #cut(length: number): void {
    // Cutting overwrites tensors that the checkpoint may share.
    this.#setCheckpoint(undefined);
    this.#store(this.#startOf(this.#cache, length, true), length);
  }

  #startOf(cache: Cache, length: number, mayOverwrite = false): Cache {
    const cut = (tensor: Tensor) =>
      isOnGpu(tensor)
        ? cutOnGpu(this.#library, this.#device as GPUDevice, tensor, length)
        : cutOnCpu(this.#library, tensor, length, mayOverwrite);
    return Object.fromEntries(Object.entries(cache).map(([name, tensor]) => [name, cut(tensor)]));
  }

  #store(cache: Cache, count: number): void {
    const old = this.#cache;
    this.#cache = cache;
    this.#storedCount = count;
    this.#free(old);
  }

  #setCheckpoint(checkpoint: { count: number; cache: Cache } | undefined): void {
    const old = this.#checkpoint?.cache;
    this.#checkpoint = checkpoint;
    if (old) this.#free(old);
  }

  #free(cache: Cache): void {
    if (cache === this.#cache || cache === this.#checkpoint?.cache) return;
    for (const tensor of Object.values(cache).filter(isOnGpu)) tensor.dispose();
  }
}
