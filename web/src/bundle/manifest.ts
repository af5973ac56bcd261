/** Checks `webconstrain.json` by the same rules as the Python package. The two share their test cases. */

import { WebConstrainError } from "../errors.ts";
import type { Manifest } from "../types.ts";
import { damaged } from "./payload.ts";

export const FORMAT = 1;
export const MAX_VOCAB_SIZE = 2 ** 21;
const MAX_PAYLOAD_BYTES = 64 * 2 ** 20;

/** A test of a value, or what is expected of each field of an object. */
type Expected = ((value: unknown) => boolean) | { [field: string]: Expected };

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const text = (value: unknown) => typeof value === "string";
const matching = (pattern: RegExp) => (value: unknown) => text(value) && pattern.test(value);
const integer = (min: number, max: number) => (value: unknown) =>
  Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
const listOf = (item: Expected) => (value: unknown) =>
  Array.isArray(value) && value.every((each) => fits(each, item));
const either = (others: unknown[], expected: Expected) => (value: unknown) =>
  others.includes(value) || fits(value, expected);
const fits = (value: unknown, expected: Expected) => misfit(value, expected, "") === undefined;

const texts = (value: unknown) => isObject(value) && Object.values(value).every(text);
const findings = listOf({ code: text, message: text });
const tokenId = integer(0, MAX_VOCAB_SIZE - 1);
const size = integer(1, MAX_PAYLOAD_BYTES);
const hash = matching(/^[0-9a-f]{64}$/);

const MANIFEST: Expected = {
  model: text,
  revision: either([null, undefined], text),
  vocab_size: integer(1, MAX_VOCAB_SIZE),
  vocab_type: text,
  strips_leading_space: (value) => typeof value === "boolean",
  stop_token_ids: (value) => listOf(tokenId)(value) && (value as number[]).length > 0,
  stop_tokens: listOf({ id: tokenId, text, source: text }),
  sources: texts,
  template: either([null], {
    name: text,
    family: text,
    tool_format: text,
    reasoning: either([null], { begin: text, end: text }),
  }),
  chat_template: either([null, undefined], { templates: texts, special_tokens: texts }),
  warnings: findings,
  notes: either([undefined], findings),
  // A bare file name: a manifest must not send the loader elsewhere.
  payload: { name: matching(/^\w[\w.-]*$/), size, sha256: hash, content_size: size, content_sha256: hash },
};

/** The path of the first field that does not fit. */
function misfit(value: unknown, expected: Expected, path: string): string | undefined {
  if (typeof expected === "function") return expected(value) ? undefined : path;
  if (!isObject(value)) return path;
  return Object.entries(expected)
    .map(([field, inner]) => misfit(value[field], inner, path ? `${path}.${field}` : field))
    .find(Boolean);
}

export function parseManifest(json: string, url: string): Manifest {
  let manifest: Manifest;
  try {
    manifest = JSON.parse(json);
  } catch (error) {
    throw damaged(url, `it is not valid JSON (${(error as Error).message})`, error);
  }
  if (!integer(1, Infinity)(manifest?.format)) {
    const message = `${url} has no "format" number, so it is not a bundle's manifest. Give the URL of a folder that "webconstrain package" wrote.`;
    throw new WebConstrainError("not-a-bundle", message, url);
  }
  if (manifest.format > FORMAT) {
    const message = `${url} has bundle format ${manifest.format}, which is newer than this runtime's ${FORMAT}. Upgrade the webconstrain npm package.`;
    throw new WebConstrainError("bundle-format", message, url);
  }
  const field = misfit(manifest, MANIFEST, "");
  if (field) throw damaged(url, `its ${field} is missing or not valid`);
  const sorted = (ids: number[]) => `${[...new Set(ids)].sort()}`;
  if (sorted(manifest.stop_token_ids) !== sorted(manifest.stop_tokens.map(({ id }) => id))) {
    throw damaged(url, "its stop_token_ids and its stop_tokens name different tokens");
  }
  return manifest;
}
