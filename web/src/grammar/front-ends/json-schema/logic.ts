/**
 * Resolves logic into unions of shapes. A result may lack valid values but never holds an invalid one, so an empty
 * result proves that two rules exclude each other only if nothing was lost on the way.
 */

import { LIMITS, limitError } from "../../limits.ts";
import type { Context } from "../context.ts";
import { conjuncts, Rule } from "./rule.ts";
import { ANY_STRING, ANY_VALUE, covers, demandsOf, isScalar, joinValues, type Shape } from "./shapes.ts";

/**
 * The parts of `shape` where a keyword holds, or fails if not `positive`. It returns `shape` itself when all of it
 * qualifies. It may leave values out, and then says so through `logic.lose`; it never lets a wrong one in.
 */
export type Restriction<S = Shape> = (shape: S, positive: boolean, logic: Logic) => Shape[];

class Keyword extends Rule {
  constructor(
    path: string,
    readonly restriction: Restriction,
    /** The types that it speaks of. */
    readonly types: readonly string[] = [],
  ) {
    super("keyword", path);
  }
}

export const keyword = (path: string, restriction: Restriction, types?: readonly string[]): Rule =>
  new Keyword(path, restriction, types);

/** A keyword that values of other types satisfy. */
export function keywordFor<Type extends Shape["type"]>(
  type: Type,
  path: string,
  restriction: Restriction<Extract<Shape, { type: Type }>>,
): Rule {
  const forAnyType: Restriction = (shape, positive, logic) => {
    if (shape.type === type) return restriction(shape as Extract<Shape, { type: Type }>, positive, logic);
    return positive ? [shape] : [];
  };
  return keyword(path, forAnyType, [type]);
}

/** All that one value must satisfy. Equal conjunctions are one object, which is what ties recursion into a cycle. */
export interface Conjunction {
  readonly rules: readonly Rule[];
  readonly path: string;
  shapes?: Shape[];
  /** Whether `shapes` may lack valid values. */
  lossy?: boolean;
  /** The rule that left no shape. */
  culprit?: Rule;
  isVoid?: boolean;
}

interface Restricted {
  readonly shapes: Shape[];
  readonly lossy: boolean;
}

/** How many levels down a search for a contradiction looks. */
const PROBE_DEPTH = 12;
/** The cases that one negation keeps. Each is a thread of the parser. */
const NEGATION_CASES = 48;
const SPLITS_PER_HALVING = 500;

export class Logic {
  private readonly byKey = new Map<string, Conjunction>();
  private readonly byList = new WeakMap<readonly Rule[], Conjunction>();
  private readonly results = new Map<Shape, Map<Rule, Restricted>>();
  private readonly spokenTypes = new Map<Rule, readonly string[]>();
  private work = 0;
  private splits = 0;
  private losses = 0;
  private depth = 0;

  constructor(
    readonly context: Context,
    private readonly rootPath: string,
    /** Free strings will be quotes, so they do not take in the constants and dates beside them in a union. */
    private readonly hasQuotes = false,
  ) {}

  spend(steps: number): void {
    this.work += steps;
    if (this.work > LIMITS.schemaWork)
      throw limitError("The schema takes too long to resolve", this.rootPath);
  }

  /** Notes that valid values may have been left out. */
  lose(): void {
    this.losses++;
  }

  narrow(path: string, message: string): void {
    this.lose();
    this.context.report("narrowed", "narrowed", path, message);
  }

  conjunction(list: readonly Rule[]): Conjunction {
    let conjunction = this.byList.get(list);
    if (!conjunction) {
      const rules = conjuncts(list);
      this.spend(2 + rules.length);
      const key = rules
        .map((rule) => rule.id)
        .sort((a, b) => a - b)
        .join();
      conjunction = this.byKey.get(key) ?? {
        rules,
        path: list.findLast(({ path }) => path)?.path ?? this.rootPath,
      };
      this.byKey.set(key, conjunction);
      this.byList.set(list, conjunction);
    }
    return conjunction;
  }

  shapesOf(conjunction: Conjunction): Shape[] {
    if (!conjunction.shapes) {
      const before = this.losses;
      const { rules } = conjunction;
      // A subschema beside its own negation is empty, however hard or lossy it would be to work that out.
      const negatesRest = ({ kind, parts }: Rule) =>
        kind === "not" && conjuncts(parts).every((part) => rules.includes(part));
      conjunction.culprit = rules.find(negatesRest);
      let shapes = conjunction.culprit ? [] : (ANY_VALUE as Shape[]);
      for (const rule of rules) {
        shapes = this.restrictEach(shapes, rule);
        if (shapes.length === 0) conjunction.culprit ??= rule;
      }
      conjunction.shapes = shapes;
      conjunction.lossy = this.losses > before;
      this.losses = before;
    }
    return conjunction.shapes;
  }

  /**
   * The shapes to write. By the letter, `{ properties }` also admits `42`. Under `strict`, a value whose keywords
   * speak of some types has one of those.
   */
  writableShapes(conjunction: Conjunction): Shape[] {
    const shapes = this.shapesOf(conjunction);
    const types = this.context.options.strict ? conjunction.rules.flatMap((rule) => this.#typesIn(rule)) : [];
    return types.length > 0 ? shapes.filter(({ type }) => types.includes(type)) : shapes;
  }

  #typesIn(rule: Rule): readonly string[] {
    if (rule instanceof Keyword) return rule.types;
    let types = this.spokenTypes.get(rule);
    if (!types) {
      const lists = /not|if/.test(rule.kind) ? [] : rule.parts.map((part) => this.#typesIn(part));
      // A branch that speaks of no type is open to all.
      const isOpen = rule.kind !== "all" && lists.some(({ length }) => length === 0);
      types = isOpen ? [] : [...new Set(lists.flat())];
      this.spokenTypes.set(rule, types);
    }
    return types;
  }

  /** True only if certainly no value satisfies all the rules. */
  isVoid(rules: readonly Rule[]): boolean {
    const conjunction = this.conjunction(rules);
    if (conjunction.isVoid === undefined && this.depth < PROBE_DEPTH) {
      conjunction.isVoid = false; // the answer for a search that comes back here
      this.depth++;
      const shapes = this.shapesOf(conjunction);
      conjunction.isVoid = !conjunction.lossy && shapes.every((shape) => this.isEmpty(shape));
      this.depth--;
    }
    return conjunction.isVoid === true;
  }

  /** True only if the key certainly satisfies the rule. */
  keySatisfies(name: string, rule: Rule): boolean {
    return this.restrict({ ...ANY_STRING, values: [name] }, rule).length > 0;
  }

  restrictEach(shapes: readonly Shape[], rule: Rule): Shape[] {
    const restricted: Shape[] = [];
    for (const shape of shapes) {
      for (const part of this.restrict(shape, rule)) restricted.push(part);
      if (restricted.length > LIMITS.alternatives) {
        throw limitError(`A value splits into more than ${LIMITS.alternatives} cases`, rule.path);
      }
    }
    return rule.kind === "keyword" ? restricted : joinValues(restricted);
  }

  restrict(shape: Shape, rule: Rule): Shape[] {
    this.spend(1);
    if (rule instanceof Keyword) return rule.restriction(shape, true, this);
    if (rule.kind === "all") return this.#combine(shape, rule);
    // A probe and the negation after it ask the same questions, which would double the work at every level.
    const known = this.results.get(shape) ?? new Map<Rule, Restricted>();
    let result = known.get(rule);
    if (!result) {
      const before = this.losses;
      result = { shapes: this.#combine(shape, rule), lossy: this.losses > before };
      this.results.set(shape, known.set(rule, result));
    }
    if (result.lossy) this.lose();
    return result.shapes;
  }

  #combine(shape: Shape, rule: Rule): Shape[] {
    const { parts } = rule;
    switch (rule.kind) {
      case "all":
        return conjuncts(parts).reduce((shapes, part) => this.restrictEach(shapes, part), [shape]);
      case "any":
        return this.#union(shape, parts, (part) => this.restrict(shape, part));
      case "one": {
        const cases = this.#branches(shape, parts);
        return this.#union(shape, cases, ({ shapes, rivals }) => this.#excludeAll(shapes, rivals(), rule));
      }
      case "if":
        return this.#conditional(shape, parts[0], parts[1], parts[2]);
      default:
        return this.#exclude(shape, parts[0]);
    }
  }

  /** The parts of `shape` that fail the rule. */
  #exclude(shape: Shape, rule: Rule): Shape[] {
    // Negating a container splits it into many cases, so first see whether there is anything to take out.
    if (!isScalar(shape) && this.#overlap(shape, rule) === null) return [shape];
    return this.#negate(shape, rule);
  }

  #negate(shape: Shape, rule: Rule): Shape[] {
    this.spend(1);
    const { parts } = rule;
    switch (rule.kind) {
      case "all":
        return this.#union(shape, conjuncts(parts), (part) => this.#negate(shape, part));
      case "any":
        return this.#excludeAll([shape], parts, rule);
      case "one": {
        const twice = this.#branches(shape, parts).flatMap(({ shapes, rivals }) =>
          rivals().flatMap((rival) => this.restrictEach(shapes, rival)),
        );
        return this.#union(shape, [this.#excludeAll([shape], parts, rule), twice], (shapes) => shapes);
      }
      case "if":
        return this.#conditional(shape, parts[0], parts[1].negation, parts[2].negation);
      case "not":
        return this.restrict(shape, parts[0]);
      default:
        return (rule as Keyword).restriction(shape, false, this);
    }
  }

  #excludeAll(start: Shape[], rules: readonly Rule[], owner: Rule): Shape[] {
    let shapes = start;
    for (const rule of rules) {
      // A schema that keeps splitting gets fewer cases, which is better than being slow or refused.
      const most = Math.max(start.length, NEGATION_CASES >> Math.min(this.splits / SPLITS_PER_HALVING, 4));
      shapes = this.restrictEach(shapes, rule.negation);
      if (shapes.length > start.length && !isScalar(shapes[0])) {
        shapes = this.#withoutRedundant(shapes);
        this.splits += shapes.length;
      }
      if (shapes.length > most && !isScalar(shapes[0])) {
        this.narrow(
          owner.path,
          "The branches overlap in too many ways; only the simplest ways to differ are kept.",
        );
        shapes = shapes.slice(0, most);
      }
    }
    return shapes;
  }

  /** Drops each object shape that only adds conditions to another. */
  #withoutRedundant(shapes: Shape[]): Shape[] {
    const kept: Shape[] = [];
    const ranked = shapes.map((shape) => ({ shape, demands: demandsOf(shape) }));
    for (const { shape } of ranked.sort((a, b) => a.demands - b.demands)) {
      if (shape.type === "object") this.spend(Math.min(kept.length, NEGATION_CASES));
      if (!kept.slice(0, NEGATION_CASES).some((other) => covers(other, shape))) kept.push(shape);
    }
    return kept;
  }

  #conditional(shape: Shape, condition: Rule, then: Rule, otherwise: Rule): Shape[] {
    const holds = this.#overlap(shape, condition);
    const fails = holds ? this.#negate(shape, condition).filter((part) => !this.isEmpty(part)) : [shape];
    const cases = [this.restrictEach(holds ?? [], then), this.restrictEach(fails, otherwise)];
    return this.#union(shape, cases, (shapes) => shapes);
  }

  /** The parts of `shape` that satisfy the rule, or null if there are certainly none. */
  #overlap(shape: Shape, rule: Rule): Shape[] | null {
    const before = this.losses;
    const shapes = this.restrict(shape, rule).filter((part) => !this.isEmpty(part));
    return shapes.length === 0 && this.losses === before ? null : shapes;
  }

  #union<T>(whole: Shape, options: readonly T[], shapesFor: (option: T) => Shape[]): Shape[] {
    const shapes: Shape[] = [];
    const mayTakeInAll = !(this.hasQuotes && whole.type === "string");
    for (const option of options) {
      for (const shape of shapesFor(option)) {
        if (shape === whole && mayTakeInAll) return [whole];
        if (!this.isEmpty(shape)) shapes.push(shape);
      }
    }
    return joinValues(shapes);
  }

  /** Each possible branch of a `oneOf`, with the other branches that a value of it might also satisfy. */
  #branches(shape: Shape, rules: readonly Rule[]): { shapes: Shape[]; rivals(): Rule[] }[] {
    const before = this.losses;
    const cases = rules.flatMap((rule) => {
      const shapes = this.#overlap(shape, rule);
      return shapes ? [{ rule, shapes }] : [];
    });
    // Branches are grouped by the constant that tells them apart, so that most pairs are never compared.
    const first = cases[0]?.shapes[0];
    const names = first?.type === "object" ? [...first.members.keys()] : [""];
    let tags: readonly (readonly string[] | null)[] = cases.map(() => [""]);
    let groups = new Map([["", cases]]);
    for (const name of cases.length > 2 && this.losses === before ? names : []) {
      const candidate = cases.map(({ shapes }) => this.#constantsAt(shapes, name));
      if (candidate.includes(null)) continue;
      const grouped = new Map<string, typeof cases>();
      cases.forEach((branch, index) => {
        for (const tag of candidate[index] ?? [])
          if (!grouped.get(tag)?.push(branch)) grouped.set(tag, [branch]);
      });
      if (grouped.size > groups.size) [tags, groups] = [candidate, grouped];
    }
    return cases.map((branch, index) => ({
      shapes: branch.shapes,
      rivals: () => {
        const others = new Set(tags[index]?.flatMap((tag) => groups.get(tag) ?? []));
        others.delete(branch);
        return Array.from(others, ({ rule }) => rule);
      },
    }));
  }

  /** All that scalars can be, or that the required key `name` of objects can be; null if that is no list. */
  #constantsAt(shapes: readonly Shape[], name: string | null): string[] | null {
    const lists = shapes.map((shape) => {
      this.spend(1);
      if (isScalar(shape)) return shape.values ?? null;
      const member = shape.type === "object" && name !== null ? shape.members.get(name) : undefined;
      const value = member?.required ? this.conjunction(member.rules) : undefined;
      return value?.shapes && !value.lossy ? this.#constantsAt(value.shapes, null) : null;
    });
    return lists.includes(null) ? null : (lists.flat() as string[]);
  }

  /** True only if the shape certainly holds no value. Keywords never return a scalar shape that is plainly empty. */
  isEmpty(shape: Shape): boolean {
    if (shape.type === "array") {
      const { prefix, rest, min } = shape;
      return (
        prefix.slice(0, min).some((rules) => this.isVoid(rules)) || (min > prefix.length && this.isVoid(rest))
      );
    }
    if (shape.type !== "object") return false;
    this.spend(shape.members.size >> 3);
    for (const { required, rules } of shape.members.values()) if (required && this.isVoid(rules)) return true;
    return false;
  }
}
