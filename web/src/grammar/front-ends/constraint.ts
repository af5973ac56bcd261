/** Sends a constraint to its front end. */

import { type ErrorCode, WebConstrainError } from "../../errors.ts";
import type { CheckResult, CompileOptions, Constraint } from "../../types.ts";
import { type Alphabet, FULL_ALPHABET, poolFor } from "../lexemes/alphabet.ts";
import { LIMITS, limitError } from "../limits.ts";
import type { Term } from "../terms/term.ts";
import { Context } from "./context.ts";
import { ebnfToTerm } from "./ebnf/index.ts";
import { schemaToTerm } from "./json-schema/index.ts";
import type { Quotes } from "./json-schema/quote-scope.ts";
import { larkToTerm } from "./lark/index.ts";
import { resolveOptions } from "./options.ts";
import { tagToTerm } from "./tags/index.ts";

const KINDS = ["schema", "regex", "ebnf", "lark", "structuralTag"] as const;

export interface Compiled {
  readonly context: Context;
  readonly root: Term;
}

/** A constraint, or a function of this library's that composes one from several. */
export type Source = Constraint | ((context: Context) => Term);

/** Throws the first error that the front end finds. */
export function compileConstraint(
  alphabet: Alphabet,
  constraint: Source,
  options?: CompileOptions,
): Compiled {
  const context = contextFor(alphabet, options);
  const root = rootOf(context, constraint);
  const error = context.findings.find(({ level }) => level === "error");
  if (!error) return { context, root };
  // A slip is often why nothing matches, and a caller of `compile` sees no findings when it throws.
  const slip = error.code === "unsatisfiable" && context.findings.find(({ level }) => level === "warning");
  const message = slip ? `${error.message} ${slip.message}` : error.message;
  throw new WebConstrainError(error.code as ErrorCode, message, error.path);
}

/** Lists what `compile` would refuse or narrow. It needs no bundle, and does not throw for a bad constraint. */
export function check(constraint: Constraint, options?: CompileOptions): CheckResult {
  const context = contextFor(FULL_ALPHABET, options);
  rootOf(context, { ...constraint });
  return { ok: context.findings.every(({ level }) => level !== "error"), findings: context.findings };
}

function contextFor(alphabet: Alphabet, options: CompileOptions | undefined): Context {
  const resolved = resolveOptions(options);
  return new Context(poolFor(alphabet, resolved.escapes), resolved);
}

/** Every fault becomes a finding of the context. */
function rootOf(context: Context, constraint: Source): Term {
  try {
    const root = context.pool.work.run(() =>
      typeof constraint === "function" ? constraint(context) : constraintToTerm(context, constraint),
    );
    if (root !== context.terms.never || context.findings.some(({ level }) => level === "error")) return root;
    const reason =
      context.pool.alphabet.chars === FULL_ALPHABET.chars ? "" : " that this vocabulary can spell";
    throw new WebConstrainError("unsatisfiable", `No text${reason} matches the constraint. Loosen it.`);
  } catch (error) {
    if (!(error instanceof WebConstrainError)) throw error;
    context.report("error", error.code, error.path, error.message);
    return context.terms.never;
  }
}

export function constraintToTerm(context: Context, constraint: Constraint): Term {
  const fields: Partial<Record<(typeof KINDS)[number], unknown>> & { quotes?: Quotes } = Object(constraint);
  const kinds = KINDS.filter((kind) => fields[kind] !== undefined);
  if (kinds.length !== 1) {
    const message = `A constraint has exactly one of ${KINDS.join(", ")}, as in { schema: { type: "object" } }. This one has ${kinds.join(" and ") || "none"}.`;
    throw new WebConstrainError("invalid-argument", message);
  }
  const value = fields[kinds[0]];
  if (typeof value === "string" && value.length > LIMITS.sourceLength) {
    throw limitError(`The ${kinds[0]} is longer than ${LIMITS.sourceLength} characters`);
  }
  switch (kinds[0]) {
    case "regex":
      return regexToTerm(context, value);
    case "schema":
      return schemaToTerm(context, value, { path: "", padded: true, quotes: fields.quotes });
    case "ebnf":
      return ebnfToTerm(context, value as string, "");
    case "lark":
      return larkToTerm(context, value as string, "");
    case "structuralTag":
      return tagToTerm(context, value as object);
  }
}

function regexToTerm(context: Context, regex: unknown): Term {
  const { source, flags } =
    typeof regex === "string" ? { source: regex, flags: "" } : (Object(regex) as RegExp);
  if (typeof source !== "string") {
    throw new WebConstrainError("invalid-argument", "A regex must be a RegExp, or its source as a string.");
  }
  const expr = context.attempt(() => context.regex({ source, flags, isRegExp: source !== regex, path: "" }));
  return context.text(expr ?? context.pool.text.exprs.anyText);
}
