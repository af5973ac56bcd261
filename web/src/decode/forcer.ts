/** The tokens that the engine writes for the model: text that the grammar forces, lone control tokens, and the stop. */

import { type DecodingMatcher, fromBytes } from "../matcher/decoding.ts";
import type { Bundle, Encode, Matcher } from "../types.ts";

/** A request's `logit_bias`, by token id. */
export type Bias = ReadonlyMap<number, number>;

/** It writes no token that the request is biased against: the model may know another way to spell the text. */
export class Forcer {
  constructor(
    private readonly bundle: Bundle,
    private readonly encode: Encode,
    private readonly bias: Bias = new Map(),
  ) {}

  /** Advances the matcher through up to `limit` tokens that need no sampling, and returns them. */
  run(matcher: Matcher, limit: number): number[] {
    const run: number[] = [];
    while (!matcher.done) {
      const text = matcher.forcedTokens(this.encode);
      const ids = text.length > 0 ? text : this.#loneControlToken(matcher);
      if (ids.length === 0) break;
      for (const id of ids) {
        if (run.length >= limit || this.#isShunned(id)) return run;
        matcher.accept(id);
        run.push(id);
      }
    }
    return run;
  }

  /**
   * The token that the tokenizer makes of `id` and the text that it forces. A model that wants a number where a
   * string is due draws a lone space, and then sees a quote that it has never seen apart from its space.
   */
  wholeToken(matcher: DecodingMatcher, id: number): number {
    const trial = matcher.fork();
    const own = this.bundle.tokenBytes(id);
    const forced = own.length > 0 && trial.accept(id) ? trial.outlook().forced : "";
    if (forced === "") return id;
    const bytes = Uint8Array.from([...own, ...fromBytes(forced)]);
    const whole = Number(this.encode(new TextDecoder().decode(bytes))[0] ?? id);
    const spelled = this.bundle.tokenBytes(whole);
    const isLonger = spelled.length > own.length && spelled.every((byte, index) => byte === bytes[index]);
    return isLonger && !this.#isShunned(whole) && matcher.fork().accept(whole) ? whole : id;
  }

  #isShunned(id: number): boolean {
    return (this.bias.get(id) ?? 0) < 0;
  }

  /** Stop tokens count as one, since they all have the same effect. */
  #loneControlToken(matcher: Matcher): number[] {
    const { stopTokenIds, controlTokens } = this.bundle;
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
}
