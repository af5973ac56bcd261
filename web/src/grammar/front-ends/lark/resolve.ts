/** Follows the names of a Lark grammar: a terminal becomes one expression, and each use of a template a rule. */

import { WebConstrainError } from "../../../errors.ts";
import type { CharExpr } from "../../chars/char-expr.ts";
import type { Scanner } from "../rules/scanner.ts";
import { type Node, type Rule, repeat, text, withoutLongerMatches } from "../rules/syntax.ts";
import { type Definition, type Definitions, type Item, isTerminal, type Name } from "./parser.ts";

interface Resolved {
  /** Those that `start` reaches, beginning with itself. */
  rules: Rule[];
  ignored: CharExpr[];
  hasLazy: boolean;
}

export function resolve(scanner: Scanner, { byName, ignored }: Definitions): Resolved {
  const { context } = scanner;
  const { exprs } = context.pool.text;
  /** By name and arguments. It grows while it is read, so a long chain of rules needs no stack. */
  const instances = new Map<string, [Rule, Definition, Item[]]>();
  const ids = new Map<unknown, number>();
  /** By what follows the item; under null if that makes no difference. */
  const patterns = new Map<Item, Map<CharExpr | null, CharExpr>>();
  const open = new Set<string>();
  let hasLazy = false;

  /** Equal arguments share an id, so that a template can use itself. */
  function idOf(item: Item): number {
    scanner.grow(Object(item).offset);
    const key = item.kind === "name" ? keyOf(item) : item;
    if (!ids.has(key)) ids.set(key, ids.size);
    return ids.get(key) as number;
  }

  const keyOf = ({ name, args, offset }: Name) => `${name} ${scanner.nested(() => args.map(idOf), offset)}`;

  /** The item with a template's arguments in place of its parameters. */
  function filled(item: Item, parameters: string[], args: Item[]): Item {
    if (args.length === 0) return item;
    scanner.grow(Object(item).offset);
    const fill = (part: Item) => filled(part, parameters, args);
    if ("parts" in item) return { ...item, parts: item.parts.map(fill) };
    if (item.kind === "repeat") return { ...item, body: fill(item.body) };
    if (item.kind !== "name") return item;
    const given = args[parameters.indexOf(item.name)];
    if (given && item.args.length === 0) return given;
    if (given && given.kind !== "name") scanner.fail(`"${item.name}" is no template. Pass one.`, item.offset);
    return { ...item, name: (given ?? item).name, args: item.args.map(fill) };
  }

  function definitionOf({ name, args, offset }: Name): Definition {
    const found =
      byName.get(name) ?? scanner.fail('there is no rule "start". Add one: it is where output starts.', 0);
    const { length } = found.parameters;
    if (length !== args.length) scanner.fail(`"${name}" takes ${length} arguments in braces.`, offset);
    return found;
  }

  function ruleOf(use: Name): Rule {
    const definition = definitionOf(use);
    const key = keyOf(use);
    const rule: Rule = { name: use.name, offset: definition.offset, uses: new Set(), restrictions: [] };
    if (!instances.has(key)) instances.set(key, [rule, definition, use.args]);
    return instances.get(key)?.[0] as Rule;
  }

  /** The part of a terminal that stands `before` its rest. */
  function pattern(item: Item, before: CharExpr): CharExpr {
    if (item.kind === "text") return item.expr;
    const known = patterns.get(item) ?? new Map<CharExpr | null, CharExpr>();
    const expr = known.get(null) ?? known.get(before) ?? newPattern(item, before);
    patterns.set(item, known.set(expr.isClassic && before.minLength > 0 ? null : before, expr));
    return expr;
  }

  function newPattern(item: Exclude<Item, { kind: "text" }>, before: CharExpr): CharExpr {
    context.pool.work.spend(item.kind === "regex" ? 300 : 30);
    switch (item.kind) {
      case "seq":
        return item.parts.reduceRight(
          (tail, part) => exprs.seq(pattern(part, exprs.seq(tail, before)), tail),
          exprs.empty,
        );
      case "alt":
        return exprs.or(item.parts.map((part) => pattern(part, before)));
      case "repeat":
        return exprs.repeat(pattern(item.body, before), item.min, item.max);
      case "regex":
        return regex(item, before);
    }
    if (item.kind === "node" || !isTerminal(item.name) || open.has(item.name)) {
      const problem =
        "a terminal, %ignore or lazy rule holds only text and other terminals. Use a plain rule, in lower case.";
      return scanner.fail(problem, item.offset);
    }
    open.add(item.name);
    const { body, isLazy } = definitionOf(item);
    const expr = scanner.nested(() => pattern(body, before), item.offset);
    open.delete(item.name);
    return isLazy
      ? scanner.fail("only a rule takes options. Write its name in lower case.", item.offset)
      : expr;
  }

  function regex({ source, flags, offset }: Extract<Item, { kind: "regex" }>, before: CharExpr): CharExpr {
    try {
      return context.regex(
        { source, flags: `${flags}u`, path: "", inTerminal: { before } },
        (code, message) => context.warn(code, ...scanner.locate(message, offset)),
      );
    } catch (error) {
      if (!(error instanceof WebConstrainError)) throw error;
      if (error.code !== "unsupported") scanner.fail(error.message, offset, error.code);
      context.refuse(...scanner.locate(error.message, offset));
      return exprs.anyText;
    }
  }

  /** A lexeme sees only its own text, so an assertion that looks outward from its edge cannot be enforced. */
  function terminal(item: Item, offset: number = Object(item).offset): CharExpr {
    let looksOut = false;
    /** Without those at the start (0) or the end (1) of a match. */
    function inward(expr: CharExpr, side: 0 | 1): CharExpr {
      if (expr.isClassic) return expr;
      context.pool.work.spend(1);
      const { kind, parts } = expr;
      const isAtEdge = (index: number) => kind !== "seq" || index === side || parts[side].minLength === 0;
      const inner = () => parts.map((part, index) => (isAtEdge(index) ? inward(part, side) : part));
      if (kind === "seq") return exprs.seqOf(inner());
      if (kind === "or") return exprs.or(inner());
      if (kind === "repeat") return exprs.repeat(inner()[0], expr.min, expr.max);
      if (side ? kind !== "ahead" : !kind.endsWith("behind")) return expr;
      looksOut = true;
      return exprs.empty;
    }
    const expr = pattern(item, exprs.empty);
    const enforced = inward(inward(expr, 0), 1);
    if (!looksOut) return expr;
    scanner.refuse("a lookaround or \\b at a terminal's edge", "Put a space in the rule instead", offset);
    return enforced;
  }

  function node(item: Item, user: Rule): Node {
    if ("parts" in item) return { kind: item.kind, parts: item.parts.map((part) => node(part, user)) };
    if (item.kind === "repeat") return repeat(node(item.body, user), item.min, item.max);
    if (item.kind === "node") return item.node;
    if (item.kind !== "name") return text(terminal(item));
    if (isTerminal(item.name)) return text(terminal(item, definitionOf(item).offset));
    const rule = ruleOf(item);
    user.uses.add(rule);
    return { kind: "rule", rule };
  }

  ruleOf({ kind: "name", name: "start", args: [], offset: 0 });
  for (const [rule, { body, parameters, isLazy, offset }, args] of instances.values()) {
    const item = filled(body, parameters, args);
    const expr = isLazy && terminal(item, offset);
    hasLazy ||= Boolean(isLazy);
    rule.body = expr
      ? { kind: "text", expr: exprs.and([expr, withoutLongerMatches(exprs, expr)]), isLazy }
      : node(item, rule);
  }
  return {
    rules: Array.from(instances.values(), ([rule]) => rule),
    ignored: ignored.map(({ body, offset }) => terminal(body, offset)),
    hasLazy,
  };
}
