/** Turns each state of the findings into an update for a UI. */

import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import { branchOf, entriesOf, isBranch, Leaf, leavesOf, partsOf, type Tree } from "./findings.ts";
import type { Progress, Source } from "./types.ts";

export class ProgressReporter {
  #last?: Progress;

  constructor(
    private readonly total: number,
    private readonly listener?: (progress: Progress) => void,
  ) {}

  /** Tells the listener only of changes. */
  report(tree: Tree | undefined, read: number, isOnlyAnswer = false): void {
    if (!this.listener) return;
    const last = this.#last;
    const isWhole = read === this.total;
    const partial = tree === undefined ? undefined : valueSharing(tree, last?.partial);
    const parts = tree === undefined ? [] : [...partsOf(tree)];
    const finished = new Set(
      isWhole ? parts.map(([pointer]) => pointer) : tree ? finishedIn(tree, isOnlyAnswer) : [],
    );
    if (last && last.partial === partial && last.read >= read && last.finished.size === finished.size) return;
    const sources = sourcesByPointer(tree ?? null);
    this.#last = { partial, sources, finished, read: Math.max(read, last?.read ?? 0), total: this.total };
    this.listener(this.#last);
  }
}

/** A later answer may add to any list and outdo any single value, so until the last one only rows `canFinish`. */
function* finishedIn(tree: Tree, canFinish: boolean, pointer = "", depth = 0): Generator<string> {
  const leaves = leavesOf(tree);
  const isClosed =
    tree === null || (leaves.length > 0 && leaves.every(({ openCount }) => openCount <= depth));
  if (canFinish && isClosed) yield pointer;
  for (const [key, inner] of entriesOf(tree))
    yield* finishedIn(
      inner,
      canFinish || (Array.isArray(tree) && isBranch(inner)),
      pointerTo(pointer, String(key)),
      depth + 1,
    );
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
  const entries = entriesOf(tree).map(
    ([key, inner]) => [key, valueSharing(inner, Object.hasOwn(old, key) ? old[key] : undefined)] as const,
  );
  const isSame =
    old === before &&
    Array.isArray(old) === Array.isArray(tree) &&
    Object.keys(old).length === entries.length &&
    entries.every(([key, value]) => old[key] === value);
  return isSame ? before : branchOf(tree, entries as never);
}
