import { afterEach, expect, test, vi } from "vitest";
import { compile, loadBundle } from "../../src/index.ts";
import { indexTokens, tablesOf } from "../../src/matcher/bundle-tables.ts";
import { toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";

afterEach(() => vi.restoreAllMocks());

const QUOTE = 0x22;

function expectRightMaskInString(bundle) {
  const grammar = compile(bundle, { schema: { type: "string" } });
  const matcher = grammar.matcher();
  matcher.accept(QUOTE);
  expect(matcher.mask()).toEqual(referenceMask(grammar, [QUOTE]));
}

test.each([1, 150])("a mask that interrupts the indexing after %i steps is right", (steps) => {
  const bundle = toyBundle();
  const { indexing } = tablesOf(bundle).lexemes;
  for (let step = 0; step < steps; step++) indexing.next();
  expectRightMaskInString(bundle);
});

test("two calls may index one bundle at once", async () => {
  const bundle = toyBundle();
  await Promise.all([indexTokens(bundle), indexTokens(bundle)]);
  expect(tablesOf(bundle).lexemes.indexing.next().done).toBe(true);
  expectRightMaskInString(bundle);
});

// Background work takes a turn between any two tasks of the next load, which has hundreds.
test("loadBundle indexes the tokens in the background, and computes no mask there", async () => {
  const bundle = await loadBundle(new URL("../../../.cache/bundles/smollm2", import.meta.url));
  const { lexemes } = tablesOf(bundle);
  const steps = vi.spyOn(lexemes.indexing, "next");
  const classify = vi.spyOn(lexemes, "classify");
  await vi.waitFor(() => expect(steps.mock.results.at(-1)?.value.done).toBe(true), 60_000);
  expect(steps.mock.calls.length).toBeGreaterThan(1);
  await new Promise((resume) => setTimeout(resume, 100));
  expect(classify).not.toHaveBeenCalled();
});
