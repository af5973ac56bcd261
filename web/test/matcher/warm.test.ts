import { afterEach, expect, test, vi } from "vitest";
import { compile, loadBundle } from "../../src/index.ts";
import { tablesOf } from "../../src/matcher/bundle-tables.ts";
import { COMMON, OPTIONS, textOf, variedExamples } from "../../src/matcher/rehearsal-examples.ts";
import { pauseRehearsal } from "../../src/matcher/rehearsal-pause.ts";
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
  const classify = vi.spyOn(tablesOf(bundle).lexemes, "classify");
  await warm(bundle);
  maskInString(bundle);
  expect(classify).not.toHaveBeenCalled();
});

test("a rehearsal waits while any answer is being written, but the indexing goes on", async () => {
  const bundle = toyBundle();
  const { lexemes } = tablesOf(bundle);
  const classify = vi.spyOn(lexemes, "classify");
  const steps = vi.spyOn(lexemes.indexing, "next");
  const [first, second] = [pauseRehearsal(bundle), pauseRehearsal(bundle)];
  const warmed = warm(bundle);
  await vi.waitFor(() => expect(steps.mock.results.at(-1)?.value.done).toBe(true), 60_000);
  first();
  for (let turn = 0; turn < 5; turn++) await new Promise((resume) => setTimeout(resume));
  expect(classify).not.toHaveBeenCalled();
  second();
  // What the app does with the reply comes first.
  await new Promise((resume) => process.nextTick(resume));
  expect(classify).not.toHaveBeenCalled();
  await warmed;
  expect(classify).toHaveBeenCalled();
});

test.each([1, 150])("a mask that interrupts the indexing after %i steps is right", (steps) => {
  const bundle = toyBundle();
  const { indexing } = tablesOf(bundle).lexemes;
  for (let step = 0; step < steps; step++) indexing.next();
  const { grammar, mask } = maskInString(bundle);
  expect(mask).toEqual(referenceMask(grammar, [QUOTE]));
});

test("a vocabulary that cannot spell JSON is warmed without an error", async () => {
  await expect(warm(bundleOf({ tokens: ["a", "b"] }))).resolves.toBeUndefined();
});

test("loadBundle starts warming, on timers that let a process end", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  await loadBundle(new URL("../../../.cache/bundles/smollm2", import.meta.url));
  await vi.dynamicImportSettled();
  const slices = timers.mock.results.filter((_, index) => timers.mock.calls[index].length === 1);
  expect(new Set(slices.map(({ value }) => value.hasRef()))).toEqual(new Set([false]));
});

test.each(OPTIONS)("every rehearsed text is valid under %o, so that no rehearsal stops short", (options) => {
  const bundle = toyBundle();
  const refused = [...COMMON, ...variedExamples()].filter(
    ([schema, value]) => !compile(bundle, { schema }, options).matches(textOf(value)),
  );
  expect(refused).toEqual([]);
});
