/** Chooses tokens on the CPU, where Transformers.js puts the logits on every device. */

import type { Logits, Logprob, Sampler, TokenLogprob } from "../../decode/host.ts";
import { nameOf } from "../../decode/logprobs.ts";
import { allows, likeliest, logTotal } from "../../decode/probabilities.ts";
import type { Bundle } from "../../types.ts";
import type { Sampling } from "./sampling-options.ts";

/** Tokens this far below the likeliest, in log probability, add under a millionth together. */
const NEGLIGIBLE = 28;
const GOLDEN_STEP = 0x9e3779b9;

/** Uniform numbers in [0, 1): a Weyl sequence through a hash. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed ^ Math.floor(seed / 2 ** 32), 0x2c1b3c6d);
  return () => {
    state = (state + GOLDEN_STEP) | 0;
    return uniform(state);
  };
}

/** MurmurHash3's finalizer. */
function uniform(state: number): number {
  let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

export class CpuSampler implements Sampler {
  /** Penalties count the reply's tokens and not the prompt's, which values are copied from. */
  readonly #counts = new Map<number, number>();
  /** A second draw from one row must not be penalised twice. */
  #latest?: { logits: Logits; scores: Float32Array };

  constructor(
    private readonly bundle: Bundle,
    private readonly options: Sampling,
    private readonly random: () => number,
  ) {}

  accept(id: number): void {
    this.#counts.set(id, (this.#counts.get(id) ?? 0) + 1);
  }

  async sample(logits: Logits, mask?: Int32Array): Promise<{ id: number; logprob?: TokenLogprob }> {
    const { temperature, topLogprobs } = this.options;
    if (this.#latest?.logits !== logits) {
      this.#latest = { logits, scores: (await logits.read()).subarray(0, this.bundle.vocabSize) };
      this.#adjust(this.#latest.scores);
    }
    const { scores } = this.#latest;
    const best = likeliest(scores, mask);
    const id = temperature === 0 || best < 0 ? best : this.#draw(scores, mask, scores[best]);
    if (topLogprobs === undefined || id < 0) return { id };
    return { id, logprob: this.#logprob(scores, mask, id, topLogprobs) };
  }

  #adjust(scores: Float32Array): void {
    const { bias, presencePenalty, frequencyPenalty, repetitionPenalty } = this.options;
    for (const [id, amount] of bias) scores[id] += amount;
    for (const [id, count] of this.#counts) {
      const score = scores[id] - presencePenalty - count * frequencyPenalty;
      scores[id] = score > 0 ? score / repetitionPenalty : score * repetitionPenalty;
    }
  }

  #draw(scores: Float32Array, mask: Int32Array | undefined, highest: number): number {
    const { temperature, topK, topP } = this.options;
    const weight = (id: number) => Math.exp((scores[id] - highest) / temperature);
    let ids = idsFrom(scores, mask, highest - NEGLIGIBLE * temperature);
    if (topK > 0) ids = highestOf(scores, ids, topK);
    if (topP < 1) {
      const whole = ids.reduce((sum, id) => sum + weight(id), 0);
      // Tokens this light cannot make up 1 - topP together, so they need no sorting.
      const floor = Math.min(1, (whole * (1 - topP)) / ids.length);
      let missing = topP * whole;
      ids = ids.filter((id) => weight(id) >= floor).sort((a, b) => scores[b] - scores[a]);
      const last = ids.findIndex((id) => {
        missing -= weight(id);
        return missing <= 0;
      });
      if (last >= 0) ids.length = last + 1;
    }
    return firstToArrive(ids, weight, this.random());
  }

  /** Among the allowed tokens, after penalties and temperature. */
  #logprob(scores: Float32Array, mask: Int32Array | undefined, id: number, rivals: number): TokenLogprob {
    const { bundle, options } = this;
    const scaled = scores.map((score) => score / (options.temperature || 1));
    const total = logTotal(scaled, mask);
    const entry = (each: number): Logprob => ({ ...nameOf(bundle, each), logprob: scaled[each] - total });
    const top = rivals > 0 ? highestOf(scaled, idsFrom(scaled, mask, -Number.MAX_VALUE), rivals) : [];
    return { ...entry(id), top_logprobs: top.map(entry) };
  }
}

/**
 * Each token waits an exponential time, at the rate of its weight. Unlike a walk along the summed weights, this
 * gives one seed the same token when rounding has moved the logits a little, as drafts and a cached prompt do.
 */
function firstToArrive(ids: number[], weight: (id: number) => number, draw: number): number {
  let first = ids[0];
  let earliest = Infinity;
  for (const id of ids) {
    const [share, rate] = [uniform(draw * 2 ** 32 + Math.imul(id, GOLDEN_STEP)), weight(id)];
    // The wait is at least share / rate, which spares most tokens the logarithm.
    const wait = share < earliest * rate ? -Math.log1p(-share) / rate : Infinity;
    if (wait < earliest) [first, earliest] = [id, wait];
  }
  return first;
}

function idsFrom(scores: Float32Array, mask: Int32Array | undefined, floor: number): number[] {
  const ids: number[] = [];
  for (let id = 0; id < scores.length; id++)
    if (scores[id] >= floor && (!mask || allows(mask, id))) ids.push(id);
  return ids;
}

/** Highest first. Sorting only what can still make the list is far quicker than sorting a vocabulary. */
function highestOf(scores: Float32Array, ids: number[], count: number): number[] {
  let kept: number[] = [];
  let floor = -Infinity;
  const trimmed = () => kept.sort((a, b) => scores[b] - scores[a]).slice(0, count);
  for (const id of ids) {
    if (scores[id] <= floor || kept.push(id) < 4 * count) continue;
    kept = trimmed();
    floor = scores[kept[count - 1]];
  }
  return trimmed();
}
