/** Follows the `unquoted` pointers down a value, to tell at each place whether its free strings are quotes. */

import { WebConstrainError } from "../../../errors.ts";
import type { Logic } from "./logic.ts";
import { withMembers } from "./object-keywords.ts";
import { isScalar, type Shape } from "./shapes.ts";

/** Every free string of the value is a quote of `text`, but for those at or under an `unquoted` pointer. */
export interface Quotes {
  readonly text: string;
  /** JSON pointers into the value. `*` is any key or index, and an index may be left out. */
  readonly unquoted: readonly string[];
}

/** A key, an index, or `OTHER_KEY`. All the items from some index on go by that index. */
export type Step = string | number | null;

/** Any key that the object does not declare. */
export const OTHER_KEY = null;

const isIndex = (segment: string) => /^(0|[1-9]\d*)$/.test(segment);

/** A place whose free strings are quotes. Places with the same pointers still to follow are one object. */
export class QuoteScope {
  private constructor(
    private readonly pointers: readonly (readonly string[])[],
    private readonly known: Map<string, QuoteScope>,
  ) {}

  /** Null if nothing at all is quoted. */
  static of(unquoted: readonly string[]): QuoteScope | null {
    return QuoteScope.shared(unquoted.map(segmentsOf), new Map());
  }

  private static shared(pointers: (readonly string[])[], known: Map<string, QuoteScope>): QuoteScope | null {
    if (pointers.some(({ length }) => length === 0)) return null;
    const key = JSON.stringify(pointers);
    if (!known.has(key)) known.set(key, new QuoteScope(pointers, known));
    return known.get(key) as QuoteScope;
  }

  /** The same values, with a member or a tuple position for each key or index that a pointer singles out here. */
  singleOut(shape: Shape, logic: Logic): Shape {
    const keys = this.pointers.map(([first]) => first).filter((key) => key !== "*");
    if (keys.length === 0 || isScalar(shape)) return shape;
    if (shape.type === "object")
      return withMembers(
        shape,
        keys.map((name) => ({ name })),
        logic,
      );
    const length = Math.min(Math.max(-1, ...keys.filter(isIndex).map(Number)) + 1, shape.max);
    if (length <= shape.prefix.length) return shape;
    logic.spend(10 * length);
    return { ...shape, prefix: Array.from({ length }, (_, index) => shape.prefix[index] ?? shape.rest) };
  }

  /** Null if nothing is quoted there or below. */
  at(step: Step): QuoteScope | null {
    const pointers = this.pointers.flatMap((pointer) => {
      const [first, ...rest] = pointer;
      if (first === "*" || (step !== OTHER_KEY && first === String(step))) return [rest];
      return typeof step === "number" && !isIndex(first) ? [pointer] : [];
    });
    return QuoteScope.shared(pointers, this.known);
  }
}

function segmentsOf(pointer: string): string[] {
  const [lead, ...segments] = pointer.split("/");
  if (lead !== "") {
    const message = `unquoted lists JSON pointers, which begin with a slash. Write ${JSON.stringify(`/${pointer}`)}.`;
    throw new WebConstrainError("invalid-argument", message);
  }
  return segments.map((segment) => segment.replaceAll("~1", "/").replaceAll("~0", "~"));
}
