/** Gets a bundle's files: over HTTP, or from the disk in Node. */

import { WebConstrainError } from "../errors.ts";

export type Bytes = Uint8Array<ArrayBuffer>;

interface NodeModules {
  fs: { promises: { readFile(url: URL, options: { signal?: AbortSignal | null }): Promise<Bytes> } };
  url: { pathToFileURL(path: string): URL };
}

/** Asked of the process rather than imported, so that bundlers have nothing to resolve. */
function nodeModule<Name extends keyof NodeModules>(name: Name): NodeModules[Name] | undefined {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: Name): NodeModules[Name] } };
  return process?.getBuiltinModule?.(name);
}

export function resolveUrl(location: string | URL): URL {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href;
  try {
    if (typeof location !== "string" && !(location instanceof URL)) throw new TypeError("Not a URL");
    const isPath = base === undefined && !/^[a-z][a-z\d+.-]+:/i.test(String(location));
    return (isPath && nodeModule("url")?.pathToFileURL(String(location))) || new URL(location, base);
  } catch (cause) {
    const message = `loadBundle needs the URL of a bundle's folder or of its webconstrain.json, and was given ${String(location)}.`;
    throw new WebConstrainError("invalid-argument", message, "", { cause });
  }
}

/** Reads at most one chunk past `limit`, which is how the caller can tell that there was more. */
export async function readUpTo(
  stream: ReadableStream<Bytes>,
  limit: number,
  onChunk?: (loaded: number, first: Bytes) => void,
): Promise<Bytes> {
  const reader = stream.getReader();
  const chunks: Bytes[] = [];
  let loaded = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    chunks.push(read.value);
    loaded += read.value.length;
    if (loaded > limit) {
      await reader.cancel();
      break;
    }
    onChunk?.(loaded, chunks[0]);
  }
  const bytes = new Uint8Array(loaded);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** Counts a timer's ticks and not the clock, so that a busy thread or a sleeping laptop is not taken for a stall. */
function watchForStall(stallMs: number, signal?: AbortSignal | null) {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  signal?.addEventListener("abort", abort);
  const tickMs = Math.min(stallMs / 10, 1000);
  let quietMs = 0;
  const timer = setInterval(() => {
    quietMs += tickMs;
    if (quietMs >= stallMs) controller.abort(new Error(`nothing arrived for ${stallMs / 1000} s`));
  }, tickMs);
  const heard = () => {
    quietMs = 0;
  };
  const end = () => {
    clearInterval(timer);
    signal?.removeEventListener("abort", abort);
  };
  return { signal: controller.signal, heard, end };
}

/** A page is told the same of a server that is down as of one that forbids it. */
function adviceOn(url: URL, isUnreached: boolean, isStalled: boolean): string {
  if (isStalled) return "Check the connection, and try again.";
  if (!isUnreached) return "Check that the whole bundle is there.";
  const isForeign = globalThis.location && globalThis.location.origin !== url.origin;
  return `Check that the server is running and can be reached${isForeign ? ", and that it allows CORS" : ""}.`;
}

export async function download(
  url: URL,
  { stallMs, signal, cache }: RequestInit & { stallMs: number },
  limit: number,
  onChunk?: (loaded: number, first: Bytes) => void,
): Promise<Bytes> {
  const stall = watchForStall(stallMs, signal);
  const init = { cache, signal: stall.signal };
  const onBytes = (loaded: number, first: Bytes) => {
    stall.heard();
    onChunk?.(loaded, first);
  };
  let bytes: Bytes;
  try {
    const fs = url.protocol === "file:" ? nodeModule("fs") : undefined;
    const response = fs ? new Response(await fs.promises.readFile(url, init)) : await fetch(url, init);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    stall.heard();
    bytes = response.body ? await readUpTo(response.body, limit, onBytes) : new Uint8Array();
  } catch (cause) {
    // As with fetch, an abort rejects with the signal's own reason.
    signal?.throwIfAborted();
    const advice = adviceOn(url, cause instanceof TypeError, stall.signal.aborted);
    const message = `Could not fetch ${url}: ${(stall.signal.reason ?? cause).message}. ${advice}`;
    throw new WebConstrainError("bundle-fetch", message, url.href, { cause });
  } finally {
    stall.end();
  }
  const start = new TextDecoder().decode(bytes.subarray(0, 200));
  if (/^\s*</.test(start)) {
    const message = `${url} is an HTML page, not a bundle's file: hosts send one for a missing file, an error or a login. Check the URL, and that the whole bundle was uploaded.`;
    throw new WebConstrainError("not-a-bundle", message, url.href);
  }
  if (start.startsWith("version https://git-lfs")) {
    const message = `${url} is a Git LFS pointer, not the file itself. Run "git lfs pull" before publishing the bundle.`;
    throw new WebConstrainError("not-a-bundle", message, url.href);
  }
  return bytes;
}
