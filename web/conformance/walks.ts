/** The other direction: random walks through the masks, judged by independent validators, and token budgets. */

import { type Bundle, type CompileOptions, WebConstrainError } from "../src/index.ts";
import { randomWalk, seededRandom } from "../test/support/walks.ts";
import { ajvValidator } from "./ajv.ts";
import { type Group, tryCompile } from "./corpus.ts";
import { tokenize, validateOnDecimals } from "./python.ts";

const schemaOf = (group: Group) => (group.constraint as { schema: string }).schema;

export interface WalkReport {
  walks: number;
  finished: number;
  /** Dead ends, overruns and invalid texts. */
  failures: string[];
  /** Texts that ajv rejects and Python's jsonschema accepts. */
  disagreements: string[];
  /** Schemas that ajv cannot compile, which Python judges alone. */
  withoutAjv: Set<string>;
}

export interface WalkPlan {
  variants: CompileOptions[];
  walksEach: number;
  /** The budget of a walk, beyond `minTokens`. With none, a walk is cut off unfinished after `FREE_STEPS`. */
  slack?: (walk: number, random: () => number) => number;
}

const FREE_STEPS = 200;

export function walkAll(
  bundle: Bundle,
  groups: Group[],
  { variants, walksEach, slack }: WalkPlan,
): WalkReport {
  const report: WalkReport = {
    walks: 0,
    finished: 0,
    failures: [],
    disagreements: [],
    withoutAjv: new Set(),
  };
  const doubted: { group: Group; text: string; keyword?: string }[] = [];
  groups.forEach((group, seed) => {
    const random = seededRandom(seed);
    const validate = ajvValidator(JSON.parse(schemaOf(group)));
    for (const options of variants) {
      const grammar = tryCompile(bundle, group, options);
      if (grammar instanceof WebConstrainError) continue;
      if (!validate) report.withoutAjv.add(group.name);
      for (let walk = 0; walk < walksEach; walk++) {
        report.walks++;
        try {
          const limit = slack
            ? { maxTokens: grammar.minTokens + slack(walk, random) }
            : { maxSteps: FREE_STEPS };
          const { text } = randomWalk(grammar, random, limit);
          if (text === null && slack) throw new Error("The budget ran out");
          if (text === null) continue;
          report.finished++;
          if (!validate?.(JSON.parse(text)))
            doubted.push({ group, text, keyword: validate?.errors?.[0].keyword });
        } catch (error) {
          report.failures.push(`${group.name} ${JSON.stringify(options)}: ${error}`);
        }
      }
    }
  });
  validateOnDecimals(doubted.map(({ group, text }) => [schemaOf(group), text])).forEach((fault, index) => {
    const { group, text, keyword } = doubted[index];
    // Python checks no formats and has its own regex dialect, so on those ajv has the last word.
    if (fault || keyword === "format" || keyword === "pattern") {
      report.failures.push(`${group.name}: ${fault ?? keyword}: ${JSON.stringify(text)}`);
    } else if (keyword) report.disagreements.push(`${group.name} (${keyword})`);
  });
  return report;
}

/** Of the valid texts that match, how many still do with a budget of their own token count and `slack` more. */
export function roomyBudgets(bundle: Bundle, tokenizer: string, groups: Group[], slack: number) {
  const validTexts = groups.map(({ tests }) => tests.filter(({ valid }) => valid).map(({ text }) => text));
  const encoded = tokenize(tokenizer, validTexts.flat()).reverse();
  const report = { valid: encoded.length, matching: 0, lost: [] as string[] };
  groups.forEach((group, index) => {
    const grammar = tryCompile(bundle, group, { strict: false, keyOrder: "any" });
    for (const text of validTexts[index]) {
      const ids = encoded.pop() as number[];
      if (grammar instanceof WebConstrainError || !grammar.matches(text)) continue;
      report.matching++;
      const maxTokens = ids.length + slack;
      const matcher = maxTokens >= grammar.minTokens && grammar.matcher({ maxTokens });
      if (!matcher || ![...ids, bundle.stopTokenIds[0]].every((id) => matcher.accept(id)))
        report.lost.push(group.name);
    }
  });
  return report;
}
