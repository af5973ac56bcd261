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

/** What one walk knows of a stack. */
interface Visits {
  readonly nodes: Set<number>;
  /** By byte: what is left of each top that reads it, and the term below. Of dozens of tops, few read any one byte. */
  readonly moves: [next: Term, tail: Term][][];
}

export class StackWalk {
  /** By node: the tokens of its subtree are admitted up to this index of `sortedIds`. */
  private readonly cursors: Int32Array;
  private readonly entered = new Map<Term, Visits>();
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
    this.entered.clear();
    this.bits = bits;
    this.admit = admit;
    if (admit) this.readLexemes(ROOT, state, this.terms.empty);
    this.enter(ROOT, state);
  }

  /** `stack` starts after the parent's byte. */
  private enter(parent: number, stack: Term): void {
    const { terms, entered } = this;
    const { byte, subtreeEnd } = this.trie;
    if (!entered.has(stack)) entered.set(stack, { nodes: new Set(), moves: [] });
    const { nodes, moves } = entered.get(stack) as Visits;
    if (nodes.has(parent)) return;
    for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node]) {
      if (this.isAdmitted(node)) continue;
      moves[byte[node]] ??= [...topsOf(terms, stack).tails].flatMap(([top, tails]) => {
        const next = step(terms, top, byte[node]);
        return next === terms.never ? [] : tails.map((tail): [Term, Term] => [next, tail]);
      });
      for (const [next, tail] of moves[byte[node]]) if (!this.isAdmitted(node)) this.goOn(node, next, tail);
    }
    if (!this.isAdmitted(parent)) nodes.add(parent);
  }

  /** `term` is what the node's byte left of a top. */
  private goOn(parent: number, term: Term, tail: Term): void {
    const { terms } = this;
    const { byte, subtreeEnd } = this.trie;
    this.arrive(parent, this.admit ? shortest(term) + shortest(tail) : "");
    if (subtreeEnd[parent] > parent + SMALL_SUBTREE) this.readLexemes(parent, term, tail);
    for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node]) {
      const next = this.isAdmitted(node) ? terms.never : step(terms, term, byte[node]);
      if (next !== terms.never) this.goOn(node, next, tail);
    }
    if (shortest(term) === "" && !this.isAdmitted(parent)) this.enter(parent, tail);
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
