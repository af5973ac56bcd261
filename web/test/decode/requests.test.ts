import { generateText } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { languageModel } from "../../src/ai-sdk/index.ts";
import { chat, choose, generate, stream } from "../../src/api/index.ts";
import { connectEngine, exposeEngine } from "../../src/hosts/transformers/index.ts";
import { objectOf, tool } from "../chat/support.ts";
import { asking, collect, scriptedBundle, scriptedEngine, withOptions } from "./scripted-host.ts";

globalThis.AI_SDK_LOG_WARNINGS = false;
const messages = asking("Hi");
const traced = withOptions({ trace: true });
const AGE = objectOf({ name: { type: "string" }, age: { type: "integer" } });
const ANSWER = '{"name": "Maria Lopez", "age": 34}';

describe("a thought", () => {
  /** It thinks until it is stopped. */
  const rambler = (more = {}) => {
    const parts = scriptedEngine({ bundle: scriptedBundle(true), ...more });
    return { ...parts, logit_bias: { [parts.idOf("q")]: 100 } };
  };

  test("leaves the answer half of the spare tokens, whatever its limit", async () => {
    const { engine, logit_bias } = rambler();
    for (let maxTokens = 20; maxTokens < 70; maxTokens++) {
      const request = {
        messages,
        logit_bias,
        max_tokens: 60,
        ...withOptions({ reasoning: { maxTokens }, onCut: "report" }),
      };
      expect((await generate(engine, { regex: /q+/ }, request)).text.length).toBeGreaterThan(26);
    }
  });

  test("comes on top of the default limit, so that an effort of the AI SDK's is not the answer's loss", async () => {
    const { engine, logit_bias } = rambler({ defaultMaxTokens: 256 });
    const request = { messages, logit_bias, ...withOptions({ reasoning: { maxTokens: 256 } }) };
    const { text, reasoning } = await generate(engine, { regex: /q{1,250}/ }, request);
    expect([text.length, reasoning.length > 245]).toEqual([250, true]);
  });

  test("is skipped before a label, and the template is told so", async () => {
    let prompt = "";
    const writes = (given) => {
      prompt = given;
      return "<think></think>b";
    };
    const { engine } = scriptedEngine(
      { bundle: scriptedBundle(true), writes },
      { reasoning: { maxTokens: 9 } },
    );
    const { label, probabilities } = await choose(engine, ["a", "b"], { messages });
    expect([label, probabilities.b > 0.99]).toEqual(["b", true]);
    expect(prompt).toContain("labels: a, b");
  });
});

describe("the prompt", () => {
  test("holds the schema whenever the request is not refused", async () => {
    const { engine } = scriptedEngine({ contextWindow: 400, writes: ANSWER });
    const outcomes = new Set();
    for (let length = 0; length < 420; length += 7) {
      const request = {
        messages: asking("q".repeat(length)),
        ...withOptions({ trace: true, onCut: "report" }),
      };
      const shows = ({ prompt }) => prompt.includes('"age": {"type": "integer"}');
      outcomes.add(
        await generate(engine, { schema: AGE }, request).then(shows, ({ code, path }) => code + path),
      );
    }
    expect([...outcomes]).toEqual([true, "budget-too-small/messages"]);
  });

  test.each([
    ["a user's message", (text) => ({ messages: asking(text) })],
    ["a text part", (text) => ({ messages: asking([{ type: "text", text }]) })],
    [
      "an earlier answer",
      (text) => ({ messages: [...messages, { role: "assistant", content: text }, ...messages] }),
    ],
    [
      "a tool's result",
      (text) => ({ messages: [...messages, { role: "tool", tool_call_id: "a", content: { text } }] }),
    ],
    ["a schema", (description) => ({ messages, constraint: { schema: { description, type: "null" } } })],
  ])("is refused without the tokenizer if %s is far too long", async (_, make) => {
    const { engine, seen } = scriptedEngine();
    await expect(chat(engine, make("word ".repeat(100_000)))).rejects.toThrow(
      /50\d,\d{3} characters, which is at least [\d,]+ tokens, but the context window holds 4,096/,
    );
    expect(seen.encodedLength).toBe(0);
  });

  test("is tokenized no further than the window, and not after an abort", async () => {
    const { engine, seen } = scriptedEngine({ contextWindow: 100_000 });
    const long = asking("q".repeat(800_000));
    await expect(chat(engine, { messages: long })).rejects.toMatchObject({
      code: "invalid-request",
      path: "/messages",
    });
    expect(seen.encodedLength).toBeLessThan(120_000);

    const controller = new AbortController();
    Object.defineProperty(seen, "encodedLength", { get: () => 0, set: () => slices++ || controller.abort() });
    let slices = 0;
    await expect(chat(engine, { messages: long, signal: controller.signal })).rejects.toThrow("aborted");
    await engine.resetChat();
    expect(slices).toBe(1);
  });

  test("of choose leaves room for the longest label", async () => {
    const { engine } = scriptedEngine({ contextWindow: 40 }, { instructions: false });
    const outcomes = new Set();
    for (let length = 20; length < 40; length++) {
      const chosen = choose(engine, ["a", "q".repeat(10)], { messages: asking("z".repeat(length)) });
      outcomes.add(
        await chosen.then(
          () => "chosen",
          ({ code }) => code,
        ),
      );
    }
    expect([...outcomes]).toEqual(["chosen", "budget-too-small"]);
  });

  test.each([
    [{ type: "json", value: null }, ": null<"],
    [{ type: "json", value: [] }, ": []<"],
    [{ type: "error-text", value: "42" }, "Error: the tool failed. 42"],
    [{ type: "error-json", value: { status: 404 } }, 'Error: the tool failed. {"status":404}'],
    [{ type: "execution-denied", reason: "Too dear" }, "denied, and the tool did not run. Reason: Too dear"],
  ])("says what the AI SDK's result %o is", async (output, text) => {
    const call = { toolCallId: "a", toolName: "f" };
    const { providerMetadata } = await generateText({
      model: languageModel(scriptedEngine({ writes: "Done" }).engine, { trace: true }),
      messages: [
        ...messages,
        { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
        { role: "tool", content: [{ type: "tool-result", ...call, output }] },
      ],
    });
    expect(providerMetadata.webconstrain.prompt).toContain(text);
  });
});

describe("a stream", () => {
  const ENDLESS = { regex: /[a-z]{500}/ };

  test("runs on while a request is awaited in its loop", async () => {
    const { engine } = scriptedEngine({ writes: ANSWER });
    const texts = [];
    for await (const { text } of stream(engine, { schema: AGE }, { messages })) {
      texts.push(text);
      await engine.resetChat();
    }
    expect([texts.length > 3, texts.at(-1)]).toEqual([true, ANSWER]);
  });

  test("is stopped by break, and by interruptGenerate once it is dropped", async () => {
    const { engine, seen } = scriptedEngine();
    for await (const _ of stream(engine, ENDLESS, { messages })) break;
    await engine.resetChat();
    await stream(engine, ENDLESS, { messages }).next();
    engine.interruptGenerate();
    await engine.resetChat();
    expect(seen.passes.length).toBeLessThan(10);
  });

  test("gives the chunks that came before its error", async () => {
    const onPass = (count) => {
      if (count === 3) throw new Error("Out of memory");
    };
    const { engine } = scriptedEngine({ onPass }, { drafts: false });
    const chunks = await chat(engine, { messages, constraint: ENDLESS, stream: true });
    await chunks.next();
    await engine.resetChat();
    expect([(await chunks.next()).done, (await chunks.next()).done]).toEqual([false, false]);
    await expect(chunks.next()).rejects.toThrow("Out of memory");
  });
});

describe("a request", () => {
  test("is copied when it is made, and refused if it holds itself", async () => {
    const { engine } = scriptedEngine();
    const history = asking("First");
    const coming = generate(engine, { regex: /a/ }, { messages: history, ...traced });
    history[0].content = "Second";
    expect((await coming).prompt).toContain("First");
    history.push({ role: "tool", tool_call_id: "a", content: history });
    await expect(chat(engine, { messages: history })).rejects.toMatchObject({ path: "/messages/1/content" });
  });

  test("crosses a port with zod under a misspelt field, a date, a function and an error's cause", async () => {
    const { port1, port2 } = new MessageChannel();
    exposeEngine(scriptedEngine({ writes: ANSWER }).engine, port1);
    const engine = connectEngine(port2);
    const request = {
      messages: [
        ...messages,
        { role: "tool", tool_call_id: "a", content: { at: new Date(0), toString: 1, toJSON: 2 } },
      ],
      tools: [
        { type: "function", function: { name: "f", input_schema: { on: z.literal(true) }, execute() {} } },
      ],
      tool_choice: { type: "function", function: { name: "f" } },
    };
    const [{ message, webconstrain }] = (await chat(engine, { ...request, ...traced })).choices;
    expect(message.tool_calls[0].function.arguments).toBe('{"on": true}');
    expect(webconstrain.prompt).toContain("1970-01-01");
    const cut = generate(
      engine,
      { schema: AGE },
      { messages, max_tokens: 16, ...withOptions({ onCut: "error" }) },
    );
    await expect(cut).rejects.toMatchObject({
      code: "budget-cut",
      cause: { text: expect.stringContaining("Ma") },
    });
    port1.close();
  });

  test("tells the host once that a reply begins, and whether it carries on", async () => {
    const { engine, seen } = scriptedEngine({ writes: "abc abc" });
    const [{ message }] = (await chat(engine, { messages })).choices;
    await chat(engine, { messages: [...messages, message, ...messages] });
    await generate(engine, { schema: { type: "string", format: "date" } }, { messages });
    await choose(engine, ["a b", "a c"], { messages });
    expect(seen.replyStarts).toEqual([false, true, false, false]);
  });

  test("gives each warning to onWarning once", async () => {
    const warnings = [];
    const { engine } = scriptedEngine({}, { onWarning: (warning) => warnings.push(warning) });
    for (const _ of [1, 2])
      await collect(chat(engine, { messages, tools: [tool("f")], max_tokens: 1, stream: true }));
    expect(warnings).toEqual([
      { code: "generic-tools", path: "/tools", message: expect.stringContaining("our own words") },
    ]);
  });
});

test("a worker that starts after an error of its own serves the requests made from then on", async () => {
  const { port1, port2 } = new MessageChannel();
  const engine = connectEngine(port2);
  port2.dispatchEvent(Object.assign(new Event("error"), { message: "Early" }));
  await expect(chat(engine, { messages })).rejects.toMatchObject({ code: "worker-failed" });
  exposeEngine(scriptedEngine().engine, port1);
  expect((await generate(engine, { regex: /a/ }, { messages })).text).toBe("a");
  port1.close();
});

describe("decoding", () => {
  test("a penalty counts forced tokens", async () => {
    const { engine, idOf } = scriptedEngine();
    const request = { messages, logit_bias: { [idOf("q")]: 100, [idOf("z")]: 80 }, repetition_penalty: 2 };
    const { text, forcedTokens } = await generate(engine, { regex: /q:[qz]/ }, request);
    expect([text, forcedTokens > 1]).toEqual(["q:z", true]);
  });

  test("a host that cannot jump gets a thought's closing marker one token at a time", async () => {
    const { engine, seen, spell } = scriptedEngine({ recurrent: true, writes: `<t>${"q".repeat(99)}` });
    const reasoning = { maxTokens: 16, begin: "<t>", end: "[done]" };
    const { prompt } = await generate(
      engine,
      { regex: /[ab]/ },
      { messages, ...withOptions({ reasoning, trace: true }) },
    );
    expect(seen.passes.slice(1).every((pass) => pass.length === 1)).toBe(true);
    expect(spell(seen.passes.flat()).slice(prompt.length)).toMatch(/^<t>q+\[done\]/);
  });

  test("the search through a date finds the year that a day's digit would have spoilt, and keeps within the window", async () => {
    const writes = ['"3 March"', '"2025-03-03"'];
    const ask = (script, length = 0) => {
      const { engine } = scriptedEngine({ writes, ...script }, { instructions: false, budget: false });
      const constraint = { schema: { type: "string", format: "date" } };
      return chat(engine, { messages: asking("q".repeat(length)), constraint });
    };
    expect((await ask({})).choices[0].message.content).toBe('"2025-03-03"');
    for (let length = 12; length < 17; length++)
      expect((await ask({ contextWindow: 20 }, length)).choices[0].finish_reason).toBe("length");
  });

  test("an explicit limit on a thought is kept where there is room", async () => {
    const { engine, idOf } = scriptedEngine({ bundle: scriptedBundle(true), defaultMaxTokens: 256 });
    const request = {
      messages,
      logit_bias: { [idOf("q")]: 100 },
      ...withOptions({ reasoning: { maxTokens: 1200 } }),
    };
    expect((await generate(engine, { regex: /q/ }, request)).reasoning.length).toBeGreaterThan(1190);
  });
});

test.each([new Error("x"), new Map([[1, 2]]), Promise.resolve(1), () => {}])(
  "a result such as %s is refused",
  async (content) => {
    const request = { messages: [...messages, { role: "tool", tool_call_id: "a", content }] };
    await expect(chat(scriptedEngine().engine, request)).rejects.toMatchObject({
      path: "/messages/1/content",
    });
  },
);

test("an engine may be wrapped, and reached by messages that are JSON", async () => {
  const { engine } = scriptedEngine({ writes: ANSWER });
  const json = (value) => JSON.parse(JSON.stringify(value));
  const wrapped = { chatCompletion: async (request) => json(await engine.chatCompletion(json(request))) };
  expect((await generate(wrapped, { regex: /A/i }, { messages })).text).toMatch(/a/i);
  const error = await generate(wrapped, { schema: { type: "text" } }, { messages }).catch((thrown) => thrown);
  expect([error instanceof Error, error.code, error.message]).toEqual([
    true,
    "invalid-schema",
    expect.stringContaining("type"),
  ]);
});

test("a request waits for a worker that exposes its engine late", async () => {
  const { port1, port2 } = new MessageChannel();
  const dropped = new Promise((resume) => port1.addEventListener("message", resume, { once: true }));
  const early = generate(connectEngine(port2), { regex: /a/ }, { messages });
  await dropped;
  await new Promise(setImmediate);
  exposeEngine(scriptedEngine().engine, port1);
  expect((await early).text).toBe("a");
  port1.close();
});
