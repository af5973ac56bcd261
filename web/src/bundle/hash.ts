/** A bundle's hash, as docs/bundle-format.md defines it. The Python package computes the same one. */

import type { Manifest } from "../types.ts";

export async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const pairs = (texts: Record<string, string>) => Object.entries(texts).sort(([a], [b]) => (a < b ? -1 : 1));

export function bundleHash(manifest: Manifest): Promise<string> {
  const { template, chat_template: jinja } = manifest;
  const facts = [
    manifest.payload.content_sha256,
    manifest.strips_leading_space,
    manifest.stop_token_ids,
    template && [template.tool_format, template.reasoning?.begin, template.reasoning?.end],
    jinja && [pairs(jinja.templates), pairs(jinja.special_tokens)],
  ];
  return sha256(new TextEncoder().encode(JSON.stringify(facts)));
}
