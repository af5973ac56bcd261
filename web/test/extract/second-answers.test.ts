/** Later questions, and what the examples' names add, must cost nothing that the first answer had right. */

import { expect, test } from "vitest";
import { z } from "zod";
import { extract } from "../../src/api/extract/index.ts";
import { withOptions } from "../decode/scripted-host.ts";
import { read, reader } from "./support.ts";

const TEXT = "Ann paid 4 for Tea and Cake";
const LONG_TEXT = Array(8).fill(TEXT).join(" ");
const NAME = z.object({ name: z.string() });
const strings = z.array(z.string());

test("a second answer keeps to max_tokens", async () => {
  const { engine } = reader({ name: "Ann" }, { alone: { name: TEXT } });
  const { usage } = await extract(engine, { schema: NAME }, TEXT, { max_tokens: 14 });
  expect(usage.completion_tokens).toBeLessThanOrEqual(2 * 14);
});

test("a second answer that runs on is passed over, also with the budget off", async () => {
  const { engine } = reader({ name: "Ann" }, { alone: { name: LONG_TEXT } });
  const { value } = await extract(engine, { schema: NAME }, LONG_TEXT, withOptions({ budget: false }));
  expect(value).toEqual({ name: "Ann" });
});

test.each([
  ["no quote fits", z.string().regex(/^\d{5}$/)],
  ["only a long quote fits", z.string().min(200)],
])("a doubted null stays where %s", async (_, field) => {
  const { engine } = reader({}, { writes: ['{"code": true}', '{"code": 12345}', '{"code": null}'] });
  const schema = z.object({ code: field.nullable() });
  // A null that is forced is never doubted.
  const { value } = await extract(engine, { schema }, LONG_TEXT, withOptions({ jumpForward: false }));
  expect(value).toEqual({ code: null });
});

test("a second answer keeps the keys that only `strict: false` allows", async () => {
  const schema = { type: "object", properties: { name: { type: "string" } } };
  const form = { name: "Ann", drink: "Tea" };
  expect((await read(form, schema, TEXT, withOptions({ strict: false }))).value).toEqual(form);
});

test("the lists of several rows share a word that the text has once", async () => {
  const rows = ["Tea", "Cake"].map((name) => ({ name, tags: ["vegan"] }));
  const schema = z.array(z.object({ name: z.string(), tags: strings }));
  expect((await read(rows, schema, "Tea and Cake are vegan")).value).toEqual(rows);
});

test("an unquoted list takes no name from a quoted one", async () => {
  const form = { topics: ["Hey Jude"], songs: ["Hey Jude"] };
  const schema = z.object({ topics: strings, songs: strings });
  expect((await read(form, schema, "Hey Jude", { unquoted: ["/topics"] })).value).toEqual(form);
});

test("a known name leaves a sentence alone, if the examples' sentences hold such names", async () => {
  const examples = Array.from({ length: 12 }, (_, n) => ({
    input: `Hi, my Tea is off by ${n}`,
    value: { goods: ["Tea"], complaints: [`my Tea is off by ${n}`] },
  }));
  const complaints = ["the Tea was cold and came very late"];
  const schema = z.object({ goods: strings, complaints: strings });
  const { value } = await read({ goods: [], complaints }, schema, `Sadly ${complaints[0]}`, { examples });
  expect(value).toEqual({ goods: ["Tea"], complaints });
});

test("a name that is also part of a longer one has its own place", async () => {
  const schema = z.object({ cities: z.array(z.string()) });
  const { value, sources } = await read({ cities: ["New York", "York"] }, schema, "From New York to York");
  expect([value.cities, sources["/cities/1"].start]).toEqual([["New York", "York"], 17]);
});
