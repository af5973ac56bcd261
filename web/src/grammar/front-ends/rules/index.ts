/** Turns rules into a term, whichever syntax they were written in. */

import type { Term } from "../../terms/term.ts";
import { RuleTerms } from "./recursion.ts";
import { skeletons } from "./regular.ts";
import type { Scanner } from "./scanner.ts";
import type { Rule, WriteText } from "./syntax.ts";

export function rulesToTerm(scanner: Scanner, root: Rule, write: WriteText): Term {
  const { terms } = scanner.context;
  const term = new RuleTerms(terms, skeletons(scanner, root, write)).reference(root);
  if (term !== terms.never) return term;
  const problem = `"${root.name}" matches no finite text that this vocabulary can spell. Give each recursive rule an alternative that ends.`;
  return scanner.fail(problem, root.offset, "unsatisfiable");
}
