/** Looks at the logits of a sampled token: how likely it was, and what the mask and the budget took away. */

import type { Turn } from "../chat/turn.ts";
import type { Bundle, Matcher } from "../types.ts";
import type { TracedToken } from "./decoder.ts";
import { allows, likeliest, logTotal } from "./probabilities.ts";
import { ReplyText } from "./reply-text.ts";

export interface Observation {
  tokenIndex: number;
  /** The logarithm of the token's share of what the mask allowed. */
  logChosen: number;
  /** The logarithm of the share of the model's probability that the mask left. */
  logKept: number;
  /** The text of the model's likeliest token, if it was the budget that forbade it. */
  denied?: string;
}

/** Tokens less likely than this are not looked at one by one. */
const LOG_NOTICEABLE = Math.log(1e-4);

export class Observer {
  readonly observations: Observation[] = [];
  /** Follows the reply with no budget, from the first mask that the budget narrows. */
  #unbudgeted?: Matcher;
  #followedCount = 0;

  /** `tokens` is the reply so far, and grows. */
  constructor(
    private readonly bundle: Bundle,
    private readonly turn: Turn,
    private readonly tokens: readonly TracedToken[],
    private readonly bias: readonly [id: number, amount: number][],
  ) {}

  /** Called before the token joins the reply. */
  observe(logits: Float32Array, id: number, mask: Int32Array | undefined, isBudgetShaped: boolean): void {
    const [whole, allowed] = [logTotal(logits), logTotal(logits, mask)];
    const layout = mask && this.turn.answersInJson ? this.#layoutShare(logits, whole, id, mask) : 0;
    this.observations.push({
      tokenIndex: this.tokens.length,
      logChosen: logits[id] - allowed,
      logKept: Math.log(Math.exp(allowed - whole) + layout),
      denied: mask && isBudgetShaped ? this.#deniedByBudget(logits, mask) : undefined,
    });
  }

  /** A model that wanted a line break before the same JSON lost nothing of its answer to the mask. */
  #layoutShare(logits: Float32Array, whole: number, chosen: number, mask: Int32Array): number {
    const written = this.#textOf(chosen).replace(/\s/g, "");
    let share = 0;
    for (let id = 0; id < logits.length; id++) {
      if (logits[id] - whole < LOG_NOTICEABLE || allows(mask, id)) continue;
      const text = this.#textOf(id);
      if (/\s/.test(text) && written.startsWith(text.replace(/\s/g, "")))
        share += Math.exp(logits[id] - whole);
    }
    return share;
  }

  #deniedByBudget(logits: Float32Array, mask: Int32Array): string | undefined {
    this.#unbudgeted ??= this.turn.grammar?.matcher() as Matcher;
    for (const { id } of this.tokens.slice(this.#followedCount)) this.#unbudgeted.accept(id);
    this.#followedCount = this.tokens.length;
    const biased = logits.slice();
    for (const [id, amount] of this.bias) biased[id] += amount;
    const wanted = likeliest(biased, this.#unbudgeted.mask());
    return wanted < 0 || allows(mask, wanted) ? undefined : this.#textOf(wanted);
  }

  #textOf(id: number): string {
    return new ReplyText(this.bundle).append(id);
  }
}
