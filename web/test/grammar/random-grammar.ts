/** Seeded grammars, and a slow, obvious way to list what they match. */

import { pick, type Random } from "./random-regex.ts";

type Expr =
  | { literal: string }
  | { chars: string }
  | { rule: number }
  | { seq: Expr[] }
  | { alt: Expr[] }
  | { body: Expr; min: number; max: number };

const BOUNDS = [
  [0, 1],
  [0, Infinity],
  [1, Infinity],
  [2, 2],
  [0, 2],
  [1, 3],
  [2, Infinity],
  [0, 0],
];

/** The first rule is the root. Left, hidden and mutual recursion, empty rules and endless ones are all common. */
export function randomRules(random: Random): Expr[] {
  const count = pick(random, [1, 2, 3, 4]);
  function expr(depth: number): Expr {
    const roll = random() * (depth === 0 ? 0.45 : 1);
    const parts = () => Array.from({ length: pick(random, [2, 2, 3]) }, () => expr(depth - 1));
    if (roll < 0.2) return { rule: Math.floor(random() * count) };
    if (roll < 0.4) return { literal: pick(random, ["a", "b", "é", "ab", "aa", ""]) };
    if (roll < 0.45) return { chars: pick(random, ["ab", "bé"]) };
    if (roll < 0.7) return { seq: parts() };
    if (roll < 0.85) return { alt: parts() };
    const [min, max] = pick(random, BOUNDS);
    return { body: expr(depth - 1), min, max };
  }
  return Array.from({ length: count }, () => ({
    alt: [expr(2), expr(2), expr(1)].slice(pick(random, [0, 0, 1])),
  }));
}

export function printRules(rules: Expr[]): string {
  const name = (index: number) => (index === 0 ? "root" : `r${index}`);
  function print(expr: Expr): string {
    if ("literal" in expr) return `"${expr.literal}"`;
    if ("chars" in expr) return `[${expr.chars}]`;
    if ("rule" in expr) return name(expr.rule);
    if ("seq" in expr) return `(${expr.seq.map(print).join(" ")})`;
    if ("alt" in expr) return `(${expr.alt.map(print).join(" | ")})`;
    return `(${print(expr.body)}){${expr.min},${expr.max === Infinity ? "" : expr.max}}`;
  }
  return rules.map((rule, index) => `${name(index)} ::= ${print(rule)}`).join("\n");
}

/** The matches of the root that are `useful`, a property that every part of a useful text must share. */
export function matchesOf(rules: Expr[], useful: (text: string) => boolean): Set<string> {
  const known = rules.map(() => new Set<string>());
  const join = (heads: Set<string>, tails: Set<string>) =>
    new Set([...heads].flatMap((head) => [...tails].map((tail) => head + tail).filter(useful)));
  function texts(expr: Expr): Set<string> {
    if ("literal" in expr) return new Set([expr.literal].filter(useful));
    if ("chars" in expr) return new Set([...expr.chars].filter(useful));
    if ("rule" in expr) return known[expr.rule];
    if ("seq" in expr) return expr.seq.map(texts).reduce(join);
    if ("alt" in expr) return new Set(expr.alt.flatMap((option) => [...texts(option)]));
    const body = texts(expr.body);
    const all = new Set<string>();
    let rounds = new Set([""]);
    for (let count = 0; count <= expr.max; count++, rounds = join(rounds, body)) {
      if (count < expr.min) continue;
      const before = all.size;
      for (const text of rounds) all.add(text);
      if (all.size === before) break;
    }
    return all;
  }
  for (let total = -1; total < known.reduce((sum, set) => sum + set.size, 0); ) {
    total = known.reduce((sum, set) => sum + set.size, 0);
    rules.forEach((rule, index) => {
      known[index] = texts(rule);
    });
  }
  return known[0];
}
