/** Keeps a bundle's rehearsal waiting while a model answers, since it would take more time there than it saves. */

import type { Bundle } from "../types.ts";

const pauses = new WeakMap<Bundle, Set<Promise<void>>>();

/** Until the result is called. */
export function pauseRehearsal(bundle: Bundle): () => void {
  const running = pauses.get(bundle) ?? new Set();
  pauses.set(bundle, running);
  let resume: () => void;
  const pause = new Promise<void>((resolve) => {
    resume = resolve;
  });
  running.add(pause);
  return () => {
    running.delete(pause);
    resume();
  };
}

export async function afterPauses(bundle: Bundle): Promise<void> {
  // A set's iterator also meets the pauses that are added meanwhile.
  for (const pause of pauses.get(bundle) ?? []) await pause;
}
