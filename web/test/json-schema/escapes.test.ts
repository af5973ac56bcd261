import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { bundleOf, toyBundle } from "../support/bundles.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { bytes, expectLanguage, grammarOf, range } from "./support.ts";

const needed = { escapes: "needed", whitespace: "compact" } as const;
const hex = (text) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const upper = (text) => text.replace(/[a-f]/g, (digit) => digit.toUpperCase());

test("each character has the spelling of JSON.stringify, and no other", () => {
  const [one, any] = [needed, {}].map((options) => grammarOf({ type: "string" }, options));
  for (const char of [...range(256, (code) => String.fromCharCode(code)), "\u2028", "中", "😀"]) {
    const spellings = [JSON.stringify(char), `"${hex(char)}"`, `"${upper(hex(char))}"`];
    if (char === "/") spellings.push('"\\/"');
    expect(new Set(spellings.filter((text) => one.matches(text)))).toEqual(new Set([spellings[0]]));
    expect(spellings.every((text) => any.matches(text))).toBe(true);
  }
});

test.each([
  [{ type: "string", format: "date" }, '"3000-01-01"', '"3\\u003000-01-01"'],
  [{ type: "string", pattern: "^a\\n$" }, '"a\\n"', '"\\u0061\\n" | "a\\u000a"'],
  [{ enum: ["a\n", "b\x1f"] }, '"a\\n" | "b\\u001f"', '"a\\u000a" | "b\\u001F"'],
  [{ type: "object" }, '{"é":"\\""}', '{"\\u00e9":1} | {"a":["\\u0022"]}'],
])("%j", (schema, accepted, rejected) => expectLanguage(schema, accepted, rejected, needed));

test.each([
  ["json_schema", '{"a":"é\\n"}', '{"a":"\\u00e9\\n"}'],
  ["qwen_xml_parameter", "<parameter=a>é&lt;</parameter>", "<parameter=a>\\u00e9&lt;</parameter>"],
])("a %s in a structural tag", (type, plain, escaped) => {
  const structuralTag = { type, json_schema: { type: "object", properties: { a: { type: "string" } } } };
  const [one, any] = [needed, {}].map((options) => compile(bytes, { structuralTag }, options));
  expect([one.matches(plain), one.matches(escaped), any.matches(escaped)]).toEqual([true, false, true]);
});

test("what the vocabulary cannot spell keeps one escape", () => {
  const ascii = bundleOf({ tokens: range(95, (index) => [0x20 + index]) });
  const grammar = compile(ascii, { schema: { type: "string", pattern: "^[é😀\\n\\x7f]{2}$" } }, needed);
  expect(['"\\u00e9\\ud83d\\ude00"', '"\\u00E9\\n"'].map((text) => grammar.matches(text))).toEqual([
    true,
    false,
  ]);
  const random = seededRandom(1);
  for (let slack = 0; slack < 30; slack++) {
    const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + slack });
    expect(text).toBe(JSON.stringify(JSON.parse(text)).replace(/[^ -~]/g, hex));
  }
});

test("walks write what JSON.stringify would", () => {
  const schema = {
    type: "array",
    minItems: 3,
    uniqueItems: true,
    items: { type: "string", pattern: "^[^ -!#-[\\]-~]$" },
  };
  const grammar = compile(toyBundle(), { schema }, needed);
  const random = seededRandom(1);
  for (let slack = 0; slack < 60; slack++) {
    const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + slack });
    expect(text).toBe(JSON.stringify(JSON.parse(text)));
  }
});
