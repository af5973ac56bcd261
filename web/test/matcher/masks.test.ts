import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { BYTES, bundleOf, realBundle, TOY_TOKENS, toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { rounds } from "../support/rounds.ts";
import { allowedIds, decode, pickToken, randomWalk, seededRandom } from "../support/walks.ts";
import { CONSTRAINTS } from "./constraints.ts";

function expectMasksToAgree(grammar, seed, stepCount) {
  const random = seededRandom(seed);
  const matcher = grammar.matcher();
  const ids = [];
  while (!matcher.done && ids.length < stepCount) {
    const mask = matcher.mask();
    const reference = referenceMask(grammar, ids);
    expect(allowedIds(mask.map((word, index) => word ^ reference[index])), `after ${ids}`).toEqual([]);
    const id = pickToken(grammar.bundle, mask, random);
    expect(matcher.accept(id), `dead end after ${ids}`).toBe(true);
    ids.push(id);
  }
  if (matcher.done) expect(grammar.matches(decode(grammar.bundle, ids)), `${ids}`).toBe(true);
}

const toys = {
  "a toy vocabulary": toyBundle(),
  "one that strips a space": bundleOf({ tokens: TOY_TOKENS, stripsLeadingSpace: true }),
  "one that lacks some bytes": bundleOf({
    tokens: TOY_TOKENS.filter(
      (token) => !(token.length === 1 && [0x09, 0x7a, 0xb8, 0xf0].includes(token[0] as number)),
    ),
  }),
};

describe.each(CONSTRAINTS)("the mask of %s is the byte-by-byte one", (_, constraint, options) => {
  test.each(Object.entries(toys))("on %s", (_, bundle) => {
    const grammar = compile(bundle, constraint, options);
    for (let seed = 0; seed < rounds(8); seed++) expectMasksToAgree(grammar, seed, 40);
  });

  test("on Llama 2's", async () => {
    expectMasksToAgree(compile(await realBundle("llama2"), constraint, options), 1, 8);
  });
});

test.each([
  { schema: { type: "string", maxLength: 7 } },
  { schema: { type: "string", pattern: "^[\\w .-]{1,12}$" } },
  { regex: /[^\n]{0,3}\s\S+/ },
  { regex: /[A-Za-z][a-z]*/ },
  { regex: /[a-z][A-Za-z]{0,5}/ },
  {
    regex: /(?!.*(?:ON|In|HTTP|The.*The)).*(?:APPROVED|REJECTED|ON_HOLD|Draft|DEPRECATED|EXECUTED|SIGNING).*/,
  },
  { ebnf: 'root ::= [a-z ]* ("A" root | "1")' },
])("shortcuts lose none of Llama 3's: %o", async (constraint) => {
  expectMasksToAgree(compile(await realBundle("llama3"), constraint, { whitespace: "compact" }), 3, 5);
});

test.each(CONSTRAINTS)("accept agrees with the mask of %s, budget or none", (_, constraint, options) => {
  const grammar = compile(toys["a toy vocabulary"], constraint, options);
  const everyId = Array.from({ length: grammar.bundle.vocabSize }, (_, id) => id);
  for (const maxTokens of [undefined, grammar.minTokens + 3]) {
    const matcher = grammar.matcher({ maxTokens });
    for (const id of randomWalk(grammar, seededRandom(5), { maxTokens, maxSteps: 12 }).ids) {
      expect(everyId.filter((other) => matcher.fork().accept(other))).toEqual(allowedIds(matcher.mask()));
      matcher.accept(id);
    }
  }
});

describe("a vocabulary that cannot spell everything", () => {
  test("T5 has no brace, so it is offered no object", async () => {
    const t5 = await realBundle("t5");
    expect(() => compile(t5, { schema: { type: "object" } })).toThrow(
      expect.objectContaining({ code: "unsatisfiable" }),
    );
    const grammar = compile(t5, { schema: true });
    for (let seed = 0; seed < 30; seed++) {
      const { text } = randomWalk(grammar, seededRandom(seed), { maxTokens: 20 });
      expect(() => JSON.parse(text)).not.toThrow();
    }
  });

  test("a character that is only a whole token is offered, unless a token could stop inside it", () => {
    const allowed = (tokens) => allowedIds(compile(bundleOf({ tokens }), { regex: "." }).matcher().mask());
    expect(allowed(["a", "é", "中"])).toEqual([0, 1, 2]);
    expect(allowed(["a", "é", "中", [0xe4, 0xb8]])).toEqual([0, 1]);
  });

  test("the start of a character whose last byte is missing is not offered", () => {
    const bundle = bundleOf({ tokens: BYTES.map(([byte]) => (byte === 0xa9 ? [] : [byte])) });
    expect(allowedIds(compile(bundle, { regex: "é|a" }).matcher().mask())).toEqual([0x61]);
  });
});

describe("a decoder that strips a leading space", () => {
  const bundle = bundleOf({ tokens: ["yes", " yes", "  yes", " ", "y", "e", "s"], stripsLeadingSpace: true });
  const first = (regex, options?) => allowedIds(compile(bundle, { regex }).matcher(options).mask());

  test("lets the first token bring one", () => expect(first("yes")).toEqual([0, 1, 3, 4]));
  test("needs two for a text that starts with one", () => expect(first(" yes")).toEqual([2, 3]));
  test("strips none in the middle of a text", () => expect(first("yes", { midText: true })).toEqual([0, 4]));
  test("does not change what matches", () =>
    expect(compile(bundle, { regex: "yes" }).matches(" yes")).toBe(false));
});

test("shortcuts agree with the reference under random character classes and counts", async () => {
  const bundle = await realBundle("llama2");
  const random = seededRandom(11);
  const pick = (options) => options[Math.floor(random() * options.length)];
  const classes = [
    "[a-z]",
    "[A-Za-z]",
    "[a-z ]",
    "[A-Z]",
    "\\w",
    "\\S",
    ".",
    "[^e]",
    "[^A]",
    "[^\\d]",
    " ",
    "[a-zà-ÿ]",
  ];
  const piece = () => pick(classes) + pick(["", "?", "*", "+", "{2}", "{0,3}", "{1,9}", "{0,30}"]);
  for (let seed = 0; seed < rounds(60); seed++) {
    const regex = `(?:${piece()}${piece()})${pick(["", "*", "{1,2}"])}${piece()}`;
    const constraint = seed % 2 ? { regex } : { schema: { type: "string", pattern: `^${regex}$` } };
    expectMasksToAgree(compile(bundle, constraint, { whitespace: "compact" }), seed, 3);
  }
});
