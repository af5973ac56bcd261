/** The built core is small, and the built entries work together. */

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { afterAll, beforeAll, expect, test } from "vitest";
import config from "../vite.config.ts";
import { OWN, tool, USER } from "./chat/support.ts";
import { bundleFiles, TOY_TOKENS } from "./support/bundles.ts";
import { randomWalk, seededRandom } from "./support/walks.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "webconstrain-"));
const built = (entry) => import(pathToFileURL(join(folder, `${entry}.js`)).href);

beforeAll(() => build({ root, logLevel: "error", build: { outDir: folder, emptyOutDir: false } }), 120_000);

afterAll(() => rmSync(folder, { recursive: true }));

test("the core entry is under 80 kB gzipped", () => {
  const files = new Set(["index.js"]);
  let size = 0;
  for (const file of files) {
    const code = readFileSync(join(folder, file), "utf8");
    for (const [, chunk] of code.matchAll(/(?:from|import)\s*["'`]\.\/([\w.-]+)/g)) files.add(chunk);
    size += gzipSync(code, { level: 9 }).length;
  }
  expect(files.size).toBeGreaterThan(1);
  expect(size).toBeLessThan(80_000);
});

test.each([
  // Service workers forbid it, Vite 6 and 7 cannot build a worker that has it, and its file is missing offline.
  ["an import()", /\bimport\s*\(/],
  // Chromium refuses an extension whose content script has one.
  ["a noncharacter", /\p{Noncharacter_Code_Point}/u],
])("no built file has %s", (_, pattern) => {
  const files = readdirSync(folder).filter((name) => name.endsWith(".js"));
  expect(files).toContain("web-llm.js");
  expect(files.filter((name) => pattern.test(readFileSync(join(folder, name), "utf8")))).toEqual([]);
});

test.each(Object.entries(config.build.lib.entry))(
  "the built %s exports what %s does",
  async (entry, source) => {
    expect(Object.keys(await built(entry)).sort()).toEqual(
      Object.keys(await import(join(root, source))).sort(),
    );
  },
);

test("a bundle from the built core serves a tool call of the built chat entry", async () => {
  const [{ loadBundle }, { prepare }] = await Promise.all([built("index"), built("chat")]);
  const { manifest, stored } = bundleFiles({ tokens: TOY_TOKENS, controls: ["</s>"] });
  const chat_template = { templates: { default: OWN["typed-tags"] }, special_tokens: { eos_token: "</s>" } };
  writeFileSync(join(folder, "webconstrain.json"), JSON.stringify({ ...manifest, chat_template }));
  writeFileSync(join(folder, manifest.payload.name), stored);
  const { grammar, read } = await prepare(await loadBundle(folder), {
    messages: [USER],
    tools: [tool("f", { type: "object", properties: { a: { const: 7 } }, required: ["a"] })],
    tool_choice: "required",
  });
  const { text } = randomWalk(grammar, seededRandom(1), { maxTokens: grammar.minTokens + 20 });
  const [{ function: call }] = read(text).tool_calls;
  expect([call.name, JSON.parse(call.arguments)]).toEqual(["f", { a: 7 }]);
});
