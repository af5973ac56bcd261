/** What decoding needs of a runtime: it runs tokens, holds their cache, and samples under a mask. */

import type { ChatRequest } from "../chat/request.ts";
import type { Prompt } from "../chat/turn.ts";
import type { Bundle, Grammar } from "../types.ts";

/** An image or a sound in a prompt. A cached one is reused only if it is the same object. */
export interface Media {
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
  /** A copy on the CPU, or the thing itself. Called before `sample`, and only the sampler may write to it. */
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

/** Chooses the tokens of one reply. */
export interface Sampler {
  /** Draws a token that the mask allows; any token if there is no mask. It may write to the logits. */
  sample(logits: Logits, mask?: Int32Array): Promise<{ id: number; logprob?: TokenLogprob }>;
  /** Told of each token of the reply, in order, forced ones and the stop token too. */
  accept(id: number): void;
  /** Joins `usage.extra`. */
  readonly extra?: object;
}

export interface Abilities {
  /** Several tokens can follow a filled cache in one pass. */
  jumps: boolean;
  /** `forward` can give more than one row, and `cut` can then drop the tokens of that pass. */
  drafts: boolean;
  /** `reuse` can go back a few tokens without running the prompt again. By default, as `drafts`. */
  rewinds?: boolean;
}

export interface Host {
  readonly modelId: string;
  readonly bundle: Bundle;
  /** How many tokens the prompt and the reply may have together. */
  readonly contextWindow: number;
  /** If the request sets no limit, a reply gets this many tokens more than its grammar needs. */
  readonly defaultMaxTokens: number;
  readonly abilities: Abilities;

  /** The model's own split of a text, with nothing added. The name of a control token may become that token. */
  encode(text: string): ArrayLike<number>;
  /** A prompt as the model reads it. `encodePieces` does this for a rendered template. */
  encodePrompt(prompt: Prompt, request: ChatRequest): Promise<Input[]>;

  /** Throws the runtime's own error for a prompt longer than the context window. */
  refuseLong?(promptSize: number): Promise<never>;

  /** Makes the cache hold as long a start of `inputs` as it can, and nothing more. Returns how many it holds. */
  reuse(inputs: readonly Input[]): number;
  /** Drops the last `count` tokens, which the latest `forward` added. Only called if `abilities.drafts`. */
  cut(count: number): void;
  /**
   * Adds the inputs to the cache, in as many passes as it takes, and gives the logits after each of the last
   * `rows`. If it throws or is aborted, the cache holds only what `reuse` knows it to hold.
   */
  forward(inputs: readonly Input[], rows: number, signal: AbortSignal): Promise<Logits[]>;

  /** Checks the request's sampling options. The function gives a sampler for each of its choices in turn. */
  sampling(request: ChatRequest): () => Sampler;
  /** A chance to prepare masks while the prompt runs. */
  expect?(grammar: Grammar): void;
}
