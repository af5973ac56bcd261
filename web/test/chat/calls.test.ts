import Ajv from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { spacedJson } from "../../src/chat/messages.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { BUILDERS } from "./builders.ts";
import { objectOf, readGrowing, tool, turnOf, valuesOf } from "./support.ts";

const STRING = { type: "string" };
const SAY = objectOf({ text: STRING });
/** Keys are in alphabetical order, for the templates that sort them. */
const BOOK = {
  ...objectOf(
    {
      city: { enum: ["Oslo", "São Paulo", "it's"] },
      code: { type: "string", pattern: "^\\d{3}$" },
      extras: { type: "object", additionalProperties: { type: "integer" }, maxProperties: 2 },
      guest: objectOf({ adult: { type: "boolean" }, name: { type: "string", minLength: 1, maxLength: 9 } }, [
        "name",
      ]),
      nights: { type: "integer", minimum: 1, maximum: 30 },
      note: { type: ["string", "null"] },
      pair: { type: "array", prefixItems: [{ type: "number" }, { type: "null" }], items: false, minItems: 2 },
      price: { type: "number" },
      rooms: { type: "array", items: { $ref: "#/$defs/room" }, maxItems: 2 },
      tags: { type: "array", items: { enum: ["a", "b"] }, uniqueItems: true },
      whatever: {},
    },
    ["city", "nights"],
  ),
  dependentRequired: { code: ["price"] },
  $defs: {
    room: objectOf({ beds: { type: "integer" }, inner: { $ref: "#/$defs/room" }, view: STRING }, ["beds"]),
  },
};
const SCHEMAS = { say: SAY, "say.twice": BOOK, now: undefined };
const TOOLS = Object.entries(SCHEMAS).map(([name, schema]) => tool(name, schema));
const LEAST = { city: "Oslo", nights: 1 };

const VALID = [
  ["now", {}],
  ["say", { text: "" }],
  ["say", { text: ' a "b" \\d é😀\n\tc\n' }],
  ["say", { text: "42" }],
  ["say", { text: "it's {a: [1]}, x=(2)" }],
  [
    "say",
    { text: 'a </parameter> <parameter=b> </tool_call> </arg_value> ``` [TOOL_CALLS] <|"|> <|q|> </text> b' },
  ],
  ["say.twice", LEAST],
  ["say.twice", { city: "it's", code: "007", nights: 30, note: null, price: -1.5e-7 }],
  [
    "say.twice",
    {
      city: "São Paulo",
      extras: { "a b": 1, z: 2 },
      guest: { adult: true, name: "Al" },
      nights: 2,
      note: "nil or not",
    },
  ],
  [
    "say.twice",
    {
      ...LEAST,
      pair: [0.5, null],
      rooms: [{ beds: 1, inner: { beds: 2, view: 'it\'s\n"sea"' } }],
      tags: ["b", "a"],
    },
  ],
  ["say.twice", { ...LEAST, rooms: [], whatever: [{ a: [false, {}] }, "it's"] }],
  ["say.twice", { ...LEAST, whatever: "plain" }],
  ["say.twice", { ...LEAST, whatever: 7 }],
] as const;

const INVALID = [
  ["later", {}],
  ["now", { a: 1 }],
  ["say", {}],
  ["say.twice", { city: "Rome", nights: 1 }],
  ["say.twice", { city: "Oslo", nights: 31 }],
  ["say.twice", { city: "Oslo", nights: 1.5 }],
  ["say.twice", { city: "Oslo", code: "007", nights: 1 }],
  ["say.twice", { city: "Oslo", code: "07", nights: 1, price: 1 }],
  ["say.twice", { city: "Oslo", guest: { adult: true }, nights: 1 }],
  ["say.twice", { city: "Oslo", extras: { a: 1, b: 2, c: 3 }, nights: 1 }],
  ["say.twice", { ...LEAST, pair: [1] }],
  ["say.twice", { ...LEAST, rooms: [{ beds: "one" }] }],
  ["say.twice", { ...LEAST, rooms: [{ beds: 1 }, { beds: 1 }, { beds: 1 }] }],
  ["say.twice", { ...LEAST, tags: ["a", "a"] }],
  ["say.twice", { ...LEAST, zone: 1 }],
] as const;

const ajv = new Ajv.default({ strict: false });
const validators = new Map(
  Object.entries(SCHEMAS).map(([name, schema]) => [name, ajv.compile(schema ?? { maxProperties: 0 })]),
);

describe.each(BUILDERS)("%s", (_name, create) => {
  const builder = create();
  const write = (...calls: (readonly [string, object])[]) =>
    builder.writeCalls(
      calls.map(([name, value]) => ({ name, arguments: spacedJson(JSON.stringify(value)) })),
    );
  const turnFor = (request = {}) => turnOf(builder, { tools: TOOLS, ...request });

  test.each(["auto", "required"])("reads back what the template writes, under %s", async (tool_choice) => {
    const turn = await turnFor({ tool_choice });
    for (const call of VALID) {
      const reply = turn.opening + (await write(call));
      expect(turn.grammar.mismatch(reply), reply).toBeNull();
      const { calls, content } = readGrowing(turn, reply);
      expect([content, valuesOf(calls), calls[0].complete], reply).toEqual(["", [call], true]);
    }
  });

  test("refuses what breaks a schema", async () => {
    const { grammar, opening } = await turnFor({ tool_choice: "required" });
    for (const call of INVALID)
      expect(grammar.matches(opening + (await write(call))), JSON.stringify(call)).toBe(false);
    expect(grammar.matches(`${opening}Hello`)).toBe(false);
  });

  test("takes several calls if the template does, and if the request lets it", async () => {
    const pair = [VALID[2], VALID[0]];
    const written = await write(...pair);
    if (!written.includes("now")) return;
    const turn = await turnFor();
    expect(turn.grammar.matches(turn.opening + written)).toBe(true);
    expect(valuesOf(readGrowing(turn, turn.opening + written).calls)).toEqual(pair);
    expect((await turnFor({ parallel_tool_calls: false })).grammar.matches(turn.opening + written)).toBe(
      false,
    );
  });

  test("never gives half of a call as content", async () => {
    const written = await write(VALID[3]);
    for (const response_format of [undefined, { type: "json_object", schema: objectOf({ name: STRING }) }]) {
      const turn = await turnFor({ response_format });
      expect(valuesOf(readGrowing(turn, turn.opening + written).calls)).toEqual([VALID[3]]);
      const { content, calls } = turn.read(turn.opening + written.slice(0, written.indexOf("42") + 1), true);
      expect([content, calls.filter((call) => call.complete)]).toEqual(["", []]);
    }
  });

  test.each(["auto", "required"])(
    "whatever the masks admit under %s is read as valid calls",
    async (tool_choice) => {
      const turn = await turnFor({ tool_choice, extra_body: { enable_thinking: false } });
      const random = seededRandom(1);
      for (let walk = 0; walk < 8; walk++) {
        const { text } = randomWalk(turn.grammar, random, { maxTokens: turn.grammar.minTokens + 150 });
        const { calls } = readGrowing(turn, text as string);
        if (tool_choice === "required") expect(calls.length, text as string).toBeGreaterThan(0);
        for (const call of calls) {
          expect(
            call.complete && validators.get(call.name)?.(JSON.parse(call.arguments)),
            text as string,
          ).toBe(true);
        }
      }
    },
  );
});
