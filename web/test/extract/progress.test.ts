/** What `onProgress` calls finished stays as it is. `watched` checks that at every update. */

import { expect, test } from "vitest";
import { z } from "zod";
import { extract } from "../../src/api/extract/index.ts";
import { read, reader, watched } from "./support.ts";

const Row = z.object({ name: z.string(), price: z.number() });
const finishedEarly = (updates) => updates.at(-2).finished;

test("progress keeps finished rows identical, and ends with the answer", async () => {
  const rows = [
    { name: "Tea", price: 1249.99 },
    { name: "Cake", price: 4 },
  ];
  const schema = z.object({ rows: z.array(z.object({ name: z.string(), price: z.number() })) });
  const updates = [];
  const text = "Tea 1249.99, Cake 4";
  const { value, sources } = await read({ rows }, schema, text, { onProgress: (each) => updates.push(each) });
  const withFirst = updates.filter(({ finished }) => finished.has("/rows/0"));
  expect(withFirst.length).toBeGreaterThan(1);
  expect(new Set(withFirst.map(({ partial }) => partial.rows[0])).size).toBe(1);
  const prices = updates.map(({ partial }) => partial?.rows?.[0]?.price);
  expect(prices.filter((price, at) => at === 0 || price !== prices[at - 1])).toEqual([undefined, 1249.99]);
  expect(updates.at(-1)).toMatchObject({ partial: value, sources, read: text.length, total: text.length });
});

test("a finished row has the required values that the text lacks", async () => {
  const rows = [
    { name: "Tea", price: 7 },
    { name: "Cake", price: 4 },
  ];
  const { value, updates } = await watched(reader(rows).engine, z.array(Row), "Tea, and Cake for 4");
  expect(value).toEqual(rows);
  expect([...finishedEarly(updates)]).toEqual(["/0", "/0/name", "/0/price"]);
});

test("a later field takes no place from a finished row", async () => {
  const schema = z.object({ rows: z.array(z.object({ name: z.string() })), seller: z.string() });
  const writes = ["Tea", "Jam"].map(
    (name) => `{"rows": [{"name": "${name}"}, {"name": "Cake"}], "seller": "Tea"}`,
  );
  const { value, updates } = await watched(reader({}, { writes }).engine, schema, "Tea Jam Cake");
  expect(finishedEarly(updates)).toContain("/rows/0");
  expect(value.rows[0]).toEqual({ name: "Tea" });
});

test("a required number neither blinks nor yields to a second answer that the text lacks", async () => {
  const schema = z.object({ total: z.number(), shop: z.string() });
  const { engine } = reader({ total: 12, shop: "Acme" }, { alone: { total: 99 } });
  const { updates } = await watched(engine, schema, "Acme 12");
  expect(new Set(updates.slice(1).map(({ partial }) => partial.total))).toEqual(new Set([12]));
});

test.each([
  ["an answer is cut, and the piece is read again", { defaultMaxTokens: 300 }],
  ["pieces overlap", { contextWindow: 2048, defaultMaxTokens: 2048 }],
])("rows stay finished when %s", async (_, script) => {
  const text = Array.from({ length: 30 }, (_, n) => `K${n} costs ${n + 100}, which is what was agreed.`).join(
    "\n",
  );
  const answer = (piece) => ({
    rows: [...piece.matchAll(/(K\d+) costs (\d+)/g)].map(([, name, price]) => ({ name, price: +price })),
  });
  const { value, updates } = await watched(
    reader(answer, script).engine,
    z.object({ rows: z.array(Row) }),
    text,
  );
  expect(value).toEqual(answer(text));
  expect(new Set(updates.map(({ read }) => read)).size).toBeGreaterThan(2);
  expect(finishedEarly(updates)).toContain("/rows/20");
});

test("an error in onProgress ends the work, and frees the engine", async () => {
  const { engine } = reader({ name: "Tea", price: 4 });
  const onProgress = ({ partial }) => expect(partial).toBeUndefined();
  await expect(extract(engine, { schema: Row }, "Tea 4", { onProgress })).rejects.toThrow("to be undefined");
  expect((await extract(engine, { schema: Row }, "Tea 4")).value).toEqual({ name: "Tea", price: 4 });
});
