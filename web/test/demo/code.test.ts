import fc from "fast-check";
import { expect, test } from "vitest";
import { readPaste } from "../../demo/constraint/paste.ts";
import { written } from "./support.ts";

const raw = String.raw;
const remarkOn = (source) => readPaste({ kind: "schema", source }).remarks[0];
const converted = (source) => remarkOn(source).fix?.change.source;

test.each([
  [raw`{pattern: "^\\d{5}$"}`, { pattern: raw`^\d{5}$` }],
  [raw`{'pattern': r'^\d\b$', 'a': None}`, { pattern: raw`^\d\b$`, a: null }],
  [raw`{"pattern": "^\d{5}\.$"}`, { pattern: raw`^\d{5}\.$` }],
  ["x = {pattern: String.raw`\\d`, b: `a\n\\$`}", { pattern: raw`\d`, b: "a\n$" }],
  [
    raw`{a: 'it\'s \u00e9f\x41b' + "//", b: -.5, c: 1_000, 2: 5.}`,
    { a: "it's éfAb//", b: -0.5, c: 1000, 2: 5 },
  ],
  ["{'a': ('x'\n 'y'), 'b': ('z',), 'c': '''q\"'''} # note", { a: "xy", b: ["z"], c: 'q"' }],
  [
    "import x from 'x';\nconst n = {a: 1};\nexport default {n, m: [n]} satisfies S;",
    { n: { a: 1 }, m: [{ a: 1 }] },
  ],
  [
    "t = dict(a=True)\nr = await client.messages.create(model='m', tools=[t],)",
    { model: "m", tools: [{ a: true }] },
  ],
  [
    "const r = await ai.chat.completions.create({ /* c */ s: JSON.stringify({a: null}) });",
    { s: { a: null } },
  ],
  ["{a: '\\u{1F600}'}", { a: "😀" }],
  ["    response_format={'a': 1},", { a: 1 }],
  ['{"a": [1, 2,], // c\n}', { a: [1, 2] }],
])("%s is converted exactly", (source, value) => {
  expect(JSON.parse(converted(source))).toEqual(value);
});

test("a conversion keeps long numbers and the order of keys", () => {
  expect(converted("{b: 9007199254740993, 1: 1e999}")).toBe('{"b": 9007199254740993, "1": 1e999}');
});

test.each([
  [raw`{pattern: "^\d{5}$"}`, /backslash of \\d .*Write \\\\d/],
  [raw`{'pattern': '\bx\d'}`, /backslash of \\b/],
  [raw`{'pattern': '(a)\1'}`, /backslash of \\1/],
  ["{pattern: /a/}", /column 11: \/a\/ is not a plain value/],
  ['{"type": "object"\n "required": []}', /line 2, column 2/],
  ['{"required": ["a" "b"]}', /lacks a comma/],
  ['{"enum": [1,, 2]}', /comma too many/],
  ['{"type": "object", "properties": {"a": {', /line 1, column 41/],
  ['{"a": "open\n}', /line 1/],
  ['{"a": 1} {"b": 2}', /line 1, column 10/],
  ['{"type": string}', /string is not defined/],
  ['{"a": true, "b": None}', /not defined/],
  ["{a: 010}", /no JSON number/],
  ["{a: Infinity}", /not defined/],
  ["{a: 2 * 3}", /not a plain value/],
  ["{a: 1 + 2}", /not a plain value/],
  ["{...base, a: 1}", /not a plain value/],
  ["{[key]: 1}", /not a plain value/],
  ["{a: `$" + "{b}`}", /not a plain value/],
  ["{'a': f'{b}'}", /not a plain value/],
  ["{'enum': [x for x in y]}", /not a plain value/],
  ["const a = {x: 1};\nconst b = {y: 2};", /no part of the last value/],
  ["s = {'a': []}\ns['a'].append(1)\nt = {'s': s}", /no part of the last value/],
  ["from pydantic import BaseModel\nclass A(BaseModel):\n    tags: list[str] = []", /model_json_schema/],
  ["const s = z.object({ a: z.string() });", /toJSONSchema/],
  ["dict([('a', 1)])", /not a plain value/],
  ["const { a } = { a: {} }", /more than one value/],
  ["Type.Object({ a: 1 })", /not a plain value/],
  ["interface A { a: string }", /not a plain value/],
])("%s is refused, with its reason", (source, reason) => {
  expect(remarkOn(source)).toMatchObject({ level: "error", message: expect.stringMatching(reason) });
  expect(converted(source)).toBeUndefined();
});

test("any object comes back from its literal", () => {
  const objects = fc.dictionary(fc.string(), fc.jsonValue()).map((value) => JSON.stringify(value));
  const property = fc.property(objects, (json) => {
    expect(JSON.parse(converted(`const s = ${json};`))).toEqual(JSON.parse(json));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [raw`const zip = /\d{5}/;`, "12345", "const zip = /12345/;"],
  [raw`export const zip: RegExp = /^\d{5}$/g; // US`, "12345", "1"],
  [raw`new RegExp("a\\d", "i")`, "A1", "ad"],
  [raw`const p = "a\\d";`, "a1", "ad"],
  [raw`re.compile(r"\d{5}")`, "12345", 're.compiler"12345"'],
  ['import re\nP = re.compile(r"""a . # any\n b""", flags=re.X | re.DOTALL | re.I)', "A\nb", "a . b"],
  [raw`re.compile(r"/\d+/")`, "/1/", "1"],
  [raw`r"\d+"`, "12", 'r"12"'],
  [raw`/^.+$\n^.+$/m`, "a\nb", "a"],
  [raw`/(?=.*\n.).{3}/s`, "a\nb", "abc"],
  ["/(?=A)a/i", "a", "b"],
  [raw`/[\p{L}--[a-z]]/v`, "É", "e"],
  ['"[a-z]+"', '"ab"', "ab"],
  [raw`id="\d+"`, 'id="1"', "1"],
  ["(/a/)", "/a/", "a"],
  ["path=/a/", "path=/a/", "a"],
  ["www.example.com(/.*)?", "www.example.com/a", "a"],
  [raw`PATTERN = "\\d+"`, "1", "d"],
  [raw`/\Aa\z/i`, "A", "Aaz"],
  ["/users/(a|b)", "/users/a", "a"],
  [raw`f\.g\("\w+"\)`, 'f.g("a")', "a"],
])("the pattern of %s admits %j and not %j", async (source, good, bad) => {
  const { grammar } = (await written("regex", source)).compiled;
  expect([grammar.matches(good), grammar.matches(bad)]).toEqual([true, false]);
});

test("the tab's flags hold inside a lookahead too", async () => {
  const { grammar } = (await written("regex", "(?=A)a.", { ignoreCase: true, dotAll: true })).compiled;
  expect(grammar.matches("a\n")).toBe(true);
});

test.each([
  raw`new RegExp("\d+")`,
  raw`re.compile(PREFIX + r"\d")`,
  raw`re.compile(r"a", re.DEBUG)`,
  raw`re.match(r"\d+", text)`,
  raw`/\d+/.test(text)`,
  raw`z.string().regex(/\d+/)`,
  raw`Pattern p = Pattern.compile("\\d+");`,
  raw`zip: /\d{5}/,`,
  "{ pattern: /a/ }",
  "const a = /a/; const b = /b/;",
])("the code %s is not taken for a pattern", async (source) => {
  const { compiled, findings } = await written("regex", source);
  expect([compiled, findings[0].message]).toEqual([null, expect.stringContaining("cannot read this code")]);
});
