/** Turns the editor's text and options into a grammar, and into findings whose paths point into that text. */

import { toolFormatOf } from "../src/adapters/web-llm/tools/formats.ts";
import { replyTag } from "../src/adapters/web-llm/tools/grammar.ts";
import { offeredTools } from "../src/adapters/web-llm/tools/offer.ts";
import type { ChatRequest } from "../src/adapters/web-llm/types.ts";
import type { Bundle, CompileOptions, Constraint, Finding, Grammar } from "../src/index.ts";
import { check, compile, WebConstrainError } from "../src/index.ts";
import { messageOf } from "./format.ts";
import type { Settings } from "./settings.ts";

export const CONSTRAINT_KEYS = [
  "kind",
  "source",
  "whitespace",
  "keyOrder",
  "strict",
  "skipUnsupported",
  "ignoreCase",
  "dotAll",
] satisfies (keyof Settings)[];

export type Draft = Pick<Settings, (typeof CONSTRAINT_KEYS)[number]>;
/** What a request to a model carries. */
export type Demand = { constraint: Constraint } | { tools: NonNullable<ChatRequest["tools"]> };

export interface Built {
  /** Null if there is an error, or no bundle yet. */
  grammar: Grammar | null;
  findings: readonly Finding[];
  compileMs: number;
}

export function optionsOf({ whitespace, keyOrder, strict, skipUnsupported }: Draft): CompileOptions {
  return { whitespace, keyOrder, strict, onUnsupported: skipUnsupported ? "report" : "error" };
}

/** Under Tools, an array is a list of tools, and anything else a structural tag. */
export function demandOf({ kind, source, ignoreCase, dotAll }: Draft): Demand {
  if (kind === "schema") return { constraint: { schema: source } };
  if (kind === "ebnf") return { constraint: { ebnf: source } };
  if (kind === "tools") {
    const text = source.trim();
    return text.startsWith("[") ? { tools: JSON.parse(text) } : { constraint: { structuralTag: source } };
  }
  const flags = (ignoreCase ? "i" : "") + (dotAll ? "s" : "");
  // The source goes first: its errors name a column, which RegExp's do not.
  const isValid = flags && check({ regex: source }).ok;
  return { constraint: { regex: isValid ? withFlags(source, flags) : source } };
}

/** Like a source given as text, a pattern that the `u` flag refuses is read without it. */
function withFlags(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, `${flags}u`);
  } catch {
    return new RegExp(source, flags);
  }
}

export function build(draft: Draft, bundle: Bundle | null): Built {
  const began = performance.now();
  try {
    const demand = demandOf(draft);
    const options = optionsOf(draft);
    const built =
      "tools" in demand
        ? buildTools(demand.tools, options, bundle)
        : buildConstraint(demand.constraint, options, bundle);
    return { ...built, compileMs: performance.now() - began };
  } catch (error) {
    return { grammar: null, findings: [asFinding(error)], compileMs: 0 };
  }
}

function buildConstraint(constraint: Constraint, options: CompileOptions, bundle: Bundle | null) {
  if (!bundle) return { grammar: null, findings: check(constraint, options).findings };
  try {
    const grammar = compile(bundle, constraint, options);
    return { grammar, findings: grammar.findings };
  } catch (error) {
    // `compile` stops at the first error, and `check` lists them all; only `compile` knows the vocabulary.
    const { ok, findings } = check(constraint, options);
    return { grammar: null, findings: ok ? [asFinding(error), ...findings] : findings };
  }
}

/** The grammar of a reply that must call one of the tools, in the format of the bundle's family. */
function buildTools(tools: ChatRequest["tools"], options: CompileOptions, bundle: Bundle | null) {
  const offer = offeredTools({ messages: [], tools, tool_choice: "required", parallel_tool_calls: false });
  const findings = (offer?.tools ?? []).flatMap(({ parameters, path }) => {
    return check({ schema: parameters }, options).findings.map((finding) => {
      return { ...finding, path: inToolList(path + finding.path) };
    });
  });
  if (!offer || !bundle || findings.some(({ level }) => level === "error"))
    return { grammar: null, findings };
  return {
    grammar: compile(bundle, { structuralTag: replyTag(offer, toolFormatOf(bundle)) }, options),
    findings,
  };
}

/** The editor holds a request's `tools`, not the whole request. */
function inToolList(pointer: string): string {
  return pointer.replace(/^\/(tools|tool_choice)\b/, "");
}

function asFinding(error: unknown): Finding {
  const { code, path } =
    error instanceof WebConstrainError ? error : { code: "invalid-argument" as const, path: "" };
  return {
    level: "error",
    code,
    path: code === "invalid-request" ? inToolList(path) : path,
    message: messageOf(error),
  };
}
