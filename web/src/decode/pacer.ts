/** Sizes passes by the clock. Only between two of them can an abort be heard, or a page be drawn. */

/** A little under half a second, since like passes differ in time. */
const PASS_MS = 440;
/** A line through two short passes is mostly noise, so it is followed only this far. */
const MAX_GROWTH = 3;

export class Pacer {
  /** Where passes end changes the rounding of logits, so a run that must repeat exactly goes without the clock. */
  isOn = true;
  /** The time of a one-token pass, which is nearly all overhead. 0 until there has been one. */
  #singleMs = 0;
  /** The same for two tokens. With weights in blocks it is far more, and a longer pass adds little to it. */
  #pairMs = 0;

  /** `tokenCount` is how many tokens are expected to fit into the time. */
  constructor(public tokenCount: number) {}

  /** How many tokens the next pass may have, where the host allows `most`. */
  within(most: number): number {
    return this.isOn ? Math.min(this.tokenCount, most) : most;
  }

  record(tokenCount: number, ms: number): void {
    this.#singleMs = updated(this.#singleMs, ms, tokenCount === 1);
    if (tokenCount > 1) this.#pairMs = updated(this.#pairMs, ms, tokenCount === 2);
    // Where one token takes all the time allowed, a pass for each would make a prompt ten times as slow.
    const allowedMs = Math.max(PASS_MS, 2 * this.#singleMs, 1.25 * this.#pairMs);
    const inProportion = (tokenCount * allowedMs) / Math.max(ms, 1);
    if (ms > allowedMs) {
      this.tokenCount = Math.max(Math.floor(inProportion), tokenCount > 2 ? 2 : 1);
      return;
    }
    const addedMs = Math.max(ms - this.#singleMs, 1);
    const onLine = 1 + ((tokenCount - 1) * (allowedMs - this.#singleMs)) / addedMs;
    // A token costs more as the text grows, so any pass that is long enough to tell may also shorten the next.
    const isTelling = MAX_GROWTH * tokenCount >= this.tokenCount;
    const estimate = isTelling ? Math.floor(Math.min(onLine, MAX_GROWTH * tokenCount)) : this.tokenCount;
    this.tokenCount = Math.max(Math.ceil(inProportion), estimate);
  }
}

/** A longer pass only bounds the time. One slow pass, such as a runtime's first, must not lengthen the others for long. */
function updated(knownMs: number, ms: number, isSameLength: boolean): number {
  return Math.min(ms, isSameLength ? 1.25 * knownMs || ms : knownMs);
}
