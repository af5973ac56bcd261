/** Takes out of a value whatever the text does not bear out, as far as the schema can do without it. */

import type { Outline } from "../../chat/outline.ts";
import {
  branchOf,
  entriesOf,
  isBranch,
  isSupported,
  type Key,
  keyOf,
  sharesPlaces,
  type Tree,
  weightOf,
} from "./findings.ts";
import { isFinal } from "./rows.ts";

/** `accepts` says whether the whole value would still be valid, with its argument in the place of `tree`. */
export function pruned(tree: Tree, outline: Outline, accepts: (tree: Tree) => boolean): Tree {
  const inner = prunedWithin(tree, outline, accepts);
  return !isSupported(inner) && !Array.isArray(inner) && outline.fits(null) && accepts(null) ? null : inner;
}

function prunedWithin(tree: Tree, outline: Outline, accepts: (tree: Tree) => boolean): Tree {
  if (!isBranch(tree)) return tree;
  const isList = Array.isArray(tree);
  const required: Key[] = outline.isPlain ? outline.required : [];
  const kept = new Map(entriesOf(tree));
  const changed = (key: Key, part?: Tree) =>
    branchOf(
      tree,
      [...kept].flatMap(([each, old]): [Key, Tree][] =>
        each !== key ? [[each, old]] : part === undefined ? [] : [[key, part]],
      ),
    );
  // Where only some may go, the weakest do. A tuple's items have their meaning from their places.
  const order = outline.isTuple
    ? [...kept].reverse()
    : [...kept].sort(([, a], [, b]) => weightOf(a) - weightOf(b));
  for (const [key, written] of order) {
    const child = outline.child(key);
    // An unfinished value cannot be tested whole, but its final rows can.
    const isWhole = isList && isFinal(written);
    const part = pruned(
      written,
      child,
      (each) => (!isWhole || child.fits(each)) && accepts(changed(key, each)),
    );
    kept.set(key, part);
    const isWanted = isList
      ? isSupported(part) && !repeatsRow(tree, key as number)
      : part === null || isSupported(part);
    const mayGo = isList ? !outline.isTuple || key === kept.size - 1 : !required.includes(key);
    if (!isWanted && mayGo && accepts(changed(key))) kept.delete(key);
  }
  return branchOf(tree, [...kept]);
}

/** Two equal rows are both right if the text has each in its own place. */
function repeatsRow(rows: readonly Tree[], index: number): boolean {
  const key = keyOf(rows[index]);
  return rows.slice(0, index).some((earlier) => keyOf(earlier) === key && sharesPlaces(rows[index], earlier));
}
