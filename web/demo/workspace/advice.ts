/** Advice that can be followed on this page. */

import { count } from "../format.ts";
import { type Fix, MAX_BUDGET } from "./work.ts";

/** The library's messages name its options, which the page has under other names or not at all. */
export function inPageTerms(message: string): string {
  return message
    .replace("pass strict: false", "turn off Strict")
    .replace(/, or set budget: false[^.]*/, "")
    .replace("Pass its source as a string", "Paste the pattern without its slashes")
    .replace(/Pass it as \{ lark }.*/, "Paste it under Lark.")
    .replace("Pass it as { ebnf }", "Paste it under EBNF")
    .replace("Raise max_tokens", "Raise the budget");
}

export function shortfall(
  minTokens: number,
  key: "budget" | "maxTokens",
  budget: number,
): { message: string; fix?: Fix } | undefined {
  if (budget >= minTokens) return undefined;
  const need = `The budget plans on an ending of ${count(minTokens, "token")}, the stop token included. Another text may take fewer, but it cannot count on that.`;
  if (minTokens > MAX_BUDGET) {
    return { message: `${need} This page goes up to ${count(MAX_BUDGET)}, so require less to try it here.` };
  }
  return {
    message: need,
    fix: { label: `Raise the budget to ${count(minTokens)}`, change: { [key]: minTokens } },
  };
}
