/**
 * Says which rows are final, so that a UI can keep them. A row is weighed without regard to anything written after it,
 * and no later reading of the text replaces a final one.
 */

import type { Outline } from "../../chat/outline.ts";
import {
  branchOf,
  entriesOf,
  isBranch,
  isSupported,
  type Key,
  leavesOf,
  sourcesOf,
  type Tree,
} from "./findings.ts";

/** The lists that keep each row that the text bears out, whatever else is found. */
export function openEndedLists(tree: Tree, outline: Outline): Tree[][] {
  if (!isBranch(tree) || !outline.isPlain) return [];
  const types = outline.stated("type").flat();
  if (Array.isArray(tree)) {
    const isOpenEnded =
      types.every((type) => type === "array" || type === "null") &&
      outline.stated("minItems").every((count) => Number(count) <= 1) &&
      outline.stated("maxItems").length === 0 &&
      !outline.stated("uniqueItems").includes(true);
    return isOpenEnded && tree.every(isBranch) ? [tree] : [];
  }
  if (types.some((type) => type !== "object")) return [];
  return Object.entries(tree).flatMap(([key, inner]) =>
    Array.isArray(inner) || outline.required.includes(key) ? openEndedLists(inner, outline.child(key)) : [],
  );
}

export function makeFinal(rows: readonly Tree[]): void {
  for (const leaf of rows.flatMap(leavesOf)) leaf.isFinal = true;
}

export function isFinal(row: Tree): boolean {
  return isBranch(row) && leavesOf(row)[0]?.isFinal === true;
}

/** For when the text will be read on from `start`. */
export function makeFinalBefore(start: number, tree: Tree, outline: Outline): void {
  const isPassed = (row: Tree) => Math.min(...sourcesOf(row).map((source) => source.start)) < start;
  const rows = openEndedLists(tree, outline).flat();
  makeFinal(rows.filter((row) => !isFinal(row) && (isPassed(row) || sourcesOf(row).length === 0)));
}

/** Each list up to its first row that may yet go, since that would move the rest. Undefined if no row is left. */
export function finalRows(tree: Tree): Tree | undefined {
  if (Array.isArray(tree)) {
    const end = tree.findIndex((row) => !isFinal(row) || !isSupported(row));
    const rows = end < 0 ? tree : tree.slice(0, end);
    return rows.length > 0 ? rows : undefined;
  }
  const entries = entriesOf(tree).flatMap(([key, inner]): [Key, Tree][] => {
    const rows = finalRows(inner);
    return rows ? [[key, rows]] : [];
  });
  return entries.length > 0 ? branchOf(tree, entries) : undefined;
}
