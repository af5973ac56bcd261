import { generateText, Output, tool as sdkTool, streamText } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { languageModel } from "../../src/ai-sdk/index.ts";
import { chat, generate, stream } from "../../src/api/index.ts";
import { objectOf, tool } from "../chat/support.ts";
import { asking, collect, scriptedEngine, withOptions } from "./scripted-host.ts";

globalThis.AI_SDK_LOG_WARNINGS = false;
const messages = asking("Hi");
const writing = (writes, options?) => scriptedEngine({ writes }, options).engine;
const failure = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );

describe("an answer that the budget cut", () => {
  const PAYMENT = objectOf({ cents: { type: "integer" } });
  const engine = writing('{"cents": 124999}');
  const short = { messages, max_tokens: 12 };

  test("is refused by the helpers, with its valid text", async () => {
    const cut = { code: "budget-cut", path: "/cents", cause: { text: '{"cents": 124}', cut: ["/cents"] } };
    expect(await failure(generate(engine, { schema: PAYMENT }, short))).toMatchObject(cut);
    expect(await failure(collect(stream(engine, { schema: PAYMENT }, short)))).toMatchObject(cut);
  });

  test('ends a reply or a stream with "length", unless the app asks for a report', async () => {
    const request = { ...short, constraint: { schema: PAYMENT } };
    expect((await chat(engine, request)).choices[0].finish_reason).toBe("length");
    expect((await collect(chat(engine, { ...request, stream: true }))).at(-1).choices[0].finish_reason).toBe(
      "length",
    );
    const reported = await generate(
      engine,
      { schema: PAYMENT },
      { ...short, ...withOptions({ onCut: "report" }) },
    );
    expect([reported.value, reported.cut]).toEqual([{ cents: 124 }, ["/cents"]]);
  });

  test("gives the AI SDK no output", async () => {
    const call = { model: languageModel(engine), prompt: "Hi", maxOutputTokens: 12, onError() {} };
    const output = Output.object({ schema: z.object({ cents: z.number() }) });
    expect(await failure(generateText({ ...call, output }))).toMatchObject({ finishReason: "length" });
    expect(await failure(streamText({ ...call, output }).output)).toMatchObject({ finishReason: "length" });
    expect((await generateText({ ...call, output, maxOutputTokens: 40 })).output).toEqual({ cents: 124999 });
  });

  test("gives the AI SDK no lone number", async () => {
    const output = Output.object({ schema: z.int() });
    const call = { model: languageModel(writing("124999")), prompt: "Hi", output };
    expect(
      await failure(generateText({ ...call, maxOutputTokens: 4 }).then((got) => got.output)),
    ).toBeDefined();
    expect((await generateText(call)).output).toBe(124999);
  });

  test("is seen where tokens hold parts of characters", async () => {
    const request = { messages, max_tokens: 8 };
    const schema = { enum: ["非常满意", "差"] };
    expect(await failure(generate(writing('"非常满意"'), { schema }, request))).toMatchObject({
      code: "budget-cut",
    });
    expect((await generate(writing('"差"'), { schema }, request)).value).toBe("差");
  });

  test.each([
    ['{"tags": ["ab", "abc"], "n": 12, "note": "the Name"}', "spaced"],
    ['{\n  "tags": [\n  "ab"\n  ],\n  "n": 120\n}', "flexible"],
    ['{"tags": [], "n": 1, "note":\n\n"abc"}\n', "flexible"],
  ])("is exactly one whose value differs from %j, at every limit", async (meant, whitespace) => {
    const properties = {
      tags: { type: "array", items: { type: "string" } },
      n: { type: "integer" },
      note: { type: "string" },
    };
    const schema = objectOf(properties, meant.includes("note") ? ["tags", "n", "note"] : ["tags", "n"]);
    const own = writing(meant, { whitespace, onCut: "report" });
    const seen = new Set();
    for (let max_tokens = 1; max_tokens < 50; max_tokens++) {
      const answer = await generate(own, { schema }, { messages, max_tokens }).catch(() => undefined);
      if (!answer) continue;
      const isWhole = JSON.stringify(answer.value) === JSON.stringify(JSON.parse(meant));
      expect(answer.cut.length === 0, answer.text).toBe(isWhole);
      seen.add(isWhole);
    }
    expect(seen.size).toBe(2);
  });

  test("never holds a call to run that the model did not mean", async () => {
    const call = { name: "set_budget", arguments: '{"euros": 124999}' };
    const own = writing(`{"name": "set_budget", "arguments": ${call.arguments}}`);
    const tools = [tool("get_budget"), tool("set_budget", objectOf({ euros: { type: "integer" } }))];
    const ran = [];
    const sdkTools = {
      get_budget: sdkTool({ inputSchema: z.object({}), execute: (input) => ran.push(input) }),
      set_budget: sdkTool({
        inputSchema: z.object({ euros: z.number() }),
        execute: (input) => ran.push(input),
      }),
    };
    const reasons = new Set();
    for (let max_tokens = 33; max_tokens < 52; max_tokens++) {
      const request = { messages, tools, tool_choice: "required", max_tokens };
      const [{ message, finish_reason }] = (await chat(own, request)).choices;
      reasons.add(finish_reason);
      expect(message.tool_calls?.map((each) => each.function)).toEqual(
        finish_reason === "length" ? undefined : [call],
      );
      const chunks = await collect(chat(own, { ...request, stream: true }));
      const sent = chunks
        .map(({ choices }) => choices[0].delta.tool_calls?.[0].function.arguments ?? "")
        .join("");
      expect([call.arguments.startsWith(sent), sent === call.arguments]).toEqual([
        true,
        finish_reason !== "length",
      ]);
      const model = languageModel(own);
      await failure(
        generateText({
          model,
          prompt: "Hi",
          tools: sdkTools,
          toolChoice: "required",
          maxOutputTokens: max_tokens,
        }),
      );
    }
    expect([...reasons]).toEqual(["length", "tool_calls"]);
    expect(new Set(ran.map(({ euros }) => euros))).toEqual(new Set([124999]));
  });
});

describe("zod's refinements and transforms", () => {
  const even = z
    .int()
    .refine((n) => n % 2 === 0, "must be even")
    .transform((n) => `#${n}`);
  const inList = (items) => objectOf({ a: { type: "array", items } });

  test.each([
    ["a raw shape", { a: even }, (n) => ({ a: n }), "/a"],
    ["a raw shape in a raw shape's place", objectOf({ b: { a: even } }), (n) => ({ b: { a: n } }), "/b/a"],
    ["a wrapper", { name: "n", schema: { a: even } }, (n) => ({ a: n }), "/a"],
    ["a raw shape that looks like a wrapper", { format: even }, (n) => ({ format: n }), "/format"],
    [
      "a raw shape with such a field",
      { a: even, parameters: z.object({}) },
      (n) => ({ a: n, parameters: {} }),
      "/a",
    ],
    ["allOf", { allOf: [z.object({ a: even }), z.object({ b: z.int() })] }, (n) => ({ a: n, b: 1 }), "/a"],
    [
      "a branch beside properties",
      { ...objectOf({ b: { type: "integer" } }), additionalProperties: true, anyOf: [z.object({ a: even })] },
      (n) => ({ b: 1, a: n }),
      "/a",
    ],
    [
      "a nullable reference to the root",
      objectOf({ a: even, b: { anyOf: [{ $ref: "#" }, { type: "null" }] } }),
      (n) => ({ a: typeof n === "string" ? "#4" : 4, b: { a: n, b: null } }),
      "/b/a",
    ],
    [
      "an anchor",
      { ...inList({ $ref: "#e" }), $defs: { e: { $anchor: "e", allOf: [even] } } },
      (n) => ({ a: [n] }),
      "/a/0",
    ],
    [
      "keys by pattern",
      { type: "object", patternProperties: { "(?i)^\\p{L}$": even } },
      (n) => ({ X: n }),
      "/X",
    ],
    ["contains", { type: "array", contains: even }, (n) => [null, n], "/1"],
    [
      "unevaluated keys",
      { allOf: [{ properties: { b: {} } }], unevaluatedProperties: even },
      (n) => ({ b: 1, x: n }),
      "/x",
    ],
    ["a property", objectOf({ "a/b": even }), (n) => ({ "a/b": n }), "/a~1b"],
    ["a list's items", inList(even), (n) => ({ a: [n] }), "/a/0"],
    ["a tuple", { type: "array", prefixItems: [{ const: 1 }, even] }, (n) => [1, n], "/1"],
    ["extra keys", { type: "object", additionalProperties: even }, (n) => ({ x: n }), "/x"],
    ["a reference", { ...inList({ $ref: "#/$defs/even" }), $defs: { even } }, (n) => ({ a: [n] }), "/a/0"],
    [
      "a union",
      inList({ anyOf: [{ type: "null" }, z.string().trim(), even] }),
      (n) => ({ a: [null, n] }),
      "/a/1",
    ],
    [
      "the branch that was written",
      {
        oneOf: [
          objectOf({ k: { const: 1 }, a: z.int().transform(String) }),
          objectOf({ k: { const: 2 }, a: even }),
        ],
      },
      (n) => ({ k: 2, a: n }),
      "/a",
    ],
  ])("run in %s", async (_, schema, valueWith, path) => {
    const answer = (n) =>
      generate(writing(JSON.stringify(valueWith(n)), { whitespace: "compact" }), { schema }, { messages });
    expect((await answer(2)).value).toEqual(valueWith("#2"));
    expect(await failure(answer(3))).toMatchObject({ code: "refinement-failed", path });
  });

  test("are refused in a structural tag, where they cannot run", async () => {
    const answer = (a) =>
      generate(
        writing('{"a": 2}'),
        { structuralTag: { type: "json_schema", json_schema: z.object({ a }) } },
        { messages },
      );
    expect(await failure(answer(even))).toMatchObject({ code: "invalid-request" });
    expect((await answer(z.int().min(1))).value).toBe('{"a": 2}');
  });

  test("fill in a raw shape's default", async () => {
    const schema = { a: z.int(), b: z.string().default("none"), c: z.string().optional() };
    expect((await generate(writing('{"a": 1}'), { schema }, { messages })).value).toStrictEqual({
      a: 1,
      b: "none",
    });
  });

  test("run on a tool's arguments, whole or streamed, and the result is not shown to the model", async () => {
    const request = { messages, tools: [tool("f", z.object({ a: even }))] };
    const calling = (n) => writing(`{"name": "f", "arguments": {"a": ${n}}}`);
    const [{ message }] = (await calling(2).chat.completions.create(request)).choices;
    expect(message.tool_calls[0].function).toEqual({
      name: "f",
      arguments: '{"a": 2}',
      parsed_arguments: { a: "#2" },
    });
    const last = (await collect(chat(calling(2), { ...request, stream: true }))).at(-1).choices[0];
    expect(last.delta.tool_calls).toEqual([
      { index: 0, function: { arguments: "", parsed_arguments: { a: "#2" } } },
    ]);
    const refused = { code: "refinement-failed", path: "/0/arguments/a" };
    expect(await failure(chat(calling(3), request))).toMatchObject(refused);
    expect(await failure(collect(chat(calling(3), { ...request, stream: true })))).toMatchObject(refused);
    const next = await chat(writing("Done"), {
      messages: [...messages, message, ...messages],
      ...withOptions({ trace: true }),
    });
    expect(next.choices[0].webconstrain.prompt).not.toContain("#2");
  });

  test("run on a response_format", async () => {
    const request = { messages, response_format: { type: "json_object", schema: z.object({ a: even }) } };
    expect((await chat(writing('{"a": 2}'), request)).choices[0].message.parsed).toEqual({ a: "#2" });
    expect(await failure(chat(writing('{"a": 3}'), request))).toMatchObject({ code: "refinement-failed" });
  });
});

describe("a whole number", () => {
  const schema = objectOf({ id: { type: "number" } });

  test.each(["1234567890123456789", "-9007199254740993"])(
    "such as %s is refused, not rounded",
    async (id) => {
      const engine = writing(`{"id": ${id}}`);
      const refused = { code: "inexact-number", path: "/id", cause: { text: `{"id": ${id}}` } };
      expect(await failure(generate(engine, { schema }, { messages }))).toMatchObject(refused);
      const output = Output.object({ schema: z.object({ id: z.number() }) });
      expect(
        await failure(generateText({ model: languageModel(engine), prompt: "Hi", output })),
      ).toMatchObject(refused);
    },
  );

  test("is not shown rounded in a stream, or returned so when it ends in .0", async () => {
    const seen = [];
    const read = async () => {
      for await (const { partial } of stream(
        writing('{"id": 1234567890123456789.0}'),
        { schema },
        { messages },
      ))
        seen.push(partial?.id ?? 0);
    };
    expect(await failure(read())).toMatchObject({ code: "inexact-number" });
    expect(Math.max(...seen)).toBeLessThan(1e17);
  });

  test.each(["9007199254740992", "100000000000000000000", "0.12345678901234567"])(
    "such as %s passes",
    async (id) => {
      expect((await generate(writing(`{"id": ${id}}`), { schema }, { messages })).value).toEqual({
        id: Number(id),
      });
    },
  );
});

describe("a file for the AI SDK", () => {
  const ask = (mediaType, data) =>
    generateText({
      model: languageModel(writing("Done"), { trace: true }),
      messages: asking([{ type: "file", mediaType, data }]),
    });

  test.each([
    ["application/json", Buffer.from('\ufeff{"café": 1}')],
    ["application/ld+json", Buffer.from('{"café": 1}').toString("base64")],
    ["application/vnd.ms-excel", Buffer.from('{"café": 1}')],
    ["application/x-yaml", Buffer.from('{"café": 1}')],
    ["text/csv; charset=windows-1252", Buffer.from('{"café": 1}', "latin1")],
  ])("of type %s is read", async (mediaType, data) => {
    expect((await ask(mediaType, data)).providerMetadata.webconstrain.prompt).toContain(
      '<|user|>{"café": 1}<|end|>',
    );
  });

  test.each([
    ["application/pdf", Buffer.from("%PDF-1.4")],
    ["application/zip", Buffer.from("PK\x03\x04\0\0")],
    ["image/png", Buffer.of(0x89, 0x50, 0x4e, 0x47)],
    ["text/plain", Buffer.from("café", "latin1")],
  ])("of type %s that is no text is refused", async (mediaType, data) => {
    expect(await failure(ask(mediaType, data))).toMatchObject({
      code: "invalid-request",
      message: expect.stringContaining(mediaType),
    });
  });
});
