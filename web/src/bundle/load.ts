/** Loads a bundle, and trusts none of it before its hash and structure are checked. */

import { WebConstrainError } from "../errors.ts";
import type { Bundle, LoadOptions, Manifest } from "../types.ts";
import { type Bytes, download, readUpTo, resolveUrl } from "./download.ts";
import { bundleHash, sha256 } from "./hash.ts";
import { parseManifest } from "./manifest.ts";
import { damaged, decodePayload } from "./payload.ts";
import { inSlices, nextTask } from "./slices.ts";

const MAX_MANIFEST_BYTES = 2 ** 20;
const UNZIP_BYTES = 2 ** 17;
const STALL_MS = 30_000;

export async function fetchBundle(location: string | URL, options: LoadOptions = {}): Promise<Bundle> {
  checkOptions(options);
  const { signal, onProgress, hash, stallMs = STALL_MS } = options;
  const manifestUrl = resolveUrl(location);
  if (!manifestUrl.pathname.endsWith(".json")) {
    manifestUrl.pathname = manifestUrl.pathname.replace(/\/?$/, "/webconstrain.json");
  }
  if (!globalThis.crypto?.subtle) {
    const message = "A bundle's hash cannot be checked on this page. Open it over https, or on localhost.";
    throw new WebConstrainError("insecure-context", message, manifestUrl.href);
  }
  // A stale manifest would name a payload that repackaging has replaced.
  const manifestBytes = await download(
    manifestUrl,
    { signal, stallMs, cache: "no-cache" },
    MAX_MANIFEST_BYTES,
  );
  if (manifestBytes.length > MAX_MANIFEST_BYTES) throw damaged(manifestUrl.href, "it is larger than 1 MiB");
  const manifest = parseManifest(new TextDecoder().decode(manifestBytes), manifestUrl.href);
  const found = hash && (await bundleHash(manifest));
  if (found !== hash) {
    const message = `The bundle at ${manifestUrl} has the hash ${found}, but this page was built for ${hash}. Reload the page if it is out of date. If you changed the bundle, update the hash in your code.`;
    throw new WebConstrainError("bundle-changed", message, manifestUrl.href);
  }

  const { name, size, content_size: contentSize } = manifest.payload;
  const url = new URL(name + manifestUrl.search, manifestUrl);
  onProgress?.({ loaded: 0, total: size });
  const received = await download(url, { signal, stallMs }, Math.max(size, contentSize), (loaded, first) => {
    const share = Math.min(loaded / (isGzip(first) ? size : contentSize), 1);
    onProgress?.({ loaded: Math.round(share * size), total: size });
  });
  const content = await verifiedContent(received, manifest.payload, url.href);
  return inSlices(decodePayload(manifest, content, url.href), signal);
}

/** A misspelt `hash` must not leave the bundle unpinned. */
function checkOptions({ signal, onProgress, hash, stallMs, ...others }: LoadOptions): void {
  const refuse = (message: string) => {
    throw new WebConstrainError("invalid-option", message);
  };
  for (const name of Object.keys(others))
    refuse(`loadBundle has no option "${name}". Its options are hash, stallMs, signal and onProgress.`);
  if (hash !== undefined && !/^[0-9a-f]{64}$/.test(hash))
    refuse('hash must be the 64 hex digits that "webconstrain package" and "inspect" print.');
  if (stallMs !== undefined && !(stallMs > 0)) refuse("stallMs must be a number of milliseconds above 0.");
}

/** A host that labels the payload `Content-Encoding: gzip` has the browser unzip it on the way. */
const isGzip = (bytes: Bytes) => bytes[0] === 0x1f;

async function verifiedContent(received: Bytes, payload: Manifest["payload"], url: string): Promise<Bytes> {
  const verify = async (bytes: Bytes, prefix: "" | "content_") => {
    const size = payload[`${prefix}size`];
    if (bytes.length < size) {
      throw damaged(
        url,
        `it is truncated, at ${bytes.length} bytes where the manifest's payload.${prefix}size is ${size}`,
      );
    }
    if (bytes.length > size)
      throw damaged(url, `it was altered, as it is longer than the manifest's payload.${prefix}size`);
    if ((await sha256(bytes)) !== payload[`${prefix}sha256`]) {
      throw damaged(url, `it was altered, as its SHA-256 hash is not the manifest's payload.${prefix}sha256`);
    }
    return bytes;
  };
  if (received[0] === "W".charCodeAt(0)) return verify(received, "content_");
  // Unzipping runs beside the hashing, but its result is not looked at unless the hash is right.
  const [content] = await Promise.all([unzip(received, payload.content_size), verify(received, "")]);
  if (!content) throw damaged(url, "it is not a gzip file");
  return verify(content, "content_");
}

function unzip(stored: Bytes, limit: number): Promise<Bytes | null> {
  const { readable, writable } = new DecompressionStream("gzip");
  // A browser unzips each chunk at once, on this thread.
  const feed = async (writer: WritableStreamDefaultWriter<BufferSource>) => {
    for (let at = 0; at < stored.length; at += UNZIP_BYTES) {
      await writer.write(stored.subarray(at, at + UNZIP_BYTES));
      await nextTask();
    }
    await writer.close();
  };
  feed(writable.getWriter()).catch(() => {}); // a fault shows on the reading side too
  return readUpTo(readable, limit).catch(() => null);
}
