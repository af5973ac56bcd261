/**
 * The parses of an ambiguous text are stacks of unfinished rules, and most of them can go on in no way that another
 * cannot. Dropping those keeps a state small, where their number would grow exponentially.
 */

import { shortest, type Term, type Terms, type Tops } from "./term.ts";

/** Stacks are compared this far down, and count as different if they have not met by then. */
const COMPARED_LEVELS = 200;

export function topsOf(terms: Terms, term: Term): Tops {
  // A stack can be as deep as the output is long, so it is gone through from the bottom up.
  const pending: Term[] = [];
  for (let rest: Term | null = term; rest && !rest.tops; rest = rest.tail) pending.push(rest);
  for (const rest of pending.reverse()) rest.tops ??= computeTops(terms, rest);
  return term.tops as Tops;
}

function computeTops(terms: Terms, term: Term): Tops {
  const { head } = term;
  const tail = term.tail ?? terms.empty;
  const tails = new Map<Term, readonly Term[]>();
  // Asked for now, so that it too is found from the bottom up.
  shortest(term);
  let parts: Term[] = [];
  if (head.node.kind === "alt") parts = head.node.options.map((option) => terms.append(option, tail));
  else if (head.tail) parts = [terms.append(head, tail)];
  else if (term.tail && shortest(head) === "") parts = [tail];
  for (const part of parts) {
    const below = topsOf(terms, part);
    for (const [top, rests] of below.tails) {
      const known = tails.get(top);
      tails.set(top, known && known !== rests ? widest(terms, [...known, ...rests]) : rests);
    }
  }
  // An optional part hides its like further down: what follows that one can be reached from `tail` too.
  if (term !== terms.empty && head.node.kind !== "alt" && !head.tail) tails.set(head, [tail]);
  return { tails, includes: new WeakMap() };
}

/** The options, less those whose texts another has too. */
export function widest(terms: Terms, options: readonly Term[]): Term[] {
  let kept: Term[] = [];
  for (const option of options) {
    if (kept.some((other) => includes(terms, other, option))) continue;
    kept = kept.filter((other) => !includes(terms, option, other));
    kept.push(option);
  }
  return kept;
}

/** True only if `wide` matches every text of `narrow`: its stacks are those of `narrow` with optional parts added. */
function includes(terms: Terms, wide: Term, narrow: Term, level = 0): boolean {
  if (wide === narrow) return true;
  const tops = topsOf(terms, wide);
  if (narrow === terms.empty) return shortest(wide) === "";
  let result = tops.includes.get(narrow);
  if (result === undefined) {
    if (level > COMPARED_LEVELS) return false;
    terms.work.spend(1);
    const { head } = narrow;
    const tail = narrow.tail ?? terms.empty;
    const has = (part: Term) => includes(terms, wide, terms.append(part, tail), level + 1);
    if (head.node.kind === "alt") result = head.node.options.every(has);
    else if (head.tail) result = has(head);
    else result = !!tops.tails.get(head)?.some((rest) => includes(terms, rest, tail, level + 1));
    tops.includes.set(narrow, result);
  }
  return result;
}
