import { describe, expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import type { CompiledGrammar } from "../../src/matcher/grammar.ts";
import { bundleOf, realBundle, TOY_TOKENS, toyBundle } from "../support/bundles.ts";
import { allowedIds, seededRandom } from "../support/walks.ts";
import { matchesOf, printRules, randomRules } from "./random-grammar.ts";
import { pick, textsUpTo } from "./random-regex.ts";
import {
  after,
  bytes,
  controlsAfter,
  errorOf,
  expectLanguage,
  finishedWalk,
  stateCount,
  warningsOf,
} from "./support.ts";

const { raw } = String;
const toy = toyBundle();

const JSON_GRAMMAR = raw`
# A JSON value, with little white space.
root    ::= "{" gap (member ("," gap member)*)? "}"
member  ::= text ":" gap value
value   ::= root | list | text | number | "true" | "false" | "null"
list    ::= "[" gap (
              value ("," gap value)*   # no trailing comma
            )? "]"
text    ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
number  ::= "-"? ("0" | [1-9] [0-9]{0,15}) ("." [0-9]+)?
gap     ::= | " " | "\n" [ \t]{0,8}
`;

describe("syntax", () => {
  test.each([
    ["layout and comments", JSON_GRAMMAR, ['{"a": [1.5, {}],\n  "é":"\\n"}'], ['{"a":01}', "[]"]],
    ["a file saved on Windows", `\ufeff${JSON_GRAMMAR.trim().replaceAll("\n", "\r\n")}`, ['{"a":[]}'], ["{"]],
    ["bars at either end of a line", 'root ::= "a" |\n "b"\n | "c"', ["a", "b", "c"], [""]],
    [
      "empty alternatives and rules",
      'root ::= (| "a") () none ("b" |) ""\nnone ::=',
      ["", "a", "ab", "b"],
      ["ba"],
    ],
    [
      "counts",
      'root ::= "a"{2} "b"{ 1 , 2 } "c"{2,} "d"{0} "e"{0, -1}',
      ["aabcc", "aabbccce"],
      ["aabc", "aabccd"],
    ],
    ["stacked repeats", 'root ::= "a"{2}+?', ["", "aaaa"], ["aaa"]],
    [
      "escapes",
      raw`root ::= "\x41\u00e9\U0001F600\ud83d\ude00\x1F600\t\e\0\"\\\[" "\x2Dface"`,
      ['Aé😀😀😀\t\x1b\0"\\[-face'],
      [],
    ],
    [
      "classes",
      raw`root ::= [-a] [a-] [\]\-^#] [^^] [😀-😎] [+--]`,
      ["--]a😃,", "aa#\n😀-"],
      ["--]^😃,", "b-]a😃,"],
    ],
    ["any character", "root ::= . [^] word.\nword ::= [a-z]", ["😀\nxé"], ["abc"]],
    ["an empty class", 'root ::= [] "a" | "b"', ["b"], ["a"]],
    [
      "names",
      'root ::= a.b 2nd _x-y Token true\na.b ::= "1"\n2nd ::= "2"\n_x-y ::= "3"\nToken ::= "4"\ntrue ::= "5"',
      ["12345"],
      [],
    ],
    [
      "names of Object's members",
      'root ::= __proto__ constructor\n__proto__ ::= "a"\nconstructor ::= "b"',
      ["ab"],
      [],
    ],
    ["a line break in a literal", 'root ::= "a\nb" [\n]', ["a\nb\n"], ["ab\n"]],
    ["a lookahead hint", 'root ::= word ";"\nword ::= [a-z]+ (= ";")', ["ab;"], ["ab"]],
    [
      "rule options",
      'root ::= a b\na[lazy, capture="x,y"] ::= [a-z]+ "x"\nb[max_chars=2] ::= [0-9x]*',
      ["axx1"],
      ["axx12", "axbx"],
    ],
    [
      "Regex",
      raw`root ::= Regex("(?!no)\\w+.") "," Regex("a.", flags="i") Regex("\\S*", json_string=true)`,
      ["yes\n,Abc"],
      ["not,Ab", "a.,a\n", 'a.,ab"'],
    ],
    ["a lookahead that ends with its Regex", 'root ::= Regex("a(?!b)") "b"', ["ab"], ["a"]],
    ["Substring", 'root ::= Substring("ab", "c", "de")', ["", "abc", "cde"], ["b", "abde"]],
    [
      "TagDispatch",
      'root ::= TagDispatch(("<n>", n), excludes=("no",))\nn ::= [0-9] | "(" n ")"',
      ["", "a<n>(1)b<n>2<n"],
      ["<n>x", "<n>", "a no"],
    ],
    [
      "TagDispatch with a stop",
      'root ::= TagDispatch(("<n>", n), stop_eos=false, stop_str=("."), loop_after_dispatch=false) "!"\nn ::= [0-9]',
      ["a.!", "a<n>1.!"],
      ["a!", "<n>1b.!", "a.b.!"],
    ],
  ])("%s", (_, ebnf, accept, reject) => expectLanguage({ ebnf }, accept, reject));

  test.each([
    ['root ::= "go " directon\ndirection ::= "up"', "1:16", '"directon" is not defined'],
    ['start ::= "a"', "1:1", 'no rule "root"'],
    ['root ::= "a"\r\n\r\n  root ::= "b"', "3:3", "defined twice"],
    ['root ::= "a\nnext ::= "b"', "1:10", "never closed"],
    ["root ::= [a-z", "1:10", "never closed"],
    ["root ::= [az-a]", "1:12", "backwards"],
    [raw`root ::= [\d]`, "1:11", raw`\d is not an escape`],
    [raw`root ::= "\U00110000"`, "1:11", "not an escape"],
    ['root ::= ("a"\nnext ::= "b"', "2:1", 'expected ")"'],
    ['root ::= "a")', "1:13", 'found ")"'],
    ['\ufeffroot = "a"', "1:1", "expected a rule"],
    ["root ::= 'a'", "1:10", '"literal"'],
    ['root ::= "a"{3,2}', "1:13", "exceeds"],
    ['root ::= "a"{,2}', "1:14", "a count"],
    ["root ::= TagDispatch(1)", "1:10", "Write it as in"],
  ])("%j is an error at %s", (ebnf, path, words) => {
    const error = errorOf({ ebnf });
    expect(error).toMatchObject({ code: "invalid-grammar", path, message: expect.stringContaining(words) });
    expect(error?.message).toContain(`line ${path.replace(":", ", column ")}`);
  });

  test.each([
    ['# loop\nroot ::= "a" root', "unsatisfiable", "2:1"],
    ["root ::= root", "unsatisfiable", "1:1"],
    ['root[max_tokens=3] ::= "a"', "unsupported", "1:1"],
    ['root[lazy] ::= "(" root? ")"', "unsupported", "1:1"],
    ["root ::= ExcludeToken(1)", "unsupported", "1:10"],
    ['root ::= "a" Regex("(")', "invalid-regex", "1:14"],
    [7, "invalid-argument", ""],
  ])("%j is refused as %s", (ebnf, code, path) => expect(errorOf({ ebnf })).toMatchObject({ code, path }));

  test("a damaged grammar is an error with a place, or a grammar that works", () => {
    const random = seededRandom(3);
    const seeds = [
      JSON_GRAMMAR,
      'root ::= TagDispatch(("<a>", a), excludes=("x",))\na[lazy] ::= Regex("a+") <[97]> (=a)',
    ];
    const pieces = [...'"[]()|*+?{},\\-^#.<>!=\n\0😀\ud800', "::=", "(=", "root", "{9}", "\\x", "Token(", ""];
    let compiled = 0;
    for (let round = 0; round < 1200; round++) {
      let ebnf = pick(random, seeds);
      for (let edits = pick(random, [1, 1, 3]); edits > 0; edits--) {
        const at = Math.floor(random() * ebnf.length);
        ebnf = ebnf.slice(0, at) + pick(random, pieces) + ebnf.slice(at + pick(random, [0, 1, 5]));
      }
      const { ok, findings } = check({ ebnf });
      if (!ok) expect(findings[0].path, ebnf).toMatch(/^\d+:\d+$/);
      else if (compiled++ % 8 === 0 && !ebnf.includes("<[")) {
        const grammar = compile(toy, { ebnf });
        expect(grammar.matches(finishedWalk(grammar, random, 6)), ebnf).toBe(true);
      }
    }
    expect(compiled).toBeGreaterThan(100);
  });
});

describe("recursion", () => {
  test.each([
    [
      "through other rules",
      'root ::= b "x" | "r"\nb ::= c "y"\nc ::= root "z" | "(" root ")"',
      ["rzyx", "(r)yxzyx"],
      ["rzy"],
    ],
    ["behind an empty rule", 'root ::= sign root "!" | "1"\nsign ::= "-"?', ["1!!", "-1!!"], ["--1!"]],
    ["inside a count", 'root ::= (root "."){2} | "a"', ["a.a.", "a.a..a."], ["a.", "a.a.a."]],
    [
      "with a branch that never ends",
      'root ::= "a" endless | "b"\nendless ::= "c" endless',
      ["b"],
      ["a", "ac"],
    ],
  ])("%s", (_, ebnf, accept, reject) => expectLanguage({ ebnf }, accept, reject));

  test("a mask leaves out branches that never end or cannot be spelled", () => {
    const ebnf = 'root ::= "a" endless | "b" | "c" root "}"\nendless ::= "(" endless ")"';
    expect(
      allowedIds(
        compile(bundleOf({ tokens: [..."abc()"] }), { ebnf })
          .matcher()
          .mask(),
      ),
    ).toEqual([1]);
  });

  test("random grammars match what a listing of their texts holds, and every walk ends in one", () => {
    const random = seededRandom(1);
    const texts = textsUpTo(4, [..."abé"]);
    let walks = 0;
    for (let round = 0; round < 200; round++) {
      const rules = randomRules(random);
      const ebnf = printRules(rules);
      const short = matchesOf(rules, (text) => text.length <= 4);
      if (!check({ ebnf }).ok) {
        expect([errorOf({ ebnf })?.code, short.size], ebnf).toEqual(["unsatisfiable", 0]);
        continue;
      }
      const grammar = compile(toy, { ebnf });
      expect(new Set(texts.filter((text) => grammar.matches(text))), ebnf).toEqual(short);
      const text = finishedWalk(grammar, random, 2);
      expect(
        matchesOf(rules, (part) => text.includes(part)),
        ebnf,
      ).toContain(text);
      walks++;
    }
    expect(walks).toBeGreaterThan(150);
  });

  test.each([
    ['root ::= root "-" atom | atom\natom ::= [0-9]+ | "(" root ")"', "(1-2)-"],
    ['root ::= root root | "<" root ">" | ""', "<<>><>"],
    ['root ::= root "+" root | root "*" root | "-" root | "(" root ")" | [0-9]+', "-1+(2*3)*"],
    ['root ::= (item ","?){0,100000}\nitem ::= "(" root ")" | [a-z]+', "ab"],
    ['root ::= item ("," root)? " "*\nitem ::= "[" root "]" | "a"', "a,"],
    ['root ::= "a" root "a" | "b" root "b" | ""', "ab"],
  ])("%j makes no more states for each byte as the output grows", (ebnf, unit) => {
    const grammar = compile(bytes, { ebnf });
    const matcher = grammar.matcher();
    const counts = [stateCount(grammar)];
    for (let index = 0; index < 10_000; index++) {
      matcher.mask();
      if (!matcher.accept(unit.charCodeAt(index % unit.length))) throw new Error(`Refused byte ${index}`);
      if (index % 1000 === 999) counts.push(stateCount(grammar));
    }
    expect(counts[10] - counts[9]).toBeLessThanOrEqual(1.05 * (counts[1] - counts[0]));
  });

  test("a regular grammar is one lexeme, even if it is written with recursion", () => {
    const ebnf = 'root ::= list ";"\nlist ::= list "," word | word\nword ::= [a-z] word | [a-z]';
    expect((compile(bytes, { ebnf }) as CompiledGrammar).program.context.textStarts.size).toBe(1);
  });

  test("walks on a real vocabulary write JSON", async () => {
    const grammar = compile(await realBundle("llama3"), { ebnf: JSON_GRAMMAR });
    const random = seededRandom(2);
    for (let round = 0; round < 20; round++)
      expect(JSON.parse(finishedWalk(grammar, random, 30))).toBeTypeOf("object");
  });
});

describe("tokens", () => {
  test("a literal admits the control token that it spells, there and nowhere else", () => {
    const grammar = compile(toy, { ebnf: 'root ::= "a<call>" [^<]* "</call>" .* "<eom>"' });
    expect(controlsAfter(grammar)).toEqual([]);
    expect(controlsAfter(grammar, "a")).toEqual(["<call>"]);
    expect(controlsAfter(grammar, "a", "<call>", "x")).toEqual(["</call>"]);
    expect(controlsAfter(grammar, "a<call>x</call>")).toEqual(["<eom>"]);
    expect(after(grammar, ["a<call></call>", "<eom>"]).done).toBe(true);
  });

  test("a token is named by its text or its id", () => {
    const call = TOY_TOKENS.length + 1;
    const grammar = compile(toy, { ebnf: `root ::= <[${call}]> !<a>* </call> <[48-49,57]> Token(120, 121)` });
    expect(allowedIds(grammar.matcher().mask())).toEqual([call]);
    const texts = ["<call>hm</call>9y", "<call><a></call>9y", "<call></call>2y"];
    expect(texts.map((text) => grammar.matches(text))).toEqual([true, false, false]);
  });

  test.each(["<think>", "<[99999]>", "Token(200)"])("%s is not a token of whole characters", (token) => {
    const error = expect.objectContaining({ code: "unknown-token", path: "1:10" });
    expect(() => compile(toy, { ebnf: `root ::= ${token}` })).toThrow(error);
  });
});

describe("limits", () => {
  const rules = (count, rule, last) =>
    [
      "root ::= r0",
      ...Array.from({ length: count }, (_, index) => `r${index} ::= ${rule(`r${index + 1}`)}`),
      `r${count} ::= ${last}`,
    ].join("\n");
  const words = Array.from({ length: 5000 }, (_, index) => (index * 7919).toString(36));

  test.each([
    ["5,000 words", `root ::= ${words.map((word) => `"${word}"`).join(" | ")}`, words[4321]],
    ["a chain of 5,000 rules", rules(5000, (next) => `"a" ${next} | "b"`, '"c"'), `${"a".repeat(5000)}c`],
    [
      "rules that unfold to 2^60 nodes",
      rules(60, (next) => `${next} "a" | ${next} "b"`, '"c"'),
      `c${"ab".repeat(30)}`,
    ],
    [
      "a cycle of 200 left-recursive rules",
      rules(200, (next) => `${next} "a" | "b"`, 'root "c"'),
      `b${"a".repeat(199)}`,
    ],
    [
      "30 levels of precedence",
      rules(30, (next) => `${next} "+" ${next} | ${next}`, '"1" | "(" root ")"'),
      "1+((1+1)+1)+1",
    ],
    ["groups 200 deep", `root ::= ${'("a" '.repeat(200)}${")?".repeat(200)}`, "a".repeat(200)],
    ["an output 10,000 deep", 'root ::= "(" root? ")"', "(".repeat(10_000) + ")".repeat(10_000)],
  ])("%s", (_, ebnf, text) => expectLanguage({ ebnf }, [text], [`${text}!`]));

  test.each([
    ["deep groups", `root ::= ${"(".repeat(100_000)}`],
    ["many elements", `root ::= ${"[a] ".repeat(200_000)}`],
    ["a long count", 'root ::= "a"{1000000000}'],
    ["a shortest text of 2^60 bytes", rules(60, (next) => `${next} ${next}`, '"c"')],
  ])("%s meet a limit", (_, ebnf) => expect(check({ ebnf }).findings[0].code).toBe("limit"));

  test("a text with exponentially many parses is read", () => {
    const ebnf =
      'root ::= root? "b" | root [ab] | x\ny ::= y? "ab" | root? x z | ""\nx ::= y y | x | [ab] | "aa" "aa"\nz ::= root x | "b"';
    const random = seededRandom(4);
    const text = Array.from({ length: 300 }, () => pick(random, ["a", "b"])).join("");
    expect(compile(bytes, { ebnf }).matches(text)).toBe(true);
  });
});

test.each([
  [String.raw`"\x22a\x22"`, '"a"', ["ambiguous-escape 1:11"]],
  [String.raw`"\x22abc\x0a1"`, '"abc\n1', ["ambiguous-escape 1:11"]],
  [String.raw`[\x4e00-\x9fff] "\x5c0f"`, "中小", ["ambiguous-escape 1:11"]],
  [String.raw`"\x22face\x41z"`, '"faceAz', []],
])("root ::= %s", (body, text, warnings) => {
  const ebnf = `root ::= ${body}`;
  expectLanguage({ ebnf }, [text], [`${text}a`]);
  expect(warningsOf({ ebnf })).toEqual(warnings);
});

test.each([String.raw`"\x20and"`, String.raw`"\x20bad"`, String.raw`[\xe9e]`])(
  "root ::= %s is too unclear to read",
  (body) => {
    const ebnf = `root ::= ${body}`;
    expect(errorOf({ ebnf })).toMatchObject({ code: "invalid-grammar", path: "1:11" });
    expect(warningsOf({ ebnf }, { strict: false })).toEqual(["ambiguous-escape 1:11"]);
  },
);

test.each(['start: "a" NUMBER\nNUMBER: /[0-9]+/', '%import common.WS\n?start : "a"'])(
  "Lark is named as such",
  (ebnf) => {
    expect(errorOf({ ebnf })).toMatchObject({
      code: "invalid-grammar",
      message: expect.stringContaining("Lark grammar, not EBNF. Pass it as { lark }"),
    });
  },
);
