/** `extract` under schemas of every shape that it treats in its own way. */

import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ajvFor } from "../../conformance/ajv.ts";
import { scriptedEngine } from "../decode/scripted-host.ts";
import { partAt, reader, watched } from "./support.ts";

const TEXT = "Ann Lee paid 12.5 for Tea and 4 for Cake on 2026-03-04, by card. Mail ann@lee.org or Bob.";

const [string, number] = [{ type: "string" }, { type: "number", minimum: 0, maximum: 99 }];
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const orNull = (schema) => ({ anyOf: [schema, { type: "null" }], default: null });
const Row = z.object({ name: z.string(), price: z.number().min(0).max(99), note: z.string().optional() });
const Person = z.object({
  name: z.string(),
  get friends() {
    return z.array(Person).optional();
  },
});
const rows = [
  { name: "Tea", price: 12.5 },
  { name: "Cake", price: 4 },
];
const rowForms = rows.map((row) => ({ ...row, note: null }));

/** `form` is what a model that knows the value writes, where that has more nulls. */
const CASES: Record<string, [schema: object, value: unknown, form?: unknown]> = {
  rows: [
    z.object({ payer: z.string().optional(), rows: z.array(Row) }),
    { payer: "Ann Lee", rows },
    { payer: "Ann Lee", rows: rowForms },
  ],
  "a list": [z.array(Row).min(2).max(3), rows, rowForms],
  "a string": [z.string(), "Tea"],
  "a number or null": [z.number().min(0).max(99).nullable(), 4],
  nested: [
    z.object({ payer: z.object({ name: z.string(), mail: z.email().optional() }).optional() }),
    { payer: { name: "Ann Lee", mail: "ann@lee.org" } },
  ],
  recursive: [
    Person,
    { name: "Ann Lee", friends: [{ name: "Bob" }] },
    { name: "Ann Lee", friends: [{ name: "Bob", friends: [] }] },
  ],
  tuple: [
    z.object({ pair: z.tuple([z.string(), z.number().min(0).max(99)]).optional() }),
    { pair: ["Tea", 12.5] },
  ],
  record: [z.record(z.string(), Row), { first: rows[0] }],
  "rows of a union": [
    z.array(
      z.discriminatedUnion("by", [
        z.object({ by: z.literal("card"), who: z.string(), day: z.iso.date().optional() }),
        z.object({ by: z.literal("cash"), sum: z.number().min(0).max(99) }),
      ]),
    ),
    [{ by: "card", who: "Bob" }],
  ],
  lists: [
    z.object({
      goods: z.array(z.string()),
      people: z.array(z.string()).optional(),
      sum: z.number().min(0).max(99),
    }),
    { goods: ["Tea", "Cake"], people: ["Bob"], sum: 4 },
  ],
  "one or many": [
    z.object({
      goods: z.union([z.string(), z.array(z.string())]),
      people: z.union([z.string(), z.array(z.string())]),
    }),
    { goods: ["Tea"], people: "Bob" },
  ],
  pydantic: [
    object(
      {
        payer: orNull({ $ref: "#/$defs/Payer" }),
        by: { $ref: "#/$defs/Way" },
        sum: { ...number, default: 0 },
      },
      {
        $defs: {
          Payer: object({ name: string, age: orNull(number), town: string }, { required: ["name"] }),
          Way: { type: "string", enum: ["card", "cash"] },
        },
      },
    ),
    { payer: { name: "Bob", age: null }, by: "card" },
    { payer: { name: "Bob", age: null, town: null }, by: "card", sum: null },
  ],
  "no type": [
    { properties: { name: string, sum: number }, required: ["name"] },
    { name: "Bob" },
    { name: "Bob", sum: null },
  ],
  "an object or null": [
    object(
      { name: string, by: { enum: ["card", "cash"] } },
      { type: ["object", "null"], required: ["name"] },
    ),
    { name: "Bob", by: "card" },
  ],
  "a required key that has no schema": [
    object({ name: string }, { required: ["name", "more"] }),
    { name: "Bob", more: "Tea" },
  ],
  "odd keys": [
    object({ 2: string, "a/b~": number, "": string, toJSON: string }),
    { 2: "Tea", "a/b~": 4, "": "Bob", toJSON: "Cake" },
  ],
  "fields that need each other": [
    object(
      { name: string, sum: number, day: string },
      { dependentRequired: { sum: ["name"] }, minProperties: 1 },
    ),
    { name: "Tea", sum: 12.5 },
  ],
  "one field of two": [
    object({ name: string, sum: number }, { oneOf: [{ required: ["name"] }, { required: ["sum"] }] }),
    { sum: 4 },
  ],
  "unique items": [{ type: "array", items: string, minItems: 2, uniqueItems: true }, ["Tea", "Cake"]],
};

describe.each(Object.entries(CASES))("%s", (_, [schema, value, form = value]) => {
  test("what the text states is kept, with examples too", async () => {
    for (const examples of [undefined, [{ input: TEXT, value }]])
      expect((await watched(reader(form).engine, schema, TEXT, { examples })).value).toStrictEqual(value);
  });

  test("noise gives a value that fits, and quotes that have their sources", async () => {
    const json = "~standard" in schema ? z.toJSONSchema(schema) : schema;
    const fits = ajvFor(2020).compile(json);
    const { engine } = scriptedEngine({ contextWindow: 16384 });
    const options = { max_tokens: 80, extra_body: { webconstrain: { onCut: "report" } } };
    for (const text of [TEXT, `${TEXT}\n`.repeat(70)]) {
      const { value, unsourced } = await watched(engine, schema, text, options);
      expect(fits(value), JSON.stringify(value)).toBe(true);
      const words = unsourced.map((at) => partAt(value, at)).filter((part) => typeof part === "string");
      expect(words.filter((word) => !/^(card|cash|\d{4}-\d\d-\d\d)$/.test(word))).toEqual([]);
    }
  });
});

test("a model that finds no object is not asked for one of its fields", async () => {
  const { engine } = reader(null, { alone: { by: "card" } });
  expect((await watched(engine, CASES["an object or null"][0], TEXT)).value).toBe(null);
});
