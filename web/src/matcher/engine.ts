/** Joins one grammar's terms to a vocabulary: steps a position by a token, and computes its mask. */

import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/bytes.ts";
import { CONTROL_BASE } from "../grammar/lexeme.ts";
import { frontOf, nextBytes, step, stepBytes } from "../grammar/step.ts";
import { shortest, type Term, type Terms } from "../grammar/term.ts";
import type { Matcher } from "../types.ts";
import { Budget } from "./budget.ts";
import { type Thread, Threads } from "./threads.ts";
import { clearBit, holds, setBit, type TokenSet, writeUnion } from "./token-set.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface Position {
  readonly state: Term;
  /** The tokens that may still be written, the stop token among them. Infinity without a budget. */
  readonly remaining: number;
  /** With a budget, a text that completes the state in fewer than `remaining` tokens. */
  readonly plan: ByteString;
}

export type MaskReport = Matcher["lastMask"];

/** After the next token, a completion must leave room for that token and for the stop token. */
const roomAfterToken = (position: Position) => position.remaining - 2;

export class Engine {
  readonly budget: Budget;
  private readonly threads: Threads;
  private spare: Int32Array | undefined;
  private unbudgeted: Int32Array | undefined;

  constructor(
    readonly vocabulary: Vocabulary,
    readonly terms: Terms,
  ) {
    this.threads = new Threads(vocabulary, terms);
    this.budget = new Budget(vocabulary, this.threads);
  }

  /** For a mask that is read at once and not kept. */
  get spareMask(): Int32Array {
    this.spare ??= new Int32Array(this.vocabulary.wordCount);
    return this.spare;
  }

  /** Empty for an id that has no text, or is out of range. */
  bytesOf(id: number): ByteString {
    const { trie } = this.vocabulary;
    return trie.pathTo(trie.nodeOf[id] ?? ROOT);
  }

  /** The state after a token other than a stop token, whatever the budget. */
  after(state: Term, id: number): Term {
    const bytes = this.bytesOf(id);
    return bytes === "" ? step(this.terms, state, CONTROL_BASE + id) : stepBytes(this.terms, state, bytes);
  }

  /** The text is complete, or this stop token is the delimiter that completes it. */
  canStop(state: Term, id: number): boolean {
    const { terms } = this;
    return frontOf(terms, state).nullable || frontOf(terms, step(terms, state, CONTROL_BASE + id)).nullable;
  }

  writeMask(position: Position, bits: Int32Array): MaskReport {
    const { state, plan } = position;
    const threads = this.threads.of(state, position.remaining !== Infinity);
    const path = threads.some(({ entry }) => entry?.isFromGpu) ? "gpu" : "cpu";
    if (this.writeFitting(state, threads, roomAfterToken(position), bits))
      return { path, budgetShaped: false };
    if (plan !== "") setBit(bits, this.budget.counter.first(plan).id);
    // What one thread lost, another may have kept.
    this.unbudgeted ??= new Int32Array(bits.length);
    this.writeFitting(state, threads, Infinity, this.unbudgeted);
    return { path, budgetShaped: this.unbudgeted.some((word, index) => word !== bits[index]) };
  }

  /** A completion that fits after a token which the position's mask admits. `next` is the state after it. */
  planAfter(position: Position, id: number, next: Term): ByteString {
    const room = roomAfterToken(position);
    if (this.budget.fits(shortest(next), room)) return shortest(next);
    const planned = this.budget.counter.first(position.plan);
    if (planned.id === id) return planned.rest;
    for (const thread of this.threads.of(position.state, true)) {
      const ending = this.budget.fittingEndings(thread, room).find(({ tokens }) => holds(tokens, id));
      if (ending) return ending.text;
    }
    throw new Error(`Token ${id} was admitted with no completion that fits.`);
  }

  /** Writes the tokens that leave a completion of at most `room` tokens. False if the room excluded some. */
  private writeFitting(state: Term, threads: readonly Thread[], room: number, bits: Int32Array): boolean {
    const front = frontOf(this.terms, state);
    const isBudgeted = room !== Infinity;
    const sets: TokenSet[] = [];
    const suspects: number[] = [];
    let hasControl = false;
    let keptAll = true;
    for (const thread of threads) {
      if (isBudgeted) keptAll = this.budget.select(thread, room, sets) && keptAll;
      else if (thread.entry) sets.push(thread.entry.inside, thread.walked);
      else sets.push(thread.walked);
      for (const id of thread.suspects) suspects.push(id);
      hasControl ||= thread.lexeme.low >= CONTROL_BASE;
    }
    writeUnion(bits, sets);

    if (front.captures.length > 0) this.sharpen(ROOT, state, isBudgeted, bits, suspects);
    for (const id of suspects) {
      const next = this.after(state, id);
      const isLegal = next !== this.terms.never;
      if (isLegal && (!isBudgeted || this.budget.fits(shortest(next), room))) setBit(bits, id);
      else {
        clearBit(bits, id);
        keptAll &&= !isLegal;
      }
    }
    if (front.nullable || hasControl) {
      for (const id of this.vocabulary.bundle.stopTokenIds) if (this.canStop(state, id)) setBit(bits, id);
    }
    return keptAll;
  }

  /**
   * Follows the paths on which a blurred capture may be wrong, and makes suspects of the tokens admitted there.
   * `state` is the exact one at `parent`.
   */
  private sharpen(
    parent: number,
    state: Term,
    withReserved: boolean,
    bits: Int32Array,
    suspects: number[],
  ): void {
    const { terms } = this;
    const { trie } = this.vocabulary;
    const { subtreeEnd, firstToken, sortedIds } = trie;
    for (const byte of this.watchedBytes(parent, state, withReserved)) {
      const node = trie.child(parent, byte);
      if (node === ROOT) continue;
      const next = step(terms, state, byte);
      const isInCapture = frontOf(terms, next).captures.length > 0;
      const end = firstToken[isInCapture ? node + 1 : subtreeEnd[node]];
      for (let index = firstToken[node]; index < end; index++) {
        if (holds(bits, sortedIds[index])) suspects.push(sortedIds[index]);
      }
      if (isInCapture) this.sharpen(node, next, withReserved, bits, suspects);
    }
  }

  private watchedBytes(parent: number, state: Term, withReserved: boolean): Iterable<number> {
    const { terms } = this;
    const { byte, subtreeEnd } = this.vocabulary.trie;
    const bytes = new Set<number>();
    for (const { capture } of frontOf(terms, state).captures) {
      for (const values of capture.watched(withReserved)) {
        for (const next of nextBytes(terms, values)) bytes.add(next);
        // The text is a whole watched value, so what follows it matters too. At the root that is not blurred.
        if (parent === ROOT || !frontOf(terms, values).nullable) continue;
        for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node]) bytes.add(byte[node]);
      }
    }
    return bytes;
  }
}
