/** Checks a request's sampling options, and lays them over the model's generation config. */

import { invalidRequest, shown } from "../../chat/errors.ts";
import type { SamplingOptions } from "../../chat/request.ts";
import type { SamplingSettings } from "../../decode/host.ts";
import type { GenerationConfig } from "./library.ts";

export interface Sampling {
  /** 0 picks the likeliest token. */
  temperature: number;
  /** 0 keeps all. */
  topK: number;
  topP: number;
  presencePenalty: number;
  frequencyPenalty: number;
  repetitionPenalty: number;
  bias: [id: number, amount: number][];
  /** How many rivals each token lists; undefined if log probabilities are not wanted. */
  topLogprobs?: number;
  seed: number;
}

const between = (low: number, high: number) => (value: number) => value >= low && value <= high;
const RULES: Record<string, [(value: number) => boolean, string]> = {
  temperature: [between(0, Number.MAX_VALUE), "0 or more"],
  top_p: [(value) => value > 0 && value <= 1, "above 0 and at most 1"],
  top_k: [(value) => Number.isInteger(value) && value >= 0, "a whole number"],
  presence_penalty: [between(-2, 2), "from -2 to 2"],
  frequency_penalty: [between(-2, 2), "from -2 to 2"],
  repetition_penalty: [(value) => value > 0 && value < Infinity, "above 0"],
  top_logprobs: [(value) => Number.isInteger(value) && between(0, 20)(value), "a whole number up to 20"],
  seed: [Number.isInteger, "a whole number"],
};

export function samplingOf(
  settings: SamplingSettings,
  config: GenerationConfig,
  vocabSize: number,
): Sampling {
  for (const [name, [holds, rule]] of Object.entries(RULES)) {
    const value = settings[name as keyof SamplingOptions];
    if (value == null || (typeof value === "number" && holds(value))) continue;
    throw invalidRequest(`/${name}`, `${name} must be ${rule}, but is ${shown(value)}.`);
  }
  if (settings.top_logprobs && !settings.logprobs) {
    throw invalidRequest("/top_logprobs", "top_logprobs needs logprobs: true.");
  }
  const bias = Object.entries(settings.logit_bias ?? {}).map(([key, amount]): [number, number] => {
    const isSound = /^\d+$/.test(key) && Number(key) < vocabSize && typeof amount === "number";
    if (isSound && between(-100, 100)(amount)) return [Number(key), amount];
    const message = `logit_bias maps token ids below ${vocabSize} to numbers from -100 to 100, which "${key}": ${amount} does not.`;
    throw invalidRequest("/logit_bias", message);
  });
  // These options mean nothing to greedy decoding, so they ask for sampling.
  const samples =
    settings.do_sample ||
    config.do_sample ||
    settings.top_p != null ||
    settings.top_k != null ||
    settings.choiceCount > 1;
  return {
    temperature: settings.temperature ?? (samples ? (config.temperature ?? 1) : 0),
    topK: settings.top_k ?? config.top_k ?? 0,
    topP: settings.top_p ?? config.top_p ?? 1,
    presencePenalty: settings.presence_penalty ?? 0,
    frequencyPenalty: settings.frequency_penalty ?? 0,
    repetitionPenalty: settings.repetition_penalty ?? config.repetition_penalty ?? 1,
    bias,
    topLogprobs: settings.logprobs ? (settings.top_logprobs ?? 0) : undefined,
    seed: settings.seed ?? Math.floor(Math.random() * 2 ** 32),
  };
}
