/** The built core is small, and behaves as its source does although the build renames its members. */

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { readCases, readSchemas } from "../conformance/corpus.ts";
import { prepare } from "../src/chat/index.ts";
import * as source from "../src/index.ts";
import { OWN, tool, USER } from "./chat/support.ts";
import { printRules, randomRules } from "./grammar/random-grammar.ts";
import { randomPattern } from "./grammar/random-regex.ts";
import { randomFormat } from "./grammar/random-tag.ts";
import { generators } from "./json-schema/generators.ts";
import { CONSTRAINTS } from "./matcher/constraints.ts";
import { bundleFiles, TOY_TOKENS } from "./support/bundles.ts";
import { pickToken, randomWalk, seededRandom } from "./support/walks.ts";

const ROUNDS = Number(process.env.DIST_ROUNDS ?? 40);
const folder = mkdtempSync(join(tmpdir(), "webconstrain-"));
const { manifest, stored } = bundleFiles({ tokens: TOY_TOKENS, controls: ["</s>", "<call>", "</call>"] });
const runtimes = [];

beforeAll(async () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  await build({ root, logLevel: "error", build: { outDir: folder, emptyOutDir: false } });
  writeFileSync(join(folder, "webconstrain.json"), JSON.stringify(manifest));
  writeFileSync(join(folder, manifest.payload.name), stored);
  const built = (entry) => import(pathToFileURL(join(folder, entry)).href);
  for (const api of [
    { ...source, prepare },
    { ...(await built("index.js")), ...(await built("chat.js")) },
  ]) {
    runtimes.push({ ...api, bundle: await api.loadBundle(folder) });
  }
}, 120_000);

afterAll(() => rmSync(folder, { recursive: true }));

test("the core entry is under 60 kB gzipped", () => {
  const files = new Set(["index.js"]);
  let size = 0;
  for (const file of files) {
    const code = readFileSync(join(folder, file), "utf8");
    for (const [, chunk] of code.matchAll(/(?:from|import)\s*["'`]\.\/([\w.-]+)/g)) files.add(chunk);
    size += gzipSync(code, { level: 9 }).length;
  }
  expect(files.size).toBeGreaterThan(1);
  expect(size).toBeLessThan(60_000);
});

/** All that a caller sees of a constraint, along one walk with a budget and one without. */
function trace({ check, compile, bundle }, constraint, options) {
  const seen: unknown[] = [check(constraint, options)];
  try {
    const grammar = compile(bundle, constraint, options);
    const random = seededRandom(1);
    seen.push(grammar.minTokens, grammar.mismatch("[a"), grammar.matches("1"));
    for (const maxTokens of [grammar.minTokens + 8, undefined]) {
      const matcher = grammar.matcher({ maxTokens });
      for (let count = 0; count < 30 && !matcher.done; count++) {
        const mask = matcher.mask();
        seen.push(
          mask.join(),
          matcher.lastMask,
          matcher.fork().forcedTokens((text) => Buffer.from(text)),
        );
        matcher.accept(pickToken(bundle, mask, random));
      }
      matcher.rollback(1);
    }
  } catch (error) {
    expect(error.name, error.stack).toBe("WebConstrainError");
    seen.push(error.code, error.path, error.message);
  }
  return seen;
}

const seeded = (make) => Array.from({ length: ROUNDS }, (_, seed) => [make(seededRandom(seed))]);
const listed = (groups) => groups.map(({ constraint }) => [constraint]);
const WRITTEN = [
  {
    schema: {
      schema: { day: z.coerce.date(), note: z.string().optional(), big: z.object({ n: z.bigint() }) },
    },
  },
  { schema: { properties: { a: { type: "array", enum: [1] }, b: { minimun: 1, format: "datetime" } } } },
  { regex: String.raw`(?ix) \A [[:alpha:]]{,2} \p{Han} \Q.\E \h` },
  { ebnf: 'root ::= TagDispatch(("<a>", a)) Substring("x", "y") <call>\na[lazy] ::= Regex("b+") "\\x22a"' },
  { structuralTag: { type: "qwen_xml_parameter", json_schema: { properties: { a: {} }, required: ["a"] } } },
];

test.each(
  [
    ["each kind of mask", CONSTRAINTS.map(([, ...rest]) => rest)],
    ["reported cases", listed(readCases(new URL("json-schema/cases.jsonl", import.meta.url)))],
    ["constraints as people write them", WRITTEN.map((constraint) => [constraint])],
    ["random schemas", seeded((random) => ({ schema: generators(random).schema(2) }))],
    ["random patterns", seeded((random) => ({ regex: randomPattern(random) }))],
    ["random grammars", seeded((random) => ({ ebnf: printRules(randomRules(random)) }))],
    ["random tags", seeded((random) => ({ structuralTag: randomFormat(random) }))],
    [
      "the test suite's schemas, given CORPUS",
      process.env.CORPUS ? listed(readSchemas(process.env.CORPUS, "json-schema-suite.jsonl.gz")) : null,
    ],
  ].filter(([, cases]) => cases),
)("the built core agrees with its source on %s", (_, cases) => {
  for (const [constraint, options] of cases) {
    const [expected, actual] = runtimes.map((runtime) => trace(runtime, constraint, options));
    expect(actual, JSON.stringify(constraint)).toEqual(expected);
  }
});

test.each(Object.entries(OWN))(
  "the built chat entry agrees with its source on the template %s",
  async (name, text) => {
    const file = join(folder, `${name}.json`);
    const chat_template = { templates: { default: text }, special_tokens: { eos_token: "</s>" } };
    writeFileSync(file, JSON.stringify({ ...manifest, chat_template }));
    const properties = {
      a: { type: "string", maxLength: 2 },
      b: { enum: [true, "x"] },
      c: { type: "object" },
      d: {},
    };
    const tools = [tool("f", { type: "object", properties, required: ["a", "b", "c", "d"] })];
    const [expected, actual] = await Promise.all(
      runtimes.map(async ({ loadBundle, prepare }) => {
        const { prompt, grammar, read } = await prepare(await loadBundle(file), {
          messages: [USER],
          tools,
          tool_choice: "required",
        });
        const { text } = randomWalk(grammar, seededRandom(1), { maxTokens: grammar.minTokens + 20 });
        return [prompt, text, read(text).tool_calls.map((call) => call.function)];
      }),
    );
    expect(actual).toEqual(expected);
  },
);
