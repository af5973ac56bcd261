/** What the page has loaded and compiled from the user's work. */

import type { Bundle } from "../src/index.ts";
import type { Compiled } from "./constraint/build.ts";
import { Store } from "./store.ts";

/** An entry of the server's `/bundles/` listing. */
export interface Served {
  name: string;
  url: string;
  /** Changes with the bundle's content. */
  version: string;
  /** Why the latest repackaging failed. */
  error: string | null;
  /** The server was given the bundle, and not a model to package. */
  prepackaged: boolean;
  web_llm: { model_id: string; model: string; model_lib: string | null } | null;
  transformers: { model: string; dtypes: string[]; external_data: Record<string, number> } | null;
}

type Session = { served: Served | null; bundle: Bundle | null; compiled: Compiled | null };

export const session = new Store<Session>({ served: null, bundle: null, compiled: null });
