/** Hash-consed regular expressions over code points, with intersection, complement and lookaround. */

import { LIMITS, limitError, StateCounter, type WorkBudget } from "../limits.ts";
import { type CharSet, charsOf, intersect, NO_CHARS, unionOf } from "./char-set.ts";

/** What came before a position, one bit each. It is all that `^`, `\b` and `\B` need to know. */
export const AFTER = { start: 1, word: 2, newline: 4, foldedWord: 8, other: 16, any: 31 } as const;

type Kind =
  "none" | "empty" | "set" | "seq" | "or" | "and" | "not" | "repeat" | "ahead" | "behind" | "lookbehind";

export class CharExpr {
  chars: CharSet = NO_CHARS;
  /** The bounds of a repeat. */
  min = 0;
  max = 0;
  /** The `AFTER` contexts in which the expression matches at the end of the input. */
  nullableAfter = 0;
  /** Bounds on the length of a match. `minLength` is attained if `isClassic`. */
  minLength = 0;
  maxLength = 0;
  /** Free of intersection, complement and assertions, and so never an empty language in disguise. */
  isClassic: boolean;
  /** Its `AFTER` context matters. */
  looksBehind: boolean;
  /** These three serve lookbehind.ts. */
  hasLookbehind: boolean;
  hasMark: boolean;
  isNegated = false;

  constructor(
    readonly id: number,
    readonly kind: Kind,
    readonly parts: readonly CharExpr[],
  ) {
    this.isClassic = CLASSIC_KINDS.has(kind) && parts.every((part) => part.isClassic);
    this.looksBehind = kind === "behind" || parts.some((part) => part.looksBehind);
    this.hasLookbehind = kind === "lookbehind" || parts.some((part) => part.hasLookbehind);
    this.hasMark = kind !== "lookbehind" && parts.some((part) => part.hasMark);
  }
}

/** Making the expression of one character takes about as long as this many steps. */
const LITERAL_STEPS = 12;

const CLASSIC_KINDS = new Set<Kind>(["empty", "set", "seq", "or", "repeat"]);

/** Builds expressions whose characters all lie in `universe`. Equal expressions are one object. */
export class CharExprs {
  private readonly known = new Map<string, CharExpr>();
  private readonly counter = new StateCounter();
  private readonly singles = new Map<string, CharExpr>();
  private work = 0;
  readonly none = this.intern("none", [], "", (expr) => {
    expr.minLength = Infinity;
  });
  readonly empty = this.intern("empty", [], "", (expr) => {
    expr.nullableAfter = AFTER.any;
  });
  readonly anyChar: CharExpr;
  readonly anyText: CharExpr;

  constructor(
    readonly universe: CharSet,
    private readonly budget: WorkBudget,
  ) {
    this.anyChar = this.set(universe);
    this.anyText = this.repeat(this.anyChar, 0, Infinity);
  }

  get size(): number {
    return this.known.size;
  }

  /** Starts a new allowance of `LIMITS.patternWork`. */
  resetWork(): void {
    this.work = 0;
  }

  spend(steps: number): void {
    this.budget.spend(steps);
    this.work += steps;
    if (this.work > LIMITS.patternWork) {
      this.work = 0;
      throw limitError("A pattern has too many states to tell whether it can still match");
    }
  }

  set(chars: CharSet): CharExpr {
    const usable = intersect(chars, this.universe);
    if (usable.length === 0) return this.none;
    return this.intern("set", [], usable.join(), (expr) => {
      expr.chars = usable;
      expr.minLength = expr.maxLength = 1;
    });
  }

  literal(text: string): CharExpr {
    this.budget.spend(LITERAL_STEPS * text.length);
    return this.seqOf(
      Array.from(text, (char) => {
        if (!this.singles.has(char)) this.singles.set(char, this.set(charsOf(char)));
        return this.singles.get(char) as CharExpr;
      }),
    );
  }

  seq(first: CharExpr, rest: CharExpr): CharExpr {
    if (first === this.none || rest === this.none) return this.none;
    if (first === this.empty) return rest;
    if (rest === this.empty) return first;
    if (rest === this.anyText && first.isClassic && first.minLength === 0) return rest;
    // `x? x? x?` is `x{0,3}`, which has one way to match where the chain has many.
    const next = rest.kind === "seq" ? rest.parts[0] : rest;
    if (first.kind === "repeat" && next.kind === "repeat" && first.parts[0] === next.parts[0]) {
      return this.seq(
        this.repeat(first.parts[0], first.min + next.min, first.max + next.max),
        next === rest ? this.empty : rest.parts[1],
      );
    }
    return this.intern("seq", [first, rest], "", (expr) => {
      expr.nullableAfter = first.nullableAfter & rest.nullableAfter;
      expr.minLength = first.minLength + rest.minLength;
      expr.maxLength = first.maxLength + rest.maxLength;
    });
  }

  seqOf(parts: readonly CharExpr[]): CharExpr {
    return parts.reduceRight((rest, first) => this.seq(first, rest), this.empty);
  }

  or(options: readonly CharExpr[]): CharExpr {
    let parts = this.flatten("or", options, this.none);
    if (parts.includes(this.anyText) && parts.every((part) => part.isClassic)) return this.anyText;
    if (parts.length > 1) parts = this.flatten("or", this.mergeOptions(this.factor(parts)), this.none);
    if (parts.length < 2) return parts[0] ?? this.none;
    return this.intern("or", parts, "", (expr) => {
      expr.minLength = Infinity;
      for (const part of parts) {
        expr.nullableAfter |= part.nullableAfter;
        expr.minLength = Math.min(expr.minLength, part.minLength);
        expr.maxLength = Math.max(expr.maxLength, part.maxLength);
      }
    });
  }

  /** Parts that hold assertions speak of the whole remaining input, so nothing may follow the result. */
  and(conditions: readonly CharExpr[]): CharExpr {
    const parts = this.flatten("and", conditions, this.anyText);
    if (parts.length < 2) return parts[0] ?? this.anyText;
    const minLength = Math.max(...parts.map((part) => part.minLength));
    const maxLength = Math.min(...parts.map((part) => part.maxLength));
    if (minLength > maxLength || parts.includes(this.none)) return this.none;
    if (parts.some((part) => part.kind === "not" && parts.includes(part.parts[0]))) return this.none;
    return this.intern("and", parts, "", (expr) => {
      expr.nullableAfter = parts.reduce<number>((mask, part) => mask & part.nullableAfter, AFTER.any);
      expr.minLength = minLength;
      expr.maxLength = maxLength;
    });
  }

  not(inner: CharExpr): CharExpr {
    if (inner.kind === "not") return inner.parts[0];
    if (inner === this.none) return this.anyText;
    if (inner === this.anyText) return this.none;
    return this.intern("not", [inner], "", (expr) => {
      expr.nullableAfter = AFTER.any & ~inner.nullableAfter;
      expr.maxLength = Infinity;
    });
  }

  /** A counter: it is never unrolled. `max` may be Infinity. */
  repeat(body: CharExpr, min: number, max: number): CharExpr {
    if (max === 0 || body === this.empty) return this.empty;
    if (body === this.none) return min === 0 ? this.empty : this.none;
    if (min === 1 && max === 1) return body;
    const least = body.isClassic && body.minLength === 0 ? 0 : min;
    if (body.kind === "repeat" && body.min <= 1 && body.max === Infinity) {
      return this.repeat(body.parts[0], body.min * least, Infinity);
    }
    return this.intern("repeat", [body], `${least},${max}`, (expr) => {
      expr.min = least;
      expr.max = max;
      expr.nullableAfter = least === 0 ? AFTER.any : body.nullableAfter;
      expr.minLength = least * body.minLength;
      expr.maxLength = body.maxLength === 0 ? 0 : max * body.maxLength;
    });
  }

  /** Matches nothing, where the whole remaining input matches `rest`. */
  ahead(rest: CharExpr): CharExpr {
    if (rest === this.none) return rest;
    return this.intern("ahead", [rest], "", (expr) => {
      expr.nullableAfter = rest.nullableAfter;
    });
  }

  /** Matches nothing, in the given `AFTER` contexts. */
  behind(contexts: number): CharExpr {
    return this.intern("behind", [], String(contexts), (expr) => {
      expr.nullableAfter = contexts;
      expr.hasMark = contexts === 0;
    });
  }

  /** Matches nothing, where the assertion `test` holds. Both it and `state` change with each character read. */
  lookbehind(state: CharExpr, test: CharExpr, isNegated: boolean): CharExpr {
    return this.intern("lookbehind", [state, test], String(isNegated), (expr) => {
      expr.nullableAfter = test.nullableAfter;
      expr.isNegated = isNegated;
    });
  }

  /** Joins options that start alike, so that the counts behind them can meet: `(\w+ ?){1,n}` has one for each round. */
  private factor(options: CharExpr[]): CharExpr[] {
    this.spend(options.length);
    const factored: CharExpr[] = [];
    const restsByHead = new Map<CharExpr, CharExpr[]>();
    for (const option of options) {
      const [head, rest] = option.parts;
      // Words that share a start are left alone: they part within their own length.
      if (option.kind !== "seq" || head.kind === "set") factored.push(option);
      else if (!restsByHead.get(head)?.push(rest)) restsByHead.set(head, [rest]);
    }
    for (const [head, rests] of restsByHead)
      factored.push(this.seq(head, rests.length > 1 ? this.or(rests) : rests[0]));
    return factored;
  }

  /** Joins sets, and repeats that differ only in touching counts: else `.*x{1,n}` has 2^n states. */
  private mergeOptions(options: CharExpr[]): CharExpr[] {
    const merged: CharExpr[] = [];
    const sets: CharExpr[] = [];
    const repeatAt = new Map<string, number>();
    const split = (expr: CharExpr) => (expr.kind === "seq" ? expr.parts : [expr, this.empty]);
    for (const option of options) {
      const [head, rest] = split(option);
      if (option.kind === "set") {
        sets.push(option);
        continue;
      }
      if (head.kind === "repeat") {
        const key = `${head.parts[0].id},${rest.id}`;
        const index = repeatAt.get(key);
        const other = index === undefined ? undefined : split(merged[index])[0];
        if (other?.parts[0] === head.parts[0] && head.min <= other.max + 1 && other.min <= head.max + 1) {
          const both = this.repeat(
            head.parts[0],
            Math.min(head.min, other.min),
            Math.max(head.max, other.max),
          );
          merged[index as number] = this.seq(both, rest);
          continue;
        }
        repeatAt.set(key, merged.length);
      }
      merged.push(option);
    }
    if (sets.length < 2) return [...merged, ...sets];
    return [...merged, this.set(unionOf(sets.map((set) => set.chars)))];
  }

  private flatten(kind: Kind, exprs: readonly CharExpr[], neutral: CharExpr): CharExpr[] {
    const parts = new Set<CharExpr>();
    for (const expr of exprs) {
      if (expr.kind === kind) for (const part of expr.parts) parts.add(part);
      else if (expr !== neutral) parts.add(expr);
    }
    return [...parts].sort((a, b) => a.id - b.id);
  }

  private intern(kind: Kind, parts: CharExpr[], detail: string, fill: (expr: CharExpr) => void): CharExpr {
    let key = `${kind}${detail}`;
    for (const part of parts) key += ` ${part.id}`;
    let expr = this.known.get(key);
    if (!expr) {
      expr = new CharExpr(this.counter.add(), kind, parts);
      fill(expr);
      this.known.set(key, expr);
    }
    return expr;
  }
}
