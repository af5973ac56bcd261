/** Finds the regular parts of a grammar and makes lexemes of them, so that the lexeme cache serves them. */

import type { CharExpr } from "../../chars/char-expr.ts";
import { components } from "./components.ts";
import type { Scanner } from "./scanner.ts";
import type { Node, Rule, TermLeaf, Tree, WriteText } from "./syntax.ts";

/** What is left of a rule once its regular parts are lexemes. */
export type Skeleton = Tree<TermLeaf>;

/** A derivative visits a shared rule once for each way to it, so a rule that unfolds to more nodes stands alone. */
const INLINE_WEIGHT = 400;

/** The rules that remain, starting with the root. */
export function skeletons(scanner: Scanner, root: Rule, write: WriteText): Map<Rule, Skeleton> {
  const { exprs } = scanner.context.pool.text;
  const regularRules = new Map<Rule, CharExpr>();
  const weights = new Map<Rule, number>();
  const known = new Map<Node, CharExpr | null>();

  function weigh(node: Node): number {
    if (node.kind === "rule") return weights.get(node.rule) ?? 1;
    if (node.kind === "repeat") return 1 + weigh(node.body);
    return "parts" in node ? node.parts.reduce((sum, part) => sum + weigh(part), 1) : 1;
  }

  /** Null unless the node can be part of a larger lexeme. A lookahead cannot: it would see past its own text. */
  function exprOf(node: Node): CharExpr | null {
    let expr = known.get(node);
    if (expr !== undefined) return expr;
    if (node.kind === "term") expr = null;
    else if (node.kind === "text") expr = node.expr;
    else if (node.kind === "rule") expr = (weights.has(node.rule) && regularRules.get(node.rule)) || null;
    else if (node.kind === "repeat") {
      const body = exprOf(node.body);
      expr = body && exprs.repeat(body, node.min, node.max);
    } else expr = join(node.kind, node.parts);
    if (expr && !expr.isClassic && expr !== exprs.none) expr = null;
    known.set(node, expr);
    return expr;
  }

  function join(kind: "seq" | "alt", nodes: readonly Node[]): CharExpr | null {
    const parts = nodes.map(exprOf);
    if (!parts.every((part) => part !== null)) return null;
    return kind === "seq" ? exprs.seqOf(parts) : exprs.or(parts);
  }

  /** Writes a node as `loop self | exit`, or as `self loop | exit` if `atStart`. Null if it is neither. */
  function linear(node: Node, self: Rule, atStart: boolean): [loop: CharExpr, exit: CharExpr] | null {
    const expr = exprOf(node);
    if (expr) return [exprs.none, expr];
    if (node.kind === "rule") return node.rule === self ? [exprs.empty, exprs.none] : null;
    if (node.kind === "repeat") {
      const body = node.max === 1 ? linear(node.body, self, atStart) : null;
      return body && [body[0], exprs.or([body[1], node.min ? exprs.none : exprs.empty])];
    }
    if (node.kind === "alt") {
      const forms = node.parts.map((part) => linear(part, self, atStart));
      if (!forms.every((form) => form !== null)) return null;
      return [exprs.or(forms.map((form) => form[0])), exprs.or(forms.map((form) => form[1]))];
    }
    if (node.kind !== "seq") return null;
    const others = join("seq", atStart ? node.parts.slice(1) : node.parts.slice(0, -1));
    const edge = others && linear(node.parts[atStart ? 0 : node.parts.length - 1], self, atStart);
    if (!edge) return null;
    const attach = (part: CharExpr) => (atStart ? exprs.seq(part, others) : exprs.seq(others, part));
    return [attach(edge[0]), attach(edge[1])];
  }

  /** By Arden's rule, recursion at one end of a rule is a loop. */
  function ruleExpr(rule: Rule, body: Node): CharExpr | null {
    if (body.kind === "text") return body.expr;
    for (const atStart of [false, true]) {
      const form = linear(body, rule, atStart);
      if (!form) continue;
      const loop = exprs.repeat(form[0], 0, Infinity);
      return atStart ? exprs.seq(form[1], loop) : exprs.seq(loop, form[1]);
    }
    return null;
  }

  for (const component of components([root], (rule) => rule.uses)) {
    for (const rule of component) {
      const body = rule.body as Node;
      const expr = component.length === 1 && ruleExpr(rule, body);
      if (expr) {
        regularRules.set(rule, exprs.and([expr, ...rule.restrictions.map((restrict) => restrict(expr))]));
        const weight = weigh(body);
        if (weight <= INLINE_WEIGHT) weights.set(rule, weight);
      } else if (rule.restrictions.length > 0) {
        scanner.refuse("an option on a rule that nests", "Move it to a rule of plain text", rule.offset);
      }
    }
  }

  const remaining = new Set([root]);
  const lexeme = (expr: CharExpr): Skeleton => ({ kind: "term", term: write(expr) });

  function lower(node: Node): Skeleton {
    if (node.kind === "text") return lexeme(node.expr);
    const expr = exprOf(node);
    if (expr) return lexeme(expr);
    if (node.kind === "rule") remaining.add(node.rule);
    if (node.kind === "rule" || node.kind === "term") return node;
    if (node.kind === "repeat") return { ...node, body: lower(node.body) };
    const parts: Skeleton[] = [];
    let run: Node[] = [];
    const endRun = () => {
      if (run.length > 0) parts.push(lexeme(join(node.kind, run) as CharExpr));
      run = [];
    };
    for (const part of node.parts) {
      if (exprOf(part)) run.push(part);
      else {
        if (node.kind === "seq") endRun();
        parts.push(lower(part));
      }
    }
    endRun();
    return { kind: node.kind, parts };
  }

  const result = new Map<Rule, Skeleton>();
  for (const rule of remaining) {
    const expr = regularRules.get(rule);
    result.set(rule, expr ? lexeme(expr) : lower(rule.body as Node));
  }
  return result;
}
