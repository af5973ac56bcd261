/** A constraint compiled for one bundle. */

import { WebConstrainError } from "../errors.ts";
import { type Compiled, compileConstraint, type Source } from "../grammar/front-ends/constraint.ts";
import { refuseMisspelt } from "../grammar/front-ends/options.ts";
import { LIMITS } from "../grammar/limits.ts";
import { findMismatch, matchesAsText } from "../grammar/terms/mismatch.ts";
import { shortest, type Term } from "../grammar/terms/term.ts";
import type {
  Bundle,
  CompileOptions,
  Constraint,
  Finding,
  Grammar,
  MatcherOptions,
  Mismatch,
} from "../types.ts";
import { type BundleTables, tablesOf } from "./bundle-tables.ts";
import type { DecodingGrammar, DecodingMatcher } from "./decoding.ts";
import { beforeStrippedSpace } from "./first-token.ts";
import { MaskBuilder } from "./mask-builder.ts";
import { TokenMatcher } from "./matcher.ts";
import { Position } from "./position.ts";
import { snapshot } from "./snapshot.ts";

export interface Program extends Compiled {
  readonly masks: MaskBuilder;
  /** The state before the first token of an output. */
  readonly start: Term;
  /** Compiling alone took the pool near its limit, so compiling again would not help. */
  readonly startedNearLimit: boolean;
}

export class CompiledGrammar implements DecodingGrammar {
  readonly findings: readonly Finding[];
  private readonly build: () => Program;
  private current: Program;
  private leastBudget: number | undefined;

  constructor(
    readonly bundle: Bundle,
    constraint: Source,
    options?: CompileOptions,
  ) {
    const source = [snapshot(constraint), { ...options }] as const;
    this.build = () => buildProgram(tablesOf(bundle), ...source);
    this.current = this.build();
    this.findings = this.current.context.findings;
  }

  /** Pattern states only accumulate, so a grammar that has met very many starts afresh. */
  get program(): Program {
    if (this.current.context.pool.isNearLimit && !this.current.startedNearLimit) this.current = this.build();
    return this.current;
  }

  get minTokens(): number {
    if (this.leastBudget === undefined) {
      const { masks, root, start } = this.program;
      const cost = (state: Term) => masks.budget.counter.count(shortest(state));
      this.leastBudget = masks.terms.call(() => Math.max(cost(root), cost(start)) + 1);
    }
    return this.leastBudget;
  }

  matches(text: string): boolean {
    const { context, root } = this.programToRead(text);
    if (context.pool.work.run(() => matchesAsText(context.terms, root, text))) return true;
    return context.hasControlTokens && this.mismatch(text) === null;
  }

  mismatch(text: string): Mismatch | null {
    const { context, root } = this.programToRead(text);
    return context.pool.work.run(() => findMismatch(context.terms, root, text, context.pool.alphabet));
  }

  matcher(options: MatcherOptions = {}): DecodingMatcher {
    if (Object(options) !== options)
      throw new WebConstrainError("invalid-argument", "Pass options as an object, as in { maxTokens: 200 }.");
    refuseMisspelt(options, ["maxTokens", "midText"]);
    const { maxTokens = Infinity, midText = false } = options;
    const { masks, root, start } = this.program;
    const state = midText ? root : start;
    const isBudgeted = maxTokens !== Infinity;
    if (isBudgeted && !Number.isInteger(maxTokens)) {
      throw new WebConstrainError(
        "invalid-argument",
        `maxTokens must be a whole number, and is ${String(maxTokens)}.`,
      );
    }
    if (isBudgeted && maxTokens < this.minTokens) {
      const message = `A budget of ${maxTokens} tokens is too small to be sure of finishing: that needs ${this.minTokens}, the stop token included. Raise the budget, or require less.`;
      throw new WebConstrainError("budget-too-small", message);
    }
    return new TokenMatcher(masks, root, new Position(state, maxTokens, LIMITS.outputTerms));
  }

  private programToRead(text: string): Program {
    if (typeof text !== "string") {
      throw new WebConstrainError(
        "invalid-argument",
        "Pass the output as a string, as it was before JSON.parse.",
      );
    }
    const { program } = this;
    program.context.terms.begin(LIMITS.outputTerms + LIMITS.termsPerByte * text.length);
    return program;
  }
}

function buildProgram(tables: BundleTables, constraint: Source, options: CompileOptions): Program {
  const { context, root } = compileConstraint(tables.alphabet, constraint, options);
  const { terms, pool } = context;
  const strips = tables.bundle.manifest.strips_leading_space;
  const start = strips ? pool.work.run(() => beforeStrippedSpace(terms, root)) : root;
  return {
    context,
    root,
    start,
    masks: new MaskBuilder(tables, terms, context.markerStops),
    startedNearLimit: pool.isNearLimit,
  };
}

/** Synchronous. Throws a `WebConstrainError` with the code and place of the first fault. */
export function compile(bundle: Bundle, constraint: Constraint, options?: CompileOptions): Grammar {
  return new CompiledGrammar(bundle, { ...constraint }, options);
}
