/** Plans every value that a schema can reach, and finds which of them have a finite text. Terms come later. */

import { WebConstrainError } from "../../errors.ts";
import type { CompileOptions } from "../../types.ts";
import { LIMITS, limitError } from "../limits.ts";
import { shortest, type Term } from "../term.ts";
import { ArrayPlan } from "./array-plan.ts";
import type { Conjunction, Logic } from "./logic.ts";
import { objectCases, UNLISTED } from "./object-cases.ts";
import { ObjectPlan } from "./object-plan.ts";
import { type Plan, type Site, smallest, type Value } from "./plan.ts";
import type { Rule } from "./rule.ts";
import { scalarPlan } from "./scalar-plan.ts";
import { isScalar } from "./shapes.ts";
import type { Syntax } from "./syntax.ts";

/** Keeps a size that only overflows from passing for an infinite one. */
const HUGE = 1e15;

class PlannedValue implements Value {
  size = Infinity;
  plans: Plan[] = [];
  /** The size of each plan. */
  sizes: number[] = [];
  built: Term | undefined;
  readonly parents = new Set<PlannedValue>();

  constructor(
    readonly conjunction: Conjunction,
    readonly isCompared: boolean,
    private readonly syntax: Syntax,
  ) {}

  term(): Term {
    if (!this.built) {
      const { terms } = this.syntax;
      const options = this.plans.map((plan, index) =>
        this.sizes[index] < Infinity ? plan.term() : terms.never,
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

export class Planner {
  private readonly values: PlannedValue[] = [];
  private readonly known = [new Map<Conjunction, PlannedValue>(), new Map<Conjunction, PlannedValue>()];

  constructor(
    private readonly syntax: Syntax,
    private readonly logic: Logic,
    private readonly options: Required<CompileOptions>,
  ) {}

  termFor(rule: Rule): Term {
    const root = this.valueFor([rule], false);
    for (const value of this.values) this.plan(value);
    const innerFirst = [...this.values].reverse();
    const plans = innerFirst.flatMap((value) => value.plans);
    const confirm = (isLastChance: boolean) =>
      plans.filter((plan) => plan.confirm?.(isLastChance)).length > 0;
    do this.settleSizes(innerFirst);
    while (confirm(false) || confirm(true));
    if (root.size === Infinity) throw explain(root);
    return root.term();
  }

  private valueFor(rules: readonly Rule[], isCompared: boolean): PlannedValue {
    const conjunction = this.logic.conjunction(rules);
    const known = this.known[Number(isCompared)];
    let value = known.get(conjunction);
    if (!value) {
      value = new PlannedValue(conjunction, isCompared, this.syntax);
      known.set(conjunction, value);
      this.values.push(value);
    }
    return value;
  }

  private plan(value: PlannedValue): void {
    const { syntax, logic, options } = this;
    const { conjunction, isCompared } = value;
    const site: Site = {
      syntax,
      logic,
      isCompared,
      path: conjunction.path,
      child: (rules, compares = false) => {
        const child = this.valueFor(rules, isCompared || compares);
        child.parents.add(value);
        return child;
      },
    };
    const shapes = logic.shapesOf(conjunction);
    const objects = shapes.filter((shape) => shape.type === "object");
    logic.spend(10 * shapes.length);
    for (const shape of objects.length > 0 ? objectCases(objects, site, options.strict) : []) {
      value.plans.push(new ObjectPlan(shape, site, options.keyOrder === "schema"));
    }
    for (const shape of shapes) {
      if (shape.type === "array") value.plans.push(new ArrayPlan(shape, site));
      else if (isScalar(shape)) value.plans.push(scalarPlan(shape, site));
    }
  }

  /** The least fixed point: every size starts infinite, and falls until none changes. */
  private settleSizes(values: readonly PlannedValue[]): void {
    for (const value of values) [value.size, value.built] = [Infinity, undefined];
    const stale = new Set(values);
    for (const value of stale) {
      stale.delete(value);
      this.logic.spend(value.plans.length);
      value.sizes = value.plans
        .map((plan) => plan.size())
        .map((size) => (size < Infinity ? Math.min(size, HUGE) : size));
      const size = smallest(value.sizes, Number) ?? Infinity;
      if (size !== value.size) for (const parent of value.parents) stale.add(parent);
      value.size = size;
    }
    const tooLong = values.find(({ sizes }) =>
      sizes.some((size) => size > LIMITS.shortestOutput && size < Infinity),
    );
    if (tooLong) throw limitError("The shortest valid output is too long", tooLong.conjunction.path);
  }
}

/** Follows what is required down to the value that cannot be written. */
function explain(root: PlannedValue): WebConstrainError {
  const seen = new Set<Value>();
  let value = root;
  let subject = "";
  let reason = "it requires itself without end; make the recursive part optional";
  while (!seen.has(value)) {
    seen.add(value);
    const obstacle = value.plans[0]?.obstacle() ?? contradiction(value.conjunction);
    if (typeof obstacle === "string") reason = obstacle;
    else [value, subject] = [obstacle.value as PlannedValue, ` requires ${obstacle.name}, which`];
  }
  const { path } = value.conjunction;
  return new WebConstrainError("unsatisfiable", `The schema${subject} has no valid value: ${reason}.`, path);
}

function contradiction({ culprit, lossy }: Conjunction): string {
  if (culprit === UNLISTED)
    return "it is a key that the schema does not list; list it, or pass strict: false";
  const place = culprit?.path ? `the schema at ${culprit.path}` : "its logic";
  return `${place} rules out all that the rest allows${lossy ? ", once narrowed to what can be enforced" : ""}`;
}
