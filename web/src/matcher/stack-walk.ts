/**
 * The masks of a grammar that reads one text in very many ways. Its states never repeat, so no thread can be cached,
 * and a walk for each would admit the same tokens again and again. This one walk skips what is already admitted, and
 * steps each top of the stacks apart from what lies below it: those steps are the same at every mask, and memoised.
 */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import type { Lexeme } from "../grammar/lexemes/lexeme.ts";
import { topsOf } from "../grammar/terms/stacks.ts";
import { frontOf, step } from "../grammar/terms/step.ts";
import { shortest, type Term, type Terms } from "../grammar/terms/term.ts";
import { holds, setBit } from "./token-set.ts";

/** In a larger subtree, what a lexeme reads whole is admitted first, as that needs no step of the parser. */
const SMALL_SUBTREE = 16;

/** Told of a way to read a token, and the text that would then complete the output. False looks for another way. */
export type Admit = (id: number, completion: ByteString) => boolean;

export class StackWalk {
  /** By node: the tokens of its subtree are admitted up to this index of `sortedIds`. */
  private readonly cursors: Int32Array;
  private entered = new Set<number>();
  private bits!: Int32Array;
  private admit: Admit | undefined;

  constructor(
    private readonly trie: TokenTrie,
    private readonly terms: Terms,
  ) {
    this.cursors = new Int32Array(trie.nodeCount + 1);
  }

  /** Adds to `bits` the text tokens that the state admits. */
  run(state: Term, bits: Int32Array, admit?: Admit): void {
    this.cursors.set(this.trie.firstToken);
    this.entered = new Set();
    this.bits = bits;
    this.admit = admit;
    if (admit) this.readLexemes(ROOT, state, this.terms.empty);
    this.enter(ROOT, state);
  }

  /** `stack` starts after the node's byte. */
  private enter(node: number, stack: Term): void {
    const key = stack.id * this.trie.nodeCount + node;
    if (this.entered.has(key)) return;
    this.entered.add(key);
    for (const [top, tails] of topsOf(this.terms, stack).tails)
      for (const tail of tails) this.read(node, top, tail);
  }

  private read(parent: number, term: Term, tail: Term): void {
    const { terms } = this;
    const { byte, subtreeEnd } = this.trie;
    for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node]) {
      if (this.isAdmitted(node)) continue;
      const next = step(terms, term, byte[node]);
      if (next === terms.never) continue;
      this.arrive(node, this.admit ? shortest(next) + shortest(tail) : "");
      if (subtreeEnd[node] > node + SMALL_SUBTREE) this.readLexemes(node, next, tail);
      if (this.isAdmitted(node)) continue;
      this.read(node, next, tail);
      if (shortest(next) === "") this.enter(node, tail);
    }
  }

  private readLexemes(parent: number, term: Term, tail: Term): void {
    const { lexemes, tails } = frontOf(this.terms, term);
    lexemes.forEach((lexeme, index) => {
      if (lexeme.low < lexeme.high)
        this.readLexeme(parent, lexeme, this.admit ? shortest(tails[index]) + shortest(tail) : "");
    });
  }

  private readLexeme(parent: number, lexeme: Lexeme, after: ByteString): void {
    const { byte, subtreeEnd } = this.trie;
    for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node]) {
      const next = lexeme.step(byte[node]);
      if (!next || this.isAdmitted(node)) continue;
      this.arrive(node, this.admit ? next.shortest + after : "");
      this.readLexeme(node, next, after);
    }
  }

  private arrive(node: number, completion: ByteString): void {
    const { firstToken, sortedIds } = this.trie;
    for (let index = firstToken[node]; index < firstToken[node + 1]; index++) {
      const id = sortedIds[index];
      if (!holds(this.bits, id) && this.admit?.(id, completion) !== false) setBit(this.bits, id);
    }
  }

  /** Whether every token of the node's subtree is. */
  private isAdmitted(node: number): boolean {
    const { firstToken, sortedIds, subtreeEnd } = this.trie;
    const { bits, cursors } = this;
    const end = firstToken[subtreeEnd[node]];
    let index = cursors[node];
    while (index < end && (bits[sortedIds[index] >> 5] >> (sortedIds[index] & 31)) & 1) index++;
    cursors[node] = index;
    return index === end;
  }
}
