/**
 * A capture's state holds its text, so nothing about it can be cached. Masks read it blurred, with the text and
 * the taken values forgotten, and then check the few tokens on which that may have made a difference.
 */

import { ROOT } from "../bundle/token-trie.ts";
import { hasRange } from "../grammar/chars/char-set.ts";
import type { Lexeme } from "../grammar/lexemes/lexeme.ts";
import { hasUnused, isShortestUnused } from "../grammar/terms/capture.ts";
import { frontOf, nextBytes, step } from "../grammar/terms/step.ts";
import type { Capture, Term, Terms } from "../grammar/terms/term.ts";
import type { BundleTables } from "./bundle-tables.ts";
import { QUOTE } from "./token-groups.ts";

/** An endless value that is taken becomes a new one within this many letters: there are 26^8 ways to go on. */
export const BLUR_MARGIN = 8;

export interface Blurred {
  readonly lexemes: Lexeme[];
  readonly tails: Term[];
  /** The capture, and those open inside it. */
  readonly captures: Capture[];
}

export class Blur {
  /** Where the rest of some taken values was found to concern no token. Most of them outlast a new value. */
  private readonly harmless = new WeakMap<Term, { node: number; value: Term }>();

  constructor(
    private readonly tables: BundleTables,
    private readonly terms: Terms,
  ) {}

  /** The threads that go on with the value. `closing` is put at its end. */
  threadsOf(outermost: Capture, tail: Term, closing: Term): Blurred {
    const { terms } = this;
    const blurred: Blurred = { lexemes: [], tails: [], captures: [] };
    const after = ({ continuation }: Capture, rest: Term) =>
      terms.seq(closing, terms.seq(continuation.afterAny, rest));
    const captures = new Set([outermost]);
    // Level by level, with rivals that read the same value joined: each level would else double the threads.
    for (let level = new Map([[outermost.inner, after(outermost, tail)]]); level.size > 0; ) {
      const deeper = new Map<Term, Term>();
      for (const [value, rest] of level) {
        const front = frontOf(terms, value);
        blurred.lexemes.push(...front.lexemes);
        for (const inside of front.tails) blurred.tails.push(terms.seq(inside, rest));
        for (const { capture, tail: inside } of front.captures) {
          const others = deeper.get(capture.inner) ?? terms.never;
          deeper.set(capture.inner, terms.alt([others, after(capture, terms.seq(inside, rest))]));
          captures.add(capture);
        }
      }
      level = deeper;
    }
    blurred.captures.push(...captures);
    return blurred;
  }

  /** The value is a string that can go on for ever in many ways, so it can clash only at its closing quote. */
  isEndless(value: Term): boolean {
    const { node } = value;
    const text = node.kind === "lexeme" ? node.lexeme.text : null;
    if (!text?.quoted) return false;
    const state = text.state.standInWithin?.(this.tables.trie.maxTokenLength + BLUR_MARGIN) ?? text.state;
    const edges = state.edges();
    const hasLetters = hasRange(this.tables.alphabet.chars, 0x61, 0x7a);
    return (
      hasLetters && edges.length === 1 && edges[0].target === state && hasRange(edges[0].chars, 0x61, 0x7a)
    );
  }

  /** How many bytes blurring can take off a shortest completion; Infinity if there is no telling. */
  marginOf(capture: Capture): number {
    const { terms } = this;
    const { inner, continuation } = capture;
    const body =
      inner.tail && step(terms, inner, 0x22) === inner.tail && nextBytes(terms, inner).length === 1
        ? inner.tail
        : inner;
    return this.isEndless(body) && continuation.reserved() === terms.never ? BLUR_MARGIN : Infinity;
  }

  /**
   * Adds the tokens that the exact capture refuses though the blurred one may admit them. With `forBudget`, also
   * those after which the blurred completion would repeat a value. It looks under `entrance`, a node whose byte is
   * the capture's next, or under every child of the root.
   */
  addClashing(capture: Capture, entrance: number, forBudget: boolean, ids: number[]): void {
    const { terms } = this;
    const { trie, lexemes } = this.tables;
    const report = (node: number, withSubtree: boolean) => {
      const end = trie.firstToken[withSubtree ? trie.subtreeEnd[node] : node + 1];
      for (let index = trie.firstToken[node]; index < end; index++) ids.push(trie.sortedIds[index]);
    };
    // Only the tokens that fit the value: those that part from it are no concern of this capture.
    const reportAll = (node: number, value: Term) => {
      const hasEnded = frontOf(terms, value).nullable;
      report(node, hasEnded);
      for (let child = node + 1; !hasEnded && child < trie.subtreeEnd[node]; child = trie.subtreeEnd[child]) {
        const next = step(terms, value, trie.byte[child]);
        if (next !== terms.never) reportAll(child, next);
      }
    };
    const visit = (node: number, valueBefore: Term, watchedBefore: Term) => {
      const value = step(terms, valueBefore, trie.byte[node]);
      const watched = value === terms.never ? value : step(terms, watchedBefore, trie.byte[node]);
      if (watched === terms.never) return;
      const known = forBudget ? undefined : this.harmless.get(watched);
      if (known?.node === node && known.value === value) return;
      const reported = ids.length;
      if (!hasUnused(terms, value, watched)) return reportAll(node, value);
      if (forBudget && !(value.node.kind === "lexeme" && isShortestUnused(terms, value, watched)))
        report(node, false);
      if (frontOf(terms, watched).nullable) {
        // The text is a watched number, which may go on but not end here.
        for (let child = node + 1; child < trie.subtreeEnd[node]; child = trie.subtreeEnd[child]) {
          if (step(terms, value, trie.byte[child]) === terms.never) report(child, true);
        }
      }
      below(node, value, watched);
      if (ids.length === reported && trie.subtreeEnd[node] > node + 1)
        this.harmless.set(watched, { node, value });
    };
    const below = (node: number, value: Term, watched: Term) => {
      if (trie.subtreeEnd[node] === node + 1) return;
      const groups = !forBudget && this.isEndless(value) ? lexemes.index.subtreeGroups : null;
      for (const byte of nextBytes(terms, watched)) {
        const child = trie.child(node, byte);
        if (child !== ROOT && (!groups || groups[child] & QUOTE)) visit(child, value, watched);
      }
    };
    for (const watched of forBudget ? [capture.taken, capture.reserved()] : [capture.taken]) {
      if (watched === terms.never) continue;
      if (entrance === ROOT) below(ROOT, capture.inner, watched);
      else visit(entrance, capture.inner, watched);
    }
  }
}
