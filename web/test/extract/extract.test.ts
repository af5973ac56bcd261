/** What `extract` makes of a model's answer to a short text. */

import { MessageChannel } from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { extract } from "../../src/api/extract/index.ts";
import { connectEngine, exposeEngine } from "../../src/hosts/transformers/worker.ts";
import { quoted, read, reader, watched } from "./support.ts";

test("each value has its place, however the text spells it", async () => {
  const text = 'Café "Nord"\r\nsent three boxes for 1.234,56 € on Dec 18, 2026, by express.';
  const schema = z.object({
    seller: z.string(),
    count: z.int(),
    total: z.number(),
    day: z.iso.date(),
    mode: z.enum(["post", "express"]),
  });
  const form = { seller: 'Café "Nord"', count: 3, total: 1234.56, day: "2026-12-18", mode: "express" };
  const model = reader(form, {
    restOf: (script, reply) => {
      const bytes = Buffer.from(script).toString("latin1");
      return [script, bytes].find((each) => each.startsWith(reply))?.slice(reply.length);
    },
  });
  const { value, sources, unsourced } = await extract(model.engine, { schema }, text);
  expect([value, unsourced]).toEqual([form, []]);
  expect(quoted(text, sources)).toEqual({
    "/seller": 'Café "Nord"',
    "/count": "three",
    "/total": "1.234,56",
    "/day": "Dec 18, 2026",
    "/mode": "express",
  });
});

test("what the text does not say is absent, null or empty", async () => {
  const schema = z.object({
    to: z.string().optional(),
    from: z.string().optional(),
    via: z.string().nullable(),
    seats: z.int().optional(),
    direct: z.boolean().optional(),
    stops: z.array(z.string()),
    payer: z.object({ name: z.string() }).optional(),
  });
  const form = {
    to: "Oslo",
    from: "Paris",
    via: "Bonn",
    seats: 1,
    direct: false,
    stops: ["Kiel"],
    payer: { name: "Jo" },
  };
  const { value, unsourced } = await read(form, schema, "A bus to Oslo");
  expect([value, unsourced]).toStrictEqual([{ to: "Oslo", via: null, stops: [] }, []]);
});

test("a required field gets a quote, and a required number with no source is named", async () => {
  const text = "A bus to Oslo";
  const schema = z.object({ from: z.string().min(1), seats: z.int() });
  const { value, sources, unsourced, confidence } = await read({ from: "Paris", seats: 4 }, schema, text);
  expect(quoted(text, sources)).toEqual({ "/from": value.from });
  expect(unsourced).toEqual(["/seats"]);
  expect(confidence["/from"].probability).toBeLessThan(0.01);
});

test("a name that is written under two fields stays in one", async () => {
  const schema = z.object({
    to: z.string().optional(),
    bands: z.array(z.string()),
    songs: z.array(z.string()),
  });
  const { value } = await read({ to: null, bands: ["Abba", "Abba"], songs: ["Abba"] }, schema, "We saw Abba");
  expect([...value.bands, ...value.songs]).toEqual(["Abba"]);
});

test("rows take the places that are near their other values", async () => {
  const text = "Tea: 2 cups.\nCake: 2 slices.\nJam: 5 jars.";
  const rows = [
    { name: "Cake", count: 2 },
    { name: "Tea", count: 2 },
    { name: "Bread", count: 9 },
  ];
  const { value, sources } = await read(rows, z.array(z.object({ name: z.string(), count: z.int() })), text);
  expect(value).toEqual(rows.slice(0, 2));
  expect([sources["/0/count"].start, sources["/1/count"].start]).toEqual([19, 5]);
});

test("a value that stands twice gets the place after its field's name", async () => {
  const text = "Subtotal 12.50\nCash 20.00\nTotal: 12.50";
  const { sources } = await read({ total: 12.5 }, z.object({ total: z.number() }), text);
  expect(sources["/total"].start).toBe(text.lastIndexOf("12.50"));
});

test("a field that is asked for alone replaces a whole line, and finds a choice that the form left out", async () => {
  const schema = z.object({
    date: z.string(),
    route: z.enum(["direct", "scenic"]).optional(),
    note: z.string().optional(),
  });
  const model = reader(
    { date: "9 May 11:12", route: null, note: null },
    { alone: { date: "9 May", route: "direct" } },
  );
  const { value } = await extract(model.engine, { schema }, "9 May 11:12\nA direct bus");
  expect(value).toStrictEqual({ date: "9 May", route: "direct" });
  expect(model.asked).toEqual(["form", "date", "route"]);
});

test("an unquoted field is in the model's own words", async () => {
  const schema = z.object({ city: z.string(), summary: z.string() });
  const form = { city: "Oslo", summary: "Wants to travel north" };
  const { value, unsourced } = await read(form, schema, "A bus to Oslo", { unquoted: ["/summary"] });
  expect([value, unsourced]).toEqual([form, ["/summary"]]);
});

test("a union keeps its tag, a reference is followed, and zod's transforms run", async () => {
  const Node = z.object({
    name: z.string().transform((name) => name.toUpperCase()),
    get kids() {
      return z.array(Node);
    },
  });
  const schema = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("tree"), root: Node }),
    z.object({ kind: z.literal("none") }),
  ]);
  const kids = [{ name: "Bo", kids: [] }];
  const { value } = await read({ kind: "tree", root: { name: "Al", kids } }, schema, "Al has Bo");
  expect(value).toEqual({ kind: "tree", root: { name: "AL", kids: [{ name: "BO", kids: [] }] } });
});

test("an empty text needs no model", async () => {
  const { engine, seen } = reader({});
  const schema = z.object({ a: z.string().optional(), b: z.int().nullable(), c: z.array(z.string()) });
  expect((await extract(engine, { schema }, " \n")).value).toStrictEqual({ b: null, c: [] });
  expect(seen.passes).toEqual([]);
});

const CITY = z.object({ city: z.string().min(1) });

test.each([
  ["no-quote", /text is empty/, CITY, "", {}],
  ["no-quote", /zip/, z.object({ zip: z.string().regex(/^\d{5}$/) }), "No digits here", {}],
  ["limit", /2,000,000/, CITY, "a".repeat(2_000_001), {}],
  ["invalid-request", /third argument/, CITY, { messages: [] }, {}],
  ["invalid-option", /"\/town"/, CITY, "Oslo", { unquoted: ["/town"] }],
  ["invalid-option", /no option "unqoted"/, CITY, "Oslo", { unqoted: [] }],
])("%s: %s", async (code, message, schema, text, options) => {
  await expect(read({}, schema, text, options)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("an abort ends the work, and frees the engine", async () => {
  const stop = new AbortController();
  const { engine } = reader({ city: "Oslo" }, { onPass: (count) => count === 2 && stop.abort() });
  const aborted = extract(engine, { schema: CITY }, "To Oslo or Rome", { signal: stop.signal });
  await expect(aborted).rejects.toMatchObject({ name: "AbortError" });
  expect((await extract(engine, { schema: CITY }, "To Oslo")).value).toEqual({ city: "Oslo" });
});

test("examples are shown as whole forms, with null for what they lack", async () => {
  const schema = z.object({ to: z.string().optional(), from: z.string().optional() });
  const examples = [{ input: "Off to Rome", value: { to: "Rome" } }];
  const options = { examples, extra_body: { webconstrain: { trace: true } } };
  const { prompt } = await read({ to: "Oslo", from: null }, schema, "To Oslo", options);
  expect(prompt).toContain('Off to Rome<|end|><|assistant|>{"to": "Rome", "from": null}');
});

test("a literal is a choice like any other, unless the schema leaves no other", async () => {
  const schema = z.object({
    kind: z.literal("stay"),
    floor: z.union([z.literal(1), z.literal(2)]).optional(),
    smoking: z.literal(false).optional(),
  });
  const { engine } = reader({ kind: "stay", floor: 1, smoking: false });
  expect((await extract(engine, { schema }, "Five nights")).value).toStrictEqual({ kind: "stay" });
});

test.each([
  [z.iso.time(), "15:30", "3:30 pm"],
  [z.iso.datetime({ local: true }), "2031-05-14T15:30", "14 May 2031 at 3:30 pm"],
  [{ type: "string", format: "time-local" }, "15:30:00", "3:30 pm"],
])("a time with no zone is converted: %#", async (schema, time, source) => {
  const text = "We meet on 14 May 2031 at 3:30 pm";
  const { value, sources } = await read(time, schema, text);
  expect([value, quoted(text, sources)]).toEqual([time, { "": source }]);
});

test("a date is kept though the model would rather have copied it", async () => {
  const writes = ['{"day": "May 14, 2031"}', '{"day": "2031-05-14"}'];
  const schema = z.object({ day: z.iso.date().optional() });
  const { value } = await extract(reader({}, { writes }).engine, { schema }, "On May 14, 2031");
  expect(value).toEqual({ day: "2031-05-14" });
});

test("a date is kept though a second answer gets its year wrong", async () => {
  const { engine } = reader({ day: "2031-05-14" }, { alone: { day: "2023-05-14" } });
  const schema = z.object({ day: z.iso.date().optional() });
  expect((await extract(engine, { schema }, "On 14 May 2031")).value).toEqual({ day: "2031-05-14" });
});

test("a sure choice does not carry a row whose quotes are wrong", async () => {
  const schema = z.array(z.object({ way: z.enum(["debit", "credit"]), shop: z.string() }));
  expect((await read([{ way: "debit", shop: "Acme" }], schema, "Your password changed")).value).toEqual([]);
});

test("an unquoted list that the budget cuts is an error", async () => {
  const notes = Array.from({ length: 20 }, (_, n) => `note ${n}`);
  const options = { unquoted: [""], max_tokens: 100 };
  await expect(read(notes, z.array(z.string()), "Notes", options)).rejects.toMatchObject({
    code: "budget-cut",
  });
});

test("the answer is the same across a port", async () => {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  exposeEngine(reader({ city: "Oslo" }).engine, port2);
  const { value, sources } = await watched(connectEngine(port1), CITY, "To Oslo");
  expect([value, sources]).toEqual([{ city: "Oslo" }, { "/city": { start: 3, end: 7 } }]);
});

test("a comma where the text breaks a line does not end the quote", async () => {
  const writes = [
    '{"address": "1 Bay Road, Leith"}',
    '{"address": "1 Bay Road Leith"}',
    '{"address": "1 Bay Road"}',
  ];
  // The model's second choice after "Road" is the closing quote. Given a space, it goes on as it meant to.
  const restOf = (script, reply) =>
    script.startsWith(reply) && (script !== writes[1] || reply.includes("Road "))
      ? script.slice(reply.length)
      : undefined;
  const { engine } = reader({}, { writes: [writes[0], writes[2], writes[1]], restOf });
  const { value } = await extract(
    engine,
    { schema: z.object({ address: z.string() }) },
    "1 Bay Road\nLeith\nTel 5",
  );
  expect(value.address).toBe("1 Bay Road Leith");
});

test("one name with other ends stays in one list, but a sentence may hold a name", async () => {
  const schema = z.object({
    songs: z.array(z.string()),
    albums: z.array(z.string()),
    lines: z.array(z.string()),
  });
  const text = "All of us like to sing along to the song Hey Jude";
  const { value } = await read(
    { songs: ["Hey Jude"], albums: ["song Hey Jude"], lines: [text] },
    schema,
    text,
  );
  expect([[...value.songs, ...value.albums].length, value.lines]).toEqual([1, [text]]);
});

test("the examples' names fill a list, unless the examples show that the sentence decides", async () => {
  const schema = z.object({
    styles: z.array(z.string()),
    add: z.array(z.string()),
    omit: z.array(z.string()),
  });
  const examples = Array.from({ length: 20 }, (_, n) => ({
    input: `${n % 2 ? "Thin crust" : "Deep pan"} ${n % 3 ? "with" : "without"} onions ${n}`,
    value: {
      styles: [n % 2 ? "Thin crust" : "Deep pan"],
      add: n % 3 ? ["onions"] : [],
      omit: n % 3 ? [] : ["onions"],
    },
  }));
  const text = "Deep pan, no onions, extra ham";
  const form = { styles: [], add: ["Deep", "ham"], omit: ["onions"] };
  const { value, sources } = await read(form, schema, text, { examples });
  expect(value).toEqual({ styles: ["Deep pan"], add: ["ham"], omit: ["onions"] });
  expect(quoted(text, sources)).toEqual({ "/styles/0": "Deep pan", "/add/0": "ham", "/omit/0": "onions" });
  expect((await read(form, schema, text, { examples: examples.slice(0, 3) })).value.styles).toEqual([]);
});
