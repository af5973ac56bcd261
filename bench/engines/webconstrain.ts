/** The built library, with its default options. */

import type * as Library from "../../web/src/index.ts";
import type { Engine } from "./engine.ts";

export const webconstrain: Engine =
  async ({ moduleUrl, bundleUrl, maxTokens }) =>
  async () => {
    const { compile, loadBundle }: typeof Library = await import(/* @vite-ignore */ moduleUrl);
    const bundle = await loadBundle(bundleUrl);
    return (schema) => {
      const grammar = compile(bundle, { schema });
      return { start: () => grammar.matcher({ maxTokens }) };
    };
  };
