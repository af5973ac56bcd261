import { build } from "../../demo/constraint/build.ts";
import { changed, NEW_WORK, settingsOf } from "../../demo/workspace/work.ts";
import { realBundle } from "../support/bundles.ts";

export const smol = await realBundle("smollm2");

/** What the page makes of a text in a tab. Any value but a string is written as indented JSON. */
export function written(kind, source, options = {}, bundle = smol) {
  const text = typeof source === "string" ? source : JSON.stringify(source, null, 1);
  return build(settingsOf(changed(NEW_WORK, { kind, source: text, ...options })), bundle);
}
