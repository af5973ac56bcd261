/**
 * A lookbehind carries its own state: the derivative of "any text, its body, a mark" by all that was read. It holds
 * wherever that state reaches the mark without reading more. Every character moves on the lookbehinds still to come.
 */

import type { CharExpr, CharExprs } from "./char-expr.ts";

/** The lookbehind at the start of a text. */
export function lookbehind(exprs: CharExprs, body: CharExpr, isNegated: boolean): CharExpr {
  // The mark holds in no context, so no derivative passes it. A lookahead in the body may read beyond it.
  const state = exprs.seqOf([exprs.anyText, body, exprs.behind(0), exprs.anyText]);
  return withState(exprs, state, isNegated);
}

function withState(exprs: CharExprs, state: CharExpr, isNegated: boolean): CharExpr {
  const holds = withoutReading(exprs, state);
  return exprs.lookbehind(state, exprs.ahead(isNegated ? exprs.not(holds) : holds), isNegated);
}

/** The same expression, less every way to read a character before the mark, and with the mark passed. */
function withoutReading(exprs: CharExprs, expr: CharExpr): CharExpr {
  exprs.spend(1);
  const inner = (part: CharExpr) => withoutReading(exprs, part);
  switch (expr.kind) {
    case "set":
      return exprs.none;
    case "repeat":
      return expr.min === 0 ? exprs.empty : inner(expr.parts[0]);
    case "seq": {
      if (expr.parts[0] === exprs.behind(0)) return exprs.anyText;
      const first = inner(expr.parts[0]);
      return first === exprs.none ? first : exprs.seq(first, inner(expr.parts[1]));
    }
    case "or":
      return exprs.or(expr.parts.map(inner));
    case "and":
      // The parts with no mark are what lookaheads still ask of the input.
      return exprs.and(expr.parts.map((part) => (part.hasMark ? inner(part) : part)));
    default:
      return expr;
  }
}

/** Moves each lookbehind in `root` on by the character that `derive` reads. */
export function advance(exprs: CharExprs, root: CharExpr, derive: (state: CharExpr) => CharExpr): CharExpr {
  const done = new Map<CharExpr, CharExpr>();
  function moved(expr: CharExpr): CharExpr {
    if (!expr.hasLookbehind) return expr;
    exprs.spend(1);
    if (!done.has(expr)) done.set(expr, rebuilt(expr));
    return done.get(expr) as CharExpr;
  }
  function rebuilt({ kind, parts, min, max, isNegated }: CharExpr): CharExpr {
    if (kind === "lookbehind") return withState(exprs, derive(parts[0]), isNegated);
    const inner = parts.map(moved);
    if (kind === "or") return exprs.or(inner);
    if (kind === "and") return exprs.and(inner);
    if (kind === "seq") return exprs.seqOf(inner);
    if (kind === "repeat") return exprs.repeat(inner[0], min, max);
    return kind === "not" ? exprs.not(inner[0]) : exprs.ahead(inner[0]);
  }
  return moved(root);
}
