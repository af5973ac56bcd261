import { readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Bundle, compile, loadBundle, WebConstrainError } from "../../src/index.ts";
import { bundleFiles, bundleOf, decoded, TOY_TOKENS, withContent } from "../support/bundles.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";

const toy = bundleFiles({ tokens: TOY_TOKENS });
let respond: (url: URL, response: ServerResponse) => void;
let origin: string;
const server = createServer((request, response) => respond(new URL(request.url, origin), response));

beforeAll(async () => {
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => {
  server.closeAllConnections();
  server.close();
});

function host({
  manifest = toy.manifest,
  stored = toy.stored,
  manifestText = JSON.stringify(manifest),
  headers = {},
} = {}) {
  respond = (url, response) => {
    if (url.pathname === "/b/webconstrain.json") response.end(manifestText);
    else if (url.pathname === `/b/${manifest.payload.name}` && stored)
      response.writeHead(200, headers).end(stored);
    else response.writeHead(404).end("Not found");
  };
}

test.each(["/b", "/b/", "/b/webconstrain.json", "/b/?v=2"])("loads from %s", async (path) => {
  host();
  const bundle = await loadBundle(origin + path);
  expect(TOY_TOKENS.map((_, id) => Buffer.from(bundle.tokenBytes(id)))).toEqual(
    TOY_TOKENS.map((token) => Buffer.from(token)),
  );
  expect([bundle.vocabSize, bundle.stopTokenIds]).toEqual([TOY_TOKENS.length + 1, [TOY_TOKENS.length]]);
});

test.each([
  ["as it is", {}],
  ["labelled as gzip", { headers: { "Content-Encoding": "gzip" } }],
  ["compressed again", { stored: gzipSync(toy.stored), headers: { "Content-Encoding": "gzip" } }],
  [
    "with a manifest that an editor saved",
    { manifestText: `\ufeff${JSON.stringify(toy.manifest, null, 2).replaceAll("\n", "\r\n")}` },
  ],
])("loads, with progress, a payload served %s", async (_, hosting) => {
  host(hosting);
  const shares = [];
  await loadBundle(`${origin}/b`, { onProgress: ({ loaded, total }) => shares.push(loaded / total) });
  expect([shares[0], shares.at(-1)]).toEqual([0, 1]);
});

test("opens the first released format, from a path", async () => {
  const bundle = await loadBundle(
    fileURLToPath(new URL("../../../tests/packaging/format-1", import.meta.url)),
  );
  expect([
    bundle.vocabSize,
    bundle.stopTokenIds,
    bundle.controlTokens.get(2),
    [...bundle.tokenBytes(5)],
  ]).toEqual([512, [2], "<|im_end|>", [0x23]]);
});

const edited = (fields) => ({ manifestText: JSON.stringify({ ...toy.manifest, ...fields }) });
const bomb = { ...withContent(Buffer.alloc(2 ** 24), toy.manifest) };
bomb.manifest.payload.content_size = 100;

test.each([
  ["bundle-damaged", /truncated/, { stored: toy.stored.subarray(0, 500) }],
  ["bundle-damaged", /truncated/, { stored: Buffer.alloc(0) }],
  ["bundle-damaged", /altered/, { stored: toy.stored.map((byte, index) => (index === 99 ? ~byte : byte)) }],
  ["bundle-damaged", /altered/, { stored: Buffer.concat([toy.stored, Buffer.alloc(99_999)]) }],
  ["bundle-damaged", /size/, bomb],
  ["not-a-bundle", /HTML page/, { stored: Buffer.from("<!doctype html><title>Oops</title>") }],
  ["not-a-bundle", /HTML page/, { manifestText: "\n<html></html>" }],
  ["not-a-bundle", /Git LFS/, { stored: Buffer.from("version https://git-lfs.github.com/spec/v1\n") }],
  ["not-a-bundle", /format/, { manifestText: "null" }],
  ["bundle-fetch", /404. Check that the whole bundle is there.$/, { stored: null }],
  ["bundle-format", /newer.*Upgrade/, { manifestText: '{"format": 2}' }],
  ["bundle-damaged", /not valid JSON/, { manifestText: '{"format": 1, "mo' }],
  ["bundle-damaged", /payload.name/, edited({ payload: { ...toy.manifest.payload, name: "../other.bin" } })],
  ["bundle-damaged", /vocab_size/, edited({ vocab_size: 5000 })],
  ["bundle-damaged", /stop_token_ids/, edited({ stop_token_ids: [] })],
  [
    "bundle-damaged",
    /ordinary text/,
    edited({ stop_token_ids: [35], stop_tokens: [{ id: 35, text: "#", source: "" }] }),
  ],
])("fails with %s, saying %s", async (code, message, hosting) => {
  host(hosting);
  const error = await loadBundle(`${origin}/b`).catch((error) => error);
  expect(error).toBeInstanceOf(WebConstrainError);
  expect(error).toMatchObject({
    code,
    message: expect.stringMatching(message),
    path: expect.stringContaining(origin),
  });
});

test("a server that hangs up is not blamed on CORS", async () => {
  respond = (_url, response) => response.destroy();
  await expect(loadBundle(`${origin}/b`)).rejects.toThrow(/the server is running and can be reached.$/);
});

test("an abort ends a download that hangs", async () => {
  const controller = new AbortController();
  respond = (url, response) => {
    if (url.pathname.endsWith(".json")) response.end(JSON.stringify(toy.manifest));
    else response.write(toy.stored.subarray(0, 100));
  };
  const onProgress = ({ loaded }) => loaded > 0 && controller.abort();
  await expect(loadBundle(`${origin}/b`, { signal: controller.signal, onProgress })).rejects.toMatchObject({
    name: "AbortError",
  });
});

test.each([
  ["before it answers", () => {}],
  ["in the manifest", (_url, response) => response.write("{")],
  [
    "in the payload",
    (url, response) =>
      url.pathname.endsWith(".json") ? response.end(JSON.stringify(toy.manifest)) : response.write("\x1f"),
  ],
])("a host that stalls %s is given up on", async (_name, stalling) => {
  respond = stalling;
  await expect(loadBundle(`${origin}/b`, { stallMs: 100 })).rejects.toMatchObject({
    code: "bundle-fetch",
    message: expect.stringContaining("nothing arrived for 0.1 s"),
  });
});

test("a slow download is no stall, and nor is a busy thread", async () => {
  respond = async (url, response) => {
    if (url.pathname.endsWith(".json")) return response.end(JSON.stringify(toy.manifest));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
    for (let at = 0; at < 15; at++) {
      await new Promise((resume) => setTimeout(resume, 20));
      response.write(toy.stored.subarray(at, at + 1));
    }
    response.end(toy.stored.subarray(15));
  };
  expect((await loadBundle(`${origin}/b`, { stallMs: 200 })).vocabSize).toBe(toy.manifest.vocab_size);
});

const packaged = (path) => readFileSync(new URL(`../../../tests/packaging/${path}`, import.meta.url));
const HASH_CASES = JSON.parse(packaged("hash-cases.json"));

test.each(HASH_CASES)(
  "a pin takes only the bundle with the packager's hash: $name",
  async ({ fields, hash }) => {
    const manifest = { ...JSON.parse(packaged("format-1/webconstrain.json")), ...fields };
    host({ manifest, stored: packaged(`format-1/${manifest.payload.name}`) });
    expect((await loadBundle(`${origin}/b`, { hash })).vocabSize).toBe(512);
    host({ manifest, stored: null });
    const other = HASH_CASES.find((each) => each.hash !== hash).hash;
    await expect(loadBundle(`${origin}/b`, { hash: other })).rejects.toMatchObject({
      code: "bundle-changed",
      message: expect.stringContaining(hash),
    });
  },
);

test.each([{ sha256: "a" }, { hash: "" }, { hash: null }, { stallMs: 0 }])(
  "%j is refused",
  async (options) => {
    await expect(loadBundle(`${origin}/b`, options)).rejects.toMatchObject({ code: "invalid-option" });
  },
);

test("any list of tokens comes back as it went in", () => {
  const token = fc.array(fc.constantFrom(0, 1, 97, 255), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(token, { maxLength: 40 }), (tokens) => {
      const bundle = bundleOf({ tokens });
      expect(tokens.map((_, id) => [...bundle.tokenBytes(id)])).toEqual(tokens);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("mutated content is refused, or is a vocabulary that works", () => {
  const small = bundleFiles({ tokens: ["a", "ab", "abc", "ab", "b", "ba", "é", "", "cab"] });
  const edit = fc.tuple(fc.nat(small.content.length - 1), fc.oneof(fc.nat(5), fc.nat(255)));
  const outcomes = new Set();
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const content = Buffer.from(small.content);
      for (const [offset, byte] of edits) content[offset] = byte;
      let bundle: Bundle;
      try {
        bundle = decoded(small.manifest, content);
      } catch (error) {
        outcomes.add(error.code);
        return;
      }
      outcomes.add("loaded");
      expect(randomWalk(compile(bundle, { regex: ".*" }), seededRandom(1), { maxTokens: 6 }).done).toBe(true);
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect([...outcomes].sort()).toEqual(["bundle-damaged", "loaded"]);
});
