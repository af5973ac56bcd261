/** Says how likely a token was and what the mask took away. A token counts for what it wishes, however it is laid out. */

import { bytesOf, longestTokenAt } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { allows, logTotal } from "./probabilities.ts";
import type { Wish, Wishes } from "./wishes.ts";

/** Tokens less likely than this are not looked at one by one. */
const LOG_NOTICEABLE = Math.log(1e-4);

/** How many containers a token closes is no part of the value that it ends. */
const BRACKETS = /^[\]}]+,?$/;

export interface Observation {
  /** The logarithm of the token's share of what the mask allowed. */
  logChosen: number;
  /** The logarithm of the share of the model's probability that the mask left. */
  logKept: number;
  /** The logarithm of the model's own probability of the token that it drew. */
  logDrawn: number;
  /** The text of the model's likeliest token, if it was the budget that forbade it. */
  denied?: string;
}

interface Outcome {
  drawn: number;
  /** A half token and its whole one lead to the same text, so that text has the share of both. */
  ids: [half: number, whole: number];
  wish?: Wish;
  /** The model has turned these down before. */
  excluded?: Int32Array;
  /** The drawn token's probability after blanks, if the model drew those first. */
  afterBlanks?: number;
}

export function observe(
  bundle: Bundle,
  allScores: Float32Array,
  { drawn, ids, wish: granted, excluded, afterBlanks }: Outcome,
  mask?: Int32Array,
  wishes?: Wishes,
): Observation {
  const scores = excluded
    ? allScores.map((score, id) => (allows(excluded, id) ? -Infinity : score))
    : allScores;
  const total = logTotal(scores);
  const shareOf = (id: number) => Math.exp(scores[id] - total);
  const written = bytesOf(bundle, ids[1]);
  const meant = granted && granted.text.length > written.length ? granted.text : written;
  const own = [...new Set(ids)].reduce((sum, id) => sum + shareOf(id), 0);
  let [chosen, kept, idle] = [own, Math.exp(logTotal(scores, mask) - total), 0];
  /** The wishes that say only what kind of token comes next. */
  const vague = new Map<RegExp | undefined, number>();
  for (const id of mask && wishes ? refusedTokens(scores, total, mask, drawn) : []) {
    const wish = wishes?.of(id);
    const isValid = wish ? !wish.isMakeshift : wishes?.isIdle(id);
    if (!isValid) continue;
    if (afterBlanks !== undefined && wishes?.isBlank(id)) {
      kept += shareOf(id);
      chosen += shareOf(id) * afterBlanks;
    } else if (!wish) idle += shareOf(id);
    else if (wish.text === "") vague.set(wish.next, (vague.get(wish.next) ?? 0) + shareOf(id));
    else {
      kept += shareOf(id);
      if (grants(meant, wish)) chosen += shareOf(id);
    }
  }
  let part = chosen;
  for (const [next, share] of vague) {
    const kind = mask && wishes?.among({ text: "", next }, mask);
    if (!kind) continue;
    kept += share;
    if (next?.test(meant)) part += share * Math.min(1, chosen / Math.exp(logTotal(scores, kind) - total));
  }
  return {
    logChosen: Math.log(part / kept),
    logKept: Math.log(kept / (1 - idle)),
    logDrawn: afterBlanks === undefined ? scores[drawn] - total : Math.log(part),
  };
}

/** Gives each token at least the score of those that wish for it. */
export function foldWishes(bundle: Bundle, scores: Float32Array, mask: Int32Array, wishes: Wishes): void {
  for (const id of refusedTokens(scores, logTotal(scores), mask)) {
    const wish = wishes.of(id);
    const wanted = wish && !wish.isMakeshift ? longestTokenAt(bundle, wish.text) : -1;
    if (wanted >= 0) scores[wanted] = Math.max(scores[wanted], scores[id]);
  }
}

function refusedTokens(scores: Float32Array, total: number, mask: Int32Array, drawn?: number): number[] {
  const ids: number[] = [];
  for (let id = 0; id < scores.length; id++)
    if ((scores[id] - total >= LOG_NOTICEABLE || id === drawn) && !allows(mask, id)) ids.push(id);
  return ids;
}

function grants(meant: string, { text, next }: Wish): boolean {
  if (meant.startsWith(text)) {
    const rest = meant.slice(text.length);
    return rest === "" || (next ?? BRACKETS).test(rest);
  }
  return meant !== "" && text.startsWith(meant) && BRACKETS.test(text.slice(meant.length));
}
