/** Reads a payload's content, whose layout is in docs/bundle-format.md, into a bundle. */

import { WebConstrainError } from "../errors.ts";
import type { Bundle, Manifest } from "../types.ts";
import type { Work } from "./slices.ts";
import { ROOT, TokenTrie } from "./token-trie.ts";

const MAGIC = 0x42564357; // "WCVB"
const HEADER_BYTES = 20;

export class LoadedBundle implements Bundle {
  readonly vocabSize: number;
  readonly stopTokenIds: readonly number[];

  constructor(
    readonly manifest: Manifest,
    readonly trie: TokenTrie,
    readonly controlTokens: ReadonlyMap<number, string>,
  ) {
    this.vocabSize = manifest.vocab_size;
    this.stopTokenIds = Object.freeze([...manifest.stop_token_ids]);
  }

  tokenBytes(id: number): Uint8Array {
    const { nodeOf, parent, byte } = this.trie;
    if (typeof id !== "number" || nodeOf[id] === undefined) {
      const message = `Token ids are integers from 0 to ${this.vocabSize - 1}, and ${String(id)} is not one.`;
      throw new WebConstrainError("invalid-argument", message);
    }
    const bytes: number[] = [];
    for (let node = nodeOf[id]; node !== ROOT; node = parent[node]) bytes.push(byte[node]);
    return new Uint8Array(bytes.reverse());
  }
}

export function damaged(url: string, fault: string, cause?: unknown): WebConstrainError {
  const message = `${url} is damaged: ${fault}. Upload the whole bundle again, or package the model again.`;
  return new WebConstrainError("bundle-damaged", message, url, { cause });
}

export function* decodePayload(manifest: Manifest, content: Uint8Array, url: string): Work<LoadedBundle> {
  try {
    return yield* decode(manifest, content);
  } catch (error) {
    throw damaged(url, (error as Error).message, error);
  }
}

function* decode(manifest: Manifest, content: Uint8Array): Work<LoadedBundle> {
  if (content.length < HEADER_BYTES) throw new Error("it has no header");
  const header = new DataView(content.buffer, content.byteOffset, HEADER_BYTES);
  const [magic, vocabSize, count, suffixSize, namesSize] = [0, 4, 8, 12, 16].map((offset) =>
    header.getUint32(offset, true),
  );
  if (magic !== MAGIC || content.length !== HEADER_BYTES + 7 * count + suffixSize + namesSize) {
    throw new Error("its header does not describe its content");
  }
  if (vocabSize !== manifest.vocab_size) {
    throw new Error(`it has ${vocabSize} ids, and the manifest's vocab_size is ${manifest.vocab_size}`);
  }
  let offset = HEADER_BYTES;
  const take = (size: number) => {
    offset += size;
    return content.subarray(offset - size, offset);
  };
  const trie = yield* TokenTrie.build({
    vocabSize,
    count,
    sharedLengths: take(2 * count),
    suffixLengths: take(2 * count),
    ids: take(3 * count),
    suffixes: take(suffixSize),
  });
  const controlTokens = new Map<number, string>(JSON.parse(new TextDecoder().decode(take(namesSize))));
  for (const [id, name] of controlTokens) {
    if (typeof id !== "number" || trie.nodeOf[id] !== ROOT || typeof name !== "string") {
      throw new Error("a control token is out of range or has text");
    }
  }
  for (const { id, text } of manifest.stop_tokens) {
    if (trie.nodeOf[id] !== ROOT)
      throw new Error(`the manifest's stop token ${id} is ordinary text in it, or past its end`);
    if (controlTokens.get(id) !== text)
      throw new Error(`its token ${id} is not what the manifest's stop_tokens say`);
  }
  return new LoadedBundle(manifest, trie, controlTokens);
}
