/** Bytes in the browser's Cache API, by the tokens that they were computed from. A failure costs only time. */

import { sha256 } from "../../bundle/hash.ts";

const CACHE_NAME = "webconstrain-prompts";
/** The Cache API wants an address. Nothing is ever fetched from it. */
const ORIGIN = "https://webconstrain.invalid";
const DIGEST = "x-digest";

export class PromptStore {
  /** `weights` tells one model's entries from all others'. `maxBytes` bounds those of all models together. */
  constructor(
    private readonly weights: string,
    private readonly maxBytes: number,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  async has(tokens: readonly number[], size: number): Promise<boolean> {
    const found = await this.#using(tokens, size, (cache, url) => cache.match(url));
    return found !== undefined;
  }

  /** Undefined unless the entry is just as it was written. */
  read(tokens: readonly number[], size: number): Promise<ArrayBuffer | undefined> {
    return this.#using(tokens, size, async (cache, url) => {
      const response = await cache.match(url);
      const bytes = await response?.arrayBuffer();
      return bytes && response?.headers.get(DIGEST) === (await seal(url, bytes)) ? bytes : undefined;
    });
  }

  /** The oldest entries make room. */
  async write(tokens: readonly number[], size: number, bytesOf: () => Promise<ArrayBuffer>): Promise<void> {
    if (size > this.maxBytes) return this.onFailure("one of them takes more room than promptCacheBytes");
    await this.#using(tokens, size, async (cache, url) => {
      let total = size;
      for (const entry of (await cache.keys()).filter((each) => each.url !== url).reverse()) {
        total += Number(new URL(entry.url).searchParams.get("bytes"));
        if (total > this.maxBytes) await cache.delete(entry);
      }
      const bytes = await bytesOf();
      await cache.put(url, new Response(bytes, { headers: { [DIGEST]: await seal(url, bytes) } }));
    });
  }

  async #using<Result>(
    tokens: readonly number[],
    size: number,
    work: (cache: Cache, url: string) => Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      const key = await hashOfText(`${this.weights} ${tokens}`);
      return await work(await caches.open(CACHE_NAME), `${ORIGIN}/${key}?bytes=${size}`);
    } catch (error) {
      this.onFailure(error);
      return undefined;
    }
  }
}

/** Ties the bytes to their address, so that one entry cannot pass for another. */
const seal = async (url: string, bytes: ArrayBuffer) =>
  hashOfText(url + (await sha256(new Uint8Array(bytes))));

const hashOfText = (text: string) => sha256(new TextEncoder().encode(text));
