/** Turns a grammar in Lark's syntax, with llguidance's additions, into a term. */

import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { rulesToTerm } from "../rules/index.ts";
import { Scanner } from "../rules/scanner.ts";
import type { WriteText } from "../rules/syntax.ts";
import { addGaps } from "./gaps.ts";
import { preferLazy } from "./lazy.ts";
import { parseLark, SPACE } from "./parser.ts";
import { resolve } from "./resolve.ts";

/**
 * `path` is the grammar's place in a tag or a request, or empty. Errors add `line:column` to it. A custom tool passes
 * `inString`, which writes text as it must stand inside a call.
 */
export function larkToTerm(context: Context, source: string, path: string, inString?: WriteText): Term {
  const scanner = new Scanner(source, path, context, SPACE);
  const write: WriteText = inString ?? ((expr, maxChars) => context.text(expr, maxChars));
  const { rules, ignored, hasLazy } = resolve(scanner, parseLark(scanner, !inString));
  if (hasLazy) preferLazy(context, rules[0]);
  return rulesToTerm(scanner, ignored.length > 0 ? addGaps(context, rules, ignored, write) : rules[0], write);
}
