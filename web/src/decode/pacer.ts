/** Sizes passes by the clock. Only between two of them can an abort be heard, or a page be drawn. */

/** A little under half a second, since like passes differ in time. */
const PASS_MS = 440;

export class Pacer {
  /** The time of a one-token pass, which is nearly all overhead. 0 until there has been one. */
  #singleMs = 0;

  /** `tokenCount` is how many tokens the next pass may have. */
  constructor(public tokenCount: number) {}

  record(tokenCount: number, ms: number): void {
    // One slow pass, such as a runtime's first, must not lengthen the others for long.
    if (tokenCount === 1) this.#singleMs = Math.min(ms, 1.25 * this.#singleMs || ms);
    this.#singleMs = Math.min(this.#singleMs, ms);
    // Where one token takes all the time allowed, a pass for each would make a prompt ten times as slow.
    const allowedMs = Math.max(PASS_MS, 2 * this.#singleMs);
    const fitting = (tokenCount * allowedMs) / Math.max(ms, 1);
    this.tokenCount =
      ms > allowedMs ? Math.max(Math.floor(fitting), 1) : Math.max(Math.ceil(fitting), this.tokenCount);
  }
}
