/** Chooses one token from a row of logits: the one that the model drew, or the one that grants its wish. */

import type { DecodingMatcher } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { deniedByBudget } from "./denial.ts";
import type { Bias, Forcer } from "./forcer.ts";
import type { Logits, Sampler, TokenLogprob } from "./host.ts";
import type { JsonPlace } from "./json-place.ts";
import { asWritten } from "./logprobs.ts";
import { foldWishes, type Observation, observe } from "./observation.ts";
import { allows, logTotal, only, unusableLogits } from "./probabilities.ts";
import { firstToken, type Wish, Wishes } from "./wishes.ts";

const MAX_BLANKS = 6;
const LOG_MEANT = Math.log(0.1);

export interface TokenChoice {
  id: number;
  /** The token that the model drew, which the mask may refuse. */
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
  /** Runs the model on further tokens, if there is room. That ends the life of earlier rows. */
  rowAfter?(ids: readonly number[]): Promise<Logits | undefined>;
}

type Draw = Omit<TokenChoice, "observation"> & {
  /** The tokens that an earlier wish took out of the draw. */
  excluded?: Int32Array;
  /** The drawn token's probability after the blanks that the model read. */
  afterBlanks?: number;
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
  const { excluded, afterBlanks, ...draw } = await (place
    ? drawAt(rules, logits, place, wishes)
    : drawFrom(rules, logits));
  // A hinted bracket is left to the model, whose token for it also says whether a comma follows.
  const id = place && forcer && !draw.wish?.hinted ? forcer.wholeToken(place.matcher, draw.id) : draw.id;
  if (!scores) return { ...draw, id };

  const denied = isShaped ? deniedIn(rules, scores, place, wishes) : undefined;
  // The token that made a wish has paid for all of its text.
  const isPaid = draw.wish !== undefined && draw.wish === place?.wish && !draw.wish.isOpen;
  const figures = isPaid
    ? { logChosen: 0, logKept: 0, logDrawn: 0 }
    : observe(
        bundle,
        scores,
        { drawn: draw.drawn, ids: [draw.id, id], wish: draw.wish, excluded, afterBlanks },
        place?.mask,
        wishes,
      );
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

async function drawAt(rules: ChoiceRules, row: Logits, place: MaskedPlace, wishes?: Wishes): Promise<Draw> {
  const { mask, settledId, wish } = place;
  if (settledId !== undefined && allows(mask, settledId))
    return drawFrom(rules, row, only(settledId, mask.length));
  const wide = wishes?.widened() ?? mask;
  const ways = wish?.isOpen ? wishes?.among(wish, wide) : undefined;
  const dueId = wish && !ways ? firstToken(rules.bundle, mask, rules.bias, wish) : -1;
  if (dueId >= 0) return { ...(await drawFrom(rules, row, only(dueId, mask.length))), wish };
  if (!wishes) return drawFrom(rules, row, mask);
  const excluded = ways && wide.map((word, index) => word & ~ways[index]);
  return { ...(await drawWish(rules, row, place, wishes, ways ?? wide)), excluded };
}

/** Each draw is from a part of the tokens before it, since a sampler may have masked the logits in place. */
async function drawWish(
  rules: ChoiceRules,
  firstRow: Logits,
  { mask, json, rowAfter }: MaskedPlace,
  wishes: Wishes,
  firstTokens: Int32Array,
): Promise<Draw> {
  let tokens = firstTokens;
  const first = await drawFrom(rules, firstRow, tokens);
  let [{ id }, row] = [first, firstRow];
  let laterScores: Float32Array | undefined;
  // A blank only hints at what follows it. So the model reads its blanks, which the reply leaves out, and draws again.
  for (const blanks: number[] = []; !allows(mask, id) && wishes.isBlank(id); ) {
    const hint = blanks.length === 0 ? wishes.of(id) : undefined;
    const ways = hint?.isOpen && wishes.among(hint, tokens);
    // The number may not end here, so the blank stands for the digits that it lacks.
    if (hint && !hint.isOpen) break;
    tokens = ways || tokens;
    const looksOn =
      rowAfter && blanks.push(id) <= MAX_BLANKS && wishes.hasChoice() && (await isMeant(row, tokens, id));
    const next = looksOn ? await rowAfter(blanks) : undefined;
    if (next) [row, laterScores] = [next, rules.observesAll ? (await next.read()).slice() : undefined];
    else tokens = wishes.withoutBlanks(tokens);
    ({ id } = await drawFrom(rules, row, tokens));
  }
  const drawn = id;
  let wish = allows(mask, id) ? undefined : wishes.of(id);
  const ways = wish?.isOpen && wishes.among(wish, tokens);
  if (ways) [tokens, wish] = [ways, undefined];
  if (wish) id = wishes.firstToken(wish);
  if (id < 0 || !allows(mask, id)) {
    wish = undefined;
    ({ id } = await drawFrom(
      rules,
      row,
      mask.map((word, index) => word & tokens[index]),
    ));
  }
  const logprob =
    first.logprob && asWritten(rules.bundle, first.logprob, { id: first.id, written: id }, mask, wishes);
  const afterBlanks =
    laterScores && Math.exp(laterScores[drawn] - logTotal(laterScores, wishes.withoutBlanks(tokens)));
  // A space after digits may group them.
  return { id, drawn: json?.at === "number" ? first.id : drawn, wish, logprob, afterBlanks };
}

/** A model that only wanders among the many kinds of white space is worth no pass. */
async function isMeant(row: Logits, tokens: Int32Array, id: number): Promise<boolean> {
  const scores = await row.read();
  return scores[id] - logTotal(scores, tokens) > LOG_MEANT;
}
