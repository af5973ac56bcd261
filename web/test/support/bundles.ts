import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { fetchBundle } from "../../src/bundle/load.ts";
import { decodePayload } from "../../src/bundle/payload.ts";
import type { Bundle } from "../../src/types.ts";

const loaded = new Map<string, Promise<Bundle>>();

/** A bundle that `python -m tests.support.bundles NAME` wrote. Its tokens are not yet indexed. */
export function realBundle(name: string): Promise<Bundle> {
  if (!loaded.has(name))
    loaded.set(name, fetchBundle(new URL(`../../../.cache/bundles/${name}`, import.meta.url)));
  return loaded.get(name) as Promise<Bundle>;
}

export interface VocabularySpec {
  /** Texts or bytes, with ids from 0. */
  tokens: (string | number[])[];
  /** Names, with the ids after the tokens. */
  controls?: string[];
  /** Names among `controls`; the first by default. */
  stops?: string[];
  stripsLeadingSpace?: boolean;
}

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** The files of a bundle, written from the documented format and not by the packager. */
export function bundleFiles({
  tokens,
  controls = ["<eos>"],
  stops = [controls[0]],
  stripsLeadingSpace = false,
}: VocabularySpec) {
  const entries = tokens
    .map((token, id) => ({ id, bytes: Buffer.from(token as string) }))
    .filter(({ bytes }) => bytes.length > 0)
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes) || a.id - b.id);
  const shared = entries.map(({ bytes }, index) => {
    const previous = entries[index - 1]?.bytes ?? [];
    let length = 0;
    while (length < bytes.length && bytes[length] === previous[length]) length++;
    return length;
  });
  const suffixes = entries.map(({ bytes }, index) => bytes.subarray(shared[index]));
  const planes = (values, width) =>
    Array.from({ length: width }, (_, plane) => Buffer.from(values.map((value) => value >> (8 * plane))));
  const names = Buffer.from(JSON.stringify(controls.map((name, index) => [tokens.length + index, name])));
  const vocabSize = tokens.length + controls.length;
  const suffixBytes = Buffer.concat(suffixes);
  const content = Buffer.concat([
    Buffer.from("WCVB"),
    Buffer.from(Uint32Array.of(vocabSize, entries.length, suffixBytes.length, names.length).buffer),
    ...planes(shared, 2),
    ...planes(
      suffixes.map((suffix) => suffix.length),
      2,
    ),
    ...planes(
      entries.map(({ id }) => id),
      3,
    ),
    suffixBytes,
    names,
  ]);
  const stopIds = stops.map((name) => tokens.length + controls.indexOf(name));
  return withContent(content, {
    format: 1,
    model: "toy",
    vocab_size: vocabSize,
    vocab_type: "byte_level",
    strips_leading_space: stripsLeadingSpace,
    stop_token_ids: stopIds,
    stop_tokens: stops.map((text, index) => ({ id: stopIds[index], text, source: "test" })),
    sources: {},
    template: null,
    warnings: [],
  });
}

/** Files whose hashes are right, whatever the content. */
export function withContent(content: Buffer, fields) {
  const stored = gzipSync(content);
  const payload = {
    name: `vocab-${sha256(stored).slice(0, 16)}.bin`,
    sha256: sha256(stored),
    size: stored.length,
    content_sha256: sha256(content),
    content_size: content.length,
  };
  return { manifest: { ...fields, payload }, content, stored };
}

export function bundleOf(spec: VocabularySpec): Bundle {
  const { manifest, content } = bundleFiles(spec);
  return decoded(manifest, content);
}

export function decoded(manifest, content: Uint8Array): Bundle {
  const work = decodePayload(manifest, content, "toy");
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

export const BYTES = Array.from({ length: 256 }, (_, byte) => [byte]);

/** Token n is byte n, and 256 stops. */
export const byteBundle = () => bundleOf({ tokens: BYTES });

/** Tokens that cross the borders of lexemes and characters, as real ones do. */
export const TOY_TOKENS = [
  ...BYTES,
  ...'{" ": ":" ", "," "} "}, "] [" [[ ]] ], }, }} {} [] "" ":[ ":{" ":"", ":1, },{" ,"a ,"a": "a" "a", a" a": a", b": 0, 1, 1] 1,1 1,2 0} ,1 ,-'.split(
    " ",
  ),
  ...'true false null tr ue ull 00 10 12 123 .5 0. e+ -1 aa ab abc ba bb id name me the Name A1 a-b a_b x.y @a :// \\n \\" \\u \\u00 \\\\ é éé aé 中 中文 😀 <a> </ ><'.split(
    " ",
  ),
  ...[
    "  ",
    "    ",
    "\n\n",
    "\n  ",
    ' "',
    " {",
    " [",
    " a",
    " the",
    " 1",
    ",\n",
    '": "',
    '", "',
    "a b",
    "a\n",
    "\u00a0",
    "a\u2028",
    "a",
    "",
  ],
  [0xe4, 0xb8],
  [0xad, 0xe6],
  [0x61, 0xf0, 0x9f],
  [0x98, 0x80, 0x22],
  [0xc0, 0x80],
  [0xe0, 0x80, 0x80],
  [0xed, 0xa0, 0x80],
];

export const toyBundle = () =>
  bundleOf({
    tokens: TOY_TOKENS,
    controls: ["<eos>", "<call>", "</call>", "<eom>"],
    stops: ["<eos>", "<eom>"],
  });
