import { describe, expect, test } from "vitest";
import { Drafter, HitRates } from "../../src/decode/drafter.ts";
import { Guesser } from "../../src/decode/guesser.ts";
import { jsonSpans } from "../../src/decode/json-spans.ts";
import { PassCosts } from "../../src/decode/pass-costs.ts";
import { CpuSampler, seededRandom } from "../../src/hosts/transformers/sampler.ts";
import { samplingOf } from "../../src/hosts/transformers/sampling-options.ts";
import { realBundle, toyBundle } from "../support/bundles.ts";

test("spans point to each value of a JSON text, finished or not", () => {
  const text = String.raw`{"a/~": [1.5, {"": "x\"]"}], "b": true, "c": "unfinis`;
  expect(jsonSpans(text).map(({ pointer, start, end }) => [pointer, text.slice(start, end)])).toEqual([
    ["", text],
    ["/a~1~0", String.raw`[1.5, {"": "x\"]"}]`],
    ["/a~1~0/0", "1.5"],
    ["/a~1~0/1", String.raw`{"": "x\"]"}`],
    ["/a~1~0/1/", String.raw`"x\"]"`],
    ["/b", "true"],
    ["/c", '"unfinis'],
  ]);
});

describe("pass costs", () => {
  function measured(cost, lengths = [1, 2, 3, 6, 12, 1, 4, 8]) {
    const costs = new PassCosts();
    for (const length of lengths) costs.record(length, cost(length));
    return costs;
  }

  test("follow the timings, and shrug off one slow pass", () => {
    const costs = measured((length) => 30 + 6 * length);
    costs.record(5, 900);
    expect([costs.of(1), costs.of(20), costs.jumpPays(2)]).toEqual([36, 150, true]);
  });

  test("give up short jumps where several tokens take a slower kernel, and try them again later", () => {
    const costs = measured((length) => (length === 1 ? 10 : 50 + length));
    expect([2, 5, 6, 30].map((length) => costs.jumpPays(length))).toEqual([false, false, true, true]);
    for (let pass = 0; pass < 256; pass++) costs.record(1, 10);
    expect(costs.jumpPays(2)).toBe(true);
  });

  test("take their slope from drafts while the jumps are too alike to give one", () => {
    const costs = measured((length) => (length === 1 ? 10 : 14 + length), [1, 2, 3, 4]);
    costs.record(8, 22, 7);
    expect(costs.perToken).toBe(1);
  });

  test.each([
    ["go on where a row of logits costs little", 1, true],
    ["stop where a row of logits costs as much as a pass", 30, false],
  ])("let drafts %s", (_, rowMs, drafts) => {
    const bundle = toyBundle();
    const text = [..."abcdefghijklmnopqrstuvwxyz0123456789"].map((char) => char.charCodeAt(0));
    const costs = measured((length) => 30 + length);
    const draft = () => {
      const guesser = new Guesser(bundle, [...text, ...text.slice(0, 26)], "");
      return new Drafter(guesser, new HitRates(), costs).propose(1, 100, undefined, () => []);
    };
    costs.record(3, 900, 2);
    expect(draft()).not.toEqual([]);
    for (const rows of [1, 3]) costs.record(rows + 1, 31 + rows + rows * rowMs, rows);
    expect([costs.perRow, costs.of(4), draft().length > 0]).toEqual([rowMs, 34, drafts]);
  });
});

test.each([
  [{ temperature: 1 }, [0.4, 0.3, 0.2, 0.1]],
  [{ temperature: 0.5 }, [16 / 30, 9 / 30, 4 / 30, 1 / 30]],
  [{ top_k: 2 }, [4 / 7, 3 / 7, 0, 0]],
  [{ top_p: 0.75 }, [4 / 9, 3 / 9, 2 / 9, 0]],
  [{ top_k: 3, top_p: 0.75 }, [4 / 7, 3 / 7, 0, 0]],
  [{}, [1, 0, 0, 0]],
])("the sampler draws allowed tokens as often as %o says", async (request, shares) => {
  const sampler = new CpuSampler(await realBundle("smollm2"), samplingOf(request, {}, 5), seededRandom(1));
  const logits = { read: async () => Float32Array.from([4, 3, 2, 1, 50], Math.log) };
  const counts = [0, 0, 0, 0, 0];
  for (let draw = 0; draw < 20_000; draw++)
    counts[(await sampler.sample(logits, Int32Array.of(0b1111))).id]++;
  expect(counts.map((count) => count / 20_000)).toEqual(
    [...shares, 0].map((share) => expect.closeTo(share, share ? 1.7 : 9)),
  );
});
