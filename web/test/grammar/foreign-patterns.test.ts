/** Patterns written for Python, PCRE, Go, Rust or Java mean the same wherever source text is taken. */

import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { bytes, errorOf, expectLanguage, warningsOf } from "./support.ts";

const r = String.raw;
const LETTER = { strict: false };

test.each([
  [r`\A\d{2}\Z`, ["42"], ["A42Z", "421"]],
  [r`(?m)\Aa$\n^b\z`, ["a\nb"], ["\na\nb", "a\nb\n"]],
  [r`^a{,2}b{,}$`, ["", "aabbb"], ["aaa", "a{,2}b{,}"]],
  [r`^[\U0001F680-\U0001F6A0]\x{e9}$`, ["🚀é"], ["Ué"]],
  [r`^\pL\PL\p{^Lu}\-$`, ["é1a-"], ["pLPLa-", "é1A-"]],
  [r`^\p{Han}\p{greek}\p{IsLatin}\P{Cyrillic}\p{Alnum}\p{L&}$`, ["中αzz1a"], ["aαzz1a", "中αzя1a"]],
  [
    r`^[[:alpha:]_][[:digit:][:punct:]-][^[:space:]][[:^lower:]]$`,
    ["_!éA", "a1aé"],
    ["1!aA", "a1 A", "a1aa"],
  ],
  [r`^(?P<year>\d{4})(?'q'Q)$`, ["2024Q"], ["24Q"]],
  [r`(?i)^on$|^off$`, ["ON", "Off"], ["of"]],
  [r`^a(b(?i)c|d)e$`, ["abCe", "aDe"], ["aBce", "adE"]],
  [r`(?si)^.a(?-i)b$`, ["\nAb"], ["\nAB"]],
  ["(?x) ^ a + # one or more\n [ ] \\  (?-x: b) $", ["aa   b"], ["aab"]],
  [r`^a(?#note)+\Q.*\E+$`, ["aa.**"], ["a.*.*", "ab*"]],
  [r`^\[[^]]+\][]a]$`, ["[x]]", "[xy]a"], ["[]]]"]],
  [r`^[^]*\-[a]$`, ["]\n-a"], ["a"]],
  [r`^\a\e$`, ["\x07\x1b"], ["ae"]],
  [r`^\\A[(?P<]\(?P<$`, ["\\APP<"], ["\\A^P<"]],
  [r`^[a-z_]{1,9}(?<!_)$`, ["a_b"], ["ab_"]],
  [r`^.*(?<=\bno )\w+(?<!^.+ing)$`, ["a no go"], ["piano go", "no going"]],
])("%s", (pattern, accept, reject) => {
  const quote = (text) => JSON.stringify(text);
  const inText = [
    { regex: pattern },
    { ebnf: `root ::= Regex(${quote(pattern)})` },
    { structuralTag: { type: "regex", pattern } },
  ];
  for (const constraint of inText) expectLanguage(constraint, accept, reject);
  const schema = { type: "string", pattern };
  expectLanguage({ schema }, accept.map(quote), reject.map(quote));
  expect(warningsOf({ schema })).toEqual([]);
});

test("each POSIX class has its members", () => {
  const classes = {
    alnum: /[a-z\d]/i,
    blank: /[ \t]/,
    cntrl: /\p{Cc}/u,
    graph: /[^\p{Cc} ]/u,
    print: /\P{Cc}/u,
    punct: /[\p{P}\p{S}]/u,
    space: /\s/,
    word: /\w/,
    xdigit: /\p{AHex}/u,
  };
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  for (const [name, same] of Object.entries(classes)) {
    const grammar = compile(bytes, { regex: `[[:${name}:]]` });
    expect(ascii.filter((char) => grammar.matches(char))).toEqual(ascii.filter((char) => same.test(char)));
  }
});

test.each([r`a\hb`, r`a\R`, r`\N{DASH}`, r`a\Kb`, "[a-z&&[^b]]"])(
  "%s is refused, and without strict has a warning at each use",
  (pattern) => {
    expect(errorOf({ regex: pattern }).code).toBe("invalid-regex");
    expect(warningsOf({ schema: { properties: { a: { pattern }, b: { pattern } } } }, LETTER)).toEqual([
      "ambiguous-escape /properties/a/pattern",
      "ambiguous-escape /properties/b/pattern",
    ]);
  },
);

test.each([
  [r`\Aa`, "Aa"],
  ["a{,2}", "a{,2}"],
])("the RegExp %s is refused, and without strict keeps JavaScript's meaning", (source, text) => {
  expectLanguage({ regex: new RegExp(source) }, [text], ["a"], LETTER);
  expect(errorOf({ regex: new RegExp(source) }).code).toBe("invalid-regex");
  expect(warningsOf({ regex: new RegExp(source) }, LETTER)).toEqual(["ambiguous-escape"]);
});

test("a literal's slashes have a warning, and a path's have none", () => {
  for (const regex of ["/yes|no/i", r`/\d+/`, "/[a/b]+/", r`/^a\/b$/gm`])
    expect(warningsOf({ regex }), regex).toEqual(["regex-slashes"]);
  for (const regex of ["/api/", r`/users/\d+/`, "/a/b", "/", /\/a+\//])
    expect(warningsOf({ regex })).toEqual([]);
  expect(() => compile(bytes, { schema: { type: "string", pattern: "/^a$/" } }, LETTER)).toThrow(/slashes/);
});

test("a literal's slashes and flags are read as in JavaScript, unless they may be a path's", () => {
  for (const regex of ["/yes|no/i", "/yes/i", "/^[A-Za-z]{3}$/", "/[a-zY]+/g"]) {
    const others = [
      { ebnf: `root ::= Regex("${regex}")` },
      { structuralTag: { type: "regex", pattern: regex } },
    ];
    for (const constraint of [{ regex }, ...others]) expectLanguage(constraint, ["yes", "Yes"], ["/yes/i"]);
  }
  expectLanguage({ regex: "/yes/i" }, ["/yes/i"], ["yes"], LETTER);
  expect(errorOf({ regex: "/api/img" }).code).toBe("invalid-regex");
  expectLanguage({ regex: "[/]api/img" }, ["/api/img"], ["api"]);
});
