import { expect, test } from "vitest";
import { Pacer } from "../../src/decode/pacer.ts";

/** The times of passes that are each as long as the pacer allows. */
function paced(pacer: Pacer, cost: (tokens: number) => number, count: number): number[] {
  return Array.from({ length: count }, () => {
    const ms = cost(pacer.tokenCount);
    pacer.record(pacer.tokenCount, ms);
    return ms;
  });
}

test.each([
  ["a GPU", (n) => 20 + n / 2],
  ["a native runtime", (n) => 15 + 20 * n],
  ["wasm", (n) => 110 + 17 * n],
])("on %s, passes grow to just under half a second", (_, cost) => {
  const times = paced(new Pacer(1), cost, 8);
  expect(Math.max(...times)).toBeLessThan(500);
  expect(times[3]).toBeGreaterThan(250);
});

test("where one token takes all the time, a pass takes about two such", () => {
  const inBlocks = (n) => (n === 1 ? 524 : 830 + 12 * n);
  const pacer = new Pacer(1);
  expect(Math.max(...paced(pacer, inBlocks, 12))).toBeLessThan(2.1 * 524);
  expect(pacer.tokenCount).toBeGreaterThan(12);
});

test("where two tokens take far longer than one, passes do not shrink to one or two", () => {
  for (const pacer of [new Pacer(1), new Pacer(64)]) {
    const times = paced(pacer, (n) => (n === 1 ? 400 : 1100 + 12 * n), 24);
    expect(times.at(-1)).toBeLessThan(1500);
    expect(pacer.tokenCount).toBeGreaterThan(12);
  }
});

test("a slow first pass allows no long ones, and a machine that slows down gets shorter ones", () => {
  const pacer = new Pacer(1);
  pacer.record(1, 3000);
  pacer.record(2, 3000);
  expect(Math.max(...paced(pacer, (n) => 110 + 17 * n, 8))).toBeLessThan(500);
  expect(paced(pacer, (n) => 110 + 80 * n, 4).at(-1)).toBeLessThan(530);
});

test("a reply's short passes show that tokens have come to cost more", () => {
  const pacer = new Pacer(1);
  paced(pacer, (n) => 110 + 17 * n, 8);
  const later = (n) => 110 + 26 * n;
  for (const count of [1, 3, 8, 2]) pacer.record(count, later(count));
  expect(later(pacer.tokenCount)).toBeLessThan(500);
});
