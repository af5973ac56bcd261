/** A text that is longer than the window is read in pieces. */

import { expect, test } from "vitest";
import { z } from "zod";
import { extract } from "../../src/api/extract/index.ts";
import { pieceFrom, startAfter } from "../../src/api/extract/pieces.ts";
import { quoted, reader, watched } from "./support.ts";

const FILLER = "the other party shall keep the secret. ";
const schema = z.object({
  state: z.string().optional(),
  rows: z.array(z.object({ id: z.string(), fee: z.int() })),
});
const answer = (text) => ({
  state: /law of (\w+)/.exec(text)?.[1] ?? null,
  rows: [...text.matchAll(/(K\d+) costs (\d+)\./g)].map(([, id, fee]) => ({ id, fee: Number(fee) })),
});

function contract(rowCount, fillerCount) {
  const rows = Array.from(
    { length: rowCount },
    (_, n) => `K${n} costs ${n + 100}. ${FILLER.repeat(fillerCount)}`,
  );
  return rows.toSpliced(rowCount / 2, 0, "The law of Ohio applies. ").join("");
}

async function expectWhole(text, contextWindow) {
  const { engine, seen } = reader(answer, { contextWindow });
  const read = [];
  const { value, sources } = await extract(engine, { schema }, text, {
    onProgress: (each) => read.push(each.read),
  });
  expect(value).toEqual(answer(text));
  const spelled = quoted(text, sources);
  expect(value.rows.map((_, n) => spelled[`/rows/${n}/id`])).toEqual(value.rows.map(({ id }) => id));
  expect(spelled["/state"]).toBe("Ohio");
  expect(read).toEqual(read.toSorted((a, b) => a - b));
  return seen.passes.flat().length / text.length;
}

test("rows in the overlaps come once, and a single value comes from the piece that has it", async () => {
  await expectWhole(contract(40, 4), 2048);
});

test("a required quote may be in any one piece, and is an error only if it is in none", async () => {
  const zip = { schema: z.object({ zip: z.string().regex(/^\d{5}$/) }) };
  const { engine } = reader({ zip: "02134" }, { contextWindow: 2048 });
  const filler = FILLER.repeat(60);
  expect((await extract(engine, zip, `${filler}02134 ${filler}`)).value).toEqual({ zip: "02134" });
  await expect(extract(engine, zip, filler + filler)).rejects.toMatchObject({ code: "no-quote" });
});

test("a piece that lacks a required quote gives its lists, and nothing that is made up", async () => {
  const names = z.array(z.string());
  const rows = z.array(z.object({ id: z.string(), role: z.string() }));
  const schema = z.object({ zip: z.string().regex(/^\d{5}$/), rows, people: names, firms: names });
  const form = (piece) => ({
    zip: piece.includes("02134") ? "02134" : "99999",
    rows: piece.includes("Bo") ? [{ id: "Bo", role: "chief" }] : [],
  });
  const { engine } = reader(form, { alone: { people: ["Ann"], firms: [] }, contextWindow: 16384 });
  const { value, updates } = await watched(engine, schema, `Ann and Bo. ${FILLER.repeat(170)}02134`);
  expect(value).toEqual({ zip: "02134", rows: [], people: ["Ann"], firms: [] });
  expect(JSON.stringify(updates)).not.toContain("99999");
});

test("over a megabyte is read whole, with no more tokens a character", {
  tags: ["slow"],
  timeout: 600_000,
}, async () => {
  const [short, long] = [contract(20, 140), contract(200, 140)];
  expect(long.length).toBeGreaterThan(2 ** 20);
  expect(await expectWhole(long, 16384)).toBeLessThan(1.1 * (await expectWhole(short, 16384)));
});

test.each(["word ".repeat(900), "漢字".repeat(2000), "😀".repeat(2000), "x".repeat(4000)])(
  "pieces overlap, move on and split no character: %#",
  (text) => {
    for (let piece = pieceFrom(text, 0, 301); piece.end < text.length; ) {
      const next = pieceFrom(text, startAfter(text, piece), 301);
      expect(text.slice(piece.start, piece.end).isWellFormed()).toBe(true);
      expect(next.start).toBeGreaterThan(piece.start + 150);
      expect(next.start).toBeLessThan(piece.end);
      piece = next;
    }
  },
);
