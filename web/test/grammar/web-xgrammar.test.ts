/** What web-llm users send today must mean the same here: the real web-xgrammar is the oracle. */

import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { textsUpTo } from "./random-regex.ts";
import { bytes } from "./support.ts";

// The package is a UMD script that calls itself an ES module, so Node loads it only under another name.
const require = createRequire(import.meta.url);
const folder = mkdtempSync(join(tmpdir(), "web-xgrammar-"));
copyFileSync(require.resolve("@mlc-ai/web-xgrammar"), join(folder, "index.cjs"));
const { Grammar, GrammarCompiler, GrammarMatcher, StructuralTagItem, TokenizerInfo } = require(
  join(folder, "index.cjs"),
);
rmSync(folder, { recursive: true });
const compiler = await GrammarCompiler.createGrammarCompiler(await TokenizerInfo.createTokenizerInfo([]));

async function expectSameLanguage(constraint, theirGrammar, texts: string[]) {
  const matcher = await GrammarMatcher.createGrammarMatcher(
    await compiler.compileGrammar(await theirGrammar),
    undefined,
    true,
  );
  const theirs = texts.filter((text) => {
    matcher.reset();
    return matcher._acceptString(text) && matcher.isTerminated();
  });
  const grammar = compile(bytes, constraint);
  expect(texts.filter((text) => grammar.matches(text))).toEqual(theirs);
  expect(theirs.length).toBeGreaterThan(0);
  expect(theirs.length).toBeLessThan(texts.length);
}

const tag = (begin, content, end) => ({ type: "tag", begin, content, end });
const one = { type: "json_schema", json_schema: { const: 1 } };
const tags = [tag("<", one, ">"), tag("<,", { type: "any_text" }, ">")];
const texts = textsUpTo(6, [..."<1>,"]);
const variants = [false, true].flatMap((at_least_one) =>
  [false, true].flatMap((stop_after_first) => [
    { type: "triggered_tags", triggers: ["<"], tags, at_least_one, stop_after_first },
    { type: "tags_with_separator", separator: ",", tags, at_least_one, stop_after_first },
    tag("1", { type: "triggered_tags", triggers: ["<"], tags, at_least_one, stop_after_first }, ","),
  ]),
);

test.each([
  ...variants,
  {
    type: "sequence",
    elements: [{ type: "or", elements: [one, { type: "const_string", value: "<>" }] }, { type: "any_text" }],
  },
  tag("<", { type: "regex", pattern: "^1{1,2}(,|>)*$" }, ">"),
  tag("<", { type: "grammar", grammar: 'root ::= "1" | "<" root ">"' }, ">"),
])("format %#", (format) =>
  expectSameLanguage({ structuralTag: format }, Grammar.fromStructuralTag(format), texts),
);

test("the legacy form", () => {
  const legacy = { tags: [new StructuralTagItem("<,", '{"const":1}', ">")], triggers: ["<"] };
  return expectSameLanguage(
    { structuralTag: legacy },
    Grammar.fromStructuralTag(legacy.tags, legacy.triggers),
    texts,
  );
});

test("qwen_xml_parameter", () => {
  const properties = { s: { type: "string" }, n: { type: "integer" } };
  const format = { type: "qwen_xml_parameter", json_schema: { type: "object", properties, required: ["s"] } };
  const values = ["", "a b", "\n12\n", "<", "&", "&amp;", "\\n", "\\", "a\nb", '"é"'];
  const parameters = values.flatMap((value) =>
    ["s", "n"].map((key) => `<parameter=${key}>${value}</parameter>`),
  );
  return expectSameLanguage(
    { structuralTag: format },
    Grammar.fromStructuralTag(format),
    textsUpTo(2, [...parameters, "\n"]),
  );
});

test.each([
  'root ::= root "," item | item\nitem ::= [1]{1,2} | "<" root? ">"',
  'root ::= part ","\npart ::= part part | "<" part ">" | ""',
  'root ::= TagDispatch(("<1", rest), loop_after_dispatch=false)\nrest ::= "1"* ">"',
  'root ::= body "1"\nbody ::= TagDispatch(("<", rest), stop_eos=false, stop_str=(",", ">1"))\nrest ::= "1"',
  'root ::= body "1"\nbody ::= TagDispatch(("<", rest), stop_eos=false, stop_str=(","), loop_after_dispatch=false)\nrest ::= ">"',
  'root ::= TagDispatch(("<", rest), stop_eos=true, stop_str=(","))\nrest ::= "1"',
])("the grammar %j", (ebnf) => expectSameLanguage({ ebnf }, Grammar.fromEBNF(ebnf), texts));

test("the grammar that XGrammar prints for JSON", async () => {
  const grammar = await Grammar.builtinJSONGrammar();
  await expectSameLanguage(
    { ebnf: grammar.toString() },
    grammar,
    textsUpTo(5, ["[", "]", "1", ",", '{"a":', "}"]),
  );
});
