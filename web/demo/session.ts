/** What the page has loaded and compiled from the settings. */

import type { Bundle, Grammar } from "../src/index.ts";
import { Store } from "./store.ts";

/** An entry of the server's `/bundles/` listing. */
export interface Served {
  name: string;
  url: string;
  /** Changes with the bundle's content. */
  version: string;
  /** Why the latest repackaging failed. */
  error: string | null;
  web_llm: { model_id: string; model: string; model_lib: string | null } | null;
}

export const session = new Store<{ served: Served | null; bundle: Bundle | null; grammar: Grammar | null }>({
  served: null,
  bundle: null,
  grammar: null,
});
