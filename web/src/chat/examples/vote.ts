/**
 * What a message's likeness to the examples, and to the labels' own words, says about its label. It is ridge regression
 * over the nearest texts: it needs no training, and a text that is repeated does not count twice.
 */

import { forEachInSlices } from "../../bundle/slices.ts";
import type { Embedder } from "./embedder.ts";
import { Likeness, type Point } from "./likeness.ts";

const NEIGHBOUR_COUNT = 64;
const RIDGE = 0.3;
/** A vote times its scale is a log probability. Examples move the scale from what is usual, as far as they bear that out. */
const SCALES = [0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 14, 17, 20, 24, 28, 34, 40];
const [ENOUGH_TRIALS, MAX_TRIALS] = [30, 200];

/** A text, and the index of its label. */
export interface Voter {
  text: string;
  label: number;
}

export interface Electorate {
  labelCount: number;
  examples: readonly Voter[];
  /** The labels' names and descriptions. */
  names: readonly Voter[];
  /** The scale unless the examples show another, and how far from it that may well be. */
  usual: { scale: number; spread: number };
}

export class Vote {
  /** Whether enough examples have shown how far the vote can be trusted. */
  isProven = false;
  #scale = 0;
  /** The share of the labels that have an example, where the others have only their names. */
  readonly #coverage: number;

  private constructor(
    private readonly electorate: Electorate,
    private readonly voters: readonly Voter[],
    private readonly likeness: Likeness,
  ) {
    const { labelCount, examples, names } = electorate;
    this.#coverage = names.length > 0 ? labelCountOf(examples) / labelCount : 1;
  }

  static async of(electorate: Electorate, embedder?: Embedder): Promise<Vote> {
    const voters = [...electorate.examples, ...electorate.names];
    const texts = voters.map(({ text }) => text);
    const vote = new Vote(electorate, voters, await Likeness.of(texts, embedder));
    await vote.#fitScale();
    return vote;
  }

  /** Each label's log probability, plus a constant. */
  async on(text: string): Promise<number[]> {
    if (this.voters.length === 0 || this.#scale === 0) return Array(this.electorate.labelCount).fill(0);
    const point = await this.likeness.pointOf(text);
    const votes = this.#count(point, this.likeness.nearest(point, NEIGHBOUR_COUNT));
    return votes.map((vote) => this.#scale * vote);
  }

  #count(point: Point, near: number[]): number[] {
    const { likeness, electorate } = this;
    const among = near.map((voter, at) => likeness.between(likeness.pointAt(voter), near.slice(0, at + 1)));
    const alike = likeness.between(point, near);
    const votes = Array(electorate.labelCount).fill(0);
    for (const [at, weight] of solve(among, [...alike]).entries()) {
      // Any message is a little like any example, which would draw it away from the labels that have none.
      const say = near[at] < electorate.examples.length ? Math.max(this.#coverage, alike[at]) : 1;
      votes[this.voters[near[at]].label] += say * weight;
    }
    return votes;
  }

  /** Votes on some examples without themselves. Where a task needs reading, likeness fails these trials, and gets no say. */
  async #fitScale(): Promise<void> {
    const { labelCount, examples, usual } = this.electorate;
    const counts = Array(labelCount).fill(0);
    for (const { label } of examples) counts[label]++;
    // Without its only example, a label is bound to lose.
    const eligible = [...examples.keys()].filter((index) => counts[examples[index].label] > 1);
    // And with no rival, it is bound to win.
    const trialCount = labelCountOf(examples) > 1 ? Math.min(eligible.length, MAX_TRIALS) : 0;
    const losses = SCALES.map((scale) => ((scale - usual.scale) / usual.spread) ** 2 / 2);
    await forEachInSlices(trialCount, (trial) => {
      const index = eligible[Math.floor((trial * eligible.length) / trialCount)];
      const point = this.likeness.pointAt(index);
      const near = this.likeness.nearest(point, NEIGHBOUR_COUNT);
      const others = near.filter((other) => this.voters[other].text !== examples[index].text);
      const votes = this.#count(point, others);
      for (const [at, scale] of SCALES.entries())
        losses[at] -= Math.log(sharesOf(votes.map((vote) => scale * vote))[examples[index].label]);
    });
    this.#scale = SCALES[losses.indexOf(Math.min(...losses))];
    this.isProven = trialCount >= ENOUGH_TRIALS;
  }
}

function labelCountOf(voters: readonly Voter[]): number {
  return new Set(voters.map(({ label }) => label)).size;
}

/** The softmax. */
export function sharesOf(logs: readonly number[]): number[] {
  const highest = Math.max(...logs);
  const weights = logs.map((log) => Math.exp(log - highest));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

/** Solves (matrix + RIDGE) x = target by Cholesky's method. `rows` is the lower triangle. Both are overwritten. */
function solve(rows: number[][], target: number[]): number[] {
  for (const [i, row] of rows.entries()) {
    for (let j = 0; j <= i; j++) {
      for (let k = 0; k < j; k++) row[j] -= row[k] * rows[j][k];
      row[j] = j < i ? row[j] / rows[j][j] : Math.sqrt(row[j] + RIDGE);
    }
    for (let k = 0; k < i; k++) target[i] -= row[k] * target[k];
    target[i] /= row[i];
  }
  for (let i = rows.length - 1; i >= 0; i--) {
    target[i] /= rows[i][i];
    for (let k = 0; k < i; k++) target[k] -= rows[i][k] * target[i];
  }
  return target;
}
