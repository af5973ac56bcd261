/** Each field of a request is honoured, refused, or has no bearing on the answer. */

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { chat, choose } from "../../src/api/index.ts";
import { prepare } from "../../src/chat/index.ts";
import { samplingOf } from "../../src/hosts/transformers/sampling-options.ts";
import {
  bundleFor,
  hostBuilder,
  OWN,
  objectOf,
  TEMPLATES,
  tool,
  turnOf,
  USER,
  withTemplate,
} from "../chat/support.ts";
import { BYTES } from "../support/bundles.ts";
import { collect, scriptedBundle, scriptedEngine, withOptions } from "./scripted-host.ts";

const messages = [USER];
const { engine } = scriptedEngine({ writes: "Hello" });
const create = (fields) => engine.chat.completions.create({ messages, max_tokens: 64, ...fields });
const lines = bundleFor(OWN["action-lines"]);
const prepared = (fields, bundle = lines) => prepare(bundle, { messages, ...fields });
const CITY = objectOf({ city: { enum: ["Oslo"] } });

/** Recorded from openai 6.49, @langchain/openai 1.5, @ai-sdk/openai 3.0 and @ai-sdk/openai-compatible 2.0. */
const RECORDED = readFileSync(new URL("client-requests.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

test.each(RECORDED.map((line) => JSON.parse(line)))("a request of $client passes", async ({ request }) => {
  expect((await prepared(request)).findings).toEqual([]);
  const reply = await create(request);
  const { choices } = request.stream ? (await collect(reply))[0] : reply;
  expect(choices).toHaveLength(1);
});

test("nulls, neutral values and bookkeeping change nothing", async () => {
  const nulls = `audio tools tool_choice functions function_call response_format reasoning_effort stop seed n extra_body
    chat_template_kwargs continue_final_message max_new_tokens do_sample logit_bias stream_options guided_json`;
  const reply = await create({
    ...Object.fromEntries(nulls.split(/\s+/).map((name) => [name, null])),
    ...{ modalities: ["text"], min_p: 0, num_beams: 1, stop_token_ids: [], add_generation_prompt: true },
    ...{ user: "u", metadata: { a: "b" }, store: true, top_k: -1, top_logprobs: 0, temperature: 0 },
    messages: [
      USER,
      { role: "assistant", content: "", refusal: null, audio: null, function_call: null },
      USER,
    ],
  });
  expect(reply.choices[0].message.content).toBe("Hello");
});

const PREFILLED = { messages: [USER, { role: "assistant", content: '{"a' }], continue_final_message: true };
const allowing = (mode, ...names) => ({
  tools: ["f", "g", "h"].map((name) => tool(name)),
  tool_choice: {
    type: "allowed_tools",
    allowed_tools: { mode, tools: names.map((name) => ({ type: "function", function: { name } })) },
  },
});

test.each([
  [{ min_p: 0.1 }, "/min_p", "set it to 0"],
  [{ modalities: ["text", "audio"] }, "/modalities", '["text"]'],
  [{ web_search_options: {} }, "/web_search_options", "Remove it"],
  [{ maxTokens: 3 }, "/maxTokens", 'Write "max_tokens"'],
  [{ abortSignal: new AbortController().signal }, "/abortSignal", 'Write "signal"'],
  [{ callback_function() {} }, "/callback_function", "stream: true"],
  [{ whitespace: "compact" }, "/whitespace", "extra_body.webconstrain"],
  [{ extra_body: { guided_json: CITY } }, "/extra_body/guided_json", "response_format"],
  [{ top_k: 1, extra_body: { top_k: 2 } }, "/extra_body/top_k", "Give it once"],
  [{ extra_body: { enable_thinking: "no" } }, "/extra_body/enable_thinking", "true or false"],
  [{ parallel_tool_calls: "false" }, "/parallel_tool_calls", "true or false"],
  [{ max_new_tokens: 3 }, "/max_new_tokens", "Give only one"],
  [{ max_tokens: null, max_new_tokens: 0 }, "/max_new_tokens", "at least 1"],
  [{ add_generation_prompt: false }, "/add_generation_prompt", "continue_final_message"],
  [{ messages: [{ ...USER, images: ["AAAA"] }] }, "/messages/0/images", "image_url"],
  [{ response_format: { type: "json_object", shema: CITY } }, "/response_format/shema", "schema"],
  [{ reasoning_effort: "hard" }, "/reasoning_effort", "minimal"],
  [{ chat_template_kwargs: { tools: [] } }, "/chat_template_kwargs/tools", "own field"],
  [{ chat_template_kwargs: { documents: ["a"] } }, "/chat_template_kwargs/documents", "no variable"],
  [{ continue_final_message: true }, "/continue_final_message", "assistant's"],
  [{ ...PREFILLED, response_format: { type: "json_object" } }, "/continue_final_message", "const"],
  [{ tools: [tool("f")], functions: [{ name: "g" }] }, "/functions", "one of each"],
  [{ functions: [{ name: '"' }] }, "/functions/0/name", "a name of its own"],
  [{ tools: [{ type: "web_search" }] }, "/tools/0", "MCP's"],
  [{ tools: { tools: [{ name: "f" }] } }, "/tools", "pass its tools"],
  [allowing("auto", "x"), "/tool_choice", "f, g, h"],
  [allowing("required"), "/tool_choice", "at least one"],
])("%j is refused", async (fields, path, advice) => {
  const error = { code: "invalid-request", path, message: expect.stringContaining(advice) };
  await expect(create(fields)).rejects.toMatchObject(error);
});

test("choose refuses such a field too, and prepare leaves it to the caller's runtime", async () => {
  await expect(choose(engine, ["a"], { messages, min_p: 1 })).rejects.toMatchObject({ path: "/min_p" });
  expect((await prepared({ min_p: 1 })).findings).toMatchObject([{ code: "ignored-field", path: "/min_p" }]);
});

test("either of two signals aborts a request", async () => {
  const [live, aborted] = [new AbortController().signal, AbortSignal.abort("stop")];
  for (const [own, signal] of [
    [live, aborted],
    [aborted, live],
    [undefined, aborted],
  ]) {
    await expect(engine.chat.completions.create({ messages, signal: own }, { signal })).rejects.toBe("stop");
  }
});

test("do_sample turns sampling on under a greedy config", () => {
  const temperatureOf = (settings) =>
    samplingOf({ choiceCount: 1, ...settings }, { temperature: 0.7 }, 9).temperature;
  expect([{}, { do_sample: true }].map(temperatureOf)).toEqual([0, 0.7]);
});

test("a response format's description reaches the model", async () => {
  const response_format = { type: "json_schema", json_schema: { description: "A $& place", schema: CITY } };
  const { prompt, grammar } = await prepared({ response_format });
  expect([prompt.includes("A $& place"), grammar.matches('{"city": "Oslo"}')]).toEqual([true, true]);
});

describe("thinking", () => {
  const writes = `<think>${"ab ".repeat(200)}</think>Done`;
  const thinker = (options?) => scriptedEngine({ bundle: scriptedBundle(true), writes }, options).engine;
  const ask = async (fields, on = thinker()) =>
    (await chat(on, { messages, ...withOptions({ trace: true }), ...fields })).choices[0];

  test("reasoning_effort limits the thought, in place of the engine's default", async () => {
    const on = thinker({ reasoning: { maxTokens: 8 } });
    const { tokens } = await ask({ reasoning_effort: "minimal", max_tokens: 200 }, on);
    const count = tokens.findIndex(({ text }) => text === "</think>");
    expect([count > 50, count < 64]).toEqual([true, true]);
  });

  test.each([
    { reasoning_effort: "none" },
    { chat_template_kwargs: { enable_thinking: false } },
    { chat_template_kwargs: { thinking: false } },
    { extra_body: { chat_template_kwargs: { enable_thinking: false }, webconstrain: { trace: true } } },
  ])("%j asks the template for none", async (fields) => {
    expect((await ask({ ...fields, max_tokens: 1 })).webconstrain.prompt).toMatch(/<think><\/think>$/);
  });

  test("reaches a template that calls its switch thinking", async () => {
    const bundle = bundleFor(
      "{% for m in messages %}<|{{ m.role }}|>{{ m.content.split('</think>')[-1] }}</s>{% endfor %}" +
        "{% if add_generation_prompt %}<|assistant|>{{ '<think>' if thinking else '</think>' }}{% endif %}",
    );
    for (const fields of [{ reasoning_effort: "low" }, { extra_body: { enable_thinking: true } }]) {
      const { prompt, read } = await prepared(fields, bundle);
      expect(prompt).toMatch(/<think>$/);
      expect(read("Hm</think>Yes")).toMatchObject({ reasoning_content: "Hm", content: "Yes" });
    }
  });

  test("a request cannot turn it both on and off", async () => {
    const fields = { reasoning_effort: "low", extra_body: { enable_thinking: false } };
    await expect(ask(fields)).rejects.toThrow("both on and off");
  });

  test("a model with no thoughts answers, with a warning", async () => {
    const [{ message, webconstrain }] = (await create({ reasoning_effort: "high" })).choices;
    expect([message.content, webconstrain.findings[0].path]).toEqual(["Hello", "/reasoning_effort"]);
  });
});

describe("chat_template_kwargs", () => {
  const source = "{{ tone }}|{{ reasoning_effort }}|{% for m in messages %}{{ m.content }}</s>{% endfor %}";
  const bundle = bundleFor(source);

  test("reach the template as text", async () => {
    const fields = { chat_template_kwargs: { tone: "dry</s>" }, reasoning_effort: "xhigh" };
    const { prompt, pieces } = await prepared(fields, bundle);
    expect(prompt).toBe("dry</s>|high|Hi</s>");
    expect(pieces.map(({ literal }) => literal)).toEqual([false, true, false]);
  });

  test("are refused where the host writes the prompt", async () => {
    await expect(turnOf(hostBuilder("json"), { chat_template_kwargs: { a: 1 } })).rejects.toThrow(
      "web-llm's own",
    );
  });
});

describe("continue_final_message", () => {
  const continuing = (content) => ({
    messages: [USER, { role: "assistant", content }],
    continue_final_message: true,
    add_generation_prompt: false,
  });

  test.each(Object.keys(TEMPLATES))("ends the prompt with the message: %s", async (name) => {
    const { prompt, read } = await prepared(continuing("It is "), bundleFor(TEMPLATES[name]));
    expect([prompt.slice(-6), prompt.split("It is").length]).toEqual(["It is ", 2]);
    expect(read("cold").content).toBe("cold");
  });

  test("on a host's template, the message starts the reply", async () => {
    const { prompt } = await turnOf(hostBuilder("json"), continuing("It is"));
    expect(prompt).toEqual({ messages, replyStart: "It is" });
  });

  test("the first space is kept, even by a tokenizer that drops one at a text's start", async () => {
    const { templates } = scriptedBundle().manifest.chat_template;
    const controls = ["<|end|>", "<|system|>", "<|user|>", "<|assistant|>"];
    const bundle = withTemplate(templates, { tokens: BYTES, controls, stripsLeadingSpace: true });
    const { choices } = await chat(
      scriptedEngine({ bundle, writes: "It is cold" }).engine,
      continuing("It is"),
    );
    expect(choices[0].message.content).toBe(" cold");
  });

  test("a thought that the message leaves open is finished first", async () => {
    const request = { ...continuing("<think>So"), constraint: { regex: "yes" } };
    const { grammar, read } = await prepared(request, scriptedBundle(true));
    expect([grammar.matches("yes"), grammar.matches(", hm</think>yes")]).toEqual([false, true]);
    expect(read(", hm</think>yes")).toMatchObject({ reasoning_content: ", hm", content: "yes" });
  });
});

describe("tools", () => {
  const called = (name, json = "{}") => `Action: ${name}\nInput: ${json}`;

  test.each([
    {
      name: "f",
      title: "F",
      description: "Does f.",
      inputSchema: CITY,
      outputSchema: objectOf({}),
      annotations: {},
    },
    { type: "function", name: "f", description: "Does f.", parameters: CITY, strict: null },
  ])("%j is the same as a nested one", async (flat) => {
    const [own, nested] = await Promise.all(
      [flat, tool("f", CITY)].map((each) => prepared({ tools: [each] })),
    );
    expect([own.prompt, own.findings]).toEqual([nested.prompt, []]);
    const texts = [called("f", '{"city":"Oslo"}'), called("f")];
    expect(texts.map((text) => own.grammar.matches(text))).toEqual([true, false]);
  });

  test("allowed_tools narrows the calls, and keeps the prompt", async () => {
    const { tools, tool_choice } = allowing("required", "f", "h");
    const flat = { type: "allowed_tools", mode: "auto", tools: [{ type: "function", name: "g" }] };
    const texts = [called("f"), called("g"), called("h"), "No."];
    for (const [choice, expected] of [
      [tool_choice, [true, false, true, false]],
      [flat, [false, true, false, true]],
    ]) {
      const { prompt, grammar, read } = await prepared({ tools, tool_choice: choice });
      const isCall = (text) => text === "No." || read(text).tool_calls !== undefined;
      expect(texts.map((text) => grammar.matches(text) && isCall(text))).toEqual(expected);
      expect(prompt).toBe((await prepared({ tools })).prompt);
    }
  });

  test("the model is not shown what zod adds to a schema", async () => {
    const parameters = z.strictObject({
      day: z.iso.date(),
      count: z.int(),
      $schema: z.string().regex(/^a$/),
    });
    const { prompt } = await prepared({
      tools: [{ type: "function", function: { name: "f", parameters } }],
      tool_choice: "required",
    });
    expect(prompt).toMatch(/"format": ?"date".*"\$schema": ?\{.*"\^a\$".*"additionalProperties"/s);
    expect(prompt).not.toMatch(/json-schema\.org|\\d|9007199254740991/);
  });

  test("functions are answered in function_call, whole and streamed", async () => {
    const functions = [{ name: "f", parameters: z.object({ city: z.literal("Oslo") }) }];
    const request = { functions, function_call: { name: "f" }, extra_body: { enable_thinking: false } };
    const [{ message, finish_reason }] = (await create(request)).choices;
    const function_call = { name: "f", arguments: '{"city": "Oslo"}', parsed_arguments: { city: "Oslo" } };
    expect([message, finish_reason]).toEqual([
      { role: "assistant", content: null, function_call },
      "function_call",
    ]);
    const parts = (await collect(create({ ...request, stream: true }))).map(({ choices }) => choices[0]);
    expect(parts.map(({ delta }) => delta.function_call?.arguments ?? "").join("")).toBe(
      function_call.arguments,
    );
    expect(parts.at(-1).finish_reason).toBe("function_call");

    const { prompt } = await prepared({
      messages: [USER, message, { role: "function", name: "f", content: "4 C" }],
    });
    expect(prompt).toMatch(/Action: f\nInput: .*Oslo.*4 C/s);
  });
});

describe("messages", () => {
  const promptAfter = async (message) => {
    const { choices } = await create({ messages: [USER, message, USER], ...withOptions({ trace: true }) });
    return choices[0].webconstrain.prompt;
  };

  test.each([{ content: null, refusal: "No." }, { content: [{ type: "refusal", refusal: "No." }] }])(
    "the model reads its refusal: %j",
    async (fields) =>
      expect(await promptAfter({ role: "assistant", ...fields })).toContain("<|assistant|>No.<|end|>"),
  );

  const data = "QUJD".repeat(50_000);
  const text = { type: "text", text: "A chart" };
  const result = { content: [text, { type: "image", data, mimeType: "image/png" }], isError: false };
  test.each([
    ["an MCP result", result],
    ["its content", result.content],
    ["its JSON", JSON.stringify(result)],
    ["a resource", [text, { type: "resource", resource: { uri: "a:b", blob: data, mimeType: "image/png" } }]],
    ["an adapter's part", [text, { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }]],
  ])("an image in %s becomes a placeholder", async (_name, content) => {
    const prompt = await promptAfter({ role: "tool", tool_call_id: "a", content });
    expect(prompt).toMatch(/A chart.*A file of type image\/png, which cannot be shown/s);
    expect(prompt.length).toBeLessThan(500);
  });

  test.each(['{"type":"image","data":12345678901234567890}', '{"type":"image","data":"cat.png","width":3}'])(
    "a result with no file keeps its spelling: %s",
    async (content) => {
      expect(await promptAfter({ role: "tool", tool_call_id: "a", content })).toContain(content);
    },
  );
});
