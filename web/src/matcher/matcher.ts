/** One output in progress. */

import { WebConstrainError } from "../errors.ts";
import { CONTROL_BASE } from "../grammar/lexemes/lexeme.ts";
import { LIMITS, limitError } from "../grammar/limits.ts";
import { frontOf, step, stepBytes } from "../grammar/terms/step.ts";
import { shortest, type Term } from "../grammar/terms/term.ts";
import type { Encode, Matcher } from "../types.ts";
import { forcedBytes, forcedTokens } from "./forced.ts";
import type { MaskBuilder, MaskReport, Position } from "./mask-builder.ts";
import { holds } from "./token-set.ts";

export interface Step extends Position {
  readonly previous: Step | null;
  readonly isStopped: boolean;
  /** How many more parser states the output may make. Those of an ambiguous grammar can multiply with its length. */
  readonly termAllowance: number;
}

export class TokenMatcher implements Matcher {
  lastMask: MaskReport = { path: "cpu", budgetShaped: false };
  private bits: Int32Array | undefined;
  /** What the budget left of one step's mask: null if all of it. A copy, since callers may write on theirs. */
  private verdict: { step: Step; bits: Int32Array | null } | undefined;

  /** `root` is the grammar's text. It is not the first state if the decoder strips a leading space. */
  constructor(
    private readonly masks: MaskBuilder,
    private readonly root: Term,
    private step: Step,
  ) {}

  get done(): boolean {
    return this.step.isStopped;
  }

  mask(): Int32Array {
    this.bits ??= new Int32Array(this.masks.vocabulary.wordCount);
    if (this.done) {
      this.lastMask = { path: "cpu", budgetShaped: false };
      return this.bits.fill(0);
    }
    this.lastMask = this.judge(this.bits);
    return this.bits;
  }

  accept(id: number): boolean {
    const { masks, step: previous } = this;
    const { vocabSize, stopTokenIds } = masks.vocabulary.bundle;
    if (this.done || !Number.isInteger(id) || id < 0 || id >= vocabSize) return false;
    const { terms } = masks;
    return terms.call(() => {
      const sizeBefore = terms.size;
      const isStopped = stopTokenIds.includes(id);
      if (isStopped && !masks.canStop(previous.state, id)) return false;
      const bytes = masks.bytesOf(id);
      let state = terms.empty;
      if (bytes !== "") state = stepBytes(terms, previous.state, bytes);
      else if (!isStopped) state = step(terms, previous.state, CONTROL_BASE + id);
      if (state === terms.never) return false;
      frontOf(terms, state);
      const earned = LIMITS.termsPerByte * bytes.length;
      const termAllowance = previous.termAllowance + earned - (terms.size - sizeBefore);
      if (termAllowance < 0) throw limitError("The output has too many possible parses");
      if (!isStopped && previous.remaining !== Infinity) {
        if (this.verdict?.step !== previous) this.judge(masks.spareMask);
        if (this.verdict?.bits && !holds(this.verdict.bits, id)) return false;
      }
      this.step = {
        state,
        remaining: previous.remaining - 1,
        completion: null,
        previous,
        tokenId: id,
        isStopped,
        termAllowance,
      };
      return true;
    });
  }

  rollback(tokenCount: number): void {
    let step: Step | null = Number.isInteger(tokenCount) && tokenCount >= 0 ? this.step : null;
    for (let undone = 0; step && undone < tokenCount; undone++) step = step.previous;
    if (!step) {
      const message = `Cannot roll back ${tokenCount} tokens. Give a whole number, at most the number accepted so far.`;
      throw new WebConstrainError("invalid-argument", message);
    }
    this.step = step;
  }

  fork(): Matcher {
    return new TokenMatcher(this.masks, this.root, this.step);
  }

  forcedTokens(encode: Encode): number[] {
    const { masks, root, step } = this;
    const isFirst = step.previous === null;
    const ids = masks.terms.call(() =>
      forcedTokens(masks, isFirst ? root : step.state, encode, {
        previous: isFirst ? "" : masks.bytesOf(step.tokenId),
        mayAddSpace: isFirst && step.state !== root,
      }),
    );
    // The tokenizer's split may take more tokens than the budget has.
    const trial = this.fork();
    const refused = ids.findIndex((id) => !trial.accept(id));
    return refused < 0 ? ids : ids.slice(0, refused);
  }

  /** As bytes: the text that the grammar forces next, and a short one that completes the output. */
  outlook(): { forced: string; completion: string } {
    const { masks, step } = this;
    return masks.terms.call(() => ({
      forced: forcedBytes(masks.terms, step.state),
      completion: shortest(step.state),
    }));
  }

  private judge(bits: Int32Array): MaskReport {
    const { step } = this;
    const report = this.masks.terms.call(() => this.masks.writeMask(step, bits));
    if (step.remaining !== Infinity) this.verdict = { step, bits: report.budgetShaped ? bits.slice() : null };
    return report;
  }
}
