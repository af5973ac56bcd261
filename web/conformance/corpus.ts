/** Reads the labelled schema sets, and scores the matcher on them. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  type Bundle,
  type CompileOptions,
  type Constraint,
  compile,
  type Grammar,
  WebConstrainError,
} from "../src/index.ts";

export interface Group {
  name: string;
  constraint: Constraint;
  tests: { valid: boolean; text: string }[];
  /** Compiling must fail. */
  isError?: boolean;
}

const parseLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export function readSchemas(folder: string, file: string): Group[] {
  const rows = parseLines(gunzipSync(readFileSync(join(folder, file))).toString());
  return rows.map(({ name, schema, tests }) => ({ name, constraint: { schema }, tests }));
}

const CONSTRAINT_KEYS: Record<string, string> = { json_schema: "schema", structural_tag: "structuralTag" };

export function readCases(file: string | URL): Group[] {
  return parseLines(readFileSync(file, "utf8")).map(({ name, kind, spec, accept, reject, error }) => ({
    name,
    constraint: { [CONSTRAINT_KEYS[kind] ?? kind]: spec } as Constraint,
    tests: [...accept, ...reject].map((text, index) => ({ valid: index < accept.length, text })),
    isError: error,
  }));
}

export function tryCompile(
  bundle: Bundle,
  group: Group,
  options: CompileOptions,
): Grammar | WebConstrainError {
  try {
    return compile(bundle, group.constraint, options);
  } catch (error) {
    if (error instanceof WebConstrainError) return error;
    throw new Error(`${group.name} crashed the compiler`, { cause: error });
  }
}

export type Outcome = "passed" | "refused" | "rejectsValid" | "acceptsInvalid";

export function outcomeOf(bundle: Bundle, group: Group, options: CompileOptions = {}): Outcome {
  const grammar = tryCompile(bundle, group, { strict: false, ...options });
  if (grammar instanceof WebConstrainError) {
    const isRightlyEmpty = grammar.code === "unsatisfiable" && !group.tests.some(({ valid }) => valid);
    return group.isError || isRightlyEmpty ? "passed" : "refused";
  }
  const wrong = group.tests.filter(({ valid, text }) => grammar.matches(text) !== valid);
  if (group.isError || wrong.some(({ valid }) => !valid)) return "acceptsInvalid";
  return wrong.length > 0 ? "rejectsValid" : "passed";
}

/** The names of the groups with each outcome. */
export function score(bundle: Bundle, groups: Group[], options?: CompileOptions): Record<Outcome, string[]> {
  const names: Record<Outcome, string[]> = { passed: [], refused: [], rejectsValid: [], acceptsInvalid: [] };
  for (const group of groups) names[outcomeOf(bundle, group, options)].push(group.name);
  return names;
}
