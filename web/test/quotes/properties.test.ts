import { expect, test } from "vitest";
import { quotePlaces } from "../../src/grammar/quotes/places.ts";
import { frontOf, nextBytes, step } from "../../src/grammar/terms/step.ts";
import { shortest } from "../../src/grammar/terms/term.ts";
import { BYTES, bundleOf, toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { rounds } from "../support/rounds.ts";
import { decode, pickToken, randomWalk, seededRandom } from "../support/walks.ts";
import { allowed, bytes, objectOf, quoting, STRING } from "./support.ts";
import { allQuotes } from "./twin.ts";

const PIECES = [
  ..."a a ab the Name 1 12 123 . , - ' \" \\ é 中 文 😀".split(" "),
  ...[
    " ",
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u00a0",
    "\u00ad",
    "\u200b",
    "\u200d",
    "\u0301",
    "\u0001",
    "\ud83d",
  ],
];
const PATTERNS = [
  undefined,
  undefined,
  "^\\d+$",
  "a",
  "^[^\\n]*$",
  "\\n",
  "^\\S+ \\S+$",
  "^.{2,5}$",
  "\\ba\\b",
  "1$",
];

function randomCase(seed) {
  const random = seededRandom(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  // The padding moves the text across the places at which searches share their results.
  const text =
    " ".repeat(pick([0, 50, 60])) + Array.from({ length: pick([1, 4, 8, 14]) }, () => pick(PIECES)).join("");
  const field = {
    ...STRING,
    pattern: pick(PATTERNS),
    minLength: pick([0, 0, 2, 5]),
    maxLength: pick([undefined, undefined, 5, 9]),
  };
  const fits = (quote) =>
    [...quote].length >= field.minLength &&
    [...quote].length <= (field.maxLength ?? Infinity) &&
    new RegExp(field.pattern ?? "", "u").test(quote);
  return { random, text, field, quotes: [...allQuotes(text).keys()].filter(fits) };
}

/** Every text of a finite grammar. Each state on the way must have a completion, and `shortest` must be one. */
function languageOf(grammar) {
  const { root, context } = grammar.program;
  const { terms } = context;
  const textsFrom = (state) => {
    const texts = nextBytes(terms, state).flatMap((byte) =>
      textsFrom(step(terms, state, byte)).map((rest) => String.fromCharCode(byte) + rest),
    );
    if (frontOf(terms, state).nullable) texts.push("");
    if (!texts.includes(shortest(state))) throw new Error(`${shortest(state)} is not among [${texts}]`);
    return texts;
  };
  return textsFrom(root).map((text) => JSON.parse(Buffer.from(text, "latin1").toString()));
}

const ascii = bundleOf({ tokens: BYTES.slice(0, 128) });

test("a field allows exactly the quotes that fit it, each in one spelling, with no dead end", () => {
  let fitting = 0;
  for (let seed = 0; seed < rounds(3000); seed++) {
    const { text, field, quotes } = randomCase(seed);
    const grammar = quoting({ anyOf: [field, { type: "null" }] }, text, [], {}, seed % 3 ? bytes : ascii);
    expect(languageOf(grammar).sort(), `seed ${seed}`).toEqual([...quotes, null].sort());
    fitting += quotes.length;
  }
  expect(fitting).toBeGreaterThan(rounds(3000));
});

test("quotePlaces finds the places of each quote, and none of any other text", () => {
  for (let seed = 0; seed < rounds(1000); seed++) {
    const { text } = randomCase(seed);
    const quotes = allQuotes(text);
    const parts = Array.from(text, (_, index) => [text.slice(index), text.slice(index, index + 3)]).flat();
    const tried = [...quotes.keys(), ...parts];
    expect(
      tried.map((quote) => quotePlaces(text, quote)),
      `seed ${seed}`,
    ).toEqual(tried.map((quote) => quotes.get(quote) ?? []));
  }
});

const toy = toyBundle();

test("masks agree with their slow twin, and any budget ends in quotes", () => {
  for (let seed = 0; seed < rounds(400); seed++) {
    const { random, text, field, quotes } = randomCase(seed);
    const list = {
      type: "array",
      items: field,
      uniqueItems: true,
      minItems: Math.min(quotes.length, seed % 4),
    };
    const schema = objectOf({ a: list, b: field }, quotes.length > 0 ? ["a", "b"] : ["a"]);
    const grammar = quoting(schema, text, [], { whitespace: seed % 2 ? "spaced" : "compact" }, toy);
    const matcher = grammar.matcher();
    const ids = [];
    while (!matcher.done && ids.length < 40) {
      expect(matcher.mask().join(), `seed ${seed}`).toBe(referenceMask(grammar, ids).join());
      ids.push(pickToken(toy, matcher.mask(), random));
      matcher.accept(ids.at(-1));
    }
    for (const spare of [0, 3, 12]) {
      const { a, b } = JSON.parse(randomWalk(grammar, random, { maxTokens: grammar.minTokens + spare }).text);
      expect(quotes, `seed ${seed}`).toEqual(expect.arrayContaining(b === undefined ? a : [...a, b]));
      expect(new Set(a).size).toBe(a.length);
    }
  }
});

test("the rest of a word is forced", () => {
  const matcher = quoting(objectOf({ city: STRING }), "Fly to Portland.").matcher();
  const encode = (text) => [...Buffer.from(text)];
  for (const id of encode('{"city":"P')) matcher.accept(id);
  expect(decode(bytes, matcher.forcedTokens(encode))).toBe("ortland");
});

test("a long text that a pattern meets only at its end is searched once", () => {
  const text = `${"one two\nthree ".repeat(8000)}end`;
  const grammar = quoting({ ...STRING, pattern: "end$", maxLength: 2000 }, text);
  expect(allowed(grammar, ["two three end", "two three"])).toEqual(["two three end"]);
});
