/** Checks `webconstrain.json`, as far as the runtime relies on it. */

import { WebConstrainError } from "../errors.ts";
import type { Manifest } from "../types.ts";
import { damaged } from "./payload.ts";

export const FORMAT = 1;
export const MAX_VOCAB_SIZE = 2 ** 21;
const MAX_PAYLOAD_BYTES = 64 * 2 ** 20;

const isInteger = (value: unknown, min: number, max: number) =>
  Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
const matches = (value: unknown, pattern: RegExp) => typeof value === "string" && pattern.test(value);

export function parseManifest(text: string, url: string): Manifest {
  let manifest: Manifest;
  try {
    manifest = JSON.parse(text);
  } catch (error) {
    throw damaged(url, `it is not valid JSON (${(error as Error).message})`, error);
  }
  if (!isInteger(manifest?.format, 1, Infinity)) {
    const message = `${url} has no "format" number, so it is not a bundle's manifest. Give the URL of a folder that "webconstrain package" wrote.`;
    throw new WebConstrainError("not-a-bundle", message, url);
  }
  if (manifest.format > FORMAT) {
    const message = `${url} has bundle format ${manifest.format}, which is newer than this runtime's ${FORMAT}. Upgrade the webconstrain npm package.`;
    throw new WebConstrainError("bundle-format", message, url);
  }
  const { vocab_size: size, stop_token_ids: stops, payload } = manifest;
  const soundFields = {
    model: typeof manifest.model === "string",
    vocab_size: isInteger(size, 1, MAX_VOCAB_SIZE),
    strips_leading_space: typeof manifest.strips_leading_space === "boolean",
    stop_token_ids:
      Array.isArray(stops) && stops.length > 0 && stops.every((id) => isInteger(id, 0, size - 1)),
    // A bare file name: a manifest must not send the loader elsewhere.
    "payload.name": matches(payload?.name, /^\w[\w.-]*$/),
    "payload.size": isInteger(payload?.size, 1, MAX_PAYLOAD_BYTES),
    "payload.sha256": matches(payload?.sha256, /^[0-9a-f]{64}$/),
    "payload.content_size": isInteger(payload?.content_size, 1, MAX_PAYLOAD_BYTES),
    "payload.content_sha256": matches(payload?.content_sha256, /^[0-9a-f]{64}$/),
  };
  for (const [field, isSound] of Object.entries(soundFields)) {
    if (!isSound) throw damaged(url, `its ${field} is missing or not valid`);
  }
  return manifest;
}
