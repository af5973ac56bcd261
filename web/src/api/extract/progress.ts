/** Turns each state of the findings into an update for a UI. */

import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import { branchOf, entriesOf, isBranch, type Key, Leaf, partsOf, type Tree } from "./findings.ts";
import { finalRows } from "./rows.ts";
import type { Progress, Source } from "./types.ts";

export class ProgressReporter {
  #last?: Progress;

  constructor(
    private readonly total: number,
    private readonly listener?: (progress: Progress) => void,
  ) {}

  /** Tells the listener only of changes. */
  report(tree: Tree | undefined, read: number): void {
    if (!this.listener) return;
    const last = this.#last;
    const isWhole = read === this.total;
    const isBlank = tree === undefined || (tree === null && !isWhole);
    const partial = isBlank ? undefined : valueSharing(tree, last?.partial);
    const finished = new Set(
      isBlank ? [] : isWhole ? pointersOf(tree) : rowPointers(finalRows(tree) ?? null),
    );
    if (last && last.partial === partial && last.read >= read && last.finished.size === finished.size) return;
    const sources = sourcesByPointer(tree ?? null);
    this.#last = { partial, sources, finished, read: Math.max(read, last?.read ?? 0), total: this.total };
    this.listener(this.#last);
  }
}

const pointersOf = (tree: Tree, pointer = "") => Array.from(partsOf(tree, pointer), ([each]) => each);

/** A later answer may add to any list and outdo any single value, so until the end only rows are finished. */
function rowPointers(tree: Tree, pointer = ""): string[] {
  const within = Array.isArray(tree) ? pointersOf : rowPointers;
  return entriesOf(tree).flatMap(([key, inner]) => within(inner, pointerTo(pointer, String(key))));
}

export function sourcesByPointer(tree: Tree): Record<string, Source> {
  const entries = [...partsOf(tree)].flatMap(([pointer, part]) =>
    part instanceof Leaf && part.source ? [[pointer, part.source]] : [],
  );
  return Object.fromEntries(entries);
}

/** The tree's value, in which each part that is equal to the same part of `before` is that very object. */
function valueSharing(tree: Tree, before: unknown): unknown {
  if (!isBranch(tree)) return tree?.value ?? null;
  const old = typeof before === "object" ? Object(before) : {};
  const isShown = ([, inner]: [Key, Tree]) =>
    Array.isArray(tree) || !(inner instanceof Leaf && inner.isMadeUp);
  const entries = entriesOf(tree)
    .filter(isShown)
    .map(
      ([key, inner]) => [key, valueSharing(inner, Object.hasOwn(old, key) ? old[key] : undefined)] as const,
    );
  const isSame =
    old === before &&
    Array.isArray(old) === Array.isArray(tree) &&
    Object.keys(old).length === entries.length &&
    entries.every(([key, value]) => old[key] === value);
  return isSame ? before : branchOf(tree, entries as never);
}
