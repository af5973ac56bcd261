import { expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { toPlain } from "../../src/chat/constraint.ts";
import { check } from "../../src/index.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { errorOf, expectLanguage, grammarOf } from "./support.ts";

const tree = z.object({
  name: z.string().min(1),
  get children() {
    return z.array(tree).max(2);
  },
});
const variant = (kind, shape) => z.object({ kind: z.literal(kind), ...shape });

test.each(
  Object.entries({
    email: z.email(),
    uuid: z.uuid(),
    date: z.iso.date(),
    time: z.iso.time(),
    datetime: z.iso.datetime(),
    offset: z.iso.datetime({ offset: true, precision: 3 }),
    duration: z.iso.duration(),
    coerced: z.object({ days: z.array(z.coerce.date()).min(2) }),
    ipv4: z.ipv4(),
    cidr: z.cidrv4(),
    hostname: z.hostname(),
    base64: z.base64(),
    affixes: z.string().startsWith("a.").endsWith("z").includes("+").max(8),
    template: z.templateLiteral([z.int(), z.enum(["px", "em"])]),
    numbers: z.tuple([z.int32(), z.number().gt(0).lt(1), z.number().multipleOf(5).negative()], z.boolean()),
    record: z.record(z.enum(["a", "b"]), z.string().nullable()),
    partialRecord: z.partialRecord(z.enum(["a", "b"]), z.int()),
    union: z.discriminatedUnion("kind", [
      variant("a", { n: z.int() }),
      variant("b", { s: z.string().optional() }),
    ]),
    xor: z.xor([z.object({ a: z.int() }), z.object({ b: z.int() })]),
    intersection: z.object({ a: z.int() }).and(z.object({ b: z.null() })),
    json: z.json(),
    tree,
  }),
)("zod parses what is written for its %s", (_, schema) => {
  const grammar = grammarOf(schema);
  const random = seededRandom(2);
  for (let slack = 0; slack < 60; slack += 4) {
    const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + slack });
    expect(schema.safeParse(JSON.parse(text)).success, text).toBe(true);
  }
});

const small = z.int().max(3);

test.each([
  ["a shape as properties", { properties: z.object({ a: small }).shape }, '{"a":3}', '{"a":9.5} | {"a":4}'],
  ["a raw shape", { a: small, b: z.string().optional() }, '{"a":3} | {"a":3,"b":""}', '{} | {"a":4} | 1'],
  ["fields named as keywords", { type: small, items: small }, '{"type":1,"items":2}', '{"type":1}'],
  ["an inner raw shape", { type: "array", items: { a: small } }, '[{"a":3}]', '[{"a":4}]'],
  ["a branch", { anyOf: [small, z.null()] }, "3 | null", "4"],
  ["a map", { additionalProperties: small }, '{"a":3}', '{"a":4}'],
  ["a wrapper", { name: "f", inputSchema: z.object({ a: small }), execute() {} }, '{"a":3}', '{"a":4}'],
  [
    "a recursive part",
    { properties: { t: tree } },
    '{"t":{"name":"a","children":[{"name":"b","children":[]}]}}',
    '{"t":{"name":"a","children":[{}]}}',
  ],
  ["a duration", z.iso.duration(), '"PT1.5S" | "P1Y2D" | "P2W"', '"PT" | "P1.5Y"'],
  ["a date", z.coerce.date(), '"2024-02-29" | "2024-02-29T10:00:00Z"', '"2023-02-29" | 1'],
])("zod in %s, also as an engine sends it", (_, schema, accepted, rejected) => {
  expectLanguage(schema, accepted, rejected);
  expectLanguage(toPlain({ schema }).schema, accepted, rejected);
});

test.each([
  [z.object({ a: z.array(z.date()) }), "/properties/a/items", /z\.coerce\.date/],
  [z.object({ a: z.coerce.date(), b: z.bigint() }), "/properties/b", /transform/],
  [{ properties: { a: z.date() } }, "/properties/a", /z\.coerce\.date/],
  [mini.object({ a: mini.string() }), "", /z\.toJSONSchema/],
  [z.object({ a: mini.string() }), "", /z\.toJSONSchema/],
  [z3.object({ a: z3.string() }), "", /zod\/v4/],
])("what cannot be converted names its place and the way out: %#", (schema, path, message) => {
  expect(errorOf(schema)).toMatchObject({
    code: "invalid-schema",
    path,
    message: expect.stringMatching(message),
  });
});

test("without strict, an inner schema that cannot be converted keeps its type, with a warning", () => {
  const schema = { properties: { a: mini.string(), b: z3.string() } };
  expectLanguage(schema, '{"a":"","b":1}', '{"a":1}');
  expect(check({ schema }, { strict: false }).findings.map(({ level, path }) => `${level} ${path}`)).toEqual([
    "warning /properties/a",
    "warning /properties/b",
  ]);
});
