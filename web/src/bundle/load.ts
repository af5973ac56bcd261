/** Loads a bundle, and trusts none of it before its hash and structure are checked. */

import { WebConstrainError } from "../errors.ts";
import type { Bundle, LoadOptions, Manifest } from "../types.ts";
import { type Bytes, download, readUpTo, resolveUrl } from "./download.ts";
import { parseManifest } from "./manifest.ts";
import { damaged, decodePayload } from "./payload.ts";

const MAX_MANIFEST_BYTES = 2 ** 20;

/** `location` is the bundle's folder or its `webconstrain.json`: a URL, or in Node also a path. */
export async function loadBundle(location: string | URL, options: LoadOptions = {}): Promise<Bundle> {
  const { signal, onProgress } = options;
  const manifestUrl = resolveUrl(location);
  if (!manifestUrl.pathname.endsWith(".json")) {
    manifestUrl.pathname = manifestUrl.pathname.replace(/\/?$/, "/webconstrain.json");
  }
  if (!globalThis.crypto?.subtle) {
    const message = "A bundle's hash cannot be checked on this page. Open it over https, or on localhost.";
    throw new WebConstrainError("insecure-context", message, manifestUrl.href);
  }
  // A stale manifest would name a payload that repackaging has replaced.
  const manifestBytes = await download(manifestUrl, { signal, cache: "no-cache" }, MAX_MANIFEST_BYTES);
  if (manifestBytes.length > MAX_MANIFEST_BYTES) throw damaged(manifestUrl.href, "it is larger than 1 MiB");
  const manifest = parseManifest(new TextDecoder().decode(manifestBytes), manifestUrl.href);

  const { name, size, content_size: contentSize } = manifest.payload;
  const url = new URL(name + manifestUrl.search, manifestUrl);
  onProgress?.({ loaded: 0, total: size });
  const received = await download(url, { signal }, Math.max(size, contentSize), (loaded, first) => {
    const share = Math.min(loaded / (isGzip(first) ? size : contentSize), 1);
    onProgress?.({ loaded: Math.round(share * size), total: size });
  });
  const content = await verifiedContent(received, manifest.payload, url.href);
  signal?.throwIfAborted();
  return decodePayload(manifest, content, url.href);
}

/** A host that labels the payload `Content-Encoding: gzip` has the browser unzip it on the way. */
const isGzip = (bytes: Bytes) => bytes[0] === 0x1f;

async function verifiedContent(received: Bytes, payload: Manifest["payload"], url: string): Promise<Bytes> {
  const isContent = received[0] === "W".charCodeAt(0);
  const [size, sha256] = isContent
    ? [payload.content_size, payload.content_sha256]
    : [payload.size, payload.sha256];
  if (received.length < size) throw damaged(url, `it is truncated, at ${received.length} of ${size} bytes`);
  // Unzipping runs beside the hashing, but its result is not looked at unless the hash is right.
  const unzipping = isContent ? received : unzip(received, payload.content_size);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", received));
  if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== sha256) {
    throw damaged(url, "it was altered, as its SHA-256 hash is not the manifest's");
  }
  const content = await unzipping;
  if (!content) throw damaged(url, "it is not a gzip file");
  if (content.length !== payload.content_size) throw damaged(url, "its content is not the manifest's size");
  return content;
}

function unzip(stored: Bytes, limit: number): Promise<Bytes | null> {
  const { readable, writable } = new DecompressionStream("gzip");
  const writer = writable.getWriter();
  // A fault shows on the reading side too.
  Promise.allSettled([writer.write(stored), writer.close()]);
  return readUpTo(readable, limit).catch(() => null);
}
