import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { plainRequest } from "../../src/api/plain-request.ts";
import { prepare } from "../../src/chat/index.ts";
import { isPlain } from "../../src/chat/turn-builder.ts";
import {
  builderFor,
  bundleFor,
  HOST_TEMPLATE,
  hostBuilder,
  OWN,
  objectOf,
  readGrowing,
  tool,
  turnOf,
  USER,
} from "./support.ts";

const builder = hostBuilder("json");
const calling = (parameters, name = "f") =>
  turnOf(builder, { tools: [tool(name, parameters)], tool_choice: "required" });

async function takesArguments(parameters: object | string, texts: string[], name = "f") {
  const { grammar } = await calling(parameters, name);
  return texts.map((json) => grammar.matches(`{"name": "${name}", "arguments": ${json}}`));
}

describe("a schema means what it means to compile", () => {
  const counted = z.object({ count: z.number().max(3) });
  const json = z.toJSONSchema(counted);
  const edited = z.toJSONSchema(z.object({ count: z.number() }));
  Object.assign(edited.properties?.count ?? {}, { maximum: 3 });
  // As arktype's are: a function, whose toJSON gives no JSON Schema.
  const callable = Object.assign(() => {}, {
    "~standard": counted["~standard"],
    toJSON: () => ({ domain: "object" }),
  });
  const schemas = {
    counted,
    edited,
    callable,
    nested: { properties: { count: z.number().max(3) } },
    shape: counted.shape,
    wrapper: { name: "n", strict: true, schema: json },
    sdk: { jsonSchema: json, validate: () => {} },
    text: `\ufeff${JSON.stringify(json)}`,
    gemini: { type: "OBJECT", properties: { count: { type: "NUMBER", maximum: 3 } } },
  };

  test.each(Object.entries(schemas))("%s", async (_name, schema) => {
    const texts = ['{"count": 3}', '{"count": 4}'];
    const { grammar } = await turnOf(builder, plainRequest({ constraint: { schema } }));
    expect(texts.map((text) => grammar.matches(text))).toEqual([true, false]);
    expect(await takesArguments(schema, texts)).toEqual([true, false]);
    const { text } = await turnOf(builderFor(OWN["typed-tags"]), { tools: [tool("f", schema)] });
    expect(text).toMatch(
      /"parameters": \{(?:"\$schema": "[^"]+", )?(?:"type": "object", )?"properties": \{"count"/i,
    );
  });

  test("a function in a schema is refused, not left out", async () => {
    expect(() => plainRequest({ constraint: { schema: { properties: { count: z.number } } } })).toThrow(
      '"count" is a function',
    );
    await expect(calling({ properties: { count: z.number } })).rejects.toMatchObject({
      path: expect.stringMatching("^/tools/0/function/parameters"),
    });
  });

  test("text keeps long numbers and the order of keys, as parameters and beside tools", async () => {
    const schema =
      '{"properties": {"2": {"const": 12345678901234567890}, "1": {"type": "null"}}, "required": ["2", "1"]}';
    const texts = [
      '{"2": 12345678901234567890, "1": null}',
      '{"2": 12345678901234567000, "1": null}',
      '{"1": null, "2": 12345678901234567890}',
    ];
    expect(await takesArguments(schema, texts)).toEqual([true, false, false]);
    const { grammar } = await turnOf(builder, {
      tools: [tool("f")],
      response_format: { type: "json_object", schema },
    });
    expect(texts.map((text) => grammar.matches(text))).toEqual([true, false, false]);
    expect(JSON.stringify((await calling(schema)).prompt)).toContain("12345678901234567890");
  });

  test("RegExps of another realm are told apart", async () => {
    for (const letter of "ab") {
      const { grammar } = await turnOf(builder, { constraint: { regex: runInNewContext(`/${letter}/i`) } });
      expect(["A", "B"].filter((text) => grammar.matches(text))).toEqual([letter.toUpperCase()]);
    }
  });

  test("a kind that is undefined is not there", async () => {
    const { grammar } = await turnOf(builder, { constraint: { schema: { const: 1 }, regex: undefined } });
    expect(grammar.matches("1")).toBe(true);
  });
});

describe("tools", () => {
  test("arguments are an object, also where a draft 7 $ref hides its siblings", async () => {
    const parameters = {
      $schema: "http://json-schema.org/draft-07/schema#",
      $ref: "#/definitions/city",
      definitions: { city: { properties: { name: { const: "Oslo" } }, required: ["name"] } },
    };
    expect(await takesArguments(parameters, ['{"name": "Oslo"}', "{}", "7", "null"])).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  test("a name may be in any script, but needs no escapes", async () => {
    expect(await takesArguments({}, ["{}"], "天気 now")).toEqual([true]);
    await expect(calling({}, 'say "hi"')).rejects.toThrow("Give each tool a name");
  });

  const schema = objectOf({ n: { const: 1 } });
  test.each([
    [{ function: { name: "f", paramters: schema } }, "/tools/0/function/paramters"],
    [{ function: { name: "f", inputSchema: schema } }, "/tools/0/function/inputSchema"],
    [{ function: { name: "f" }, parameters: schema }, "/tools/0/parameters"],
  ])("a slip is read as meant, with a warning: %j", async (fields, path) => {
    const turn = await turnOf(builderFor(OWN["action-lines"]), { tools: [{ type: "function", ...fields }] });
    expect(turn.findings).toMatchObject([{ level: "warning", code: "misspelt", path }]);
    expect(['{"n":1}', "{}"].map((json) => turn.grammar.matches(`Action: f\nInput: ${json}`))).toEqual([
      true,
      false,
    ]);
    expect(turn.text).toContain('[{"type": "function", "function": {"name": "f", "parameters": {"type"');
  });

  test.each(["action-lines", "own-quotes"])(
    "errors and findings point into the request: %s",
    async (name) => {
      const plan = (property, settings?) =>
        turnOf(builderFor(OWN[name]), { tools: [tool("f"), tool("g", objectOf({ a: property }))] }, settings);
      const path = expect.stringMatching("^/tools/1/function/parameters/properties/a");
      await expect(plan({ type: "text" })).rejects.toMatchObject({
        path,
        message: expect.stringMatching('^Tool "g": '),
      });
      await expect(plan({ type: "integer", minimum: 2, maximum: 1 })).rejects.toMatchObject({
        code: "unsatisfiable",
        path,
      });
      expect(
        (await plan({ type: "string", pattern: "(a)\\1" }, { onUnsupported: "report" })).findings,
      ).toMatchObject([{ level: "unenforced", path }]);
    },
  );

  test("a named choice admits one call of that tool, and the prompt stays that of auto", async () => {
    const request = { tools: [tool("f"), tool("g")] };
    const own = builderFor(OWN["typed-tags"]);
    const turn = await turnOf(own, {
      ...request,
      tool_choice: { type: "function", function: { name: "g" } },
    });
    const calls = ["g", "f"].map((name) => `<|run|>${name}\n<|/run|>`);
    expect([...calls, calls[0] + calls[0]].map((text) => turn.grammar.matches(text))).toEqual([
      true,
      false,
      false,
    ]);
    expect(turn.text).toBe((await turnOf(own, request)).text);
  });

  test("a JSON answer that begins as a call does is content", async () => {
    const turn = await turnOf(builder, {
      tools: [tool("f")],
      constraint: { schema: objectOf({ name: { type: "string" } }) },
    });
    for (const reply of ['{"name": "f"}', '{"name": "Alice"}']) {
      expect(readGrowing(turn, reply)).toMatchObject({ content: reply, calls: [] });
    }
  });

  test("a marker that is a control token is only that token, so that it can be forced", async () => {
    const { grammar } = await turnOf(builderFor(OWN["own-quotes"]), {
      tools: [tool("f")],
      tool_choice: "required",
      extra_body: { enable_thinking: false },
    });
    const matcher = grammar.matcher();
    const marker = [...grammar.bundle.controlTokens].find(([, name]) => name === "<|fn|>")?.[0] as number;
    expect([matcher.accept("<".charCodeAt(0)), matcher.accept(marker)]).toEqual([false, true]);
    expect(Buffer.from(matcher.forcedTokens((text) => Buffer.from(text))).toString()).toBe("f{}");
  });
});

describe("on a host's template", () => {
  const parts = (...texts: string[]) => texts.map((text) => ({ type: "text", text }));
  const call = (id: string, given: unknown) => ({ id, function: { name: id, arguments: given } });
  const contents = ({ prompt }) => prompt.messages.map(({ content }) => content);

  test("text parts, values and empty arguments in earlier turns become text", async () => {
    const messages = [
      { role: "system", content: parts("Be brief.") },
      USER,
      { role: "assistant", content: parts("Wait."), tool_calls: [call("a", ""), call("b", { n: 1 })] },
      { role: "tool", tool_call_id: "a", content: parts("rain", "wind") },
      { role: "tool", tool_call_id: "b", content: [{ n: 2 }] },
    ];
    const turn = await turnOf(builder, { messages, tools: [tool("f")] });
    expect(contents(turn)).toEqual([
      expect.stringMatching(/^Be brief\.\n\n.*Does f/s),
      "Hi",
      'Wait.\n{"name": "a", "arguments": {}}\n{"name": "b", "arguments": {"n": 1}}',
      'Result of a: rain\nwind\nResult of b: [{"n": 2}]',
    ]);
    expect([turn.stop, turn.findings]).toEqual([HOST_TEMPLATE.stopStrings, []]);
  });

  test("a system message leads the user's where the template has no place for one", async () => {
    const noSystem = hostBuilder("json", [], { ...HOST_TEMPLATE, defaultSystem: null });
    expect(
      contents(await turnOf(noSystem, { messages: [{ role: "system", content: "Be brief." }, USER] })),
    ).toEqual(["Be brief.\n\nHi"]);
  });

  test("only a request with no constraint, tools or calls is plain", () => {
    const others = [
      { tools: [tool("f")], tool_choice: "none" },
      { response_format: { type: "json_object" } },
      { messages: [{ role: "assistant", tool_calls: [call("a", "")] }] },
    ];
    expect(
      [{ tools: [] }, ...others].map((request) => isPlain({ messages: [USER], ...request } as never)),
    ).toEqual([true, false, false, false]);
  });
});

test.each([
  ["Hi", "/messages", "a list of at least one"],
  [[], "/messages", "a list of at least one"],
  [["Hi"], "/messages/0", "A message is as"],
  [[USER, { index: 0, message: USER }], "/messages/1", "pass its message"],
  [[USER, { choices: [] }], "/messages/1", "choices[0].message"],
  [[{ role: "model", content: "" }], "/messages/0/role", 'Write "assistant"'],
  [[{ role: "user", parts: [] }], "/messages/0/content", "Rename parts to content"],
  [[{ role: "user", content: { a: 1 } }], "/messages/0/content", "JSON.stringify"],
  [
    [{ role: "assistant", content: [{ type: "tool_use" }] }],
    "/messages/0/content/0",
    "Put calls in tool_calls",
  ],
  [[{ role: "user", content: [{ type: "image_url" }] }], "/messages/0/content/0", "reads only text"],
  [
    [USER, { role: "assistant", tool_calls: [{ name: "f" }] }],
    "/messages/1/tool_calls/0",
    "function: { name",
  ],
  [
    [USER, { role: "assistant", tool_calls: [{ function: { name: "f", arguments: "{a" } }] }],
    "/messages/1/tool_calls/0/function/arguments",
    "is not JSON",
  ],
  [[USER, { role: "tool", content: 1n }], "/messages/1/content", "cannot be written as JSON"],
])("faulty messages are refused by place and cause (%#)", async (messages, path, advice) => {
  await expect(prepare(bundleFor(OWN["typed-tags"]), { messages } as never)).rejects.toMatchObject({
    code: "invalid-request",
    path,
    message: expect.stringContaining(advice),
  });
});

test("prepare reads a reply as a message that the next request takes", async () => {
  const bundle = bundleFor(OWN["typed-tags"]);
  const tools = [tool("f", objectOf({ n: { type: "integer" } }))];
  const reply = '<|run|>f\n<arg key="n" text="false">12345678901234567890</arg>\n<|/run|>';
  const { prompt, read } = await prepare(bundle, { messages: [USER], tools });
  const message = read(reply);
  const called = {
    id: expect.stringMatching(/^\w{9}$/),
    type: "function",
    function: { name: "f", arguments: '{"n": 12345678901234567890}' },
  };
  expect(message).toEqual({ role: "assistant", content: null, tool_calls: [called] });
  expect(read(reply.slice(0, 40))).toEqual({ role: "assistant", content: "" });
  expect(
    (await prepare(bundle, { messages: [USER, message], tools })).prompt.startsWith(prompt + reply),
  ).toBe(true);
});

test("grammars are kept within a bound", async () => {
  const grammarOf = async (text: string) =>
    (await turnOf(builder, { constraint: { schema: { const: text } } })).grammar;
  const first = await grammarOf("kept");
  expect((await grammarOf("kept")) === first).toBe(true);
  for (const letter of "abcdefghijklmnop") await grammarOf(letter);
  expect((await grammarOf("kept")) === first).toBe(false);
});
