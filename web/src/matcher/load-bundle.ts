/** Loads a bundle, and starts on the one piece of work that its first answer would otherwise wait for. */

import { fetchBundle } from "../bundle/load.ts";
import type { Bundle, LoadOptions } from "../types.ts";
import { indexTokens } from "./bundle-tables.ts";

/** `location` is the bundle's folder or its `webconstrain.json`: a URL, or in Node also a path. */
export async function loadBundle(location: string | URL, options?: LoadOptions): Promise<Bundle> {
  const bundle = await fetchBundle(location, options);
  void indexTokens(bundle);
  return bundle;
}
