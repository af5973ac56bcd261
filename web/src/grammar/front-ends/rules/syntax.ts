/** The tree that a grammar is parsed into. */

import type { CharExpr, CharExprs } from "../../chars/char-expr.ts";
import type { Term } from "../../terms/term.ts";

export interface Rule {
  readonly name: string;
  /** Where the rule is defined, or first named while it has no body. */
  offset: number;
  body?: Node;
  /** The rules that the body names. */
  readonly uses: Set<Rule>;
  /** What the `max_chars` and `lazy` options ask of a match, given the body. Only a regular rule can have them. */
  readonly restrictions: ((body: CharExpr) => CharExpr)[];
}

/** A tree whose leaves are `Leaf`, or rules. */
export type Tree<Leaf> =
  | Leaf
  | { readonly kind: "rule"; readonly rule: Rule }
  | { readonly kind: "seq" | "alt"; readonly parts: readonly Tree<Leaf>[] }
  | { readonly kind: "repeat"; readonly body: Tree<Leaf>; readonly min: number; readonly max: number };

export type TermLeaf = { readonly kind: "term"; readonly term: Term };

/** Text leaves may be joined into larger lexemes; term leaves, such as control tokens, stand alone. */
export type Node = Tree<TermLeaf | TextLeaf>;

/** `isLazy` marks a terminal of Lark that ends at its first match. */
export type TextLeaf = { readonly kind: "text"; expr: CharExpr; readonly isLazy?: boolean };

/** Makes the lexeme of a text. */
export type WriteText = (expr: CharExpr, maxChars?: number) => Term;

export const seq = (...parts: Node[]): Node => ({ kind: "seq", parts });
export const alt = (parts: Node[]): Node => ({ kind: "alt", parts });
export const repeat = (body: Node, min: number, max: number): Node => ({ kind: "repeat", body, min, max });
export const text = (expr: CharExpr): Node => ({ kind: "text", expr });
export const term = (term: Term): Node => ({ kind: "term", term });

/** The texts that do not go on after a match of `expr`. */
export const withoutLongerMatches = (exprs: CharExprs, expr: CharExpr) =>
  exprs.not(exprs.seqOf([expr, exprs.anyChar, exprs.anyText]));
