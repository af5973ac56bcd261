import { afterEach, expect, test, vi } from "vitest";
import { compile, loadBundle } from "../../src/index.ts";
import { vocabularyOf } from "../../src/matcher/vocabulary.ts";
import { warm } from "../../src/matcher/warm.ts";
import { bundleOf, toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";

afterEach(() => vi.restoreAllMocks());

const QUOTE = 0x22;

function maskInString(bundle) {
  const grammar = compile(bundle, { schema: { type: "string" } });
  const matcher = grammar.matcher();
  matcher.accept(QUOTE);
  return { grammar, mask: matcher.mask() };
}

test("a warm bundle has a string's tokens at hand, and warming it again does nothing", async () => {
  const bundle = toyBundle();
  await Promise.all([warm(bundle), warm(bundle)]);
  const classify = vi.spyOn(vocabularyOf(bundle).lexemes, "classify");
  await warm(bundle);
  maskInString(bundle);
  expect(classify).not.toHaveBeenCalled();
});

test.each([1, 20, 300])("a mask that interrupts warming after %i slices is right", async (slices) => {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (now += 10));
  const bundle = toyBundle();
  const warming = warm(bundle);
  for (let slice = 0; slice < slices; slice++) await new Promise((resume) => setTimeout(resume));
  const { grammar, mask } = maskInString(bundle);
  expect(mask).toEqual(referenceMask(grammar, [QUOTE]));
  await warming;
});

test("a vocabulary that cannot spell JSON is warmed without an error", async () => {
  await expect(warm(bundleOf({ tokens: ["a", "b"] }))).resolves.toBeUndefined();
});

test("loadBundle starts warming, on timers that let a process end", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  await loadBundle(new URL("../../../.cache/bundles/smollm2", import.meta.url));
  expect(timers.mock.results.map(({ value }) => value.hasRef())).toEqual([false]);
});
