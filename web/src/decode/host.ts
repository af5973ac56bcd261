/** What decoding needs of a runtime: it runs tokens, holds their cache, and samples under a mask. */

import type { SamplingOptions } from "../chat/request.ts";
import type { Prompt } from "../chat/turn.ts";
import type { HostPrompting } from "../chat/turn-builder.ts";
import type { Bundle, Grammar } from "../types.ts";
import type { Pacer } from "./pacer.ts";
import type { ModelTokenizer } from "./tokenizer-check.ts";

/** An image or a sound in a prompt. */
export interface Media {
  /** Equal for the same image or sound. */
  readonly key: string;
  /** How many places in the cache it takes. */
  readonly size: number;
}

export type Input = number | Media;

/** How many places in the cache the inputs take. */
export function sizeOf(inputs: readonly Input[]): number {
  return inputs.reduce<number>((sum, input) => sum + (typeof input === "number" ? 1 : input.size), 0);
}

/** The model's scores for the token after one position. Valid until the next `forward`. */
export interface Logits {
  /** A copy on the CPU, or the thing itself. Only the sampler may write to it, and after `sample` it may show that. */
  read(): Promise<Float32Array>;
}

export interface Logprob {
  token: string;
  bytes: number[] | null;
  logprob: number;
}

export interface TokenLogprob extends Logprob {
  top_logprobs: Logprob[];
}

export interface SamplingSettings extends SamplingOptions {
  choiceCount: number;
  /** web-llm's `enable_latency_breakdown`. */
  timesSteps: boolean;
}

/** Draws the tokens of one reply. */
export interface Sampler {
  /**
   * Draws a token that the mask allows; any token if there is no mask. It may write to the logits,
   * so a further draw from the same row is under a part of this mask.
   */
  sample(logits: Logits, mask?: Int32Array): Promise<{ id: number; logprob?: TokenLogprob }>;
  /** Told of each token of the reply, in order, forced ones and the stop token too. */
  accept(id: number): void;
  /** Joins `usage.extra`. */
  readonly extra?: object;
}

export interface Abilities {
  /** Several tokens can follow a filled cache in one pass. */
  jumps: boolean;
  /** The cache can go back a few tokens without running the prompt again. */
  rewinds: boolean;
  /** It rewinds, and `forward` can give more than one row. */
  drafts: boolean;
  topK: boolean;
  media: boolean;
}

/** The model's attention cache. Only `ModelCache` changes it. */
export interface HostCache {
  /** What it holds. This stays true if `forward` throws or is aborted. */
  readonly held: readonly Input[];
  readonly pacer: Pacer;
  /** How many tokens its next pass may have. */
  readonly passTokens: number;
  /** Keeps the first `count` inputs, or fewer if it cannot be cut there. */
  keep(count: number): void;
  /** Adds the inputs, in as many passes as it takes, and gives the logits after each of the last `rowCount`. */
  forward(
    inputs: readonly Input[],
    rowCount: number,
    signal: AbortSignal,
    beforePass?: () => void,
  ): Promise<Logits[]>;
  /** Holds an earlier prompt's cache in place of this one, if that has more of the new prompt. */
  recall?(prompt: readonly Input[]): void;
  /** Drops the earlier prompts' caches. */
  forget?(): void;
  /** A reply begins. It `carriesOn` if its prompt starts with all that the cache held. */
  beginReply?(carriesOn: boolean): void;
}

/** Where the caches of prompts' starts outlast the page. */
export interface HostStore {
  /** The app lets it hold more than instructions, tools and examples. */
  readonly conversations: boolean;
  /** For the model's holder. Brings the start's cache into memory, or else stores it once the model has read it. */
  keep(start: readonly Input[]): Promise<void>;
}

export interface Host {
  readonly modelId: string;
  readonly bundle: Bundle;
  readonly tokenizer: ModelTokenizer;
  readonly prompting: HostPrompting;
  /** How many tokens the prompt and the reply may have together. */
  readonly contextWindow: number;
  /** If the request sets no limit, an answer gets this many tokens more than its grammar needs. */
  readonly defaultMaxTokens: number;
  readonly abilities: Abilities;
  readonly cache: HostCache;
  readonly store?: HostStore;

  /**
   * Resolves once the model is free, in the order of the calls, with the function that frees it again.
   * Until then, the runtime's own ways to interrupt a reply call `interrupt`.
   */
  acquire(interrupt: () => void): Promise<() => void>;
  /** The model's own split of a text, with nothing added. The name of a control token may become that token. */
  encode(text: string): ArrayLike<number>;
  /** A prompt as the model reads it. `encodePieces` does this for a rendered template. */
  encodePrompt(prompt: Prompt): Promise<Input[]>;
  /** Checks the settings. The function gives a sampler for each of the request's choices in turn. */
  sampling(settings: SamplingSettings): () => Sampler;
  /** The runtime's own error for a prompt that is longer than the context window. */
  overflowError?(message: string): Error;
  /** A chance to prepare masks while the prompt runs. */
  expect?(grammar: Grammar): void;
}
