/** Our pattern parser against regexpp, the parser that ESLint uses: the same verdict, and the same tree. */

import { RegExpParser } from "@eslint-community/regexpp";
import { expect, test } from "vitest";
import { parsePattern } from "../../src/grammar/chars/regex-parser.ts";
import { rounds } from "../support/rounds.ts";
import { seededRandom } from "../support/walks.ts";
import { pick } from "./random-regex.ts";
import { errorOf, expectLanguage } from "./support.ts";

const PIECES =
  String.raw`a b z c k u x 0 7 9 _ é - - , / . ^ $ | | * + ? *? { } {2} {1,} {2,3} {3,2} {,2} ( ( ) ) ) [ [ [^ ] ] ] \ < > = ! :
  (?: (?= (?! (?<= (?<! (?<a> (?<b> (?<\u0061> (?<1> (?i: (?s-m: (?-i: (?-: (?i-i: (? (?P<a> \k<a> \k<c> \k \1 \2 \8 \10 \0 \01 \377 \400
  \b \B \d \W \S \n \v \f \c \cj \c1 \c_ \x4 \x41 \X41 \u004 \u0041 \u{41} \u{0010FFFF} \u{110000} \u{} \- \/ \] \\ \a \! \p \p{L} \P{sc=Grek} \p{l} \q`.split(
    /\s+/,
  );
const UNICODE_PIECES = String.raw`😀 😎 \😀 \ud83d \ude00 \ud83d\uDE00`.split(" ");
const SET_PIECES = String.raw`[ [ [^ ] ] ] && -- a z a-z \d \p{L} \p{RGI_Emoji} \q{ab|c} \- \& & \b`.split(
  " ",
);

const range = (first, last = first) => ({ kind: "range", first, last });
const refused = ({ raw }, what) => ({ kind: "refused", what, raw });

function charsOf(node) {
  switch (node.type) {
    case "Character":
      return range(node.value);
    case "CharacterClassRange":
      return range(node.min.value, node.max.value);
    case "CharacterClass":
      return { kind: "class", negate: node.negate, operator: "", members: node.elements.map(charsOf) };
    case "ExpressionCharacterClass": {
      const operands = (part) => (part.left ? [...operands(part.left), part.right] : [part]);
      const operator = node.expression.type === "ClassIntersection" ? "&&" : "--";
      return {
        kind: "class",
        negate: node.negate,
        operator,
        members: operands(node.expression).map(charsOf),
      };
    }
    case "CharacterSet":
      if (node.strings) return refused(node, "a property of strings");
      return { kind: "named", letter: node.raw[1] ?? ".", property: node.raw.slice(3, -1) || undefined };
    default:
      return refused(node, "a class of strings");
  }
}

const optionsOf = ({ alternatives }) => alternatives.map(({ elements }) => elements.map(nodeOf));

function nodeOf(node) {
  if (node.type === "Quantifier")
    return { kind: "repeat", body: nodeOf(node.element), min: node.min, max: node.max, isLazy: !node.greedy };
  if (node.type === "Backreference") return refused(node, "a backreference");
  if (node.kind?.startsWith("look"))
    return { kind: "group", options: optionsOf(node), look: /<?[=!]/.exec(node.raw)[0] };
  if (node.type === "Assertion") return { kind: "anchor", sign: node.raw };
  if (node.type === "CapturingGroup") return { kind: "group", options: optionsOf(node) };
  if (node.type !== "Group") return { kind: "chars", chars: charsOf(node), raw: node.raw };
  const { add, remove } = node.modifiers ?? {};
  return { kind: "group", options: optionsOf(node), on: add?.raw ?? "", off: remove?.raw };
}

function treeOrNull(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

test.each([
  ["u", [...PIECES, ...UNICODE_PIECES]],
  ["", PIECES],
  ["v", SET_PIECES],
])("random sources under the flag '%s'", (mode, pieces) => {
  const random = seededRandom(1);
  const oracle = new RegExpParser();
  const run = () => Array.from({ length: pick(random, [1, 2, 3, 4]) }, () => pick(random, pieces)).join("");
  const shapes = [
    run,
    () => `[${run()}]`,
    () => `(?<a>${run()})${run()}`,
    () => `((?<a>)${run()}|${run()}(?<a>))`,
  ];
  let validCount = 0;
  for (let round = 0; round < rounds(15_000); round++) {
    const source = mode === "v" ? `[${run()}${run()}]` : pick(random, shapes)();
    const flags = { unicode: mode === "u", unicodeSets: mode === "v" };
    const theirs = treeOrNull(() => optionsOf(oracle.parsePattern(source, 0, source.length, flags)));
    if (theirs) validCount++;
    else if (mode === "v") continue;
    expect(
      treeOrNull(() => parsePattern(source, mode)),
      source,
    ).toEqual(theirs);
  }
  expect(validCount).toBeGreaterThan(rounds(1000));
});

test("the older grammar also reads an emoji as one character", () => {
  expectLanguage({ regex: String.raw`\-😀+[😀-😎]\ud83d\ude00?` }, ["-😀😀😃", "-😀😎😀"], ["-😃😃"]);
});

test.each([
  ["ab(c|d", "Unterminated group at character 3"],
  ["a[z-a]", "Range out of order at character 3"],
  ["a|*", "Nothing to repeat at character 3"],
  ["a{2,1}", "Counts out of order at character 2"],
  ["(?Q<n>a)", "Invalid group at character 1"],
])("%s is an error with a place", (regex, words) => expect(errorOf({ regex })?.message).toContain(words));
