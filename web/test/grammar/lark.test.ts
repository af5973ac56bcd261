import { describe, expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import { BYTES, bundleOf } from "../support/bundles.ts";
import { seededRandom } from "../support/walks.ts";
import { after, bytes, controlsAfter, errorOf, expectLanguage, finishedWalk, warningsOf } from "./support.ts";

const { raw } = String;
const CALLS = raw`
  start: call* TEXT
  call: head /[0-9]+/ "</f>"
  head[suffix="<f>"]: TEXT
  TEXT: /(.|\n)*/`;

test.each<[string, string[], string[]]>([
  ['start: "a"{2,} "b"{,2} "c"{1}', ["aac", "aaabbc"], ["ac", "aabbbc"]],
  ['%llguidance { "no_forcing": true }\r\nstart: my-rule->x\r\nmy-rule: "" | "a"\r\n', ["", "a"], ["aa"]],
  ['start: "a"?b\nb: "b"', ["b", "ab"], ["a"]],
  ['start: "<" /.+?/ ">" /^a$/', ["<xy>a"], ["<>a"]],
  ['start: a "!"\na[suffix="xy"]: /[a-z]*/', ["xy!", "axxy!"], ["a!", "xyxy!"]],
  ['start: a "!"\na[capture="n", suffix=END, temperature=0.5]: /[a-z]{2}/\nEND: /x+/', ["xxx!"], ["abxx!"]],
  ['start: a "b"\na[lazy]: /[ab]*/ "a"', ["bab"], ["aab"]],
  [CALLS, ["", "a<f", "a<f>1</f>b<f>2</f>c"], ["a<f>x</f>", "<f>1</f><f>"]],
  [`${CALLS.replace("call*", "calls")}\ncalls: call+`, ["<f>1</f>b"], ["b", "<f>1</f><f>x"]],
  ['start: a TEXT\na[suffix=";"]: TEXT\nTEXT: /.*/', ["a;b;c"], ["a"]],
  ['start: (a "1" | b "2")\na[suffix="x"]: /.*/\nb[suffix="y"]: /.*/', ["x1", "y2"], ["xy2"]],
  [
    'start: "f" j ("," j)*\nj: %json {\n "properties": {"a": {"const": "}#//"}},\n "type": "object" }\n%ignore "_"',
    ['f{"a": "}#//"}', "f_{}_,{ }"],
    ["f {}", "f{_}", 'f{"a":1}'],
  ],
  [raw`start: /(?a)\w\s\D/ /\w/`, ["a ٣é"], ["é xa", "a\u00a0xa"]],
  ["start: A\n%import common.INT -> A\n%import common.INT -> A", ["12"], [""]],
])("%j", (lark, accept, reject) => expectLanguage({ lark }, accept, reject));

test("a schema with distinct keys and items works inside recursion", () => {
  const schema = {
    type: "array",
    uniqueItems: true,
    items: { type: "object", additionalProperties: { const: 1 } },
  };
  const lark = `start: start "+" start | "(" start ")" | %json ${JSON.stringify(schema)}\n%ignore " "`;
  expectLanguage({ lark }, ['([{"a":1,"b":1}] + [])'], ['[]+[{"a":1,"a":1}]', "([{},{}])"]);
  const grammar = compile(bytes, { lark }, { whitespace: "compact" });
  const random = seededRandom(1);
  for (let round = 0; round < 20; round++)
    expect(grammar.matches(finishedWalk(grammar, random, 40))).toBe(true);
});

describe("%ignore", () => {
  const lark = 'start: "a" (/x*/)* "b"\n%import common (WS, SH_COMMENT)\n%ignore WS\n%ignore SH_COMMENT';

  test("is bounded, even around a terminal that can be empty", () => {
    const [spaces, comments] = [" ", "#\n"].map((gap) => (count: number) => `a${gap.repeat(count)}b`);
    expectLanguage({ lark }, [spaces(40), comments(500)], [spaces(41), comments(501), `ab${" ".repeat(41)}`]);
  });

  test("lets a comment take its whole line", () => {
    expectLanguage({ lark }, ["a#c\nb", "ab#c", "#a\nab"], ["a#cb", "a# b", "#ab"]);
  });

  test.each<[string, string[], string[]]>([
    ["#.{0,2}", ["a#12b", "a#1\nb", "ab#1"], ["a#b", "a#1b", "a#123b"]],
    [raw`#(\\\n|[^\\\n])*`, ["a#\\\nx\nb"], ["a#b", "a#\\\nb"]],
  ])("and the comment %s take all that it can", (comment, accept, reject) => {
    expectLanguage({ lark: `start: "a" "b"\n%ignore /${comment}/ | "\\n"` }, accept, reject);
  });
});

test("a control token is allowed only where a <token> names it", () => {
  const bundle = bundleOf({ tokens: [...BYTES, "<b>"], controls: ["<eos>", "<|go|>", "<|no|>"] });
  const id = [...bundle.controlTokens].find(([, name]) => name === "<|no|>")?.[0];
  const grammar = compile(bundle, {
    lark: `start: "1" <|go|> | "2" <[${id}]> | "3" "<|go|>" | "4" /.+/ | <b>`,
  });
  expect([..."1234"].map((text) => controlsAfter(grammar, text))).toEqual([["<|go|>"], ["<|no|>"], [], []]);
  expect(grammar.matches("<b>")).toBe(true);
  expect(after(grammar, ["1"]).accept("<".charCodeAt(0))).toBe(false);
  expect(() => compile(bundle, { lark: "start: <nope>" })).toThrow(
    expect.objectContaining({ code: "unknown-token", path: "1:8" }),
  );
});

test("a reported lookaround at a terminal's edge is left out", () => {
  const lark = raw`start: /\b[a-z]+(?=:)/ ":" /(?<=:)(?!0)[0-9]/`;
  expectLanguage({ lark }, ["ab:1"], ["1:1", "a:0"], { onUnsupported: "report" });
});

test("a warning about a pattern has its place", () => {
  expect(warningsOf({ lark: raw`start: "a" /\h/` }, { strict: false })).toEqual(["ambiguous-escape 1:12"]);
});

test.each(['\ufeffstart: "a"', 'start[capture]: "a"', '!?start: "a"'])(
  "%j is named as Lark when given as EBNF",
  (ebnf) => {
    expect(errorOf({ ebnf })?.message).toContain("{ lark }");
  },
);

test("a structural tag can hold a Lark grammar", () => {
  const tag = (grammar: string) => ({
    structuralTag: { format: { type: "grammar", syntax: "lark", grammar } },
  });
  expectLanguage(tag('start: "a"+'), ["aa"], [""]);
  expect(errorOf(tag("start: b"))?.path).toBe("/format/grammar:1:8");
});

test.each([
  ['root ::= "a"', "invalid-grammar 1:6", "{ ebnf }"],
  ['rule: "a"', "invalid-grammar 1:1", '"start"'],
  ['start: "a"\nunused: b', "invalid-grammar 2:9", '"b" is not defined'],
  ["start: INT", "invalid-grammar 1:8", "%import common.INT"],
  ["start: A\n%import common.INTEGER -> A", "invalid-grammar 2:16", "SIGNED_INT"],
  ['start: "a"\nstart: "b"', "invalid-grammar 2:1", "twice"],
  ['start: "a"\n  "b"', "invalid-grammar 2:3", "starts with |"],
  ['start: "a" |\n  b\n', "invalid-grammar 2:4", "starts with |"],
  ["start: [a-z]+", "invalid-grammar 1:9", "/pattern/"],
  ['start: ("a"\n)', "invalid-grammar 1:12", '")"'],
  ['start: "a', "invalid-grammar 1:8", "ends on its line"],
  ["start: 'a'", "invalid-grammar 1:8", '"literal"'],
  ["start: /a\nb: /c/", "invalid-grammar 1:8", "not closed"],
  [raw`start: "\x4"`, "invalid-grammar 1:8", "lacks digits"],
  ['start: "z".."a"', "invalid-grammar 1:8", "range"],
  ['start: "ab".."c"', "invalid-grammar 1:8", "range"],
  ['start: "a"~3..2', "invalid-grammar 1:11", "Swap"],
  ['start: A\nA: "a" A?', "invalid-grammar 2:8", "lower case"],
  ['start: A\nA: b\nb: "b"', "invalid-grammar 2:4", "lower case"],
  ["start: A\nA: %json {}", "invalid-grammar 2:4", "lower case"],
  ['start: A\nA[lazy]: "a"', "invalid-grammar 1:8", "only a rule"],
  ["start: t\nt{x}: x", "invalid-grammar 1:8", "arguments"],
  ['start: t{"a"}\nt{x}: x{x}', "invalid-grammar 2:7", "no template"],
  ['start: %json {"a" 1}', "invalid-grammar 1:14", "not JSON"],
  ["start: %json {", "invalid-grammar 1:14", "never closed"],
  ['start: %json {"type": "text"}', "invalid-schema 1:8/type", "must be"],
  ['start: "a" /(/', "invalid-regex 1:12", "line 1, column 12"],
  ['start: "a" start', "unsatisfiable 1:1", "alternative that ends"],
  [raw`start: /(a)\1/`, "unsupported 1:8", "backreference"],
  [raw`start: /if\b/`, "unsupported 1:8", "edge"],
  ['start: A\nA: /(?<!b)/ "a"', "unsupported 2:1", "edge"],
  ['start[stop="x"]: /.*/', "unsupported 1:7", "suffix="],
  ["start[max_tokens=5]: /.*/", "unsupported 1:7", "count"],
  ["%declare A", "unsupported 1:1", "Define"],
  ['%extend start: "a"', "unsupported 1:1", "definition"],
  ["%import .other.A", "unsupported 1:1", "Copy"],
  ['%llguidance {"ignore_once": true}\nstart: "a"', "unsupported 1:1", "Remove"],
  ["start: %regex {}", "unsupported 1:8", "/pattern/"],
  ["start: @other", "unsupported 1:8", "this grammar"],
  ["start: p::0x0", "unsupported 1:9", "each case"],
  ["A: /a/ & /b/", "unsupported 1:8", "(?=..)"],
  ["A: ~/b/", "unsupported 1:4", "(?!..)"],
  ["start: <[^1]>", "unsupported 1:8", "List"],
])("%j is refused", (lark, place, advice) => {
  const error = errorOf({ lark });
  expect(`${error?.code} ${error?.path}`).toBe(place);
  expect(error?.message).toContain(advice);
});

const lines = (count: number, write: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => write(index)).join("\n");

test.each(
  Object.entries({
    groups: `start: ${"(".repeat(100_000)}`,
    elements: `start: ${'"a"|'.repeat(200_000)}`,
    "nested arguments": `start: ${"t{".repeat(100_000)}`,
    "a template with no end": 'start: t{"a"}\nt{x}: x | t{u{x}}\nu{x}: x x',
    "arguments that double": 'start: t{"a"}\nt{x}: x | t{u{x, x}}\nu{x, y}: x y',
    "a chain of terminals": `start: A0\n${lines(5000, (n) => `A${n}: A${n + 1}`)}\nA5000: "a"`,
    "terminals that double": `start: A0\n${lines(60, (n) => `A${n}: A${n + 1} A${n + 1}`)}\nA60: /a.*?b/`,
    count: 'start: "ab"~999999999',
  }),
)("a hostile grammar is refused quickly: %s", (_, lark) => {
  expect(check({ lark }).findings[0].code).toBe("limit");
});

test("long chains of rules and long lists of words compile", () => {
  const chain = `start: r0\n${lines(2000, (n) => `r${n}: "a" r${n + 1} | "b"`)}\nr2000: "c"\n%ignore " "`;
  expectLanguage({ lark: chain }, ["a a b"], ["a c"]);
  expectLanguage(
    { lark: `start: "x"\n${lines(5000, (n) => `| "w${n}"i`)}\n%ignore " "` },
    [" W4999"],
    ["w5000"],
  );
});
