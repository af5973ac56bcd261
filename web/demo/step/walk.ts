/** A generation with no model: the tokens picked so far, and what may come next. */

import { ReplyText } from "../../src/decode/reply-text.ts";
import type { Grammar, Matcher } from "../../src/index.ts";
import { hex } from "../format.ts";
import type { ShownToken } from "../transcript.ts";

/** Among thousands of tokens, the stop token would almost never be drawn. */
const STOP_CHANCE = 0.3;

export interface Allowed {
  ids: number[];
  maskMs: number;
  path: "cpu" | "gpu";
  budgetShaped: boolean;
}

export class Walk {
  private readonly matcher: Matcher;
  private readonly steps: { id: number; budgetShaped: boolean }[] = [];

  constructor(
    readonly grammar: Grammar,
    maxTokens: number,
  ) {
    this.matcher = grammar.matcher({ maxTokens });
  }

  get done(): boolean {
    return this.matcher.done;
  }

  get ids(): number[] {
    return this.steps.map(({ id }) => id);
  }

  /** Goes back to where `ids` departs from this walk, then along it for as far as the grammar allows. */
  follow(ids: readonly number[]): void {
    let shared = 0;
    while (shared < this.steps.length && this.steps[shared].id === ids[shared]) shared++;
    this.matcher.rollback(this.steps.splice(shared).length);
    ids.slice(shared).every((id) => this.take(id));
  }

  take(id: number): boolean {
    if (this.done || id < 0 || id >= this.grammar.bundle.vocabSize) return false;
    this.matcher.mask();
    const { budgetShaped } = this.matcher.lastMask;
    if (!this.matcher.accept(id)) return false;
    this.steps.push({ id, budgetShaped });
    return true;
  }

  takeRandom(): void {
    const { ids } = this.allowed();
    const stop = this.grammar.bundle.stopTokenIds.find((id) => ids.includes(id));
    const stops = stop !== undefined && Math.random() < STOP_CHANCE;
    this.take(stops ? stop : ids[Math.floor(Math.random() * ids.length)]);
  }

  allowed(): Allowed {
    const began = performance.now();
    const mask = this.matcher.mask();
    const maskMs = performance.now() - began;
    const ids: number[] = [];
    for (let id = 0; id < this.grammar.bundle.vocabSize; id++) {
      if ((mask[id >>> 5] >>> (id & 31)) & 1) ids.push(id);
    }
    const { path, budgetShaped } = this.matcher.lastMask;
    return { ids, maskMs, path, budgetShaped };
  }

  /** The tokens as shown, and the text that they decode to. A character belongs to the token that ends it. */
  transcript(): { tokens: ShownToken[]; text: string } {
    const { bundle } = this.grammar;
    const reply = new ReplyText(bundle);
    const tokens = this.steps.map(({ id, budgetShaped }, index): ShownToken => {
      const text =
        reply.append(id) || (index === this.steps.length - 1 ? `‹${hex(bundle.tokenBytes(id))}›` : "");
      return {
        id,
        text,
        kind: bundle.controlTokens.has(id) ? "control" : budgetShaped ? "budget" : "sampled",
      };
    });
    const written = this.done ? tokens.slice(0, -1) : tokens;
    return { tokens, text: written.map(({ text }) => text).join("") };
  }
}
