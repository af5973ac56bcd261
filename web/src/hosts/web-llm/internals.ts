/** The private members of web-llm that are used. An optional one serves a speed-up, a statistic or a kind of model. */

import type { AppConfig, ChatOptions, LogitProcessor, MLCEngineInterface } from "@mlc-ai/web-llm";
import type { TokenLogprob } from "../../decode/host.ts";
import { WebConstrainError } from "../../errors.ts";

const TESTED_VERSIONS = "0.2.83 to 0.2.86";

/** It keeps every field of mlc-chat-config.json. */
type ChatConfig = Required<ChatOptions> & { eos_token_id?: number | number[] | null };

/** Each starts its buffer, as TVM's kernels insist. Its `byteOffset` is misread before 0.2.85. */
export interface Tensor {
  shape: number[];
  getDataPtr(): number;
  copyFrom(source: Tensor | number[]): Tensor;
  toArray(): Float32Array;
  dispose(): void;
}

export type TvmFunction = (...args: unknown[]) => unknown;

export interface Gpu {
  device: GPUDevice;
  /** Submits the work that web-llm has batched. Our own passes must come after it. */
  flushCommands(): void;
  gpuBufferFromPtr(pointer: number): GPUBuffer;
}

export interface Tvm {
  lib?: { webGPUContext?: Gpu };
  beginScope(): void;
  endScope(): void;
  detachFromCurrentScope<Value>(value: Value): Value;
  empty(shape: number[], type: string, device: unknown): Tensor;
  cpu(): unknown;
  scalar(value: number, type: string): unknown;
  getGlobalFunc(name: string): TvmFunction;
}

export interface Conversation {
  config: {
    system_template: string;
    system_message?: string;
    system_prefix_token_ids?: number[] | null;
    roles: Record<string, string>;
    role_templates?: Record<string, string>;
    role_empty_sep?: string;
    stop_str: string[];
    stop_token_ids: number[];
  };
  messages: unknown[];
  reset(): void;
  appendMessage(...message: unknown[]): void;
  appendReplyHeader(role: string): void;
  appendEmptyThinkingReplyHeader(role: string, block: string): void;
}

export interface Tokenizer {
  encode(text: string): Int32Array;
  decode(ids: Int32Array): string;
  idToToken(id: number): string;
  getVocabSize(): number;
}

/** Token ids, or an image. */
export type Part = number[] | { url: string };

type Sample = (logits: Tensor, options: object) => Promise<number>;

export interface Pipeline {
  tvm: Tvm;
  device: { sync(): Promise<void> };
  tokenizer: Tokenizer;
  conversation: Conversation;
  config: ChatConfig;
  fullVocabSize: number;
  prefillChunkSize: number;
  filledKVCacheLength: number;
  appearedTokensFreq: Map<number, number>;
  tokenLogprobArray: TokenLogprob[];
  logitProcessor?: LogitProcessor;
  /** Gives the parts, their length, and from 0.2.84 on the size of each image. */
  getInputData(): Promise<[Part[], number, ((image: Part) => number)?]>;
  embedAndForward(parts: Part[], length: number): Promise<Tensor>;
  resetChat(keepStats?: boolean): void;
  setSeed(seed: number): void;
  dispose(): void;
  sampleFromRawLogits?: Sample;
  /** The sampler's name before 0.2.86. */
  sampleTokenFromLogits?: Sample;

  /** Present if the model has a manifest. */
  artifact?: object;
  kvStateKind?: string;
  kvCache?: unknown;
  params?: unknown;
  vm?: { getFunction(name: string): TvmFunction };
  invokePrefill?(embeddings: Tensor, length: number): unknown;
  setConversation?(conversation: Conversation): void;
  imageDataCache?: Map<string, unknown>;
  finishReason?: string;
  triggerStop?(): void;

  /** These are only written, for `getMessage` and `runtimeStatsText`. */
  outputMessage: string;
  decodingTotalTokens: number;
  decodingTotalTime: number;
}

export interface Lock {
  acquired?: boolean;
  acquire(): Promise<void>;
  release(): Promise<void>;
}

export interface Engine extends MLCEngineInterface {
  loadedModelIdToPipeline: Map<string, Pipeline>;
  loadedModelIdToLock: Map<string, Lock>;
  getLLMStates(requestName: string, modelId?: string | null): [string, Pipeline, ChatConfig];
  appConfig?: AppConfig;
  /** False while `unload` runs, which leaves disposed pipelines in the map until it ends. */
  deviceLostIsError?: boolean;
  prefill?(request: object, pipeline: Pipeline, config: ChatConfig, options: object): Promise<void>;
  decode?(pipeline: Pipeline, options: object): Promise<void>;
}

const ENGINE_MEMBERS = "loadedModelIdToPipeline loadedModelIdToLock getLLMStates chatCompletion reload";
const PIPELINE_MEMBERS = `
  tvm.beginScope tvm.endScope tvm.detachFromCurrentScope tvm.empty tvm.cpu device.sync config
  tokenizer.encode tokenizer.decode tokenizer.idToToken tokenizer.getVocabSize
  conversation.config.roles conversation.reset conversation.appendMessage conversation.appendReplyHeader
  fullVocabSize prefillChunkSize filledKVCacheLength appearedTokensFreq tokenLogprobArray
  getInputData embedAndForward resetChat setSeed dispose sampleFromRawLogits|sampleTokenFromLogits`;

/** `paths` are separated by spaces, and `a|b` is content with either. */
function missingMembers(owner: unknown, paths: string): string[] {
  const lacks = (path: string) => path.split(".").reduce((value, key) => Object(value)[key], owner) == null;
  const wanted = paths.trim().split(/\s+/);
  return wanted.filter((names) => names.split("|").every(lacks));
}

export function hasMembers(owner: unknown, paths: string): boolean {
  return missingMembers(owner, paths).length === 0;
}

export function requireMembers(owner: unknown, ownerName: string, paths: string): void {
  const missing = missingMembers(owner, paths);
  if (missing.length === 0) return;
  throw new WebConstrainError(
    "unsupported-engine",
    `web-llm's ${ownerName} has no ${missing.join(", ").replace("|", " or ")}. ` +
      `attach takes an MLCEngine, and is tested with @mlc-ai/web-llm ${TESTED_VERSIONS}; install one of those.`,
  );
}

export function checkEngine(engine: MLCEngineInterface): asserts engine is Engine {
  if ("getPromise" in Object(engine)) {
    throw new WebConstrainError(
      "proxy-engine",
      "This engine is the page's proxy for one that runs in a worker. " +
        "Call attach(handler.engine) inside the worker instead.",
    );
  }
  requireMembers(engine, "engine", ENGINE_MEMBERS);
}

export function checkPipeline(pipeline: Pipeline): void {
  requireMembers(pipeline, "chat pipeline", PIPELINE_MEMBERS);
}

export function contextWindowOf({ config }: Pipeline): number {
  return config.sliding_window_size === -1 ? config.context_window_size : Infinity;
}

/** web-llm exports no class for it, so apps know it by its name and its first words. */
export function overflowError(message: string): Error {
  const error = new Error(`Prompt tokens exceed context window size. ${message}`);
  return Object.assign(error, { name: "ContextWindowSizeExceededError" });
}

/** Undefined if the pipeline's device is out of reach. */
export function gpuOf({ tvm }: Pipeline): Gpu | undefined {
  const gpu = tvm.lib?.webGPUContext;
  return hasMembers(gpu, "device flushCommands gpuBufferFromPtr") ? gpu : undefined;
}

/** Sets own properties on `target`, and returns a function that puts back what was there. */
export function override<Target extends object>(target: Target, members: Partial<Target>): () => void {
  const before = Object.keys(members).map(
    (key) => [key, Object.getOwnPropertyDescriptor(target, key)] as const,
  );
  Object.assign(target, members);
  return () => {
    for (const [key, descriptor] of before) {
      if (descriptor) Object.defineProperty(target, key, descriptor);
      else Reflect.deleteProperty(target, key);
    }
  };
}

/** An object whose methods are those of `target`, but see `members` and write nothing to `target`. */
export function overlay<Target extends object>(target: Target, members: object): Target {
  return Object.assign(Object.create(target), members);
}

/** Frees all that `make` allocates, but for its result, which is the caller's to dispose of. */
export function scoped<Value>(tvm: Tvm, make: () => Value): Value {
  tvm.beginScope();
  try {
    return tvm.detachFromCurrentScope(make());
  } finally {
    tvm.endScope();
  }
}

/** As `scoped`. Scopes are a stack, so the caller must hold the model's lock. */
export async function scopedAsync(tvm: Tvm, make: () => Tensor | Promise<Tensor>): Promise<Tensor> {
  tvm.beginScope();
  try {
    return tvm.detachFromCurrentScope(await make());
  } finally {
    tvm.endScope();
  }
}
