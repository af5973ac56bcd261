/** A constraint compiled for one bundle. */

import { WebConstrainError } from "../errors.ts";
import { type Compiled, compileConstraint } from "../grammar/constraint.ts";
import { withinLimits } from "../grammar/limits.ts";
import { findMismatch, matchesAsText } from "../grammar/mismatch.ts";
import { shortest, type Term } from "../grammar/term.ts";
import type {
  Bundle,
  CompileOptions,
  Constraint,
  Finding,
  Grammar,
  Matcher,
  MatcherOptions,
  Mismatch,
} from "../types.ts";
import { Engine } from "./engine.ts";
import { beforeStrippedSpace } from "./first-token.ts";
import { TokenMatcher } from "./matcher.ts";
import { type Vocabulary, vocabularyOf } from "./vocabulary.ts";

export interface Program extends Compiled {
  readonly engine: Engine;
  /** The state before the first token of an output. */
  readonly start: Term;
}

export class CompiledGrammar implements Grammar {
  readonly findings: readonly Finding[];
  readonly program: Program;
  private readonly vocabulary: Vocabulary;
  private leastBudget: number | undefined;

  constructor(
    readonly bundle: Bundle,
    constraint: Constraint,
    options?: CompileOptions,
  ) {
    this.vocabulary = vocabularyOf(bundle);
    const { context, root } = compileConstraint(this.vocabulary.alphabet, constraint, options);
    const { terms } = context;
    const start = bundle.manifest.strips_leading_space
      ? withinLimits(() => beforeStrippedSpace(terms, root))
      : root;
    this.program = { context, root, start, engine: new Engine(this.vocabulary, terms) };
    this.findings = context.findings;
  }

  get minTokens(): number {
    const { engine, root, start } = this.program;
    const cost = (state: Term) => engine.budget.counter.count(shortest(state));
    this.leastBudget ??= withinLimits(() => Math.max(cost(root), cost(start)) + 1);
    return this.leastBudget;
  }

  matches(text: string): boolean {
    const { context, root } = this.program;
    if (withinLimits(() => matchesAsText(context.terms, root, checkedText(text)))) return true;
    return context.hasControlTokens && this.mismatch(text) === null;
  }

  mismatch(text: string): Mismatch | null {
    const { context, root } = this.program;
    return withinLimits(() => findMismatch(context.terms, root, checkedText(text), this.vocabulary.alphabet));
  }

  matcher({ maxTokens = Infinity, midText = false }: MatcherOptions = {}): Matcher {
    const { engine, root, start } = this.program;
    const state = midText ? root : start;
    const isBudgeted = maxTokens !== Infinity;
    if (isBudgeted && !Number.isInteger(maxTokens)) {
      throw new WebConstrainError(
        "invalid-argument",
        `maxTokens must be a whole number, and is ${String(maxTokens)}.`,
      );
    }
    if (isBudgeted && maxTokens < this.minTokens) {
      const message = `A budget of ${maxTokens} tokens is too small: this constraint needs ${this.minTokens}, the stop token included. Raise the budget, or require less.`;
      throw new WebConstrainError("budget-too-small", message);
    }
    const plan = isBudgeted ? shortest(state) : "";
    const first = { state, remaining: maxTokens, plan, previous: null, tokenId: -1, isStopped: false };
    return new TokenMatcher(engine, root, first);
  }
}

function checkedText(text: string): string {
  if (typeof text === "string") return text;
  throw new WebConstrainError(
    "invalid-argument",
    "Pass the output as a string, as it was before JSON.parse.",
  );
}

/** Synchronous. Throws a `WebConstrainError` with the code and place of the first fault. */
export function compile(bundle: Bundle, constraint: Constraint, options?: CompileOptions): Grammar {
  return new CompiledGrammar(bundle, constraint, options);
}
