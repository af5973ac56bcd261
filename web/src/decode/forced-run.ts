/** The tokens that need no sampling: text that the grammar forces, lone control tokens, and the stop. */

import { fromBytes } from "../grammar/lexemes/bytes.ts";
import type { TokenMatcher } from "../matcher/matcher.ts";
import type { Bundle, Encode, Matcher } from "../types.ts";

/** Advances the matcher through up to `limit` such tokens, and returns them. */
export function forcedRun(bundle: Bundle, matcher: Matcher, encode: Encode, limit: number): number[] {
  const run: number[] = [];
  while (run.length < limit && !matcher.done) {
    const text = matcher.forcedTokens(encode);
    const ids = text.length > 0 ? text.slice(0, limit - run.length) : loneControlToken(bundle, matcher);
    if (ids.length === 0) break;
    for (const id of ids) matcher.accept(id);
    run.push(...ids);
  }
  return run;
}

/**
 * The token that the tokenizer makes of `id` and the text that it forces. A model that wants a number where a
 * string is due draws a lone space, and then sees a quote that it has never seen apart from its space.
 */
export function wholeToken(bundle: Bundle, matcher: Matcher, encode: Encode, id: number): number {
  const trial = matcher.fork() as TokenMatcher;
  const own = bundle.tokenBytes(id);
  const forced = own.length > 0 && trial.accept(id) ? trial.outlook().forced : "";
  if (forced === "") return id;
  const bytes = Uint8Array.from([...own, ...fromBytes(forced)]);
  const whole = Number(encode(new TextDecoder().decode(bytes))[0] ?? id);
  const spelled = bundle.tokenBytes(whole);
  const isLonger = spelled.length > own.length && spelled.every((byte, index) => byte === bytes[index]);
  return isLonger && matcher.fork().accept(whole) ? whole : id;
}

/** Stop tokens count as one, since they all have the same effect. */
function loneControlToken({ stopTokenIds, controlTokens }: Bundle, matcher: Matcher): number[] {
  const mask = matcher.mask();
  const allowed: number[] = [];
  for (let word = 0; word < mask.length; word++) {
    for (let bits = mask[word]; bits !== 0; bits &= bits - 1) {
      const id = word * 32 + 31 - Math.clz32(bits & -bits);
      if (!controlTokens.has(id) && !stopTokenIds.includes(id)) return [];
      allowed.push(id);
    }
  }
  // What only the budget forces is sampled, so that the model's own wish is seen.
  if (matcher.lastMask.budgetShaped) return [];
  return allowed.length === 1 || allowed.every((id) => stopTokenIds.includes(id)) ? allowed.slice(-1) : [];
}
