/** Narrows a search among many vectors by one bit of each of their numbers: whether it is above the average. */

import type { Work } from "../../bundle/slices.ts";

export class Sketches {
  readonly #wordCount: number;
  /** The sketch of vector `index` starts at `index * #wordCount`. */
  readonly #words: Int32Array;

  private constructor(
    private readonly count: number,
    private readonly average: Float32Array,
  ) {
    this.#wordCount = Math.ceil(average.length / 32);
    this.#words = new Int32Array(count * this.#wordCount);
  }

  /** There must be a vector, and all must be equally long. */
  static *of(vectors: readonly Float32Array[]): Work<Sketches> {
    const average = new Float32Array(vectors[0].length);
    for (const vector of vectors) {
      for (let at = 0; at < vector.length; at++) average[at] += vector[at] / vectors.length;
      yield;
    }
    const sketches = new Sketches(vectors.length, average);
    for (const [index, vector] of vectors.entries())
      yield sketches.#words.set(sketches.#sketchOf(vector), index * sketches.#wordCount);
    return sketches;
  }

  /** The indices of the `count` vectors that differ from this one in the fewest bits, and of any that tie. */
  near(vector: Float32Array, count: number): number[] {
    const [own, words] = [this.#sketchOf(vector), this.#words];
    const distances = new Int32Array(this.count);
    const countsByDistance = new Int32Array(vector.length + 1);
    for (let index = 0, next = 0; index < distances.length; index++) {
      let distance = 0;
      for (let at = 0; at < own.length; at++) distance += bitCount(own[at] ^ words[next++]);
      distances[index] = distance;
      countsByDistance[distance]++;
    }
    let reach = 0;
    for (let found = 0; found < Math.min(count, this.count); reach++) found += countsByDistance[reach];
    const near = [];
    for (let index = 0; index < distances.length; index++) if (distances[index] < reach) near.push(index);
    return near;
  }

  #sketchOf(vector: Float32Array): Int32Array {
    const words = new Int32Array(this.#wordCount);
    for (let at = 0; at < vector.length; at++)
      if (vector[at] > this.average[at]) words[at >> 5] |= 1 << (at & 31);
    return words;
  }
}

function bitCount(word: number): number {
  const byPairs = word - ((word >>> 1) & 0x55555555);
  const byFours = (byPairs & 0x33333333) + ((byPairs >>> 2) & 0x33333333);
  return Math.imul((byFours + (byFours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
