/** The manual's examples are JavaScript, and can be pasted into a strict TypeScript project as they are. */

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import config from "../../vite.config.ts";

const web = fileURLToPath(new URL("../..", import.meta.url));
const root = join(web, "..");
const SCRIPT =
  /(?<=^```(?:js|ts|javascript|typescript)\n).*?(?=^```)|(?<=<script type="module">).*?(?=<\/script>)/gms;

/**
 * What an example may use without making it. The last is a global that web-xgrammar sets and does not declare.
 * tests/install checks the examples of the two modules against the real ones.
 */
const AMBIENT = `
declare module "openai";
declare module "@langchain/openai";
type Port = ConstructorParameters<typeof import("@mlc-ai/web-llm").ExtensionServiceWorkerMLCEngineHandler>[0];
declare const clients: { claim(): Promise<void> };
declare const chrome: { runtime: { onConnect: { addListener(listener: (port: Port) => void): void } } };
declare const engine: import("webconstrain/transformers").Engine | import("@mlc-ai/web-llm").MLCEngine;
declare const bundle: import("webconstrain").Bundle;
declare var xgrammar: typeof import("@mlc-ai/web-xgrammar") | undefined;
`;

/** Each keeps its line numbers, so that tsc's messages point into the page. */
function examplesOf(page) {
  const markdown = readFileSync(join(root, page), "utf8");
  return Array.from(markdown.matchAll(SCRIPT), ({ 0: source, index }, count) => [
    `${basename(page)}.${count}.ts`,
    markdown.slice(0, index).replace(/[^\n]/g, "") + source,
  ]);
}

function entryPaths() {
  return Object.fromEntries(
    Object.entries(config.build.lib.entry).flatMap(([entry, source]) =>
      [
        entry === "index" ? "webconstrain" : `webconstrain/${entry}`,
        `http://127.0.0.1:8000/runtime/${entry}.js`,
      ].map((specifier) => [specifier, [join(web, source)]]),
    ),
  );
}

test("every example passes tsc --strict", () => {
  const manual = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  const examples = ["README.md", "CHANGELOG.md", ...manual.map((name) => `docs/${name}`)].flatMap(examplesOf);
  const tsconfig = {
    extends: join(web, "tsconfig.json"),
    compilerOptions: { strict: true, noUnusedLocals: false, moduleDetection: "force", paths: entryPaths() },
    include: ["*.ts"],
  };
  const folder = mkdtempSync(join(tmpdir(), "webconstrain-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(join(web, "node_modules"), join(folder, "node_modules"));
  const files = [...examples, ["ambient.d.ts", AMBIENT], ["tsconfig.json", JSON.stringify(tsconfig)]];
  for (const [name, text] of files) writeFileSync(join(folder, name), text);

  const { stdout, status } = spawnSync(join(web, "node_modules/.bin/tsc"), { cwd: folder, encoding: "utf8" });
  expect(examples.length).toBeGreaterThan(20);
  expect(stdout).toBe("");
  expect(status).toBe(0);
});
