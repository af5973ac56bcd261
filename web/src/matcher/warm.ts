/** Takes a bundle's one-time work off the path of its first answers. */

import { loadBundle as load } from "../bundle/load.ts";
import type { Bundle, LoadOptions } from "../types.ts";

/**
 * Works in slices of a few milliseconds, and matchers may run meanwhile. All calls for one bundle share one job. No
 * mask needs its code, so that is fetched apart, and a failure to fetch it costs only time.
 */
export async function warm(bundle: Bundle): Promise<void> {
  const rehearsal = await import("./rehearsal.ts").catch(() => undefined);
  await rehearsal?.rehearseInSlices(bundle);
}

/** `location` is the bundle's folder or its `webconstrain.json`: a URL, or in Node also a path. */
export async function loadBundle(location: string | URL, options?: LoadOptions): Promise<Bundle> {
  const bundle = await load(location, options);
  void warm(bundle);
  return bundle;
}
