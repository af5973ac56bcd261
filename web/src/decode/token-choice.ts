/** Chooses one token from a row of logits: the one that the model drew, or the one that grants its wish. */

import { bytesOf, type DecodingMatcher, longestTokenAt } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { deniedByBudget } from "./denial.ts";
import type { Bias, Forcer } from "./forcer.ts";
import type { Logits, Logprob, Sampler, TokenLogprob } from "./host.ts";
import type { JsonPlace } from "./json-place.ts";
import { foldWishes, type Observation, observe } from "./observation.ts";
import { allows, only, unusableLogits } from "./probabilities.ts";
import { textOfToken } from "./reply-text.ts";
import { type Wish, Wishes } from "./wishes.ts";

export interface TokenChoice {
  id: number;
  /** The token that the model drew first, which the mask may refuse. */
  drawn: number;
  /** What `id` writes the start of. */
  wish?: Wish;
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
  answer: string;
  /** Present if the reply is in the middle of JSON. */
  json?: JsonPlace;
  /** A token that a look further ahead has settled on. */
  settledId?: number;
  /** What the tokens so far have left of an earlier wish. */
  wish?: Wish;
}

/** `drawn` is the first of the draws that it took. */
type Draw = Omit<TokenChoice, "observation"> & {
  /** The tokens that an earlier wish took out of the draw. */
  excluded?: Int32Array;
};

/** Changes nothing in the matcher. */
export async function chooseToken(
  rules: ChoiceRules,
  logits: Logits,
  place?: MaskedPlace,
): Promise<TokenChoice> {
  const { bundle, forcer } = rules;
  const isShaped = place?.matcher.lastMask.budgetShaped;
  // The sampler may write to the logits.
  const scores = rules.observesAll || isShaped ? (await logits.read()).slice() : undefined;
  const wishes = place?.json && new Wishes(bundle, place.matcher, place.mask, place.json, rules.bias);
  const isSettled = place?.settledId !== undefined && allows(place.mask, place.settledId);
  const { excluded, ...draw } =
    place && wishes && !isSettled
      ? await drawWish(rules, logits, place, wishes)
      : await drawFrom(rules, logits, isSettled ? only(place.settledId as number, place.mask.length) : place?.mask);
  const id = place && forcer ? forcer.wholeToken(place.matcher, draw.id) : draw.id;
  if (!scores) return { ...draw, id };

  const denied = isShaped ? deniedIn(rules, scores, place, wishes) : undefined;
  // The token that made a wish has paid for all of its text.
  const isPaid = draw.wish !== undefined && draw.wish === place?.wish && !draw.wish.isOpen;
  const figures = isPaid
    ? { logChosen: 0, logKept: 0, logDrawn: 0 }
    : observe(bundle, scores, { drawn: draw.drawn, ids: [draw.id, id], wish: draw.wish, excluded }, place?.mask, wishes);
  return { ...draw, id, observation: { ...figures, denied } };
}

function deniedIn(
  { bundle, bias, inJson }: ChoiceRules,
  scores: Float32Array,
  place: MaskedPlace,
  wishes?: Wishes,
): string | undefined {
  const biased = scores.slice();
  for (const [id, amount] of bias) biased[id] += amount;
  if (wishes) foldWishes(bundle, biased, place.mask, wishes);
  return deniedByBudget(bundle, biased, place, inJson ? place.answer : undefined);
}

async function drawFrom({ sampler }: ChoiceRules, logits: Logits, mask?: Int32Array): Promise<Draw> {
  const { id, logprob } = await sampler.sample(logits, mask);
  if (id < 0) throw unusableLogits();
  return { id, drawn: id, logprob };
}

/** Each draw is from a part of the mask before it, since a sampler may have masked the logits in place. */
async function drawWish(
  rules: ChoiceRules,
  logits: Logits,
  { mask, wish: earlier }: MaskedPlace,
  wishes: Wishes,
): Promise<Draw> {
  const wide = wishes.widened();
  let tokens = (earlier?.isOpen && wishes.among(earlier, wide)) || wide;
  const dueId = earlier && tokens === wide ? wishes.firstToken(earlier) : -1;
  if (earlier && dueId >= 0)
    return { ...(await drawFrom(rules, logits, only(dueId, mask.length))), wish: earlier };

  const excluded = tokens === wide ? undefined : wide.map((word, index) => word & ~tokens[index]);
  const first = await drawFrom(rules, logits, tokens);
  let { id } = first;
  let wish = allows(mask, id) ? undefined : wishes.of(id);
  const ways = wish?.isOpen && wishes.among(wish, tokens);
  if (ways) {
    tokens = ways;
    ({ id } = await drawFrom(rules, logits, tokens));
    if (!allows(mask, id)) wish = wishes.of(id);
  }
  if (wish && !allows(mask, id)) id = wishes.firstToken(wish);
  if (id < 0 || !allows(mask, id)) {
    wish = undefined;
    ({ id } = await drawFrom(rules, logits, mask.map((word, index) => word & tokens[index])));
  }
  const logprob = first.logprob && asWritten(rules.bundle, first.logprob, { id: first.id, written: id }, mask, wishes);
  return { id, drawn: first.id, wish, logprob, excluded };
}

/** Names each refused token by the one that would be written for it, and adds up those that are then the same. */
function asWritten(
  bundle: Bundle,
  { top_logprobs: rivals, ...own }: TokenLogprob,
  first: { id: number; written: number },
  mask: Int32Array,
  wishes: Wishes,
): TokenLogprob {
  const named = (id: number, { logprob }: Logprob) => ({
    token: textOfToken(bundle, id) || (bundle.controlTokens.get(id) ?? ""),
    bytes: [...bundle.tokenBytes(id)],
    logprob,
  });
  const merged = new Map<string, Logprob>();
  for (const rival of rivals) {
    const bytes = String.fromCharCode(...(rival.bytes ?? []));
    const id = longestTokenAt(bundle, bytes);
    const isRefused = id >= 0 && bytesOf(bundle, id) === bytes && !allows(mask, id) && wishes.has(id);
    const wish = isRefused ? wishes.of(id) : undefined;
    const written = id === first.id ? first.written : wish ? wishes.firstToken(wish) : -1;
    if (isRefused && written < 0) continue;
    const entry = isRefused ? named(written, rival) : rival;
    const key = `${entry.token} ${entry.bytes}`;
    const same = merged.get(key);
    if (same) same.logprob = Math.log(Math.exp(same.logprob) + Math.exp(entry.logprob));
    else merged.set(key, { ...entry });
  }
  const chosen = first.written === first.id ? own : named(first.written, own);
  return {
    ...(merged.get(`${chosen.token} ${chosen.bytes}`) ?? chosen),
    top_logprobs: [...merged.values()].sort((a, b) => b.logprob - a.logprob),
  };
}
