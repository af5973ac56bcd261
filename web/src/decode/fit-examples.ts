/** Leaves out examples until the prompt and a likely answer fit the context window. */

import type { Settings } from "../chat/options.ts";
import type { Turn } from "../chat/turn.ts";
import { type FittedTurn, fitTurn } from "./fit.ts";
import { type Host, sizeOf } from "./host.ts";

/** An answer may be twice as long as the examples' longest, and longer by this share of the window, up to this many tokens. */
const SPARE_SHARE = 1 / 8;
const MAX_SPARE_TOKENS = 256;

/** `answerTokens` is the most that the answer can take, where that is known. */
export async function fitWithExamples(
  host: Host,
  whole: Turn,
  settings: Settings["decode"],
  signal: AbortSignal,
  answerTokens?: number,
): Promise<FittedTurn> {
  let turn = whole;
  for (; turn.examples; turn = await turn.examples.withFewer()) {
    // A fault that is not the examples' is thrown again by the last try.
    const fitted = await fitTurn(host, turn, settings, signal).catch(() => signal.throwIfAborted());
    const wanted = answerTokens ?? likelyTokens(host, turn, turn.examples.longestAnswer);
    if (fitted && host.contextWindow - sizeOf(fitted.prompt) >= wanted) return fitted;
  }
  return fitTurn(host, turn, settings, signal);
}

function likelyTokens(host: Host, { thought, maxTokens = Infinity }: Turn, longestAnswer: string): number {
  const spare = Math.min(SPARE_SHARE * host.contextWindow, MAX_SPARE_TOKENS);
  const forThought = thought?.maxTokens === Infinity ? 2 * spare : (thought?.maxTokens ?? 0);
  return Math.min(maxTokens, 2 * host.encode(longestAnswer).length + spare + forThought);
}
