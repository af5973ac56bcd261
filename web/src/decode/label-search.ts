/** Finds the best few of many labels, by reading the most promising one next. */

import type { Branch, LabelScores } from "./labels.ts";
import { logTotal } from "./probabilities.ts";

/** How many more labels are read than are wanted, where no bound can end the search. */
const SPARE_COUNT = 7;

/** Reads labels until the `top` likeliest are certain, and returns all that it has read. */
export async function searchLikeliest(
  scores: LabelScores,
  top: number,
  signal: AbortSignal,
): Promise<number[]> {
  const unread = new Set(scores.tree.order);
  const read: number[] = [];
  while (unread.size > 0) {
    const label = bestOf(unread, (each) => scores.atMost(each));
    if (read.filter((other) => scores.atMost(other) >= scores.atMost(label)).length >= top) break;
    await scores.read([label], signal);
    unread.delete(label);
    read.push(label);
  }
  return read;
}

/**
 * For scores that have a prior taken out, which nothing bounds. It reads a fixed number of labels, and returns them.
 * `promiseOf` ranks a label, given an estimate of the model's corrected log probability for it.
 */
export async function searchPromising(
  scores: LabelScores,
  top: number,
  priorOf: (first: Branch) => number,
  promiseOf: (label: number, estimate: number) => number,
  signal: AbortSignal,
): Promise<number[]> {
  const { paths, order, sharedCount } = scores.tree;
  /** What a turn at a fork adds to the estimate. A fork that is not yet read adds nothing, which is its average. */
  const gains = new Map<Branch, number>();
  function rate(fork: Branch, isFirst: boolean): void {
    const branches = [...fork.next.values()];
    if (gains.has(branches[0])) return;
    // Further in, the prior is not known, and each label is taken to have an equal part of it.
    const shareOf = (branch: Branch) => Math.log(branch.labelCount / fork.labelCount);
    const logs = branches.map(
      (each) => Number(scores.logs.get(each)) - (isFirst ? priorOf(each) : shareOf(each)),
    );
    const mean = logTotal(Float32Array.from(branches, (each, at) => logs[at] + shareOf(each)));
    for (const [at, branch] of branches.entries()) gains.set(branch, logs[at] - mean);
  }
  const estimateOf = (label: number) => paths[label].reduce((sum, each) => sum + (gains.get(each) ?? 0), 0);

  await scores.readFirstFork(signal);
  rate(paths[0][sharedCount], true);
  const unread = new Set(order);
  const read: number[] = [];
  while (unread.size > 0 && read.length < top + SPARE_COUNT) {
    const label = bestOf(unread, (each) => promiseOf(each, estimateOf(each)));
    await scores.read([label], signal);
    for (const fork of paths[label].slice(sharedCount, -1)) rate(fork, false);
    unread.delete(label);
    read.push(label);
  }
  return read;
}

function bestOf(labels: Iterable<number>, worthOf: (label: number) => number): number {
  let [best, highest] = [-1, -Infinity];
  for (const label of labels) {
    const value = worthOf(label);
    if (best < 0 || value > highest) [best, highest] = [label, value];
  }
  return best;
}
