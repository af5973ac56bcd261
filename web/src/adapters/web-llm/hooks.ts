/** Every use of web-llm's private API. Each member that is relied on is checked for first. */

import type { GenerationConfig, LogitProcessor } from "@mlc-ai/web-llm";
import { WebConstrainError } from "../../errors.ts";
import { createLogitsMasker, type LogitsMasker } from "../../gpu/index.ts";
import type { Generation, Room } from "./generation.ts";

const SUPPORTED_VERSIONS = "0.2.86";
const BANNED = -1e30;

export interface Tokenizer {
  encode(text: string): Int32Array;
  decode(ids: Int32Array): string;
  idToToken(id: number): string;
  getVocabSize(): number;
}

/** What a prompt can rely on in the model's conversation template. */
export interface ChatTemplate {
  /** The system message of a request that has none; null if the template drops system messages. */
  defaultSystem: string | null;
  hasToolRole: boolean;
  /** The text in front of each reply. */
  replyHeader: string;
  stopStrings: readonly string[];
  /** Spells text so that web-llm, which fills templates with `String.replace`, leaves its `$` alone. */
  literal(role: string, text: string): string;
}

interface Tensor {
  byteOffset: number;
  getDataPtr(): number;
  dispose(): void;
}

interface GpuContext {
  device: GPUDevice;
  flushCommands(): void;
  gpuBufferFromPtr(pointer: number): GPUBuffer;
}

/** Token ids, or an image. */
type PromptPart = number[] | object;

interface Pipeline {
  tvm: {
    lib: { webGPUContext: GpuContext };
    beginScope(): void;
    endScope(): void;
    detachFromCurrentScope(tensor: Tensor): Tensor;
  };
  conversation: {
    config: {
      system_template: string;
      system_message: string;
      roles: Record<string, string>;
      role_templates?: Record<string, string>;
      role_empty_sep?: string;
    };
  };
  tokenizer: Tokenizer;
  resolvedModelABI: { kvStateKind: string; prefillABI: string };
  artifact?: object;
  logitProcessor?: LogitProcessor;
  fullVocabSize: number;
  contextWindowSize: number;
  slidingWindowSize: number;
  prefillChunkSize: number;
  filledKVCacheLength: number;
  outputIds: number[];
  stopStr: string[];
  stopTokens: number[];
  decodingTotalTokens: number;
  curRoundDecodingTotalTokens: number;
  curRoundGrammarInitTotalTime: number;
  curRoundGrammarPerTokenTotalTime: number;
  curRoundLatencyBreakdown: { grammarBitmaskTime: number[] };
  prefillStep(input: unknown, role: string, name?: string, config?: GenerationConfig): Promise<void>;
  decodeStep(config?: GenerationConfig): Promise<void>;
  forwardPrefill(...input: unknown[]): Promise<unknown>;
  getInputData(): Promise<[PromptPart[], number, (image: object) => number]>;
  forwardDecodeToken(id: number): Promise<Tensor>;
  embedAndForward(parts: PromptPart[], tokenCount: number): Promise<Tensor>;
  sampleFromRawLogits(logits: Tensor, config?: GenerationConfig): Promise<number>;
  commitSampledToken(id: number, config: GenerationConfig | undefined, source: string): void;
}

interface Engine {
  loadedModelIdToPipeline: Map<string, Pipeline>;
  /** False while `unload` runs, which leaves disposed pipelines in the map until it ends. */
  deviceLostIsError: boolean;
  getLLMStates(requestName: string, modelId?: string | null): [string, Pipeline];
}

const ENGINE_MEMBERS = `
  loadedModelIdToPipeline deviceLostIsError getLLMStates chatCompletion completion reload unload`;
const PIPELINE_MEMBERS = `
  tvm.beginScope tvm.endScope tvm.detachFromCurrentScope tvm.lib.webGPUContext.device
  tvm.lib.webGPUContext.flushCommands tvm.lib.webGPUContext.gpuBufferFromPtr conversation.config.roles
  tokenizer.encode tokenizer.decode tokenizer.idToToken tokenizer.getVocabSize resolvedModelABI.kvStateKind
  resolvedModelABI.prefillABI fullVocabSize contextWindowSize slidingWindowSize prefillChunkSize
  filledKVCacheLength outputIds stopStr stopTokens decodingTotalTokens curRoundDecodingTotalTokens
  curRoundGrammarInitTotalTime curRoundGrammarPerTokenTotalTime curRoundLatencyBreakdown.grammarBitmaskTime
  prefillStep decodeStep forwardPrefill getInputData forwardDecodeToken embedAndForward sampleFromRawLogits
  commitSampledToken`;

function requireMembers(owner: object, ownerName: string, paths: string): void {
  const lacks = (path: string) => path.split(".").reduce((value, key) => Object(value)[key], owner) == null;
  const missing = paths.trim().split(/\s+/).filter(lacks);
  if (missing.length === 0) return;
  throw new WebConstrainError(
    "unsupported-engine",
    `web-llm's ${ownerName} has no ${missing.join(", ")}. ` +
      `attach takes an MLCEngine of @mlc-ai/web-llm ${SUPPORTED_VERSIONS}; install that version.`,
  );
}

export function checkEngine(engine: object): void {
  if ("getPromise" in Object(engine)) {
    throw new WebConstrainError(
      "proxy-engine",
      "This engine is the page's proxy for one that runs in a worker. " +
        "Call attach(handler.engine, bundle) inside the worker instead.",
    );
  }
  requireMembers(engine, "engine", ENGINE_MEMBERS);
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

/** The ids of the loaded chat models. Embedding models have no conversation. */
export function chatModelIds(engine: object): string[] {
  if (!(engine as Engine).deviceLostIsError) return [];
  const pipelines = [...(engine as Engine).loadedModelIdToPipeline];
  return pipelines.filter(([, pipeline]) => !("embedStep" in pipeline)).map(([id]) => id);
}

const models = new WeakMap<Pipeline, Model>();

/** The model that web-llm would pick for a request; it throws web-llm's own errors. */
export function selectModel(engine: object, requested?: string | null): Model {
  const [id, pipeline] = (engine as Engine).getLLMStates("ChatCompletionRequest", requested);
  requireMembers(pipeline, "chat pipeline", PIPELINE_MEMBERS);
  const model = models.get(pipeline) ?? new Model(id, pipeline);
  models.set(pipeline, model);
  return model;
}

export interface ConstrainedRequest {
  /** Called for each choice, once the length of its prompt is known. */
  start(room: Room): Generation;
  /** Called while the GPU works on a prompt and the CPU is idle. */
  whilePrefilling(): void;
}

/** One choice of a constrained request, from its prefill to its stop. */
interface Round {
  request: ConstrainedRequest;
  config: GenerationConfig;
  generation?: Generation;
}

/** A loaded chat model. Its pipeline is hooked only while a constrained request is outstanding. */
export class Model {
  readonly id: string;
  readonly #pipeline: Pipeline;
  /** web-llm hands a request's `response_format` object to the pipeline as is, so it identifies the request. */
  readonly #requests = new Map<unknown, ConstrainedRequest>();
  /** As wide as the model's logits: a bundle may pad the same vocabulary to another size. */
  readonly #mask: Int32Array;
  #unhook?: () => void;
  #masker?: LogitsMasker;
  #latest?: Round;
  /** Set only during a constrained step. web-llm's lock lets one request at a time take steps. */
  #stepping?: Round;

  constructor(id: string, pipeline: Pipeline) {
    this.id = id;
    this.#pipeline = pipeline;
    this.#mask = new Int32Array(Math.ceil(pipeline.fullVocabSize / 32));
  }

  get tokenizer(): Tokenizer {
    return this.#pipeline.tokenizer;
  }

  get logitCount(): number {
    return this.#pipeline.fullVocabSize;
  }

  get device(): GPUDevice {
    return this.#pipeline.tvm.lib.webGPUContext.device;
  }

  get template(): ChatTemplate {
    const { conversation, artifact, stopStr } = this.#pipeline;
    const { system_template, system_message, roles, role_templates, role_empty_sep } = conversation.config;
    const replaces = (role: string) =>
      role === "system" || (!artifact && role_templates?.[role] !== undefined);
    return {
      defaultSystem: system_template.includes("{system_message}") ? (system_message ?? "") : null,
      hasToolRole: "tool" in roles,
      replyHeader: roles.assistant + (role_empty_sep ?? ""),
      stopStrings: stopStr,
      literal: (role, text) => (replaces(role) ? text.replaceAll("$", "$$$$") : text),
    };
  }

  /** Whether a several-token step is tested on this kind of model. */
  get canJump(): boolean {
    const { resolvedModelABI: abi, artifact, slidingWindowSize } = this.#pipeline;
    return (
      abi.kvStateKind === "kv_cache" && abi.prefillABI === "single" && slidingWindowSize === -1 && !artifact
    );
  }

  /** Constrains the request that has this `response_format` object, until the result is called. */
  constrain(responseFormat: object, request: ConstrainedRequest): () => void {
    this.#requests.set(responseFormat, request);
    this.#unhook ??= this.#hook();
    return () => {
      this.#requests.delete(responseFormat);
      if (this.#requests.size > 0) return;
      this.#unhook?.();
      this.#unhook = this.#latest = undefined;
    };
  }

  #hook(): () => void {
    const pipeline = this.#pipeline;
    const {
      prefillStep,
      decodeStep,
      forwardPrefill,
      getInputData,
      forwardDecodeToken,
      sampleFromRawLogits,
      commitSampledToken,
    } = pipeline;
    return override(pipeline, {
      prefillStep: (input, role, name, config) => {
        const request = this.#requests.get(config?.response_format);
        if (!request) return prefillStep.call(pipeline, input, role, name, config);
        // Without these two, web-llm neither starts its own matcher nor cuts the text.
        const round = { request, config: { ...config, response_format: undefined, stop: undefined } };
        this.#latest = round;
        return this.#step(round, () => prefillStep.call(pipeline, input, role, name, round.config));
      },

      decodeStep: (config) => {
        const round = this.#requests.has(config?.response_format) ? this.#latest : undefined;
        if (!round) return decodeStep.call(pipeline, config);
        return this.#step(round, () => decodeStep.call(pipeline, round.config));
      },

      forwardPrefill: async (...input) => {
        const result = await forwardPrefill.apply(pipeline, input);
        pipeline.tvm.lib.webGPUContext.flushCommands();
        this.#stepping?.request.whilePrefilling();
        return result;
      },

      // Tokens that are forced from the very start ride along with the prompt.
      getInputData: async () => {
        const [parts, promptTokens, imageSize] = await getInputData.call(pipeline);
        const round = this.#stepping;
        if (!round) return [parts, promptTokens, imageSize];
        const sizes = parts.map((part) => (Array.isArray(part) ? part.length : imageSize(part)));
        const cached = sizes.reduce((sum, size) => sum + size, pipeline.filledKVCacheLength);
        this.#begin(round, cached);
        const forced = this.#commitForced(round, cached);
        const last = parts.at(-1);
        if (Array.isArray(last)) last.push(...forced);
        else parts.push(forced);
        return [parts, promptTokens, imageSize];
      },

      forwardDecodeToken: async (id) => {
        const round = this.#stepping;
        const forced = round ? this.#commitForced(round, pipeline.filledKVCacheLength + 1) : [];
        if (forced.length === 0) return forwardDecodeToken.call(pipeline, id);
        pipeline.decodingTotalTokens += forced.length;
        pipeline.curRoundDecodingTotalTokens += forced.length;
        pipeline.tvm.beginScope();
        try {
          const logits = await pipeline.embedAndForward([[id, ...forced]], forced.length + 1);
          return pipeline.tvm.detachFromCurrentScope(logits);
        } finally {
          pipeline.tvm.endScope();
        }
      },

      sampleFromRawLogits: async (logits, config) => {
        if (!this.#stepping) return sampleFromRawLogits.call(pipeline, logits, config);
        this.#maskLogits(this.#stepping, logits);
        const { logitProcessor } = pipeline;
        const restore = override(
          pipeline,
          logitProcessor ? { logitProcessor: remasking(logitProcessor, this.#mask) } : {},
        );
        return sampleFromRawLogits.call(pipeline, logits, config).finally(restore);
      },

      commitSampledToken: (id, config, source) => {
        const generation = this.#stepping?.generation;
        if (!generation) return commitSampledToken.call(pipeline, id, config, source);
        if (source !== "forced") generation.acceptSampled(id);
        pipeline.curRoundGrammarPerTokenTotalTime = generation.matchingSeconds;
        // web-llm keeps the books; the text and the moment to stop are the generation's.
        const restore = override(pipeline, {
          tokenizer: { decode: () => generation.text } as unknown as Tokenizer,
          stopStr: [],
          stopTokens: generation.ended ? [id] : [],
        });
        try {
          commitSampledToken.call(pipeline, id, config, "decode");
        } finally {
          restore();
        }
      },
    });
  }

  async #step(round: Round, run: () => Promise<void>): Promise<void> {
    this.#stepping = round;
    try {
      await run();
    } finally {
      this.#stepping = undefined;
    }
  }

  /**
   * The tokens that can still follow `cached` ones, stop token included. web-llm reports "length" for a
   * token sampled from a full cache, and counts the empty thinking block that it inserts in `max_tokens`.
   */
  #room(round: Round, cached: number): Room {
    const { outputIds, contextWindowSize, slidingWindowSize } = this.#pipeline;
    return {
      byMaxTokens: Math.floor(round.config.max_tokens ?? Infinity) - outputIds.length,
      byContext: slidingWindowSize === -1 ? contextWindowSize - cached : Infinity,
      midText: outputIds.length > 0,
    };
  }

  #begin(round: Round, cached: number): Generation {
    round.generation = round.request.start(this.#room(round, cached));
    this.#pipeline.curRoundGrammarInitTotalTime = round.generation.setupSeconds;
    return round.generation;
  }

  /** Leaves room for one sampled token, so a reply never ends on tokens that are not in the KV cache. */
  #commitForced(round: Round, cached: number): number[] {
    const pipeline = this.#pipeline;
    const { byMaxTokens, byContext } = this.#room(round, cached);
    const limit = Math.min(byMaxTokens, byContext, pipeline.prefillChunkSize) - 1;
    const forced = round.generation?.acceptForced(limit) ?? [];
    for (const id of forced) pipeline.commitSampledToken(id, round.config, "forced");
    return forced;
  }

  #maskLogits(round: Round, logits: Tensor): void {
    const pipeline = this.#pipeline;
    const context = pipeline.tvm.lib.webGPUContext;
    // The forward pass must be submitted before the mask's, and then runs while the mask is computed.
    context.flushCommands();
    const began = performance.now();
    // Models with a manifest build their prompt without `getInputData`.
    const generation = round.generation ?? this.#begin(round, pipeline.filledKVCacheLength);
    this.#mask.fill(0).set(generation.mask().subarray(0, this.#mask.length));
    const encoder = context.device.createCommandEncoder();
    this.#masker ??= createLogitsMasker(context.device, this.logitCount);
    this.#masker.encode(encoder, this.#mask, {
      buffer: context.gpuBufferFromPtr(logits.getDataPtr()),
      offset: logits.byteOffset,
    });
    context.device.queue.submit([encoder.finish()]);
    if (round.config.enable_latency_breakdown) {
      pipeline.curRoundLatencyBreakdown.grammarBitmaskTime.push((performance.now() - began) / 1000);
    }
  }
}

/** An app's processor sees masked logits, as it does unattached, but cannot lift a ban. */
function remasking(processor: LogitProcessor, mask: Int32Array): LogitProcessor {
  const processLogits = (logits: Float32Array) =>
    processor
      .processLogits(logits)
      .map((logit, id) => ((mask[id >> 5] >> (id & 31)) & 1 ? Math.max(logit, BANNED / 2) : BANNED));
  return { processLogits } as LogitProcessor;
}
