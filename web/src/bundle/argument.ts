/** Tells a bundle from the other things that an app may pass in its place. */

import { WebConstrainError } from "../errors.ts";
import type { Bundle } from "../types.ts";
import { LoadedBundle } from "./payload.ts";

export const isBundle = (value: unknown): value is Bundle => value instanceof LoadedBundle;

export function requireBundle(value: unknown): asserts value is LoadedBundle {
  if (isBundle(value)) return;
  throw new WebConstrainError(
    "invalid-argument",
    "This is not a bundle. Pass the result of `await loadBundle(url)`.",
  );
}
