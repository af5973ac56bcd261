/** Walks the token trie with one thread of the parser: a lexeme, and the term that follows it. */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import { CONTROL_BASE, FINISHED, type Lexeme } from "../grammar/lexemes/lexeme.ts";
import { frontOf } from "../grammar/terms/step.ts";
import type { Capture, Term, Terms } from "../grammar/terms/term.ts";
import type { Blur } from "./blur.ts";
import { groupsOfBytes } from "./token-groups.ts";
import { pushTokensAt } from "./token-set.ts";

/** Past this many steps out of a lexeme in one walk, the grammar may be ambiguous, and repeats are skipped. */
const EXITS_BEFORE_GUARD = 500;

/** A mask of a grammar with rules that makes more terms than this shows it to be ambiguous. */
const TERMS_OF_AMBIGUITY = 4000;

/** Thrown once for a grammar, when its masks turn out to be work for a `StackWalk`. */
export class Ambiguity extends Error {}

export interface WalkOptions {
  /** Told, for each node that adds to `ids`, what would then remain to be read. */
  readonly onToken?: (node: number, lexeme: Lexeme, tail: Term) => void;
  /** Told of each capture that a token enters. */
  readonly onCapture?: (capture: Capture) => void;
  /** `clashing` must also hold the tokens after which a blurred completion would repeat a value. */
  readonly forBudget?: boolean;
  /** The thread is an endless value, so nothing after it is inexact before another value ends. */
  readonly staysExact: boolean;
}

/** One walk. It admits `ids`, less any of `clashing` and plus any of `uncertain` as exact stepping decides. */
export class ThreadWalk {
  readonly ids: number[] = [];
  readonly uncertain: number[] = [];
  readonly clashing: number[] = [];
  private isInexact = false;
  private staysExact: boolean;
  private exitCount = 0;
  private walked: Set<number> | undefined = undefined;
  /** By node, once repeats are skipped: all of its subtree is admitted. A budget wants every way to read a token. */
  private settled: Uint8Array | undefined = undefined;

  constructor(
    private readonly trie: TokenTrie,
    private readonly terms: Terms,
    private readonly blur: Blur,
    private readonly options: WalkOptions,
  ) {
    this.staysExact = options.staysExact;
  }

  /** Every token below `parent` that starts there in the lexeme. */
  below(parent: number, lexeme: Lexeme, tail: Term): void {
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

  /** The tokens that pass through one of `exits`, nodes whose byte is the first of `tail`. */
  through(exits: readonly number[], tail: Term): void {
    const { lexemes, tails, captures, isInexact } = frontOf(this.terms, tail);
    this.isInexact = isInexact && !this.staysExact;
    for (let index = 0; index < lexemes.length; index++) this.stepInto(exits, lexemes[index], tails[index]);
    for (const thread of captures) this.enterCapture(exits, thread.capture, thread.tail);
  }

  /** The groups of the bytes that a term can start with, or more. */
  firstGroups(term: Term): number {
    const { lexemes, captures } = frontOf(this.terms, term);
    let groups = 0;
    for (const { low, high } of lexemes) groups |= groupsOfBytes(low, high);
    for (const { capture } of captures) groups |= this.firstGroups(capture.inner);
    return groups;
  }

  private stepInto(nodes: readonly number[], lexeme: Lexeme, tail: Term): void {
    const { byte } = this.trie;
    for (let index = 0; index < nodes.length; index++) {
      const next = lexeme.step(byte[nodes[index]]);
      if (next) this.arrive(nodes[index], next, tail);
    }
  }

  private arrive(node: number, lexeme: Lexeme, tail: Term): void {
    const { trie } = this;
    if (this.settled?.[node]) return;
    if (trie.isToken(node)) {
      const isUncertain = this.isInexact || (lexeme === FINISHED && tail.head === this.terms.inexact);
      pushTokensAt(trie, node, isUncertain ? this.uncertain : this.ids);
      if (!isUncertain) this.options.onToken?.(node, lexeme, tail);
    }
    const isLeaf = trie.subtreeEnd[node] === node + 1;
    if (!isLeaf && lexeme !== FINISHED) this.below(node, lexeme, tail);
    if (this.settles(node, tail) || isLeaf || !lexeme.accepting) return;
    this.leave(node, tail);
    this.settles(node, tail);
  }

  /** Where a name may end at any letter, this spares trying what follows it after each letter of each word. */
  private settles(parent: number, tail: Term): boolean {
    const { settled } = this;
    if (!settled || this.isInexact || tail.head === this.terms.inexact) return false;
    const { subtreeEnd } = this.trie;
    for (let node = parent + 1; node < subtreeEnd[parent]; node = subtreeEnd[node])
      if (!settled[node]) return false;
    settled[parent] = 1;
    return true;
  }

  private leave(parent: number, term: Term): void {
    const { trie, terms, isInexact: wasInexact } = this;
    if (terms.hasRules && !terms.isAmbiguous && terms.size - terms.sizeAtStart > TERMS_OF_AMBIGUITY)
      throw new Ambiguity();
    if (++this.exitCount > EXITS_BEFORE_GUARD) {
      const key = (term.id * trie.nodeCount + parent) * 4 + Number(wasInexact) * 2 + Number(this.staysExact);
      this.walked ??= new Set();
      if (!this.options.forBudget) this.settled ??= new Uint8Array(trie.nodeCount);
      if (this.walked.has(key)) return;
      this.walked.add(key);
    }
    const { lexemes, tails, captures, isInexact } = frontOf(this.terms, term);
    this.isInexact ||= isInexact && !this.staysExact;
    for (let index = 0; index < lexemes.length; index++) this.below(parent, lexemes[index], tails[index]);
    if (captures.length > 0) {
      const children: number[] = [];
      for (let node = parent + 1; node < trie.subtreeEnd[parent]; node = trie.subtreeEnd[node])
        children.push(node);
      for (const { capture, tail } of captures) this.enterCapture(children, capture, tail);
    }
    this.isInexact = wasInexact;
  }

  private enterCapture(candidates: readonly number[], capture: Capture, tail: Term): void {
    const { terms, blur, staysExact, options } = this;
    const { lexemes, tails, captures } = blur.threadsOf(
      capture,
      tail,
      staysExact ? terms.inexact : terms.empty,
    );
    const nodes = candidates.filter((node) => lexemes.some((lexeme) => lexeme.step(this.trie.byte[node])));
    if (nodes.length === 0) return;
    this.staysExact = false;
    for (let index = 0; index < lexemes.length; index++) this.stepInto(nodes, lexemes[index], tails[index]);
    this.staysExact = staysExact;
    for (const open of this.isInexact ? [] : captures) {
      options.onCapture?.(open);
      for (const node of nodes) blur.addClashing(open, node, options.forBudget ?? false, this.clashing);
    }
  }
}
