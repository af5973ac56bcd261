/**
 * Looks ahead through the digits that begin a date, a time or the like. A model that means to copy "3 March"
 * finds "3" allowed, and is then held to a year in the 3000s. Only the whole run shows that it was a dead end.
 */

import type { DecodingMatcher } from "../matcher/decoding.ts";
import type { Bundle, Matcher } from "../types.ts";
import type { Input } from "./host.ts";
import type { ModelCache } from "./model-cache.ts";
import { allows, logTotal } from "./probabilities.ts";

const MAX_PASSES = 16;
const BRANCHES = 4;
/** A way is a dead end where the mask leaves less than this of what the model wants next. */
const LOG_DEAD_END = Math.log(0.2);
/** A way less likely than this is no better a reading of the model than any other. */
const LOG_FLOOR = Math.log(1e-7);

export interface DigitRun {
  /** The tokens of its digits. Empty if the search gave up. */
  ids: number[];
  /** The model is held to them. Otherwise they are a mere draft. */
  avoidsDeadEnd: boolean;
  passCount: number;
}

interface Path {
  ids: number[];
  /** By the model's own scores, so that a path loses whatever the mask would take from it. */
  logProbability: number;
  /** Each token was the likeliest that the mask allowed. */
  isGreedy: boolean;
  /** Its last token has gone past the digits. */
  isComplete: boolean;
}

/** The grammar wants a group of digits and then a separator, and the text is not already among such groups. */
export function atDigitRun(text: string, matcher: DecodingMatcher): boolean {
  return !/[\d./:-]/.test(text.slice(-1)) && /^\d{2,4}[./:-]\d/.test(matcher.outlook().completion);
}

/** Searches, likeliest first, for the model's likeliest way through the run. */
export async function likeliestDigitRun(
  bundle: Bundle,
  cache: ModelCache,
  inputs: readonly Input[],
  matcher: Matcher,
  tokensLeft: number,
  signal: AbortSignal,
): Promise<DigitRun> {
  let metDeadEnd = false;
  const paths: Path[] = [{ ids: [], logProbability: 0, isGreedy: true, isComplete: false }];
  for (let passCount = 0; ; passCount++) {
    const path = paths.sort((a, b) => a.logProbability - b.logProbability).pop();
    const givesUp =
      !path ||
      path.ids.length >= tokensLeft ||
      path.logProbability < LOG_FLOOR ||
      (passCount === MAX_PASSES && !path.isComplete);
    if (givesUp) return { ids: [], avoidsDeadEnd: false, passCount };
    if (path.isComplete)
      return { ids: path.ids.slice(0, -1), avoidsDeadEnd: metDeadEnd && !path.isGreedy, passCount };

    const [row] = await cache.logitsAfter([...inputs, ...path.ids], 1, signal);
    const logits = await row.read();
    const trial = matcher.fork();
    for (const id of path.ids) trial.accept(id);
    const mask = trial.mask();
    const allowed: number[] = [];
    for (let id = 0; id < logits.length; id++) if (allows(mask, id)) allowed.push(id);
    const total = logTotal(logits);
    metDeadEnd ||= path.isGreedy && path.ids.length > 0 && logTotal(logits, mask) - total < LOG_DEAD_END;
    for (const [rank, id] of allowed
      .sort((a, b) => logits[b] - logits[a])
      .slice(0, BRANCHES)
      .entries()) {
      paths.push({
        ids: [...path.ids, id],
        logProbability: path.logProbability + logits[id] - total,
        isGreedy: path.isGreedy && rank === 0,
        isComplete: !/^\d+$/.test(String.fromCharCode(...bundle.tokenBytes(id))),
      });
    }
  }
}
