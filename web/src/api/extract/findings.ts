/** A value as a tree whose strings, numbers and booleans carry their evidence. */

import type { Confidence } from "../../decode/value-report.ts";
import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import type { Source } from "./pieces.ts";

export class Leaf {
  source?: Source;
  /** The text bears the value out. Any other value stays only where the schema cannot do without it. */
  isSupported = false;
  /** Its row will not change any more. */
  isFinal = false;

  constructor(
    readonly value: string | number | boolean,
    /** A "free" value is not held to the text: the app has said so, or the schema left no choice. */
    readonly kind: "quote" | "converted" | "choice" | "free",
    /** Its `probability` is that before any mask, but for a date's, so it is low if the model wanted text that is not there. */
    readonly confidence: Confidence,
    /** Wherever the text gives the value. */
    readonly places: readonly Source[],
  ) {}

  get likelihood(): number {
    return this.confidence.probability;
  }

  /** Only a piece that has no quote for some required field is read without the quote mask. */
  get isMadeUp(): boolean {
    return this.kind === "quote" && !this.source;
  }

  toJSON(): unknown {
    return this.value;
  }
}

export type Tree = Leaf | null | Tree[] | { [key: string]: Tree };
export type Branch = Exclude<Tree, Leaf | null>;
export type Key = string | number;

export const isBranch = (tree: Tree | undefined): tree is Branch => tree != null && !(tree instanceof Leaf);

export function entriesOf(tree: Tree): [Key, Tree][] {
  if (!isBranch(tree)) return [];
  return Array.isArray(tree) ? [...tree.entries()] : Object.entries(tree);
}

/** A list or an object, whichever `like` is. */
export function branchOf(like: unknown, entries: [Key, Tree][]): Branch {
  return Array.isArray(like) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

export function leavesOf(tree: Tree): Leaf[] {
  return tree instanceof Leaf ? [tree] : entriesOf(tree).flatMap(([, inner]) => leavesOf(inner));
}

/** Each part with its pointer, a branch before what it holds. */
export function* partsOf(tree: Tree, pointer = ""): Generator<[pointer: string, Tree]> {
  yield [pointer, tree];
  for (const [key, inner] of entriesOf(tree)) yield* partsOf(inner, pointerTo(pointer, String(key)));
}

/** One value that the text bears out carries a whole row. Free values count only in a row that has no others. */
export function isSupported(tree: Tree): boolean {
  const leaves = leavesOf(tree);
  const held = leaves.filter(({ kind }) => kind !== "free");
  if (held.length === 0) return leaves.length > 0;
  if (held.some((leaf) => leaf.isMadeUp)) return false;
  // Once a model has begun a row it is sure of some choice, so one that the text does not spell carries nothing else.
  const hasOnlyChoices = held.every(({ kind }) => kind === "choice");
  return held.some((leaf) => leaf.isSupported && (hasOnlyChoices || leaf.source));
}

/** For comparing two candidates for one part. Any support outweighs any likelihood, and free values are all alike. */
export function weightOf(tree: Tree): number {
  const weigh = (leaf: Leaf) =>
    leaf.kind === "free" ? 1 : (leaf.isSupported ? 2 : 0) + (leaf.source ? 1 : 0) + leaf.likelihood;
  return leavesOf(tree).reduce((sum, leaf) => sum + weigh(leaf), 0);
}

export function sourcesOf(tree: Tree): Source[] {
  return leavesOf(tree).flatMap(({ source }) => source ?? []);
}

/** Whether most of a row was read from the same places as another. */
export function sharesPlaces(row: Tree, other: Tree): boolean {
  const [own, others] = [sourcesOf(row), sourcesOf(other)];
  const shared = own.filter(({ start, end }) => others.some((each) => each.start < end && start < each.end));
  return shared.length > own.length / 2;
}

/** Equal for values that differ only in case and white space. */
export function keyOf(tree: Tree): string {
  return JSON.stringify(tree).toLowerCase().replaceAll("\\n", " ");
}

/** Of a value that the schema alone has settled. */
export function treeOf(value: unknown): Tree {
  if (typeof value !== "object")
    return new Leaf(value as Leaf["value"], "free", { probability: 1, masked: 0 }, []);
  return (
    value &&
    branchOf(
      value,
      Object.entries(value).map(([key, inner]) => [key, treeOf(inner)]),
    )
  );
}
