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

/** Waits for the pauses that hold now, and says whether there were any. */
export async function waitedForPauses(bundle: Bundle): Promise<boolean> {
  return (await Promise.all(pauses.get(bundle) ?? [])).length > 0;
}
