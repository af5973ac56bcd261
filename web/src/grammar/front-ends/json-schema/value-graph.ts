/** Links every value that a schema can reach to those inside it, and finds which have a finite text. */

import { WebConstrainError } from "../../../errors.ts";
import type { CompileOptions } from "../../../types.ts";
import { LIMITS, limitError } from "../../limits.ts";
import { QuotedText } from "../../quotes/automaton.ts";
import { shortest, type Term } from "../../terms/term.ts";
import { pointerTo } from "../json-text.ts";
import { ArrayWriter } from "./array-writer.ts";
import type { Conjunction, Logic } from "./logic.ts";
import { objectCases, UNLISTED } from "./object-cases.ts";
import { ObjectWriter } from "./object-writer.ts";
import { neverWritten, optionalPartsOf } from "./optional-parts.ts";
import { QuoteScope, type Quotes } from "./quote-scope.ts";
import type { Rule } from "./rule.ts";
import { scalarWriter } from "./scalar-writer.ts";
import { OVERSIZED, type ShapeWriter, type Site, smallest, type ValueNode } from "./shape-writer.ts";
import type { Shape } from "./shapes.ts";
import type { Syntax } from "./syntax.ts";

const TOO_LARGE = `needs more than ${LIMITS.shortestOutput} bytes, or more than ${LIMITS.distinctValues} unique items or optional keys`;

function isOversized(shape: Shape): boolean {
  if (shape.type === "object") {
    const required = [...shape.members.values()].filter((member) => member.required);
    return shape.min - required.length > LIMITS.distinctValues;
  }
  if (shape.type === "array" && shape.unique !== undefined) return shape.min > LIMITS.distinctValues;
  return "min" in shape && shape.min > LIMITS.shortestOutput;
}

class LinkedNode implements ValueNode {
  size = Infinity;
  writers: ShapeWriter[] = [];
  /** The size by each writer. */
  sizes: number[] = [];
  hasOversizedWriter = false;
  built: Term | undefined;
  readonly parents = new Set<LinkedNode>();

  constructor(
    readonly conjunction: Conjunction,
    readonly isCompared: boolean,
    /** Null where nothing is quoted. */
    readonly scope: QuoteScope | null,
    private readonly syntax: Syntax,
  ) {}

  term(): Term {
    if (!this.built) {
      const { terms } = this.syntax;
      const options = this.writers.map((writer, index) =>
        this.sizes[index] < Infinity ? writer.term() : terms.never,
      );
      const all = terms.alt(options);
      const best = options[this.sizes.indexOf(this.size)];
      // The other options may be recursive, so the shortest text must not look at them.
      this.built =
        all === best
          ? all
          : terms.lazy(
              () => all,
              () => shortest(best),
            );
    }
    return this.built;
  }
}

export class ValueGraph {
  private readonly values: LinkedNode[] = [];
  private readonly known = new Map<Conjunction, LinkedNode[]>();
  private quoted: QuotedText | undefined;
  /** By pointer: each optional property and each list's items, with its value in every case that has it. */
  private readonly optionalParts = new Map<string, { key?: string; isOwn: boolean; values: LinkedNode[] }>();

  constructor(
    private readonly syntax: Syntax,
    private readonly logic: Logic,
    private readonly options: Required<CompileOptions>,
  ) {}

  termFor(rule: Rule): Term {
    const root = this.#link(rule, null);
    if (root.size === Infinity) throw explain(root);
    for (const { conjunction } of this.values.filter((value) => value.hasOversizedWriter)) {
      this.logic.narrow(conjunction.path, `A case that ${TOO_LARGE} is left out.`);
    }
    for (const [path, { key, isOwn, values }] of this.optionalParts) {
      if (values.some(({ size }) => size < Infinity)) continue;
      const { message } = explain(values[0], neverWritten(key));
      // One schema may well rule out what another allows, but none means to contradict itself.
      if (isOwn) this.logic.context.doubt("invalid-schema", "impossible-part", path, message);
      else this.logic.context.warn("impossible-part", path, message);
    }
    return root.term();
  }

  /** For a rule that `termFor` has passed. What the text rules out is no fault of the schema, and is not reported. */
  quotingTermFor(rule: Rule, { text, unquoted }: Quotes): Term {
    this.quoted = new QuotedText(text, this.syntax.context.pool.work);
    const root = this.#link(rule, QuoteScope.of(unquoted));
    if (root.size === Infinity) throw noQuote(root);
    return root.term();
  }

  /** Adds the value of `rule` and all those inside it, with their sizes. */
  #link(rule: Rule, scope: QuoteScope | null): LinkedNode {
    const root = this.#valueFor([rule], false, scope);
    for (const value of this.values) this.#addWriters(value);
    const innerFirst = [...this.values].reverse();
    const confirm = (isLastChance: boolean) =>
      innerFirst
        // No keyword is given up for want of quotes.
        .flatMap((value) => (isLastChance && value.scope ? [] : value.writers))
        .filter((writer) => writer.confirm?.(isLastChance)).length > 0;
    do this.#settleSizes(innerFirst);
    while (confirm(false) || confirm(true));
    return root;
  }

  #valueFor(rules: readonly Rule[], isCompared: boolean, scope: QuoteScope | null): LinkedNode {
    const conjunction = this.logic.conjunction(rules);
    const known = this.known.get(conjunction) ?? [];
    let value = known.find((other) => other.isCompared === isCompared && other.scope === scope);
    if (!value) {
      value = new LinkedNode(conjunction, isCompared, scope, this.syntax);
      this.known.set(conjunction, [...known, value]);
      this.values.push(value);
    }
    return value;
  }

  #addWriters(value: LinkedNode): void {
    const { syntax, logic, options } = this;
    const { conjunction, isCompared, scope } = value;
    const site: Site = {
      syntax,
      logic,
      isCompared,
      path: conjunction.path,
      quoted: scope ? this.quoted : undefined,
      child: (rules, step, compares = false) => {
        const child = this.#valueFor(rules, isCompared || compares, scope?.at(step) ?? null);
        child.parents.add(value);
        return child;
      },
    };
    const shapes = logic.writableShapes(conjunction);
    const objects = shapes.filter((shape) => shape.type === "object");
    logic.spend(10 * shapes.length);
    const cases = objects.length > 0 ? objectCases(objects, site, options.strict) : [];
    value.writers = [...cases, ...shapes.filter(({ type }) => type !== "object")].map((whole) => {
      const shape = scope?.singleOut(whole, logic) ?? whole;
      if (isOversized(shape)) return OVERSIZED;
      for (const { key, path, rules } of this.quoted ? [] : optionalPartsOf(shape)) {
        const part = this.optionalParts.get(path) ?? { key, isOwn: true, values: [] };
        part.isOwn &&= rules.length === 1;
        part.values.push(this.#valueFor(rules, isCompared, null));
        this.optionalParts.set(path, part);
      }
      if (shape.type === "object") return new ObjectWriter(shape, site, options.keyOrder === "schema");
      return shape.type === "array" ? new ArrayWriter(shape, site) : scalarWriter(shape, site);
    });
  }

  /** The least fixed point: every size starts infinite, and falls until none changes. */
  #settleSizes(values: readonly LinkedNode[]): void {
    for (const value of values) [value.size, value.built] = [Infinity, undefined];
    const stale = new Set(values);
    for (const value of stale) {
      stale.delete(value);
      this.logic.spend(value.writers.length);
      const sizes = value.writers.map((writer) => writer.size());
      value.sizes = sizes.map((size) => (size > LIMITS.shortestOutput ? Infinity : size));
      value.hasOversizedWriter = sizes.some((size, index) => size !== value.sizes[index]);
      const size = smallest(value.sizes, Number) ?? Infinity;
      if (size !== value.size) for (const parent of value.parents) stale.add(parent);
      value.size = size;
    }
  }
}

/** Follows what is required down to the value that cannot be written. */
function explain(root: LinkedNode, what = "The schema"): WebConstrainError {
  const seen = new Set<ValueNode>();
  let value = root;
  let subject = "";
  let reason = "it requires itself without end; make the recursive part optional";
  while (!seen.has(value)) {
    seen.add(value);
    if (value.hasOversizedWriter)
      return limitError(`The smallest valid value ${TOO_LARGE}`, value.conjunction.path);
    const obstacle = value.writers[0]?.obstacle() ?? contradiction(value.conjunction);
    if (typeof obstacle === "string") reason = obstacle;
    else [value, subject] = [obstacle.value as LinkedNode, ` requires ${obstacle.name}, which`];
  }
  const { path } = value.conjunction;
  return new WebConstrainError("unsatisfiable", `${what}${subject} has no valid value: ${reason}.`, path);
}

/** Follows what is required down to the value for which the text has no quote. */
function noQuote(root: LinkedNode): WebConstrainError {
  const seen = new Set([root]);
  let path = "";
  for (const value of seen) {
    const obstacle = value.writers
      .map((writer) => writer.obstacle())
      .filter((each) => typeof each !== "string")
      .find((each) => (each.value as LinkedNode).scope && !seen.has(each.value as LinkedNode));
    if (!obstacle) break;
    seen.add(obstacle.value as LinkedNode);
    path = pointerTo(path, obstacle.key);
  }
  const message = path
    ? `The schema requires ${path}, but the text has no quote that fits it. Make it optional, or list it in \`unquoted\`.`
    : "The text has no quote that fits what the schema requires. Make that optional, or list it in `unquoted`.";
  return new WebConstrainError("no-quote", message, path);
}

function contradiction({ culprit, lossy }: Conjunction): string {
  if (culprit === UNLISTED)
    return "it is a key that the schema does not list; list it, or pass strict: false";
  const place = culprit?.path ? `the schema at ${culprit.path}` : "its logic";
  return `${place} rules out all that the rest allows${lossy ? ", once narrowed to what can be enforced" : ""}`;
}
