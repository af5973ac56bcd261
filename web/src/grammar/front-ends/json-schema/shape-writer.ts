/** What the writers of scalars, objects and arrays share. */

import type { QuotedText } from "../../quotes/automaton.ts";
import type { Term } from "../../terms/term.ts";
import type { Logic } from "./logic.ts";
import type { Step } from "./quote-scope.ts";
import type { Rule } from "./rule.ts";
import type { Syntax } from "./syntax.ts";

/** A node of the value graph: a conjunction, with a writer for each of its shapes. */
export interface ValueNode {
  /**
   * About the length of its shortest text; Infinity if it has none. A container is larger than everything in its
   * shortest text, so following the smallest choices always ends.
   */
  readonly size: number;
  /** Only for a finite size, once sizes are settled. */
  term(): Term;
}

/** A reason, or the required value inside that is to blame. */
export type Obstacle = string | { readonly value: ValueNode; readonly name: string; readonly key: string };

/** How to write the values of one shape. */
export interface ShapeWriter {
  /** As `ValueNode.size`, from the present sizes of the values inside. */
  size(): number;
  term(): Term;
  /** Why the size is infinite. */
  obstacle(): Obstacle;
  /**
   * A writer that needs more than sizes can tell stays infinite until this finds it possible, from the values known
   * to be possible so far. True if it just did. On its last chance it may give up a keyword instead.
   */
  confirm?(isLastChance: boolean): boolean;
}

/** Where in the graph a writer stands, and what it works with. */
export interface Site {
  readonly syntax: Syntax;
  readonly logic: Logic;
  readonly path: string;
  /** The value is part of a unique item, so its numbers must be lossless. */
  readonly isCompared: boolean;
  /** The text that a free string must quote here. */
  readonly quoted?: QuotedText;
  /** A value inside this one. */
  child(rules: readonly Rule[], step: Step, isCompared?: boolean): ValueNode;
}

/** Stands for values past a limit. They are left out, since a negation can ask for them where nobody wants them. */
export const OVERSIZED: ShapeWriter = {
  size: () => Number.MAX_VALUE,
  term: () => undefined as never,
  obstacle: () => "it is too large",
};

export function smallest<T>(options: Iterable<T>, sizeOf: (option: T) => number): T | undefined {
  let best: T | undefined;
  let bestSize = Infinity;
  for (const option of options) {
    const size = sizeOf(option);
    if (size < bestSize) [best, bestSize] = [option, size];
  }
  return best;
}
