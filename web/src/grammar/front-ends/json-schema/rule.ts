/** A rule is a condition on one JSON value: a keyword, or logic over other rules on the same value. */

import type { Logic } from "./logic.ts";
import type { Shape } from "./shapes.ts";

/**
 * The parts of `shape` where a keyword holds, or fails if not `positive`. It returns `shape` itself when all of it
 * qualifies. It may leave values out, and then says so through `logic.lose`; it never lets a wrong one in.
 */
export type Restriction<S = Shape> = (shape: S, positive: boolean, logic: Logic) => Shape[];

let ruleCount = 0;

export class Rule {
  readonly id = ruleCount++;
  private opposite: Rule | undefined;

  /** The parts of an "if" are its condition and its two outcomes. */
  constructor(
    readonly kind: "all" | "any" | "one" | "not" | "if" | "keyword",
    readonly path: string,
    readonly parts: Rule[] = [],
    readonly restriction?: Restriction,
  ) {}

  get negation(): Rule {
    if (!this.opposite) {
      this.opposite = new Rule("not", this.path, [this]);
      this.opposite.opposite = this;
    }
    return this.opposite;
  }
}

export const ANYTHING = new Rule("all", "");
export const NOTHING = new Rule("any", "");

export const keyword = (path: string, restriction: Restriction): Rule =>
  new Rule("keyword", path, [], restriction);

/** A keyword that values of other types satisfy. */
export function keywordFor<Type extends Shape["type"]>(
  type: Type,
  path: string,
  restriction: Restriction<Extract<Shape, { type: Type }>>,
): Rule {
  return keyword(path, (shape, positive, logic) => {
    if (shape.type === type) return restriction(shape as Extract<Shape, { type: Type }>, positive, logic);
    return positive ? [shape] : [];
  });
}

/** The distinct conditions of a conjunction. Keywords come first, because they never multiply the cases. */
export function conjuncts(rules: readonly Rule[]): Rule[] {
  const seen = new Set<Rule>();
  const keywords: Rule[] = [];
  const choices: Rule[] = [];
  const visit = (rule: Rule) => {
    if (seen.has(rule)) return;
    seen.add(rule);
    if (rule.kind === "all") rule.parts.forEach(visit);
    else (rule.kind === "keyword" ? keywords : choices).push(rule);
  };
  rules.forEach(visit);
  return keywords.concat(choices);
}
