/** One output in progress. */

import { WebConstrainError } from "../errors.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { LIMITS, limitError } from "../grammar/limits.ts";
import { frontOf, stepBytes } from "../grammar/terms/step.ts";
import { shortest, type Term } from "../grammar/terms/term.ts";
import type { Encode } from "../types.ts";
import type { DecodingMatcher } from "./decoding.ts";
import { forcedBytes, forcedTokens } from "./forced.ts";
import type { MaskBuilder, MaskReport } from "./mask-builder.ts";
import { Position } from "./position.ts";
import { holds } from "./token-set.ts";

export class TokenMatcher implements DecodingMatcher {
  lastMask: MaskReport = { path: "cpu", budgetShaped: false };
  private bits: Int32Array | undefined;
  /** What the budget left of one position's mask: null if all of it. A copy, since callers may write on theirs. */
  private verdict: { position: Position; bits: Int32Array | null } | undefined;

  /** `root` is the grammar's text. It is not the first state if the decoder strips a leading space. */
  constructor(
    private readonly masks: MaskBuilder,
    private readonly root: Term,
    private position: Position,
  ) {}

  get done(): boolean {
    return this.position.isStopped;
  }

  mask(): Int32Array {
    this.bits ??= new Int32Array(this.masks.tables.wordCount);
    if (this.done) {
      this.lastMask = { path: "cpu", budgetShaped: false };
      return this.bits.fill(0);
    }
    this.lastMask = this.judge(this.bits);
    return this.bits;
  }

  accept(id: number): boolean {
    const { masks, position: previous } = this;
    const { vocabSize, stopTokenIds } = masks.tables.bundle;
    if (this.done || !Number.isInteger(id) || id < 0 || id >= vocabSize) return false;
    const { terms } = masks;
    return terms.call(() => {
      const before = previous.stateBy(masks);
      const sizeBefore = terms.size;
      const bytes = masks.bytesOf(id);
      const isStopped = stopTokenIds.includes(id) && !masks.isMarker(before, id);
      if (isStopped && !masks.canStop(before, id)) return false;
      const state = isStopped ? terms.empty : masks.afterToken(before, id, bytes);
      if (state === terms.never) return false;
      frontOf(terms, state);
      const earned = LIMITS.termsPerByte * bytes.length;
      const termAllowance = previous.termAllowance + earned - (terms.size - sizeBefore);
      if (termAllowance < 0) throw limitError("The output has too many possible parses");
      if (!isStopped && previous.remaining !== Infinity) {
        if (this.verdict?.position !== previous) this.judge(masks.spareMask);
        if (this.verdict?.bits && !holds(this.verdict.bits, id)) return false;
      }
      this.position = new Position(state, previous.remaining - 1, termAllowance, previous, id, isStopped);
      return true;
    });
  }

  rollback(tokenCount: number): void {
    let position: Position | null = Number.isInteger(tokenCount) && tokenCount >= 0 ? this.position : null;
    for (let undone = 0; position && undone < tokenCount; undone++) position = position.previous;
    if (!position) {
      const message = `Cannot roll back ${tokenCount} tokens. Give a whole number, at most the number accepted so far.`;
      throw new WebConstrainError("invalid-argument", message);
    }
    this.position = position;
  }

  fork(): DecodingMatcher {
    return new TokenMatcher(this.masks, this.root, this.position);
  }

  withoutBudget(): DecodingMatcher {
    const { masks, root, position } = this;
    const { termAllowance, previous, tokenId, isStopped } = position;
    const state = masks.terms.call(() => position.stateBy(masks));
    return new TokenMatcher(
      masks,
      root,
      new Position(state, Infinity, termAllowance, previous, tokenId, isStopped),
    );
  }

  forcedTokens(encode: Encode): number[] {
    const { masks, root, position } = this;
    const isFirst = position.previous === null;
    const ids = masks.terms.call(() =>
      forcedTokens(masks, isFirst ? root : position.stateBy(masks), encode, {
        previous: isFirst ? "" : masks.bytesOf(position.tokenId),
        mayAddSpace: isFirst && position.stateBy(masks) !== root,
      }),
    );
    // The tokenizer's split may take more tokens than the budget has.
    const trial = this.fork();
    const refused = ids.findIndex((id) => !trial.accept(id));
    return refused < 0 ? ids : ids.slice(0, refused);
  }

  outlook(skipsLayout = false): { forced: string; completion: string } {
    const { masks } = this;
    const state = this.position.stateBy(masks);
    return masks.terms.call(() => ({
      forced: forcedBytes(masks.terms, state, skipsLayout),
      completion: shortest(state),
    }));
  }

  canRead(bytes: ByteString): boolean {
    const { masks, position } = this;
    const { terms } = masks;
    return terms.call(() => stepBytes(terms, position.stateBy(masks), bytes) !== terms.never);
  }

  private judge(bits: Int32Array): MaskReport {
    const { position } = this;
    const report = this.masks.terms.call(() => this.masks.writeMask(position, bits));
    if (position.remaining !== Infinity)
      this.verdict = { position, bits: report.budgetShaped ? bits.slice() : null };
    return report;
  }
}
