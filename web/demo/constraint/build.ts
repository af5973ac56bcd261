/** Turns the editor's text and options into a grammar, and into findings with their places in that text. */

import type { Bundle, CompileOptions, Finding, Grammar } from "../../src/index.ts";
import { check, compile, WebConstrainError } from "../../src/index.ts";
import { messageOf } from "../format.ts";
import type { Span } from "../json-tree.ts";
import { inPageTerms } from "../workspace/advice.ts";
import { type Fix, type Settings, takesJson } from "../workspace/work.ts";
import { locator, wordAt } from "./locate.ts";
import { type Demand, type Paste, readPaste } from "./paste.ts";
import { planCall, toolFindings } from "./tools.ts";

export const CONSTRAINT_KEYS = [
  "kind",
  "source",
  "whitespace",
  "keyOrder",
  "escapes",
  "strict",
  "skipUnsupported",
  "ignoreCase",
  "dotAll",
] satisfies (keyof Settings)[];

type Written = Pick<Settings, (typeof CONSTRAINT_KEYS)[number]> & { prompt?: string };

export interface PlacedFinding {
  level: Finding["level"] | "note";
  path: string;
  message: string;
  /** Absent if it concerns the whole text. */
  span?: Span;
  fix?: Fix;
}

/** A constraint that compiles. */
export interface Compiled {
  demand: Demand;
  options: CompileOptions;
  grammar: Grammar;
}

export interface Built {
  /** Null if there is an error, or no bundle yet. */
  compiled: Compiled | null;
  findings: PlacedFinding[];
  compileMs: number;
}

/** Only the options that the page shows for this kind. */
function optionsOf(written: Written): CompileOptions {
  const { kind, whitespace, keyOrder, escapes, strict, skipUnsupported } = written;
  if (!takesJson(kind)) return {};
  return { whitespace, keyOrder, escapes, strict, onUnsupported: skipUnsupported ? "report" : "error" };
}

async function compileDemand(bundle: Bundle, demand: Demand, options: CompileOptions) {
  if ("tools" in demand) {
    const { grammar, findings } = await planCall(bundle, demand.tools, options);
    return { grammar: grammar as Grammar, findings };
  }
  const grammar = compile(bundle, demand.constraint, options);
  return { grammar, findings: grammar.findings };
}

export async function grammarOf(bundle: Bundle, demand: Demand, options: CompileOptions): Promise<Grammar> {
  return (await compileDemand(bundle, demand, options)).grammar;
}

export async function build(written: Written, bundle: Bundle | null): Promise<Built> {
  const began = performance.now();
  const options = optionsOf(written);
  let paste: Paste = { remarks: [] };
  let outcome: { compiled: Compiled | null; findings: readonly Finding[] };
  try {
    paste = readPaste(written);
    outcome = await attempt(paste.demand, options, bundle);
  } catch (error) {
    outcome = { compiled: null, findings: [asFinding(error)] };
  }
  const compileMs = performance.now() - began;

  const locate = locator(written.source, paste);
  const remarks = paste.remarks.map(({ offset, ...remark }) => {
    return { ...remark, path: "", span: offset === undefined ? undefined : wordAt(written.source, offset) };
  });
  const findings = outcome.findings.map(({ level, code, path: given, message }): PlacedFinding => {
    const path = paste.pathInSource?.(given) ?? given;
    const canSkip = level === "error" && code === "unsupported" && options.onUnsupported === "error";
    const fix = canSkip
      ? { label: "Skip unsupported keywords", change: { skipUnsupported: true } }
      : undefined;
    return { level, path, message: inPageTerms(message), span: locate(path, message), fix };
  });
  return { compiled: outcome.compiled, findings: [...remarks, ...findings], compileMs };
}

async function attempt(demand: Demand | undefined, options: CompileOptions, bundle: Bundle | null) {
  if (!demand) return { compiled: null, findings: [] };
  const checked = () => {
    return "tools" in demand
      ? toolFindings(demand.tools, options)
      : check(demand.constraint, options).findings;
  };
  if (!bundle) return { compiled: null, findings: checked() };
  try {
    const { grammar, findings } = await compileDemand(bundle, demand, options);
    return { compiled: { demand, options, grammar }, findings };
  } catch (error) {
    // Compiling stops at the first error, and checking lists them all; only compiling knows the vocabulary.
    const findings = checked();
    const isListed = findings.some(({ level }) => level === "error");
    return { compiled: null, findings: isListed ? findings : [asFinding(error), ...findings] };
  }
}

function asFinding(error: unknown): Finding {
  const { code, path } =
    error instanceof WebConstrainError ? error : { code: "invalid-argument" as const, path: "" };
  return { level: "error", code, path, message: messageOf(error) };
}
