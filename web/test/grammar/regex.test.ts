import { describe, expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import { bundleOf, toyBundle } from "../support/bundles.ts";
import { allowedIds, seededRandom } from "../support/walks.ts";
import { pick, randomPattern, textsUpTo } from "./random-regex.ts";
import { after, bytes, controlsAfter, errorOf, expectLanguage, finishedWalk } from "./support.ts";

function nativeMatcher({ source, flags }: RegExp) {
  const whole = new RegExp(`(?:${source})(?![^])`, `${flags}y`);
  return (text: string) => {
    whole.lastIndex = 0;
    return whole.test(text);
  };
}

describe("against RegExp", () => {
  const texts = [...textsUpTo(3, [..."abAé😀\n "]), ...textsUpTo(5, ["a", "b"]), "É", "1", "ſ", "aſ", "ſa"];
  const toy = toyBundle();

  test.each(["u", "iu", "su", "mu", "isu"])("random patterns with flags %s", (flags) => {
    const random = seededRandom(flags.charCodeAt(0) + flags.length);
    let walks = 0;
    for (let round = 0; round < 150; round++) {
      const regex = new RegExp(randomPattern(random), flags);
      const isMatch = nativeMatcher(regex);
      const matching = texts.filter(isMatch);
      if (!check({ regex }).ok) {
        expect([errorOf({ regex })?.code, matching], String(regex)).toEqual(["unsatisfiable", []]);
        continue;
      }
      const grammar = compile(toy, { regex });
      expect(
        texts.filter((text) => grammar.matches(text)),
        String(regex),
      ).toEqual(matching);
      const text = finishedWalk(grammar, random, pick(random, [0, 2, 8]));
      expect(isMatch(text), `${regex} wrote ${JSON.stringify(text)}`).toBe(true);
      walks++;
    }
    expect(walks).toBeGreaterThan(100);
  });

  test.each([
    /[a-z]/i,
    /[^k]/iu,
    /\W/iu,
    /[^\W]/iu,
    /[α-ω]/i,
    /[ßẞİıǅ]/iu,
    /\P{Lu}/iu,
    /[^\p{Ll}]/iu,
    /[\u{10400}\u1fd3]/iu,
    /\s/,
    /./u,
    /\p{Script=Han}/u,
    /\p{Emoji_Presentation}/u,
    /\p{Cn}/u,
    /[\p{L}--[a-z]]/v,
    /\P{Lu}/iv,
  ])("%s has the same characters", (regex) => {
    const grammar = compile(bytes, { regex });
    const isMatch = nativeMatcher(regex);
    const differing: number[] = [];
    for (let codePoint = 0; codePoint < 0x110000; codePoint += codePoint < 0x2200 ? 1 : 251) {
      const char = String.fromCodePoint(codePoint);
      if (!/\p{Cs}/u.test(char) && grammar.matches(char) !== isMatch(char)) differing.push(codePoint);
    }
    expect(differing).toEqual([]);
  });
});

test.each([
  ["(BUG|TASK)-\\d{2,4}", ["BUG-17", "TASK-2048"], ["BUG-1", "TASK-20480", "bug-17", "BUG-17\n"]],
  [".{2}", ["😀😀", "aé"], ["😀", "a\n"]],
  ["[\\w-.]+\\-😀", ["a-.b-😀"], ["a,b-😀"]],
  ["(?<year>\\d{4})(?i:q)[1-4]", ["2031Q1", "2031q4"], ["2031Q5"]],
  ["(?=.*\\d)(?=.*[A-Z])(?!.*pass)\\w{8,12}", ["Secret12"], ["secret12", "Apass123", "Short1"]],
  ["", [""], ["a"]],
])("the source %s", (regex, accept, reject) => expectLanguage({ regex }, accept, reject));

test("a mask leaves out what a lookahead would rule out later", () => {
  const grammar = compile(bytes, { regex: "(?=.*z)(?!ab)[a-cz]{3}" });
  const next = (text) => String.fromCharCode(...allowedIds(after(grammar, [text]).mask()));
  expect([next("a"), next("ac"), next("az")]).toEqual(["acz", "z", "abcz"]);
});

test("a branch that the vocabulary cannot spell is left out", () => {
  const grammar = compile(bundleOf({ tokens: ["a", "b", "c"] }), { regex: "a\\{|bc" });
  expect(allowedIds(grammar.matcher().mask())).toEqual([1]);
});

test("a pattern never admits a control token", () => {
  expect(controlsAfter(compile(toyBundle(), { regex: "<call>.*" }))).toEqual([]);
});

test.each([
  ["(a)\\1", "unsupported", "backreference"],
  ["(?<x>a)\\k<x>", "unsupported", "backreference"],
  ["(?P<x>a)(?P=x)", "unsupported", "backreference"],
  ["(?>a|ab)c", "unsupported", "atomic group"],
  ["a++", "unsupported", "possessive"],
  ["[[:alfa:]]", "invalid-regex", "POSIX"],
  ["\\U00110000", "invalid-regex", "escape"],
  ["a(b", "invalid-regex", "Unterminated group"],
  ["\\p{Nope}", "invalid-regex", "property"],
  ["(?=a)b", "unsatisfiable", "No text"],
])("%s is refused", (regex, code, words) => {
  expect(errorOf({ regex })).toMatchObject({ code, message: expect.stringContaining(words) });
});

describe("large patterns", () => {
  const names = Array.from({ length: 5000 }, (_, index) => `${String.fromCodePoint(0x4e00 + index)}市`);

  test.each([
    ["2^30 states", "[ab]*a[ab]{30}", `${"ab".repeat(500)}a${"b".repeat(30)}`],
    ["nested loops", "(a+)+b", `${"a".repeat(10_000)}b`],
    ["a chain of options", `${"a?".repeat(500)}${"a".repeat(500)}`, "a".repeat(500)],
    ["an ambiguous count", "([a-z]+ ?){1,100000}", "word".repeat(5000)],
    ["a huge count", "x{0,1000000000}", "xxx"],
    ["5,000 names", names.join("|"), names[4321]],
  ])("%s match", (_, regex, text) => expectLanguage({ regex }, [text], [`${text}!`]));

  test.each([
    ["a long shortest match", "((a{1000}){1000}){1000}"],
    ["lookaheads with 2^25 states", "(?=.*a.{25}$)(?=.*b.{25}$).*"],
    ["deep groups", "(".repeat(50_000) + ")".repeat(50_000)],
    ["a long source", "ab".repeat(200_000)],
  ])("%s meet a limit", (_, regex) => expect(check({ regex }).findings[0].code).toBe("limit"));
});
