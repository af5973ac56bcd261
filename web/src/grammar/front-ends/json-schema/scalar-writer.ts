/** Writes strings, numbers, booleans and null. */

import { WordTrie } from "../../chars/word-trie.ts";
import { shortest, type Term } from "../../terms/term.ts";
import { compare, type Decimal, decimal, isDouble, nextDouble, toDouble } from "./decimal.ts";
import { numberLexeme } from "./number-lexeme.ts";
import type { ShapeWriter, Site } from "./shape-writer.ts";
import type { Bound, NumberShape, ScalarShape } from "./shapes.ts";

export function scalarWriter(shape: ScalarShape, site: Site): ShapeWriter {
  const term = scalarTerm(shape, site);
  const size = term === site.syntax.terms.never ? Infinity : shortest(term).length;
  const obstacle = `no ${shape.type} that can be written meets all of its keywords`;
  return { size: () => size, term: () => term, obstacle: () => obstacle };
}

function scalarTerm(shape: ScalarShape, site: Site): Term {
  const { context, terms } = site.syntax;
  if (shape.type === "string") {
    const { syntax, quoted } = site;
    return quoted && !shape.values && !shape.isTemporal
      ? syntax.quoteOf(quoted, shape)
      : syntax.string(shape);
  }
  if (!shape.values) return numberTerm(shape as NumberShape, site);
  const all =
    shape.type === "number" ? shape.values.flatMap((value) => spellings(value, shape, site)) : shape.values;
  const words = all.filter((word) => context.pool.canSpell(word));
  if (words.length < 3) return terms.alt(words.map((word) => terms.bytes(word)));
  return terms.lexeme(context.pool.textSpeller.lexeme(new WordTrie(words)));
}

/** The ways that programs print a constant: plainly, as `2.0`, and as `1e-7` or `1e-07`. */
function spellings(value: string, { integer }: ScalarShape, { isCompared }: Site): string[] {
  if (isCompared ? !isDouble(value) : !Number.isFinite(Number(value))) return [];
  if (integer) return [value];
  if (/^-?\d{1,20}$/.test(value)) return [value, `${value}.0`];
  const printed = isDouble(value) && !isCompared ? String(Number(value)) : value;
  return [
    ...new Set([
      value,
      value.includes(".") ? value : `${value}.0`,
      printed,
      printed.replace(/e-(?=\d$)/, "e-0"),
    ]),
  ];
}

function numberTerm(shape: NumberShape, { syntax, isCompared, logic }: Site): Term {
  const { terms, context } = syntax;
  const { integer = false, multipleOf, notMultipleOf } = shape;
  if (!context.pool.canSpell("0123456789+-.eE")) return terms.never;
  const lossless = isCompared || multipleOf.length + notMultipleOf.length > 0;
  const states = context.pool.numbers;
  const holes = shape.excluded
    .flatMap((doubles) => [...doubles].filter(Number.isFinite))
    .sort((a, b) => a - b)
    .map((double) => ({ value: decimal(double), exclusive: true }));
  const intervals = [...holes, null].map((_, index) => {
    const min = tightest([...shape.lower, ...holes.slice(Math.max(index - 1, 0), index)], 1);
    const max = tightest([...shape.upper, ...holes.slice(index, index + 1)], -1);
    const known = states.size;
    const lexeme =
      min && max && numberLexeme(states, { min, max, multipleOf, notMultipleOf, integer, lossless });
    logic.spend(10 * (states.size - known));
    return terms.lexeme(lexeme);
  });
  return terms.alt(intervals);
}

/**
 * One inclusive bound for lower (1) or upper (-1) bounds, within the finite doubles; null if they lie beyond. An
 * exclusive bound moves in to the next double, or a number just inside it would round onto it.
 */
function tightest(bounds: readonly Bound[], inward: number): Decimal | null {
  let best = decimal(-inward * Number.MAX_VALUE);
  for (const { value, exclusive } of bounds) {
    const double = toDouble(value);
    const inside = exclusive && Number.isFinite(double) ? nextDouble(double, inward) : double;
    if (inside * inward === Infinity) return null;
    const bound = inside === double ? value : decimal(inside);
    if (compare(bound, best) * inward > 0) best = bound;
  }
  return best;
}
