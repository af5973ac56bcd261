import { expect, test } from "vitest";
import { z } from "zod";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { grammarOf } from "./support.ts";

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
