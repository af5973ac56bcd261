import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fromPlain, toPlain } from "../../src/adapters/web-llm/constraint.ts";
import { FORMATS } from "../../src/adapters/web-llm/tools/formats.ts";
import { replyTag } from "../../src/adapters/web-llm/tools/grammar.ts";
import { type Offer, offeredTools } from "../../src/adapters/web-llm/tools/offer.ts";
import { withTools } from "../../src/adapters/web-llm/tools/prompt.ts";
import { compile } from "../../src/index.ts";
import { byteBundle } from "../support/bundles.ts";

const offerOf = (parameters: object, name = "f") =>
  offeredTools({
    messages: [],
    tools: [{ type: "function", function: { name, parameters } }],
    tool_choice: "required",
  }) as Offer;

function takesArguments(parameters: object, json: string, name = "f") {
  const structuralTag = replyTag(offerOf(parameters, name), FORMATS.json);
  return compile(byteBundle(), { structuralTag }).matches(`{"name": "${name}", "arguments": ${json}}`);
}

describe("a schema means what it means to compile", () => {
  const counted = z.object({ count: z.number().max(3) });
  const edited = z.toJSONSchema(z.object({ count: z.number() }));
  Object.assign(edited.properties?.count ?? {}, { maximum: 3 });
  // As arktype's are: a function, whose toJSON gives no JSON Schema.
  const callable = Object.assign(() => {}, {
    "~standard": counted["~standard"],
    toJSON: () => ({ domain: "object" }),
  });
  const nested = { properties: { count: z.number().max(3) } };

  test.each(Object.entries({ counted, edited, callable, nested }))("%s", (_name, schema) => {
    const grammar = compile(byteBundle(), fromPlain(toPlain({ schema })));
    const texts = ['{"count": 3}', '{"count": 4}'];
    expect(texts.map((text) => grammar.matches(text))).toEqual([true, false]);
    expect(texts.map((text) => takesArguments(schema, text))).toEqual([true, false]);
  });

  test("a function in a schema is refused, not left out", () => {
    const schema = { properties: { count: z.number } };
    expect(() => toPlain({ schema })).toThrow('"count" is a function');
    expect(() => offerOf(schema)).toThrow(expect.objectContaining({ path: "/tools/0/function/parameters" }));
  });
});

test("arguments are an object, also where a draft 7 $ref hides its siblings", () => {
  const parameters = {
    $schema: "http://json-schema.org/draft-07/schema#",
    $ref: "#/definitions/city",
    definitions: { city: { properties: { name: { const: "Oslo" } }, required: ["name"] } },
  };
  const texts = ['{"name": "Oslo"}', "{}", "7", "null"];
  expect(texts.map((text) => takesArguments(parameters, text))).toEqual([true, false, false, false]);
});

test("a tool's name may be in any script, but needs no escapes", () => {
  expect(takesArguments({}, "{}", "天気 now")).toBe(true);
  expect(() => offerOf({}, 'say "hi"')).toThrow("Give each tool a name");
});

test("text parts, values and empty arguments in earlier turns become text", () => {
  const parts = (...texts: string[]) => texts.map((text) => ({ type: "text", text }));
  const call = (id: string, given: unknown) => ({ id, function: { name: id, arguments: given } });
  const messages = [
    { role: "system", content: parts("Be brief.") },
    { role: "user", content: "Hi" },
    { role: "assistant", content: parts("Wait."), tool_calls: [call("a", ""), call("b", { n: 1 })] },
    { role: "tool", tool_call_id: "a", content: parts("rain", "wind") },
    { role: "tool", tool_call_id: "b", content: [{ n: 2 }] },
  ];
  const template = {
    defaultSystem: "",
    hasToolRole: false,
    replyHeader: "",
    stopStrings: [],
    literal: (_role: string, text: string) => text,
  };
  expect(
    withTools(messages as never, offerOf({}), FORMATS.json, template).map(({ content }) => content),
  ).toEqual([
    expect.stringMatching(/^Be brief\.\n\nYou can call/),
    "Hi",
    'Wait.\n{"name": "a", "arguments": {}}\n{"name": "b", "arguments": {"n": 1}}',
    'Result of a: rain\nwind\nResult of b: [{"n": 2}]',
  ]);
});
