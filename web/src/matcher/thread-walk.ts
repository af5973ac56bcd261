/** Walks the token trie with one thread of the parser: a lexeme, and the term that follows it. */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import { CONTROL_BASE, FINISHED, type Lexeme } from "../grammar/lexeme.ts";
import { frontOf } from "../grammar/step.ts";
import type { Term, Terms } from "../grammar/term.ts";
import { groupsOfBytes } from "./token-groups.ts";
import { pushTokensAt } from "./token-set.ts";

/** Past this many steps out of a lexeme in one walk, the grammar may be ambiguous, and repeats are skipped. */
const EXITS_BEFORE_GUARD = 2000;

export class ThreadWalk {
  /** The tokens that the latest walk admits. */
  ids: number[] = [];
  /** Those that it admits only approximately, past a `doubt`. */
  suspects: number[] = [];
  /** Told, for each node that adds to `ids`, what would then remain to be read. */
  private onToken: ((node: number, lexeme: Lexeme, tail: Term) => void) | null = null;
  private inDoubt = false;
  private exitCount = 0;
  private readonly walked = new Set<number>();

  constructor(
    private readonly trie: TokenTrie,
    private readonly terms: Terms,
  ) {}

  start(onToken: ThreadWalk["onToken"]): void {
    this.ids = [];
    this.suspects = [];
    this.onToken = onToken;
    this.inDoubt = false;
    if (this.exitCount > EXITS_BEFORE_GUARD) this.walked.clear();
    this.exitCount = 0;
  }

  /** Every token that starts in the lexeme. */
  whole(lexeme: Lexeme, tail: Term): void {
    this.below(ROOT, lexeme, tail);
  }

  /** The tokens that pass through one of `exits`, nodes whose byte is the first of `tail`. */
  through(exits: readonly number[], tail: Term): void {
    const { byte } = this.trie;
    const { lexemes, tails, captures, doubtful } = frontOf(this.terms, tail);
    this.inDoubt = doubtful;
    for (let index = 0; index < lexemes.length; index++) {
      for (const node of exits) {
        const next = lexemes[index].step(byte[node]);
        if (next) this.arrive(node, next, tails[index]);
      }
    }
    for (const thread of captures) {
      for (const node of exits) this.arriveAtTerm(node, thread.capture.step(byte[node]), thread.tail);
    }
  }

  /** The groups of the bytes that a term can start with, or more. */
  firstGroups(term: Term): number {
    const { lexemes, captures } = frontOf(this.terms, term);
    let groups = 0;
    for (const { low, high } of lexemes) groups |= groupsOfBytes(low, high);
    for (const { capture } of captures) groups |= this.firstGroups(capture.inner);
    return groups;
  }

  private below(parent: number, lexeme: Lexeme, tail: Term): void {
    const { trie } = this;
    const { low, high } = lexeme;
    if (low === high) {
      const node = low < CONTROL_BASE ? trie.child(parent, low) : ROOT;
      const next = node === ROOT ? null : lexeme.step(low);
      if (next) this.arrive(node, next, tail);
      return;
    }
    const { byte, subtreeEnd } = trie;
    for (
      let node = parent + 1, end = subtreeEnd[parent];
      node < end && byte[node] <= high;
      node = subtreeEnd[node]
    ) {
      const next = lexeme.step(byte[node]);
      if (next) this.arrive(node, next, tail);
    }
  }

  private arrive(node: number, lexeme: Lexeme, tail: Term): void {
    const { trie } = this;
    if (trie.isToken(node)) {
      pushTokensAt(trie, node, this.inDoubt ? this.suspects : this.ids);
      if (!this.inDoubt) this.onToken?.(node, lexeme, tail);
    }
    if (trie.subtreeEnd[node] === node + 1) return;
    if (lexeme !== FINISHED) this.below(node, lexeme, tail);
    if (lexeme.accepting) this.leave(node, tail);
  }

  private arriveAtTerm(node: number, head: Term, tail: Term): void {
    if (head !== this.terms.never) this.arrive(node, FINISHED, this.terms.seq(head, tail));
  }

  private leave(parent: number, term: Term): void {
    const { trie, inDoubt } = this;
    if (++this.exitCount > EXITS_BEFORE_GUARD) {
      const key = (term.id * trie.nodeCount + parent) * 2 + Number(inDoubt);
      if (this.walked.has(key)) return;
      this.walked.add(key);
    }
    const { lexemes, tails, captures, doubtful } = frontOf(this.terms, term);
    this.inDoubt ||= doubtful;
    for (let index = 0; index < lexemes.length; index++) this.below(parent, lexemes[index], tails[index]);
    for (const { capture, tail } of captures) {
      for (let node = parent + 1; node < trie.subtreeEnd[parent]; node = trie.subtreeEnd[node]) {
        this.arriveAtTerm(node, capture.step(trie.byte[node]), tail);
      }
    }
    this.inDoubt = inDoubt;
  }
}
