import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const CORE = ["bundle", "grammar", "matcher"];
/** What each folder of src may import, besides errors.ts and types.ts. docs/architecture.md gives the reasons. */
const MAY_IMPORT = {
  bundle: [],
  grammar: [],
  matcher: ["bundle", "grammar"],
  gpu: CORE,
  chat: CORE,
  tokenizer: [...CORE, "chat"],
  decode: [...CORE, "chat"],
  api: [...CORE, "chat", "decode"],
  "ai-sdk": ["chat", "api"],
  hosts: [...CORE, "gpu", "chat", "tokenizer", "decode", "api"],
};

const source = new URL("../src/", import.meta.url);
const files = readdirSync(source, { recursive: true }).filter((name) => name.endsWith(".ts"));
const imports = files.flatMap((file) =>
  Array.from(
    readFileSync(new URL(file, source), "utf8").matchAll(/(?:from |import[ (])"(\.[^"]+)"/g),
    ([, path]) => [file, posix.join(posix.dirname(file), path)],
  ),
);

test("imports point one way", () => {
  const wrong = imports.filter((pair) => {
    const [from, to] = pair.map((path) => path.split("/"));
    if (from.length === 1) return to.length > 1 && !(from[0] === "index.ts" && CORE.includes(to[0]));
    if (from[0] === "hosts" && to[0] === "hosts") return from[1] !== to[1];
    return ![from[0], "errors.ts", "types.ts", ...MAY_IMPORT[from[0]]].includes(to[0]);
  });
  expect(imports.length).toBeGreaterThan(files.length);
  expect(wrong).toEqual([]);
});

test("decode/ knows the matcher by its declared seam alone", () => {
  const used = imports.filter(([from, to]) => from.startsWith("decode/") && to.startsWith("matcher/"));
  expect(new Set(used.map(([, to]) => to))).toEqual(new Set(["matcher/decoding.ts"]));
});

test("no file imports itself through others, even for a type", () => {
  const cycles = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    else if (!done.has(file)) {
      for (const [from, to] of imports) if (from === file) visit(to, [...path, file]);
      done.add(file);
    }
  };
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});
