/** Calls an app's `embed` in batches, checks what it gives, and remembers it. */

import { nextTask } from "../../bundle/slices.ts";
import { invalidOption } from "../errors.ts";

export type Embed = (texts: string[]) => PromiseLike<readonly ArrayLike<number>[]>;

const BATCH_SIZE = 32;
/** Two full pools, so that adding a row to a pool embeds only that row. */
const MAX_REMEMBERED = 22_000;

export class Embedder {
  /** Least recently used first. */
  readonly #known = new Map<string, Float32Array>();
  #width?: number;

  constructor(private readonly embed: Embed) {}

  /** Each vector has length 1, or is all zeros. */
  async vectorsOf(texts: readonly string[]): Promise<Float32Array[]> {
    const found = new Map(texts.map((text) => [text, this.#known.get(text)]));
    // A batch is padded to its longest text.
    const missing = [...found.keys()].filter((text) => !found.get(text)).sort((a, b) => a.length - b.length);
    for (let start = 0; start < missing.length; start += BATCH_SIZE) {
      if (start > 0) await nextTask();
      const batch = missing.slice(start, start + BATCH_SIZE);
      const vectors = await this.embed([...batch]);
      if (!Array.isArray(vectors) || vectors.length !== batch.length) throw misshapen();
      for (const [index, text] of batch.entries()) found.set(text, this.#unit(vectors[index]));
    }
    for (const [text, vector] of found) {
      this.#known.delete(text);
      this.#known.set(text, vector as Float32Array);
    }
    for (const text of this.#known.keys()) {
      if (this.#known.size <= MAX_REMEMBERED) break;
      this.#known.delete(text);
    }
    return texts.map((text) => found.get(text) as Float32Array);
  }

  #unit(given: ArrayLike<number>): Float32Array {
    const vector = Float32Array.from(given ?? []);
    const length = Math.sqrt(dot(vector, vector));
    if (vector.length === 0 || !Number.isFinite(length) || vector.length !== (this.#width ?? vector.length))
      throw misshapen();
    this.#width = vector.length;
    return vector.map((each) => each / (length || 1));
  }
}

function misshapen(): Error {
  return invalidOption(
    "embed must give a list with one vector for each text, and each vector must be a list of as many finite numbers. " +
      'With Transformers.js, pass { pooling: "mean" } and call tolist() on the result.',
  );
}

/** Four sums at once take half the time of one. */
export function dot(some: Float32Array, other: Float32Array): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let at = 0;
  for (; at + 3 < some.length; at += 4) {
    a += some[at] * other[at];
    b += some[at + 1] * other[at + 1];
    c += some[at + 2] * other[at + 2];
    d += some[at + 3] * other[at + 3];
  }
  for (; at < some.length; at++) a += some[at] * other[at];
  return a + b + c + d;
}
