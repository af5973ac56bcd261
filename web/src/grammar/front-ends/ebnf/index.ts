/** Turns a grammar in XGrammar's EBNF or llama.cpp's GBNF into a term. */

import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { rulesToTerm } from "../rules/index.ts";
import { Parser } from "./parser.ts";
import { EbnfScanner, SPACE } from "./scanner.ts";

/** `path` is the grammar's place in a structural tag, or empty. Errors add `line:column` to it. */
export function ebnfToTerm(context: Context, source: string, path: string): Term {
  const scanner = new EbnfScanner(source, path, context, SPACE);
  return rulesToTerm(scanner, new Parser(context, scanner).grammar(), (expr) => context.text(expr));
}
