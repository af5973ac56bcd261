/** Turns a grammar in XGrammar's EBNF or llama.cpp's GBNF into a term. */

import { WebConstrainError } from "../../../errors.ts";
import { LIMITS, limitError } from "../../limits.ts";
import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { Parser } from "./parser.ts";
import { RuleTerms } from "./recursion.ts";
import { skeletons } from "./regular.ts";
import { Scanner } from "./scanner.ts";

/** `path` is the grammar's place in a structural tag, or empty. Errors add `line:column` to it. */
export function ebnfToTerm(context: Context, source: string, path: string): Term {
  if (typeof source !== "string")
    throw new WebConstrainError("invalid-argument", "Pass a grammar as a string.");
  if (source.length > LIMITS.sourceLength) throw limitError("The grammar is too long", path);
  const scanner = new Scanner(source, path, context);
  const root = new Parser(context, scanner).grammar();
  const term = new RuleTerms(context.terms, skeletons(scanner, root)).reference(root);
  if (term !== context.terms.never) return term;
  const problem = `"root" matches no finite text that this vocabulary can spell. Give each recursive rule an alternative that ends.`;
  return scanner.fail(problem, root.offset, "unsatisfiable");
}
