import { describe, expect, test } from "vitest";
import { z } from "zod";
import { DEFAULTS, withOptions } from "../../src/chat/options.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import { realBundle } from "../support/bundles.ts";

const builder = new TurnBuilder(await realBundle("smollm2"));

const schema = {
  type: "object",
  properties: {
    city: { type: "string", description: 'Where the "event" is' },
    tags: { type: "array", items: { enum: ["café", "bar"] } },
    seats: { type: "integer" },
  },
  required: ["city"],
};
const user = (content) => ({ role: "user", content });

/** The turn, and the role and text of each message as SmolLM2's template wrote them. */
async function plan(request, options = {}) {
  const whole = { messages: [user("Hi")], constraint: { schema }, ...request };
  const turn = await builder.build(whole, withOptions(DEFAULTS, options));
  const text = turn.prompt.pieces.map(({ text }) => text).join("");
  const turns = [...text.matchAll(/<\|im_start\|>(\w+)\n(.*?)<\|im_end\|>/gs)].map((match) => match.slice(1));
  return { ...turn, text, turns, system: turns[0][1] };
}

async function shown(given) {
  return (await plan({ constraint: { schema: given } }, { instructions: "{constraint}" })).system;
}

describe("instructions", () => {
  test("show the whole schema before the conversation, after the app's own system message", async () => {
    const messages = [{ role: "system", content: "Be brief." }, user("Hi")];
    const { system, turns } = await plan({ messages });
    expect(system).toMatch(/^Be brief\.\n\n/);
    expect(JSON.parse(system.slice(system.indexOf("{"), system.lastIndexOf("}") + 1))).toEqual(schema);
    expect(turns.slice(1)).toEqual([["user", "Hi"]]);
    expect(messages[0].content).toBe("Be brief.");
  });

  test("can be turned off, which leaves the prompt of an unconstrained request", async () => {
    const off = await plan({}, { instructions: false });
    expect(off.text).toBe((await plan({ constraint: undefined })).text);
  });

  test("can be replaced", async () => {
    const request = { constraint: { regex: /\$&\d+/ } };
    const { system } = await plan(request, { instructions: "Passe zu {constraint}." });
    expect(system).toBe(String.raw`Passe zu \$&\d+.`);
  });

  test.each([
    ["compact", JSON.stringify(schema)],
    ["indented", JSON.stringify(schema, null, 2)],
    ["in another order", JSON.stringify({ required: schema.required, ...schema })],
    ["in text parts", [{ type: "text", text: JSON.stringify(schema) }]],
  ])("do not repeat a schema that is pasted %s", async (_, content) => {
    const request = { messages: [user(content)] };
    expect((await plan(request)).text).toBe((await plan(request, { instructions: false })).text);
  });

  test("are still given if the prompt only names the fields, or holds another schema", async () => {
    const other = JSON.stringify({ ...schema, properties: { city: { type: "string" } } });
    for (const content of [
      "Give the city, tags and seats.",
      other,
      JSON.stringify(schema).replace(/"/g, " "),
    ]) {
      expect((await plan({ messages: [user(content)] })).system).toContain("<schema>");
    }
  });

  test("are still given if the prompt holds a schema that differs in its numbers", async () => {
    const bounded = (maximum) => ({ type: "integer", maximum });
    const request = { constraint: { schema: bounded(5) }, messages: [user(JSON.stringify(bounded(500)))] };
    expect((await plan(request)).system).toContain("<schema>");
  });

  test("show a pattern even if the message holds it", async () => {
    expect((await plan({ constraint: { regex: /Hi/ } })).system).toContain("pattern: Hi");
  });

  test("show the schema beside tools too, unless a call is required", async () => {
    const tools = [{ type: "function", function: { name: "now" } }];
    for (const tool_choice of ["auto", "none"])
      expect((await plan({ tools, tool_choice })).system).toContain("<schema>");
    const calling = { tools, tool_choice: "required" };
    expect((await plan(calling)).text).toBe((await plan(calling, { instructions: false })).text);
  });

  test("ask only for JSON where any will do", async () => {
    const usual = (await plan({}, { instructions: false })).system;
    const anyJson = { constraint: undefined, response_format: { type: "json_object" } };
    expect((await plan(anyJson)).system).toMatch(/JSON\.$/);
    expect((await plan({ ...anyJson, messages: [user("As json, please")] })).system).toBe(usual);
  });

  test.each([
    [`root ::= "go " [0-9]+ (" then " [a-z]+)?`, /^go \d+( then [a-z]+)?$/],
    [`root ::= "<" [^>]+ ">"`, /^<[^>]+>$/],
    [`root ::= "(" root ")" | "é"`, /^\(*é\)*$/],
  ])("show the grammar %s, and texts that it allows", async (ebnf, form) => {
    const { system } = await plan({ constraint: { ebnf } });
    const [rules, samples] = system.split("Such as:\n");
    expect(rules).toContain(ebnf);
    expect(samples.split("\n").filter((sample) => !form.test(sample))).toEqual([]);
    expect(samples.split("\n").length).toBeGreaterThan(1);
    const pasted = await plan({ constraint: { ebnf }, messages: [user(`Follow\n ${ebnf}`)] });
    expect(pasted.system).not.toContain("root");
  });

  test("show only samples of a long grammar", async () => {
    const ebnf = `root ::= ${Array.from({ length: 400 }, (_, index) => `"w${index}"`).join(" | ")}`;
    expect((await plan({ constraint: { ebnf } })).system).toMatch(/^[^|]{1,100}\nw\d+$/);
  });

  test("keep zod's notes and formats, and drop what it adds for validators", async () => {
    const given = z.strictObject({ day: z.iso.date().describe("Due"), count: z.int() });
    expect(JSON.parse(await shown(given))).toEqual({
      type: "object",
      properties: { day: { type: "string", format: "date", description: "Due" }, count: { type: "integer" } },
      required: ["day", "count"],
    });
  });

  test.each([
    '{"const": 12345678901234567890}',
    '{"properties": {"2": {"type": "null"}, "1": {"type": "null"}}}',
    '{"properties": {"$schema": {"const": {"$comment": "kept"}}, "additionalProperties": false}}',
  ])("show %s unchanged", async (text) => {
    expect(await shown(text)).toBe(text);
  });

  test("leave a faulty schema to the compiler", async () => {
    await expect(plan({ constraint: { schema: { type: "text" } } })).rejects.toMatchObject({ path: "/type" });
  });
});

describe("examples", () => {
  const examples = [{ input: "Two in Oslo", value: { seats: 2, city: "Oslo" } }];

  test("become earlier turns, in the grammar's key order and layout", async () => {
    expect((await plan({}, { examples })).turns.slice(1)).toEqual([
      ["user", "Two in Oslo"],
      ["assistant", '{"city": "Oslo", "seats": 2}'],
      ["user", "Hi"],
    ]);
    const { turns } = await plan({}, { examples, whitespace: "compact", instructions: false });
    expect(turns[2]).toEqual(["assistant", '{"city":"Oslo","seats":2}']);
  });

  test("are text under a pattern", async () => {
    const request = { constraint: { regex: /\d+/ } };
    const { turns } = await plan(request, { examples: [{ input: "Six", value: "6" }] });
    expect(turns[2]).toEqual(["assistant", "6"]);
    await expect(plan(request, { examples: [{ input: "Six", value: 6 }] })).rejects.toThrow(
      "must be a string",
    );
  });

  test.each([
    [
      [...examples, { input: "", value: { city: 7 } }],
      'examples[1].value does not fit the constraint: `7}` cannot follow `{"city": `',
    ],
    [[{ input: "", value: { city: "Oslo", seats: 2n } }], "examples[0].value is not JSON"],
    [[{ input: "No value" }], "examples[0] must be { input, value }"],
    [examples[0], "examples must be a list"],
  ])("are refused with the place of the fault (%#)", async (given, message) => {
    await expect(plan({}, { examples: given })).rejects.toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining(message),
    });
  });
});
