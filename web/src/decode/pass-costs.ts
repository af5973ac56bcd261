/** What a forward pass costs by its numbers of tokens and of rows of logits, measured as the engine runs. */

/** Longer passes are prompts, which say little about jumps and drafts. */
const MAX_TOKENS = 64;
/** Old timings lapse, so a length that once looked slow is tried again. */
const KEPT_PASSES = 256;
/** Until it is measured, a further token is taken to cost this share of a one-token pass, as on a CPU. */
const ASSUMED_SHARE = 0.15;
/** With fewer lengths of jump than this, their cost cannot be told from that of drafts. */
const LENGTHS_OF_A_LINE = 3;

interface Timing {
  tokenCount: number;
  ms: number;
}

interface Pass extends Timing {
  /** Rows of logits besides the last token's: one for each drafted token. */
  extraRows: number;
}

/**
 * One token has a cost of its own, since runtimes give it other kernels. Longer passes lie on a line through
 * the median time of each length. A draft's rows come on top: in a small model they can be most of its cost.
 */
export class PassCosts {
  readonly #passes: Pass[] = [];
  #single = 1;
  #base = 1 - ASSUMED_SHARE;
  #perToken = ASSUMED_SHARE;
  #perRow = 0;
  #knowsSingle = false;
  #lacksSingle = false;

  /** In milliseconds, once anything has been measured. */
  of(tokenCount: number): number {
    return tokenCount === 1 ? this.#single : this.#base + this.#perToken * tokenCount;
  }

  /** What one more token adds to a pass of several. */
  get perToken(): number {
    return this.#perToken;
  }

  /** What a drafted token adds beyond that. Negative where jumps have overstated it. */
  get perRow(): number {
    return this.#perRow;
  }

  /** Whether one pass over these tokens is quicker than a pass for each. */
  jumpPays(tokenCount: number): boolean {
    // Two tokens are run apart now and then, to have a one-token pass to compare with.
    if (tokenCount === 2 && this.#lacksSingle) return false;
    return !this.#knowsSingle || this.of(tokenCount) <= tokenCount * this.#single;
  }

  record(tokenCount: number, ms: number, extraRows = 0): void {
    if (tokenCount > MAX_TOKENS) return;
    const passes = this.#passes;
    if (passes.push({ tokenCount, ms, extraRows }) > KEPT_PASSES) passes.shift();
    const undrafted = mediansByLength(passes.filter((pass) => pass.extraRows === 0));
    const jumps = undrafted.filter((timing) => timing.tokenCount > 1);
    const standsAlone = jumps.length >= LENGTHS_OF_A_LINE && slope(jumps) !== undefined;
    this.#fitLine(standsAlone ? undrafted : mediansByLength(passes));
    const rowCosts = passes
      .filter((pass) => pass.extraRows > 0)
      .map((pass) => (pass.ms - this.of(pass.tokenCount)) / pass.extraRows);
    // The first draft may have compiled a shader, so one alone counts for nothing.
    this.#perRow = rowCosts.length > 1 ? Math.max(-this.#perToken, lowerMedian(rowCosts)) : 0;
  }

  #fitLine(medians: Timing[]): void {
    const single = medians.find((timing) => timing.tokenCount === 1)?.ms;
    const several = medians.filter((timing) => timing.tokenCount > 1);
    this.#perToken = slope(several) ?? this.#slopeFrom(single, several[0]);
    this.#base =
      several.length > 0
        ? Math.max(0, lowerMedian(several.map(({ tokenCount, ms }) => ms - this.#perToken * tokenCount)))
        : (single as number) - this.#perToken;
    this.#single = single ?? this.#base + this.#perToken;
    this.#knowsSingle = single !== undefined;
    this.#lacksSingle = !this.#knowsSingle && this.#passes.length >= 8;
  }

  #slopeFrom(single: number | undefined, other: Timing | undefined): number {
    if (!other) return (single as number) * ASSUMED_SHARE;
    if (single === undefined)
      return (other.ms * ASSUMED_SHARE) / (1 + ASSUMED_SHARE * (other.tokenCount - 1));
    return Math.max(0, other.ms - single) / (other.tokenCount - 1);
  }
}

function mediansByLength(timings: Timing[]): Timing[] {
  return Array.from(new Set(timings.map((timing) => timing.tokenCount)), (tokenCount) => {
    const times = timings.filter((timing) => timing.tokenCount === tokenCount).map(({ ms }) => ms);
    return { tokenCount, ms: lowerMedian(times) };
  });
}

/** The median of the slopes between pairs, which a pass that compiled a shader or met a pause cannot tilt. */
function slope(points: Timing[]): number | undefined {
  const slopes = points.flatMap((low) =>
    points
      .filter((high) => high.tokenCount >= low.tokenCount + 3)
      .map((high) => (high.ms - low.ms) / (high.tokenCount - low.tokenCount)),
  );
  return slopes.length > 0 ? Math.max(0, lowerMedian(slopes)) : undefined;
}

function lowerMedian(values: number[]): number {
  return values.sort((a, b) => a - b)[(values.length - 1) >> 1];
}
