import { expect } from "vitest";
import { check, compile } from "../../src/index.ts";
import type { CompiledGrammar } from "../../src/matcher/grammar.ts";
import type { Bundle, CompileOptions, Constraint, Grammar } from "../../src/types.ts";
import { byteBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { allowedIds, randomWalk } from "../support/walks.ts";

export const bytes = byteBundle();

export function expectLanguage(
  constraint: Constraint,
  accept: string[],
  reject: string[],
  options?: CompileOptions,
) {
  const grammar = compile(bytes, constraint, options);
  expect(accept.filter((text) => !grammar.matches(text))).toEqual([]);
  expect(reject.filter((text) => grammar.matches(text))).toEqual([]);
}

/** The first error. `compile` must throw the same one that `check` lists. */
export function errorOf(constraint) {
  const error = check(constraint).findings.find(({ level }) => level === "error");
  expect(() => compile(bytes, constraint)).toThrow(
    expect.objectContaining({ code: error?.code, path: error?.path }),
  );
  return error;
}

/** Each as its code and path. */
export function warningsOf(constraint, options?: CompileOptions): string[] {
  const { findings } = check(constraint, options);
  return findings
    .filter(({ level }) => level === "warning")
    .map(({ code, path }) => `${code} ${path}`.trim());
}

/** The text of a walk that ends within `slack` tokens of the least budget. */
export function finishedWalk(grammar: Grammar, random: () => number, slack: number): string {
  const { ids, done, text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + slack });
  expect(done).toBe(true);
  const prefix = ids.slice(0, Math.floor(random() * ids.length));
  if (grammar.bundle.vocabSize < 1000)
    expect(after(grammar, prefix).mask()).toEqual(referenceMask(grammar, prefix));
  return text as string;
}

export function after(grammar: Grammar, input: (number | string)[]) {
  const matcher = grammar.matcher({ midText: true });
  for (const id of input.flatMap((part) => (typeof part === "string" ? idsOf(grammar.bundle, part) : part))) {
    expect(matcher.accept(id)).toBe(true);
  }
  return matcher;
}

/** A control token by name, or else a text's bytes, for a vocabulary that starts with them. */
function idsOf(bundle: Bundle, text: string): number[] {
  const control = [...bundle.controlTokens].find(([, name]) => name === text);
  return control ? [control[0]] : [...Buffer.from(text)];
}

/** The names of the control tokens that may come next. */
export function controlsAfter(grammar: Grammar, ...input: (number | string)[]): string[] {
  return allowedIds(after(grammar, input).mask()).flatMap((id) => grammar.bundle.controlTokens.get(id) ?? []);
}

/** How many parser and pattern states the grammar has made. */
export function stateCount(grammar: Grammar): number {
  const { terms, pool } = (grammar as CompiledGrammar).program.context;
  return terms.size + pool.text.size;
}
