/** Joins one grammar's terms to a vocabulary: steps a position by a token, and computes its mask. */

import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { CONTROL_BASE } from "../grammar/lexemes/lexeme.ts";
import { frontOf, step, stepBytes } from "../grammar/terms/step.ts";
import { shortest, type Term, type Terms } from "../grammar/terms/term.ts";
import type { Matcher } from "../types.ts";
import { Blur } from "./blur.ts";
import { Budget } from "./budget.ts";
import type { BundleTables } from "./bundle-tables.ts";
import type { Position } from "./position.ts";
import { type Admit, StackWalk } from "./stack-walk.ts";
import { Ambiguity } from "./thread-walk.ts";
import { type ThreadGroup, Threads } from "./threads.ts";
import { addTo, clearBit, holds, setBit, type TokenSet, writeUnion } from "./token-set.ts";

export type MaskReport = Matcher["lastMask"];

/** After the next token, a completion must leave room for that token and for the stop token. */
const roomAfterToken = (position: Position) => position.remaining - 2;

export class MaskBuilder {
  readonly budget: Budget;
  private readonly blur: Blur;
  private readonly threads: Threads;
  private stackWalk: StackWalk | undefined;
  private spare: Int32Array | undefined;
  private scratchBits: Int32Array[] = [];

  constructor(
    readonly tables: BundleTables,
    readonly terms: Terms,
    private readonly markerStops: ReadonlySet<number>,
  ) {
    this.blur = new Blur(tables, terms);
    this.threads = new Threads(tables, terms, this.blur);
    this.budget = new Budget(tables, this.threads);
  }

  /** For a mask that is read at once and not kept. */
  get spareMask(): Int32Array {
    this.spare ??= new Int32Array(this.tables.wordCount);
    return this.spare;
  }

  /** Empty for an id that has no text, or is out of range. */
  bytesOf(id: number): ByteString {
    const { trie } = this.tables;
    return trie.pathTo(trie.nodeOf[id] ?? ROOT);
  }

  /** `terms.never` if the token cannot come next. Each token is a call of its own, however many a mask tries. */
  afterToken(state: Term, id: number, bytes = this.bytesOf(id)): Term {
    const { terms } = this;
    return terms.call(() =>
      bytes === "" ? step(terms, state, CONTROL_BASE + id) : stepBytes(terms, state, bytes),
    );
  }

  /** The text is complete, or this stop token is the delimiter that completes it. */
  canStop(state: Term, id: number): boolean {
    const { terms } = this;
    return frontOf(terms, state).nullable || frontOf(terms, step(terms, state, CONTROL_BASE + id)).nullable;
  }

  /** This stop token stands here as a marker, such as the end of a thought, and the text goes on after it. */
  isMarker(state: Term, id: number): boolean {
    return this.markerStops.has(id) && step(this.terms, state, CONTROL_BASE + id) !== this.terms.never;
  }

  writeMask(position: Position, bits: Int32Array): MaskReport {
    const state = position.stateBy(this);
    const { nullable, lexemes } = frontOf(this.terms, state);
    let report: MaskReport;
    try {
      report = this.#suitsStackWalk(state)
        ? this.#writeStacks(position, bits)
        : this.#writeThreads(position, bits);
    } catch (error) {
      if (!(error instanceof Ambiguity)) throw error;
      this.terms.isAmbiguous = true;
      return this.writeMask(position, bits);
    }
    if (nullable || lexemes.some(({ low }) => low >= CONTROL_BASE)) {
      for (const id of this.tables.bundle.stopTokenIds) {
        if (!this.isMarker(state, id)) {
          if (this.canStop(state, id)) setBit(bits, id);
        } else if (this.#fitsAfter(this.afterToken(state, id), roomAfterToken(position))) setBit(bits, id);
        else report = { ...report, budgetShaped: true };
      }
    }
    return report;
  }

  #suitsStackWalk(state: Term): boolean {
    return this.terms.isAmbiguous && frontOf(this.terms, state).captures.length === 0;
  }

  #walkStacks(state: Term, bits: Int32Array, admit?: Admit): void {
    this.stackWalk ??= new StackWalk(this.tables.trie, this.terms);
    this.stackWalk.run(state, bits, admit);
  }

  /** Under a budget, a token is judged by the first way found to read it. */
  #writeStacks(position: Position, bits: Int32Array): MaskReport {
    const { budget, tables } = this;
    const state = position.stateBy(this);
    const room = roomAfterToken(position);
    const tooLong: number[] = [];
    const admit: Admit = (id, completion) => {
      if (!budget.fits(completion, room)) tooLong.push(id);
      return true;
    };
    let path: MaskReport["path"] = "cpu";
    bits.fill(0);
    const { lexemes, tails } = frontOf(this.terms, state);
    for (const [index, lexeme] of lexemes.entries()) {
      const controlId = lexeme.low - CONTROL_BASE;
      if (controlId >= 0 && !tables.bundle.stopTokenIds.includes(controlId)) {
        admit(controlId, shortest(this.afterToken(state, controlId)));
        setBit(bits, controlId);
      } else if (lexeme.low < lexeme.high) {
        const entry = tables.lexemes.entryOf(tables.lexemes.standInOf(lexeme, false));
        if (entry.isFromGpu) path = "gpu";
        if (room === Infinity || budget.insideFits({ entry, tail: tails[index] }, room))
          addTo(bits, entry.inside);
      }
    }
    this.#walkStacks(state, bits, room === Infinity ? undefined : admit);
    const sureId = tooLong.length > 0 ? this.#firstOfCompletion(position) : -1;
    const refused = tooLong.filter((id) => id !== sureId);
    for (const id of refused) clearBit(bits, id);
    return { path, budgetShaped: refused.length > 0 };
  }

  #writeThreads(position: Position, bits: Int32Array): MaskReport {
    const { budget, blur } = this;
    const state = position.stateBy(this);
    const room = roomAfterToken(position);
    const groups = this.threads.of(state, room !== Infinity);
    const threads = groups.length === 1 ? groups[0].threads : groups.flatMap((group) => group.threads);
    const captures = groups.length === 1 ? [] : groups.flatMap((group) => group.captures);
    const path = threads.some(({ entry }) => entry?.isFromGpu) ? "gpu" : "cpu";
    const unverified = this.#writeGroups(groups, bits).filter((id) => holds(bits, id));
    for (const { clashing, uncertain } of threads) {
      for (const id of clashing) if (holds(bits, id)) unverified.push(id);
      for (const id of uncertain) unverified.push(id);
    }
    let verifiedFit = true;
    for (const id of unverified.length > 1 ? new Set(unverified) : unverified) {
      const next = this.afterToken(state, id);
      if (next === this.terms.never) clearBit(bits, id);
      else {
        setBit(bits, id);
        verifiedFit &&= room === Infinity || this.#fitsAfter(next, room);
      }
    }
    const sureRoom =
      room === Infinity ? room : room - Math.max(0, ...captures.map((capture) => blur.marginOf(capture)));
    const isRoomy =
      room === Infinity || (verifiedFit && threads.every((thread) => budget.isRoomy(thread, sureRoom)));
    const budgetShaped = !isRoomy && this.#fitToBudget(position, groups, bits);
    return { path, budgetShaped };
  }

  /** Returns the clashing tokens that it could not take out of `bits`: those of nested captures. */
  #writeGroups(groups: readonly ThreadGroup[], bits: Int32Array): number[] {
    const sets: TokenSet[] = [];
    const nested: number[] = [];
    let isWritten = false;
    for (const { threads, captures } of groups) {
      const refused: number[] = [];
      for (const capture of captures)
        this.blur.addClashing(capture, ROOT, false, capture === captures[0] ? refused : nested);
      const own = refused.length > 0 ? [] : sets;
      for (const { entry, walked } of threads) own.push(entry?.inside ?? [], walked);
      if (own === sets) continue;
      // What this capture refuses, another group may admit, so it is taken out before they are joined.
      const target = isWritten ? this.#scratch(0) : bits;
      writeUnion(target, own);
      for (const id of refused) clearBit(target, id);
      if (isWritten) addTo(bits, target);
      isWritten = true;
    }
    if (isWritten) for (const set of new Set(sets)) addTo(bits, set);
    else writeUnion(bits, sets);
    return nested;
  }

  #scratch(index: number): Int32Array {
    this.scratchBits[index] ??= new Int32Array(this.tables.wordCount);
    return this.scratchBits[index];
  }

  #fitsAfter(next: Term, room: number): boolean {
    return this.terms.call(() => this.budget.fits(shortest(next), room));
  }

  /** The tokens after which a group's blurred completions may repeat a value. */
  #clashingForBudget({ threads, captures }: ThreadGroup): number[] {
    const ids = threads.flatMap((thread) => this.threads.itemize(thread).clashing);
    for (const capture of captures) this.blur.addClashing(capture, ROOT, true, ids);
    return ids;
  }

  /** Takes out of `bits` the tokens after which no known completion fits. False if there were none. */
  #fitToBudget(position: Position, groups: readonly ThreadGroup[], bits: Int32Array): boolean {
    const room = roomAfterToken(position);
    const [fitting, ofGroup] = [this.#scratch(0).fill(0), this.#scratch(1)];
    const unverified = new Set<number>();
    for (const group of groups) {
      const sets: TokenSet[] = [];
      for (const thread of group.threads) {
        this.budget.select(thread, room, sets);
        for (const id of this.threads.itemize(thread).uncertain) unverified.add(id);
      }
      writeUnion(ofGroup, sets);
      for (const id of this.#clashingForBudget(group)) {
        if (holds(ofGroup, id)) unverified.add(id);
        clearBit(ofGroup, id);
      }
      addTo(fitting, ofGroup);
    }
    // What clashes in one group mostly fits in a rival, and then needs no stepping.
    for (const id of unverified) {
      if (holds(fitting, id) || !holds(bits, id)) continue;
      if (this.#fitsAfter(this.afterToken(position.stateBy(this), id), room)) setBit(fitting, id);
    }
    const sureId = this.#firstOfCompletion(position);
    if (sureId >= 0) setBit(fitting, sureId);
    let removed = 0;
    for (let word = 0; word < bits.length; word++) {
      removed |= bits[word] & ~fitting[word];
      bits[word] &= fitting[word];
    }
    return removed !== 0;
  }

  /** The token that a budget always admits; -1 if the text is complete. */
  #firstOfCompletion(position: Position): number {
    position.completion ??= this.#findCompletion(position);
    return this.budget.counter.first(position.completion).id;
  }

  /** Recovers the completion for which the previous mask admitted the latest token. */
  #findCompletion(position: Position): ByteString {
    const { previous, tokenId } = position;
    const room = position.remaining - 1;
    const text = shortest(position.stateBy(this));
    if (!previous || this.budget.fits(text, room)) return text;
    // A position whose mask was roomy has no completion, and needed none.
    const expected = this.budget.counter.first(previous.completion ?? "");
    if (expected.id === tokenId) return expected.rest;
    const before = previous.stateBy(this);
    if (this.#suitsStackWalk(before)) {
      let found: ByteString | undefined;
      const others = this.#scratch(1).fill(-1);
      clearBit(others, tokenId);
      this.#walkStacks(before, others, (_, completion) => {
        if (this.budget.fits(completion, room)) found = completion;
        return found !== undefined;
      });
      if (found !== undefined) return found;
    }
    for (const group of this.threads.of(before, true)) {
      if (this.#clashingForBudget(group).includes(tokenId)) continue;
      const completion = group.threads
        .flatMap((thread) => this.budget.fittingCompletions(thread, room, true))
        .find(({ tokens }) => holds(tokens, tokenId));
      if (completion) return completion.text;
    }
    throw new Error(`Token ${tokenId} was admitted with no completion that fits.`);
  }
}
