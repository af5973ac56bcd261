/** A rule is a condition on one JSON value: a keyword, or logic over other rules on the same value. */

let ruleCount = 0;

export class Rule {
  readonly id = ruleCount++;
  private opposite: Rule | undefined;

  /** The parts of an "if" are its condition and its two outcomes. A "keyword" has none: logic.ts makes those. */
  constructor(
    readonly kind: "all" | "any" | "one" | "not" | "if" | "keyword",
    readonly path: string,
    readonly parts: Rule[] = [],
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
