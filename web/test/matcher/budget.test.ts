import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { tablesOf } from "../../src/matcher/bundle-tables.ts";
import { TokenCounter } from "../../src/matcher/token-counter.ts";
import { bundleOf, byteBundle, realBundle, TOY_TOKENS, toyBundle } from "../support/bundles.ts";
import { rounds } from "../support/rounds.ts";
import { allowedIds, randomWalk, seededRandom } from "../support/walks.ts";
import { CONSTRAINTS } from "./constraints.ts";

const toy = toyBundle();

describe.each(CONSTRAINTS)("under %s", (_, constraint, options) => {
  test("every walk ends valid and in time", async () => {
    const stripping = bundleOf({ tokens: TOY_TOKENS, stripsLeadingSpace: true });
    for (const [bundle, walkCount] of [
      [toy, 120],
      [stripping, 40],
      [await realBundle("smollm2"), 12],
    ] as const) {
      const grammar = compile(bundle, constraint, options);
      for (let seed = 0; seed < rounds(walkCount); seed++) {
        const { done, text } = randomWalk(grammar, seededRandom(seed), {
          maxTokens: grammar.minTokens + (seed % 20),
        });
        expect(done, `seed ${seed}`).toBe(true);
        expect(grammar.matches(text), text).toBe(true);
      }
    }
  });

  test("a roomy budget changes no mask, and a tight one only removes tokens and says when", () => {
    const grammar = compile(toy, constraint, options);
    const maxTokens = grammar.minTokens + 10;
    const [free, roomy, tight] = [undefined, 10_000, maxTokens].map((maxTokens) =>
      grammar.matcher({ maxTokens }),
    );
    for (const id of randomWalk(grammar, seededRandom(7), { maxTokens }).ids) {
      const allowed = allowedIds(free.mask());
      expect(allowedIds(roomy.mask())).toEqual(allowed);
      const kept = allowedIds(tight.mask());
      expect(kept.filter((id) => !allowed.includes(id))).toEqual([]);
      expect([roomy.lastMask.budgetShaped, tight.lastMask.budgetShaped]).toEqual([
        false,
        kept.length < allowed.length,
      ]);
      for (const matcher of [free, roomy, tight]) matcher.accept(id);
    }
  });
});

test("with one token to a byte, exactly the texts that fit are admitted", () => {
  const grammar = compile(byteBundle(), { regex: "(a|bcd)*(e|fg)" });
  const texts = (matcher, text) =>
    allowedIds(matcher.mask()).flatMap((id) => {
      const next = matcher.fork();
      next.accept(id);
      return next.done ? [text] : texts(next, text + String.fromCharCode(id));
    });
  expect(texts(grammar.matcher({ maxTokens: 5 }), "").sort()).toEqual(
    "aaae aae aafg ae afg bcde e fg".split(" "),
  );
});

test("minTokens counts tokens and the stop token, and a smaller budget is refused up front", () => {
  const grammar = compile(toy, { schema: { const: { name: true } } });
  expect(grammar.minTokens).toBe(['{"', "name", '":', "true", "}", "<eos>"].length);
  expect(() => grammar.matcher({ maxTokens: 5 })).toThrow(
    expect.objectContaining({ code: "budget-too-small", message: expect.stringContaining("needs 6") }),
  );
  for (const maxTokens of [7.5, Number.NaN, "9"]) {
    expect(() => grammar.matcher({ maxTokens })).toThrow(
      expect.objectContaining({ code: "invalid-argument" }),
    );
  }
});

test("a branch too long for the budget is never entered", () => {
  const grammar = compile(byteBundle(), { regex: "a{500}|b" });
  expect(allowedIds(grammar.matcher({ maxTokens: 500 }).mask())).toEqual([0x62]);
  expect(allowedIds(grammar.matcher({ maxTokens: 501 }).mask())).toEqual([0x61, 0x62]);
});

test("rolling back returns the budget", () => {
  const matcher = compile(byteBundle(), { regex: "a*" }).matcher({ maxTokens: 2 });
  expect([matcher.accept(0x61), matcher.accept(0x61)]).toEqual([true, false]);
  matcher.rollback(1);
  expect(matcher.accept(0x61)).toBe(true);
});

test("the counter's reused tables give what a fresh search gives", () => {
  const counter = new TokenCounter(tablesOf(toy).trie, []);
  const tokens = TOY_TOKENS.filter((token) => typeof token === "string" && /^[ab]+$/.test(token)).concat("b");
  const fewest = (text) => {
    const counts = [0];
    for (let end = 1; end <= text.length; end++) {
      counts[end] =
        1 +
        Math.min(
          ...tokens.filter((token) => text.endsWith(token, end)).map((token) => counts[end - token.length]),
        );
    }
    return counts[text.length];
  };
  const random = seededRandom(1);
  const letters = (count) => Array.from({ length: count }, () => (random() < 0.5 ? "a" : "b")).join("");
  const suffix = letters(600);
  for (let round = 0; round < 100; round++) {
    const text = letters(round % 9) + suffix.slice(Math.floor(random() * 601));
    expect(counter.count(text)).toBe(fewest(text));
  }
});
