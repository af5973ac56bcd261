/** `%ignore`: a gap of bounded length may stand before each terminal, and after the last. */

import type { CharExpr } from "../../chars/char-expr.ts";
import { ALL_CHARS, type CharSet, charsOf, has, subtract } from "../../chars/char-set.ts";
import { LIMITS } from "../../limits.ts";
import type { Context } from "../context.ts";
import { alt, type Node, type Rule, repeat, seq, term, text, type WriteText } from "../rules/syntax.ts";

/** Changes the rules' bodies, and returns a new root. */
export function addGaps(context: Context, rules: Rule[], ignored: CharExpr[], write: WriteText): Rule {
  const { exprs } = context.pool.text;
  const startingIn = (chars: CharSet) => exprs.seq(exprs.set(chars), exprs.anyText);
  /** The characters that end every comment, such as a line break. */
  let commentEnds = ALL_CHARS;

  /**
   * Lark lets a comment such as `#.*` take all that it can. If it could end anywhere, the rest of its line would
   * count as code. With `isOpen`, it may also end where the gap does.
   */
  function greedy(expr: CharExpr, isOpen: boolean): CharExpr {
    context.pool.work.spend(1);
    const [first, rest] = expr.parts;
    if (expr.kind === "or") return exprs.or(expr.parts.map((part) => greedy(part, isOpen)));
    if (expr.kind === "seq")
      return exprs.seq(rest.minLength ? first : greedy(first, isOpen), greedy(rest, isOpen));
    if (expr.kind !== "repeat") return expr;
    const { min, max } = expr;
    // A repeat that can take letters is a comment's text. A choice keeps its single characters in one set.
    const { chars } = (first.kind === "or" && first.parts.find(({ kind }) => kind === "set")) || first;
    if (min === max || !has(chars, 0x61)) return exprs.repeat(greedy(first, isOpen), min, max);
    commentEnds = subtract(commentEnds, chars);
    const goesOn = exprs.or([exprs.seq(first, exprs.anyText), isOpen ? exprs.none : exprs.empty]);
    const full = max < Infinity ? exprs.repeat(first, max, max) : exprs.none;
    return exprs.or([exprs.seq(expr, exprs.ahead(exprs.not(goesOn))), full]);
  }

  const tooMany = LIMITS.whitespaceRun + 1;
  const longRun = exprs.repeat(exprs.set(charsOf(" \t\n\r\f")), tooMany, tooMany);
  const [closed, open] = [false, true].map((isOpen) => {
    const pieces = exprs.repeat(exprs.or(ignored.map((expr) => greedy(expr, isOpen))), 0, Infinity);
    const short = exprs.not(exprs.seqOf([exprs.anyText, longRun, exprs.anyText]));
    return term(write(exprs.and([pieces, short]), LIMITS.ignoredRun));
  });

  /** An empty match has no gap, or a loop of them would have no bound. */
  function terminal(expr: CharExpr): Node {
    const starting = (chars: CharSet) => text(exprs.and([expr, startingIn(chars)]));
    const ways = [seq(closed, expr.nullableAfter ? starting(ALL_CHARS) : text(expr))];
    if (commentEnds !== ALL_CHARS) ways.push(seq(open, starting(commentEnds)));
    return repeat(alt(ways), expr.nullableAfter ? 0 : 1, 1);
  }

  function spaced(node: Node): Node {
    if (node.kind === "text") return terminal(node.expr);
    if (node.kind === "term") return seq(closed, node);
    if (node.kind === "rule") return node;
    if (node.kind === "repeat") return { ...node, body: spaced(node.body) };
    if (node.kind === "seq") return { ...node, parts: node.parts.map(spaced) };
    // A choice of many words stays one lexeme.
    const words = node.parts.flatMap((part) => (part.kind === "text" ? part.expr : []));
    return alt([terminal(exprs.or(words)), ...node.parts.filter(({ kind }) => kind !== "text").map(spaced)]);
  }

  for (const rule of rules) rule.body = spaced(rule.body as Node);
  const [start] = rules;
  return { ...start, body: seq({ kind: "rule", rule: start }, open), uses: new Set([start]) };
}
