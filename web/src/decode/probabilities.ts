/** Sums over one row of logits. A mask is in XGrammar's layout, and may be narrower than the row. */

import { WebConstrainError } from "../errors.ts";

export function unusableLogits(): WebConstrainError {
  return new WebConstrainError(
    "forbidden-token",
    "The model chose no token that the constraint allows. Its logits may be NaN: try its f32 build, or another GPU.",
  );
}

export function allows(mask: Int32Array, id: number): boolean {
  return id >>> 5 < mask.length && ((mask[id >>> 5] >>> (id & 31)) & 1) === 1;
}

export function only(id: number, wordCount: number): Int32Array {
  return new Int32Array(wordCount).fill(1 << (id & 31), id >>> 5, (id >>> 5) + 1);
}

/** The allowed token with the highest logit; -1 if every one is NaN or minus infinity. */
export function likeliest(logits: Float32Array, mask?: Int32Array): number {
  let best = -1;
  let highest = -Infinity;
  for (let id = 0; id < logits.length; id++) {
    if (logits[id] > highest && (!mask || allows(mask, id))) {
      best = id;
      highest = logits[id];
    }
  }
  return best;
}

/** The logarithm of the softmax's denominator, over the allowed tokens. */
export function logTotal(logits: Float32Array, mask?: Int32Array): number {
  const highest = logits[likeliest(logits, mask)];
  // A million tokens this far down add under a millionth.
  const floor = highest - 28;
  let total = 0;
  for (let id = 0; id < logits.length; id++) {
    if (logits[id] > floor && (!mask || allows(mask, id))) total += Math.exp(logits[id] - highest);
  }
  return highest + Math.log(total);
}
