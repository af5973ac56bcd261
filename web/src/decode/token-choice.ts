/** Chooses one token from a row of logits, and says how likely it was and what the mask and the budget took away. */

import type { DecodingMatcher } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { deniedByBudget } from "./denial.ts";
import type { Bias, Forcer } from "./forcer.ts";
import type { Logits, Sampler, TokenLogprob } from "./host.ts";
import { allows, logTotal, only, unusableLogits } from "./probabilities.ts";
import { textOfToken } from "./reply-text.ts";

/** Tokens less likely than this are not looked at one by one. */
const LOG_NOTICEABLE = Math.log(1e-4);

export interface Observation {
  /** The logarithm of the token's share of what the mask allowed. */
  logChosen: number;
  /** The logarithm of the share of the model's probability that the mask left. */
  logKept: number;
  /** The text of the model's likeliest token, if it was the budget that forbade it. */
  denied?: string;
}

export interface TokenChoice {
  id: number;
  logprob?: TokenLogprob;
  /** Present if the rules ask for it, or if the budget narrowed the mask. */
  observation?: Observation;
}

/** What holds for every token of a reply. */
export interface ChoiceRules {
  bundle: Bundle;
  sampler: Sampler;
  /** Completes a half token. Absent where each token must stay the one that was drawn. */
  forcer?: Forcer;
  bias: Bias;
  observesAll: boolean;
  /** White space between the answer's values means nothing. */
  inJson: boolean;
}

/** The place in a constrained reply. `mask` is the matcher's latest. */
export interface MaskedPlace {
  matcher: DecodingMatcher;
  mask: Int32Array;
  /** The reply so far, without its thought. */
  answer(): string;
  /** A token that a look further ahead has settled on. */
  settledId?: number;
}

/** Changes nothing in the matcher. */
export async function chooseToken(
  rules: ChoiceRules,
  logits: Logits,
  place?: MaskedPlace,
): Promise<TokenChoice> {
  const isObserved = rules.observesAll || place?.matcher.lastMask.budgetShaped;
  // The sampler may write to the logits.
  const scores = isObserved ? (await logits.read()).slice() : undefined;
  const { id: drawn, logprob } = await rules.sampler.sample(logits, place && drawingMask(place));
  if (drawn < 0) throw unusableLogits();
  const id = place && rules.forcer ? rules.forcer.wholeToken(place.matcher, drawn) : drawn;
  return { id, logprob, observation: scores && observe(rules, scores, drawn, id, place) };
}

function drawingMask({ mask, settledId }: MaskedPlace): Int32Array {
  return settledId !== undefined && allows(mask, settledId) ? only(settledId, mask.length) : mask;
}

function observe(
  rules: ChoiceRules,
  scores: Float32Array,
  drawn: number,
  id: number,
  place?: MaskedPlace,
): Observation {
  const [whole, allowed] = [logTotal(scores), logTotal(scores, place?.mask)];
  // A half token and its whole one lead to the same text, so that text has the share of both.
  const chosen = logTotal(Float32Array.from(new Set([drawn, id]), (each) => scores[each]));
  const layout = place && rules.inJson ? layoutShare(rules.bundle, scores, whole, id, place.mask) : 0;
  return {
    logChosen: chosen - allowed,
    logKept: Math.log(Math.exp(allowed - whole) + layout),
    denied: place?.matcher.lastMask.budgetShaped ? deniedIn(rules, scores, place) : undefined,
  };
}

/** A model that wanted a line break before the same JSON lost nothing of its answer to the mask. */
function layoutShare(
  bundle: Bundle,
  scores: Float32Array,
  whole: number,
  chosen: number,
  mask: Int32Array,
): number {
  const written = textOfToken(bundle, chosen).replace(/\s/g, "");
  let share = 0;
  for (let id = 0; id < scores.length; id++) {
    if (scores[id] - whole < LOG_NOTICEABLE || allows(mask, id)) continue;
    const text = textOfToken(bundle, id);
    if (/\s/.test(text) && written.startsWith(text.replace(/\s/g, ""))) share += Math.exp(scores[id] - whole);
  }
  return share;
}

function deniedIn(
  { bundle, bias, inJson }: ChoiceRules,
  scores: Float32Array,
  place: MaskedPlace,
): string | undefined {
  const biased = scores.slice();
  for (const [id, amount] of bias) biased[id] += amount;
  return deniedByBudget(bundle, biased, place, inJson ? place.answer() : undefined);
}
