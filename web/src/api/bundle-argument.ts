/** Tells a bundle from the other things that an app may pass in its place. */

import type { Bundle } from "../types.ts";

export function isBundle(value: unknown): value is Bundle {
  return typeof (value as Bundle | undefined)?.tokenBytes === "function";
}
