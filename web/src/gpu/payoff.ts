/** Measures, as answers are written, whether classifying on the GPU saves more time than it takes. */

import { watchWideLookups } from "../matcher/wide-lexemes.ts";
import type { Bundle } from "../types.ts";

/** A first trial uploads the vocabulary, so the CPU's walks must first have cost more than that. */
const WALK_MS_BEFORE_TRIAL = 250;
/** After a loss, the CPU's walks must cost this many times as much before the GPU gets another trial. */
const PATIENCE = 10;

export class Payoff {
  private walkCount = 0;
  private walkMs = 0;
  private walkMsAtLastBatch = 0;
  private walksSaved = 0;
  private batchMs = 0;

  constructor(bundle: Bundle) {
    watchWideLookups(bundle, {
      onWalked: (ms) => {
        this.walkCount++;
        this.walkMs += ms;
      },
      onSaved: () => this.walksSaved++,
    });
  }

  /** The GPU is ahead so far, or a trial is due. */
  get favoursGpu(): boolean {
    const gainMs = (this.walksSaved * this.walkMs) / Math.max(this.walkCount, 1) - this.batchMs;
    const walkedSince = this.walkMs - this.walkMsAtLastBatch;
    return gainMs > 0 || walkedSince >= Math.max(WALK_MS_BEFORE_TRIAL, -gainMs * PATIENCE);
  }

  /** `ms` is the whole time of a batch, the device's included: the model's prompt waits for the same device. */
  charge(ms: number): void {
    this.batchMs += ms;
    this.walkMsAtLastBatch = this.walkMs;
  }
}

const payoffs = new WeakMap<Bundle, Payoff>();

/** One for a bundle, as its classifiers all fill one cache. */
export function payoffFor(bundle: Bundle): Payoff {
  if (!payoffs.has(bundle)) payoffs.set(bundle, new Payoff(bundle));
  return payoffs.get(bundle) as Payoff;
}
