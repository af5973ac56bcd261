import { loadBundle, WebConstrainError } from "webconstrain";

/** The digest of tests/support/tokenizers.json: SHA-256 of each id's bytes in hex, joined by newlines. */
export async function describeBundle(url) {
  const progress = [];
  const bundle = await loadBundle(url, { onProgress: ({ loaded, total }) => progress.push(loaded / total) });
  const lines = Array.from({ length: bundle.vocabSize }, (_, id) => hex(bundle.tokenBytes(id)));
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(lines.join("\n")));
  const { vocabSize, stopTokenIds } = bundle;
  return { sha256: hex(new Uint8Array(digest)), vocabSize, stopTokenIds, progress };
}

export function loadingError(url) {
  return loadBundle(url).then(
    () => ({ isOurs: false }),
    (error) => ({ isOurs: error instanceof WebConstrainError, message: error.message, path: error.path }),
  );
}

function hex(bytes) {
  return bytes.reduce((text, byte) => text + byte.toString(16).padStart(2, "0"), "");
}
