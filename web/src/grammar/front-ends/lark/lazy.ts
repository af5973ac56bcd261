/**
 * In llguidance, a lazy terminal that has matched wins over the others that began with it. Its grammars rely on that:
 * under `start: call* TEXT`, the free text would otherwise take in a faulty call.
 */

import type { Context } from "../context.ts";
import { type Node, type Rule, type TextLeaf, withoutLongerMatches } from "../rules/syntax.ts";

/** Terminals that can come next. Null stands for whatever follows the rule. */
type Next = (TextLeaf | null)[];

/** Keeps each terminal of unbounded length from passing a match of a lazy one that could stand in its place. */
export function preferLazy(context: Context, root: Rule): void {
  const { exprs } = context.pool.text;
  /** What a rule can start with, and what it can go on with where it could also end. */
  const edges = new Map<Rule, { starts: Next; ends: Next }>();
  const rivals = new Map<TextLeaf, Set<TextLeaf>>();

  function compete(next: Next, ends: Next): Next {
    const distinct = [...new Set(next)];
    const leaves = distinct.filter((leaf) => leaf !== null);
    const lazy = leaves.filter((leaf) => leaf.isLazy);
    context.pool.work.spend(next.length * (1 + lazy.length));
    if (distinct.includes(null)) ends.push(...leaves.filter((leaf) => !ends.includes(leaf)));
    for (const leaf of leaves) rivals.set(leaf, new Set([...(rivals.get(leaf) ?? []), ...lazy]));
    return distinct;
  }

  function startsOf(node: Node, after: Next, ends: Next): Next {
    switch (node.kind) {
      case "term":
        return [];
      case "text":
        return node.isLazy || node.expr.maxLength === Infinity ? [node] : [];
      case "seq":
        return node.parts.reduceRight((next, part) => startsOf(part, next, ends), after);
      case "alt":
        return compete(
          node.parts.flatMap((part) => startsOf(part, after, ends)),
          ends,
        );
      case "repeat": {
        const own = startsOf(node.body, after, ends);
        const either = node.min < node.max ? compete([...own, ...after], ends) : own;
        return node.min ? own : either;
      }
    }
    const own = edges.get(node.rule) ?? { starts: [], ends: [] };
    if (!edges.has(node.rule)) {
      edges.set(node.rule, own);
      own.starts = startsOf(node.rule.body as Node, [null], own.ends);
    }
    compete([...own.ends, ...after], ends);
    return own.starts.flatMap((leaf) => leaf ?? after);
  }

  startsOf({ kind: "rule", rule: root }, [], []);
  const narrowed = Array.from(rivals, ([leaf, lazy]) => {
    const limits = Array.from(lazy, ({ expr }) =>
      leaf.isLazy ? withoutLongerMatches(exprs, expr) : exprs.not(exprs.seq(expr, exprs.anyText)),
    );
    return [leaf, exprs.and([leaf.expr, ...limits])] as const;
  });
  for (const [leaf, expr] of narrowed) leaf.expr = expr;
}
