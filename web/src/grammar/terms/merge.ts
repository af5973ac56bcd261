/** Joins the parses that survive a step into one state. */

import { widest } from "./stacks.ts";
import { keyOf, type Term, type Terms } from "./term.ts";

/** Merging one option takes about as long as this many steps on a pattern. */
const MERGE_STEPS = 6;

/** One merge joins stacks of rules in this many places. Joining them everywhere can take exponentially many terms. */
const MOST_JOINS = 32;

/** `terms.alt` that also joins options with one head, so that ambiguous parses share their stacks. */
export function merge(terms: Terms, choices: readonly Term[], effort = { joins: 0 }): Term {
  if (choices.length === 1) return choices[0];
  // A choice that also heads another option stays whole, or `x y | x` would never become `x y?`.
  const options = terms.flatten(choices, new Set(choices.map((choice) => choice.tail && choice.head)));
  if (options.length < 2) return options[0] ?? terms.never;
  terms.work.spend(MERGE_STEPS * options.length);
  return terms.keyed(`&${keyOf(options)}`, () => {
    const distinct = terms.hasRules ? widest(terms, options) : options;
    if (terms.hasRules && ++effort.joins > MOST_JOINS) return terms.alt(distinct);
    const tailsByHead = new Map<Term, Term[]>();
    for (const { head, tail } of joinCounts(terms, distinct)) {
      if (!tailsByHead.get(head)?.push(tail ?? terms.empty)) tailsByHead.set(head, [tail ?? terms.empty]);
    }
    return terms.alt(
      Array.from(tailsByHead, ([head, tails]) => terms.seq(head, merge(terms, tails, effort))),
    );
  });
}

/** Joins `x{1,4} y` and `x{2,5} y`: a text that splits into rounds in many ways would keep one for each count. */
function joinCounts(terms: Terms, options: readonly Term[]): Term[] {
  const joined: Term[] = [];
  const indexByKey = new Map<string, number>();
  for (const option of options) {
    const { node } = option.head;
    if (node.kind === "repeat") {
      const key = `${node.body.id} ${option.tail?.id}`;
      const index = indexByKey.get(key) ?? -1;
      const other = joined[index]?.head.node;
      if (other?.kind === "repeat" && node.min <= other.max + 1 && other.min <= node.max + 1) {
        const both = terms.repeat(node.body, Math.min(node.min, other.min), Math.max(node.max, other.max));
        joined[index] = terms.seq(both, option.tail ?? terms.empty);
        continue;
      }
      indexByKey.set(key, joined.length);
    }
    joined.push(option);
  }
  return joined;
}
