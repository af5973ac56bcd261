/** Tells whether the budget kept the model from writing what it meant, or only from one way to spell or lay it out. */

import { WebConstrainError } from "../errors.ts";
import { type DecodingMatcher, utf8 } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { allows, likeliest } from "./probabilities.ts";
import { textOfToken } from "./reply-text.ts";

const STRING_OR_LAYOUT = /("(?:[^"\\]|\\.?)*"?)|[ \t\n\r]+/gs;

/**
 * The text that the model wanted and could not have. `mask` is the matcher's latest. `json` is the reply so far if
 * that is JSON, whose white space between values means nothing.
 */
export function deniedByBudget(
  bundle: Bundle,
  scores: Float32Array,
  { matcher, mask }: { matcher: DecodingMatcher; mask: Int32Array },
  json?: string,
): string | undefined {
  const free = matcher.withoutBudget();
  const freeMask = free.mask();
  let wanted = likeliest(scores, freeMask);
  if (wanted < 0 || allows(mask, wanted)) return undefined;

  // Texts are compared as bytes, since a token can hold part of a character.
  const spelling = (id: number) =>
    bundle.controlTokens.has(id) || textOfToken(bundle, id) === ""
      ? textOfToken(bundle, id)
      : String.fromCharCode(...bundle.tokenBytes(id));
  const reply = utf8(json ?? "");
  const bare = (text: string) => text.replace(STRING_OR_LAYOUT, "$1");
  const before = bare(reply);
  const added = (text: string) => (json === undefined ? text : bare(reply + text).slice(before.length));
  const isLayout = (id: number) => spelling(id) !== "" && added(spelling(id)) === "";
  const offered = spelling(likeliest(scores, mask));
  const wish = spelling(wanted);

  // White space after a value leads to a closing bracket, and after an opening bracket to a value.
  if (/\s$/.test(wish) && added(wish) === added(wish.trimEnd()) && added(offered).startsWith(added(wish))) {
    const closes = /^[\]}]*$/.test(added(offered).slice(added(wish).length));
    if (closes)
      return /[[{]$/.test(before + added(wish)) && added(offered) !== added(wish) ? wish : undefined;
  }
  while (wanted >= 0 && isLayout(wanted)) {
    freeMask[wanted >>> 5] &= ~(1 << (wanted & 31));
    wanted = likeliest(scores, freeMask);
  }
  if (wanted < 0 || allows(mask, wanted) || !free.accept(wanted)) return undefined;
  // What the grammar forces after a token is meant as much as the token is.
  const meant = spelling(wanted) + free.outlook(json !== undefined).forced;
  return offered !== "" && added(meant).startsWith(added(offered)) ? undefined : textOfToken(bundle, wanted);
}

/** `cut` has the pointers of the values that were cut. */
export function budgetCut(text: string, cut: string[], limit = "max_tokens"): WebConstrainError {
  const names = cut.map((pointer) => (pointer ? `"${pointer}"` : "the answer")).join(", ");
  const message =
    `The token limit cut ${names} short. Raise ${limit}, or shorten the messages. ` +
    `The text is valid, and is in this error's cause; onCut: "report" accepts it.`;
  return new WebConstrainError("budget-cut", message, cut[0], { cause: { text, cut } });
}
