import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fromPlain, toPlain } from "../../src/chat/constraint.ts";
import { DEFAULTS } from "../../src/chat/options.ts";
import { Planner } from "../../src/chat/planner.ts";
import { compile } from "../../src/index.ts";
import { byteBundle } from "../support/bundles.ts";

async function takesArguments(parameters: object, json: string) {
  const tools = [{ type: "function", function: { name: "f", parameters } }];
  const request = { messages: [{ role: "user", content: "Hi" }], tools, tool_choice: "required" };
  const hostTemplate = { defaultSystem: "", hasToolRole: false, replyHeader: "", stopStrings: [] };
  const { grammar } = await new Planner(byteBundle(), { hostTemplate }).plan(request as never, DEFAULTS);
  return grammar?.matches(`{"name": "f", "arguments": ${json}}`);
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

  test.each(Object.entries({ counted, edited, callable, nested }))("%s", async (_name, schema) => {
    const grammar = compile(byteBundle(), fromPlain(toPlain({ schema })));
    const texts = ['{"count": 3}', '{"count": 4}'];
    expect(texts.map((text) => grammar.matches(text))).toEqual([true, false]);
    expect(await Promise.all(texts.map((text) => takesArguments(schema, text)))).toEqual([true, false]);
  });

  test("a function in a schema is refused, not left out", () => {
    const schema = { properties: { count: z.number } };
    expect(() => toPlain({ schema })).toThrow('"count" is a function');
  });
});
