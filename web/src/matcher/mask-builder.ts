/** Joins one grammar's terms to a vocabulary: steps a position by a token, and computes its mask. */

import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { CONTROL_BASE } from "../grammar/lexemes/lexeme.ts";
import type { Capture } from "../grammar/terms/capture.ts";
import { frontOf, step } from "../grammar/terms/step.ts";
import { shortest, type Term, type Terms } from "../grammar/terms/term.ts";
import type { Matcher } from "../types.ts";
import { Blur } from "./blur.ts";
import { Budget } from "./budget.ts";
import { type Thread, type ThreadGroup, Threads, type Unverified } from "./threads.ts";
import { addTo, clearBit, holds, setBit, type TokenSet, writeUnion } from "./token-set.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** Positions point back, so a fork shares its past. */
export interface Position {
  readonly state: Term;
  /** The tokens that may still be written, the stop token among them. Infinity without a budget. */
  readonly remaining: number;
  readonly previous: Position | null;
  /** The token that led here. */
  readonly tokenId: number;
  /** A text that completes the state in fewer than `remaining` tokens. Null until a tight budget needs it. */
  completion: ByteString | null;
}

export type MaskReport = Matcher["lastMask"];

/** After the next token, a completion must leave room for that token and for the stop token. */
const roomAfterToken = (position: Position) => position.remaining - 2;

export class MaskBuilder {
  readonly budget: Budget;
  private readonly blur: Blur;
  private readonly threads: Threads;
  private spare: Int32Array | undefined;
  private scratchBits: Int32Array | undefined;

  constructor(
    readonly vocabulary: Vocabulary,
    readonly terms: Terms,
  ) {
    this.blur = new Blur(vocabulary, terms);
    this.threads = new Threads(vocabulary, terms, this.blur);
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

  /** The text is complete, or this stop token is the delimiter that completes it. */
  canStop(state: Term, id: number): boolean {
    const { terms } = this;
    return frontOf(terms, state).nullable || frontOf(terms, step(terms, state, CONTROL_BASE + id)).nullable;
  }

  writeMask(position: Position, bits: Int32Array): MaskReport {
    const { budget, blur } = this;
    const { state } = position;
    const room = roomAfterToken(position);
    const groups = this.threads.of(state, room !== Infinity);
    const threads = groups.length === 1 ? groups[0].threads : groups.flatMap((group) => group.threads);
    const captures = groups.length === 1 ? [] : groups.flatMap((group) => group.captures);
    const path = threads.some(({ entry }) => entry?.isFromGpu) ? "gpu" : "cpu";
    const verified = this.verify(state, threads, this.writeGroups(groups, bits), false, bits);
    const sureRoom =
      room === Infinity ? room : room - Math.max(0, ...captures.map((capture) => blur.marginOf(capture)));
    const isRoomy =
      room === Infinity ||
      (threads.every((thread) => budget.isRoomy(thread, sureRoom)) &&
        verified.every(({ next }) => budget.fits(shortest(next), room)));
    const budgetShaped = !isRoomy && this.fitToBudget(position, threads, captures, bits);

    const { nullable, lexemes } = frontOf(this.terms, state);
    if (nullable || lexemes.some(({ low }) => low >= CONTROL_BASE)) {
      for (const id of this.vocabulary.bundle.stopTokenIds) if (this.canStop(state, id)) setBit(bits, id);
    }
    return { path, budgetShaped };
  }

  /** Returns the captures whose clashing tokens are still in `bits`. */
  private writeGroups(groups: readonly ThreadGroup[], bits: Int32Array): Capture[] {
    const sets: TokenSet[] = [];
    const nested: Capture[] = [];
    let isWritten = false;
    for (const { threads, captures } of groups) {
      const refused: number[] = [];
      if (captures.length > 0) {
        this.blur.addClashing(captures[0], ROOT, false, refused);
        nested.push(...captures.slice(1));
      }
      const own = refused.length > 0 ? [] : sets;
      for (const { entry, walked } of threads) own.push(entry?.inside ?? [], walked);
      if (own === sets) continue;
      // What this capture refuses, another group may admit, so it is taken out before they are joined.
      const target = isWritten ? this.scratch : bits;
      writeUnion(target, own);
      for (const id of refused) clearBit(target, id);
      if (isWritten) addTo(bits, target);
      isWritten = true;
    }
    if (isWritten) for (const set of new Set(sets)) addTo(bits, set);
    else writeUnion(bits, sets);
    return nested;
  }

  private get scratch(): Int32Array {
    this.scratchBits ??= new Int32Array(this.vocabulary.wordCount);
    return this.scratchBits;
  }

  /** Takes out of `bits` the tokens after which no known completion fits. False if there were none. */
  private fitToBudget(
    position: Position,
    threads: readonly Thread[],
    captures: Capture[],
    bits: Int32Array,
  ): boolean {
    const room = roomAfterToken(position);
    const sets: TokenSet[] = [];
    const unverified = threads.map((thread) => this.budget.select(thread, room, sets));
    const fitting = this.scratch;
    writeUnion(fitting, sets);
    for (const { id, next } of this.verify(position.state, unverified, captures, true, fitting)) {
      if (!this.budget.fits(shortest(next), room)) clearBit(fitting, id);
    }
    const completion = this.completionOf(position);
    if (completion !== "") setBit(fitting, this.budget.counter.first(completion).id);
    let removed = 0;
    for (let word = 0; word < bits.length; word++) {
      removed |= bits[word] & ~fitting[word];
      bits[word] &= fitting[word];
    }
    return removed !== 0;
  }

  /** Decides the unverified tokens by stepping the exact state, and returns those that it admits. */
  private verify(
    state: Term,
    unverified: readonly Unverified[],
    captures: readonly Capture[],
    forBudget: boolean,
    bits: Int32Array,
  ): { id: number; next: Term }[] {
    const clashing: number[] = [];
    for (const capture of captures) this.blur.addClashing(capture, ROOT, forBudget, clashing);
    const ids = clashing.filter((id) => holds(bits, id));
    for (const { clashing, uncertain } of unverified) {
      for (const id of clashing) if (holds(bits, id)) ids.push(id);
      for (const id of uncertain) ids.push(id);
    }
    const admitted: { id: number; next: Term }[] = [];
    if (ids.length === 0) return admitted;
    // A capture's steps are not memoised, and these tokens mostly share their first bytes.
    const { parent, byte, nodeOf } = this.vocabulary.trie;
    const states = new Map([[ROOT, state]]);
    const stateAt = (node: number): Term => {
      if (!states.has(node)) states.set(node, step(this.terms, stateAt(parent[node]), byte[node]));
      return states.get(node) as Term;
    };
    for (const id of ids) {
      const next = stateAt(nodeOf[id]);
      if (next === this.terms.never) clearBit(bits, id);
      else {
        setBit(bits, id);
        admitted.push({ id, next });
      }
    }
    return admitted;
  }

  private completionOf(position: Position): ByteString {
    position.completion ??= this.findCompletion(position);
    return position.completion;
  }

  /** Recovers the completion for which the previous mask admitted the latest token. */
  private findCompletion({ state, remaining, previous, tokenId }: Position): ByteString {
    const room = remaining - 1;
    if (!previous || this.budget.fits(shortest(state), room)) return shortest(state);
    // A position whose mask was roomy has no completion, and needed none.
    const expected = this.budget.counter.first(previous.completion ?? "");
    if (expected.id === tokenId) return expected.rest;
    for (const thread of this.threads.of(previous.state, true).flatMap((group) => group.threads)) {
      const ending = this.budget
        .fittingEndings(thread, room, true)
        .find(({ tokens }) => holds(tokens, tokenId));
      if (ending) return ending.text;
    }
    throw new Error(`Token ${tokenId} was admitted with no completion that fits.`);
  }
}
