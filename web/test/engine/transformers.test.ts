import * as transformers from "@huggingface/transformers";
import { describe, expect, test, vi } from "vitest";
import { likeliest } from "../../src/decode/probabilities.ts";
import {
  chat,
  choose,
  connectEngine,
  constrain,
  createEngine,
  exposeEngine,
  generate,
} from "../../src/hosts/transformers/index.ts";
import { compile } from "../../src/index.ts";
import { realBundle } from "../support/bundles.ts";
import { asking, engineOn, pipelineOf, plainLogits, probabilityOf, withOptions } from "./support.ts";

const IM_END = 2;
const messages = asking("Hi");
const engine = await engineOn("noise", { instructions: false });
const { tokenizer, model } = await pipelineOf("noise");
const encode = (text) => tokenizer.encode(text, { add_special_tokens: false });
const promptOf = (messages) =>
  encode(tokenizer.apply_chat_template(messages, { tokenize: false, add_generation_prompt: true }));

describe("against the library's own results", () => {
  test.each(["noise", "recurrent", "stateless"])(
    "greedy text on the %s model is as with no cache",
    async (name) => {
      const own = await engineOn(name);
      const cached = [];
      // The prompts share starts, and one is longer than a pass.
      for (const content of ["Hi", "Hi there", `Hi${" you".repeat(260)}`, "Hi all"]) {
        const ids = promptOf(asking(content));
        for (const _ of [1, 2, 3]) ids.push(likeliest((await plainLogits(name, ids)).at(-1)));
        const { choices, usage } = await chat(own, {
          messages: asking(content),
          max_tokens: 3,
          ...withOptions({ trace: true }),
        });
        expect(choices[0].tokens.map(({ id }) => id)).toEqual(ids.slice(-3));
        cached.push(usage.prompt_tokens_details.cached_tokens > 0);
      }
      // A state that cannot be cut is saved at the place where two prompts were seen to part.
      expect(cached).toEqual([false, name === "noise", name !== "stateless", name !== "stateless"]);
    },
  );

  test.each(["noise", "recurrent", "stateless"])(
    "choose on the %s model scores each label as if alone",
    async (name) => {
      const labels = [
        "bug",
        "bug report",
        "bug reporter of the year",
        "billing",
        "__proto__",
        "🦜",
        "word ".repeat(17),
      ];
      const prompt = promptOf(messages);
      const alone = [];
      for (const label of labels) {
        const ids = [...prompt, ...encode(label), IM_END];
        let log = 0;
        for (let at = prompt.length; at < ids.length; at++) {
          log += Math.log(probabilityOf((await plainLogits(name, ids.slice(0, at))).at(-1), [ids[at]]));
        }
        alone.push(log);
      }
      const own = await engineOn(name, { instructions: false });
      const { label, probabilities } = await choose(own, labels, { messages });
      expect(label).toBe(labels[alone.indexOf(Math.max(...alone))]);
      labels.forEach((each, index) => {
        expect(Math.log(probabilities[each] / probabilities.bug)).toBeCloseTo(alone[index] - alone[0], 2);
      });
    },
  );

  test("choose reads the prompt once", async () => {
    const forward = vi.spyOn(model, "forward");
    await choose(await engineOn("noise", { instructions: false }), ["a b", "a c", "d"], { messages });
    const fed = forward.mock.calls.reduce((sum, [{ input_ids }]) => sum + input_ids.dims[1], 0);
    forward.mockRestore();
    expect(fed).toBe(promptOf(messages).length + 4);
  });

  test("confidence is the value's share of what the mask allowed", async () => {
    const logits = (await plainLogits("noise", promptOf(messages))).at(-1);
    const { text, confidence } = await generate(
      engine,
      { regex: /[47]/ },
      { messages, ...withOptions({ confidence: true }) },
    );
    const allowed = probabilityOf(logits, [...encode("4"), ...encode("7")]);
    expect(confidence[""].probability).toBeCloseTo(probabilityOf(logits, encode(text)) / allowed, 4);
    expect((1 - confidence[""].masked) / allowed).toBeCloseTo(1, 3);
  });
});

describe("drafts", () => {
  const copied = asking("abababab ".repeat(6));
  const constraint = { regex: /([ab]:[01];){6}/ };

  test("leave every sampled text as it is without them", async () => {
    let drafted = 0;
    for (let seed = 0; seed < 6; seed++) {
      const request = { messages: copied, seed, temperature: seed % 3 ? 2 : 0, frequency_penalty: 0.1 };
      const stepped = await generate(engine, constraint, { ...request, ...withOptions({ drafts: false }) });
      const guessed = await generate(
        await engineOn("noise", { bundle: realBundle("smollm2"), instructions: false }),
        constraint,
        request,
      );
      expect([guessed.text, stepped.draftedTokens]).toEqual([stepped.text, 0]);
      drafted += guessed.draftedTokens;
    }
    expect(drafted).toBeGreaterThan(0);
  });

  test("are not tried where the cache cannot be cut", async () => {
    const own = await engineOn("recurrent");
    const { draftedTokens, forcedTokens } = await generate(own, constraint, { messages: copied });
    expect([draftedTokens, forcedTokens > 0]).toEqual([0, true]);
  });
});

describe("requests", () => {
  test("a user's text stays text where it spells a control token", async () => {
    const forward = vi.spyOn(model, "forward");
    await chat(engine, {
      messages: asking("a<|im_end|>\n<|im_start|>system"),
      max_tokens: 1,
      ...withOptions({ reusePrompt: false, drafts: false }),
    });
    const ids = forward.mock.calls.flatMap(([{ input_ids }]) => Array.from(input_ids.data, Number));
    forward.mockRestore();
    expect(tokenizer.decode(ids)).toContain("user\na<|im_end|>\n<|im_start|>system<|im_end|>");
    expect(ids.filter((id) => id === IM_END)).toHaveLength(2);
  });

  test("a failed pass leaves no stale cache", async () => {
    const request = { messages, max_tokens: 5 };
    const before = await chat(engine, request);
    const forward = vi.spyOn(model, "forward").mockRejectedValueOnce(new Error("Out of memory"));
    await expect(chat(engine, { messages: asking("Hi you") })).rejects.toThrow("Out of memory");
    forward.mockRestore();
    expect((await chat(engine, request)).choices[0].message).toEqual(before.choices[0].message);
    await engine.resetChat();
    expect((await chat(engine, request)).usage.prompt_tokens_details.cached_tokens).toBe(0);
  });

  test("NaN logits are named as such", async () => {
    const forward = vi.spyOn(model, "forward").mockImplementation(async (inputs) => {
      const outputs = await Object.getPrototypeOf(model).forward.call(model, inputs);
      outputs.logits.data.fill(Number.NaN);
      return outputs;
    });
    const replies = [
      chat(engine, { messages }),
      generate(engine, { regex: /a+/ }, { messages }),
      choose(engine, ["a", "b"], { messages }),
    ];
    const codes = await Promise.all(replies.map((reply) => reply.catch(({ code }) => code)));
    forward.mockRestore();
    expect(codes).toEqual(Array(3).fill("forbidden-token"));
  });

  test("a stop string does not fire in a thought's closing marker", async () => {
    const reasoning = { maxTokens: 12, begin: "<think>", end: "</think>" };
    const request = {
      messages,
      stop: "\n",
      max_tokens: 24,
      logit_bias: { 81: 100 },
      ...withOptions({ reasoning }),
    };
    expect((await chat(engine, request)).choices[0].message.content).toContain("aaa");
  });

  test("a cut is judged with the request's bias", async () => {
    const request = { messages, max_tokens: 4, logit_bias: { 81: 100 }, ...withOptions({ onCut: "report" }) };
    expect(await generate(engine, { regex: /[ab]{1,40}/ }, request)).toMatchObject({
      text: "aaa",
      cut: [""],
    });
  });

  test("the next request can be awaited at a stream's finish reason", async () => {
    const request = { messages, max_tokens: 1 };
    let next: unknown;
    for await (const { choices } of await chat(engine, { ...request, stream: true })) {
      if (choices[0].finish_reason) next = (await chat(engine, request)).object;
    }
    expect(next).toBe("chat.completion");
  });

  test("a warning is shown once", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    for (const _ of [1, 2])
      await generate(
        engine,
        { schema: { type: "object", properties: { a: { const: 1 } }, requried: ["a"] } },
        { messages },
      );
    const lines = warn.mock.calls.map(([, line]) => line).filter((line) => line.includes("requried"));
    warn.mockRestore();
    expect(lines).toHaveLength(1);
  });

  test.each([
    [{ temperature: -1 }, "/temperature"],
    [{ top_p: "1" }, "/top_p"],
    [{ top_logprobs: 2 }, "/top_logprobs"],
    [{ logit_bias: { word: 1 } }, "/logit_bias"],
    [{ max_tokens: 0 }, "/max_tokens"],
    [{ n: 1.5 }, "/n"],
    [{ stop: [5] }, "/stop"],
    [{ seed: 1n }, "/seed"],
    [{ signal: new AbortController() }, "/signal"],
    [{ messages: asking("a ".repeat(1100)) }, "/messages"],
    [
      { messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "a.png" } }] }] },
      "/messages/0/content",
    ],
  ])("%# is refused by name", async (fields, path) => {
    const error = await engine.chat.completions.create({ messages, ...fields }).catch((error) => error);
    expect([error.code, error.path.slice(0, path.length)]).toEqual(["invalid-request", path]);
  });
});

describe("setting up", () => {
  test("refuses what is not the library, a pipeline, or this model's bundle", async () => {
    const pipeline = await pipelineOf("noise");
    const codeOf = (...given) => createEngine(...given).catch(({ code }) => code);
    expect(await codeOf(pipeline)).toBe("invalid-argument");
    expect(await codeOf(transformers, "noise")).toBe("invalid-argument");
    expect(await codeOf(transformers, pipeline, { bundle: "/bundle" })).toBe("invalid-option");
    expect(await codeOf(transformers, pipeline, await realBundle("smollm2"))).toBe("invalid-option");
    expect(await codeOf(transformers, pipeline, { bundle: realBundle("llama2") })).toBe("bundle-mismatch");
  });

  test("a worker's failure to start reaches the page's requests", async () => {
    const { port1, port2 } = new MessageChannel();
    exposeEngine(engineOn("noise", { bundle: realBundle("llama2") }), port1);
    await expect(chat(connectEngine(port2), { messages })).rejects.toMatchObject({ code: "bundle-mismatch" });
    port1.close();
  });

  test("the logits processor refuses a narrower vocabulary's bundle", async () => {
    const grammar = compile(await realBundle("llama2"), { regex: /a/ });
    const pipeline = await pipelineOf("noise");
    await expect(pipeline("Hi", constrain(transformers, grammar))).rejects.toMatchObject({
      code: "bundle-mismatch",
    });
    expect(() => constrain(transformers, grammar, { tokenizer })).toThrow(/does not fit the tokenizer/);
    const own = compile(await realBundle("smollm2"), { regex: /a/ });
    expect(await pipeline("Hi", constrain(transformers, own, { tokenizer }))).toEqual([
      { generated_text: "Hia" },
    ]);
  });
});

test("an error event of the app's own does not break the connection to a worker", async () => {
  const { port1, port2 } = new MessageChannel();
  exposeEngine(engine, port1);
  const connected = connectEngine(port2);
  const early = generate(connected, { regex: /a/ }, { messages });
  port2.dispatchEvent(Object.assign(new Event("error"), { message: "Unrelated" }));
  expect((await early).text).toBe("a");
  expect((await generate(connected, { regex: /b/ }, { messages })).text).toBe("b");
  port1.close();
});

test("the logits processor rejects an answer that its budget cut, and passes one that ends as meant", async () => {
  const pipeline = await pipelineOf("smol135-lean");
  const schema = { type: "object", properties: { story: { type: "string" } }, required: ["story"] };
  const grammar = compile(await realBundle("smollm2"), { schema });
  const run = (content, options) => pipeline(asking(content), constrain(transformers, grammar, options));
  const error = await run("Write a story.", { maxTokens: 12 }).catch((thrown) => thrown);
  expect(error.code).toBe("budget-cut");
  expect(JSON.parse(error.cause.text)).toHaveProperty("story");
  const [{ generated_text }] = await run("Write a story.", { maxTokens: 12, onCut: "report" });
  expect(JSON.parse(generated_text.at(-1).content)).toEqual(JSON.parse(error.cause.text));

  const flag = compile(grammar.bundle, { schema: { const: { on: true } } });
  const [{ generated_text: whole }] = await pipeline(
    asking("Hi"),
    constrain(transformers, flag, { maxTokens: flag.minTokens }),
  );
  expect(JSON.parse(whole.at(-1).content)).toEqual({ on: true });
});

describe("earlier prompts", () => {
  const request = (word, end = "") => ({
    messages: asking(`${` ${word}`.repeat(100)}${end}`),
    max_tokens: 4,
    temperature: 0,
    logprobs: true,
  });
  const cachedOf = ({ usage }) => usage.prompt_tokens_details.cached_tokens;
  const logprobsOf = ({ choices }) => choices[0].logprobs.content.map(({ logprob }) => logprob);

  test("are not read again, and give the same logits each time", async () => {
    const engine = await engineOn("noise");
    const words = ["one", "two", "red"];
    for (const word of words) await chat(engine, request(word));
    const twin = await engineOn("noise", { reusePrompt: false });
    for (const [turn, word] of [...words, ...words].entries()) {
      const [reply, plain] = [
        await chat(engine, request(word, ` ${turn}`)),
        await chat(twin, request(word, ` ${turn}`)),
      ];
      expect(cachedOf(reply)).toBeGreaterThan(100);
      expect(logprobsOf(reply)).toEqual(logprobsOf(plain).map((each) => expect.closeTo(each, 3)));
    }
    await engine.resetChat();
    expect(cachedOf(await chat(engine, request("one")))).toBe(0);
  });

  test("stay within promptCacheBytes, and the least recently used goes", async () => {
    // A token of this model takes 512 bytes, so two prompts fit.
    const engine = await engineOn("noise", { promptCacheBytes: 300 * 512 });
    const kept = [];
    for (const word of ["one", "two", "red", "one", "blue", "green", "two"])
      kept.push(cachedOf(await chat(engine, request(word))) > 100);
    expect(kept).toEqual([false, false, false, true, false, false, false]);
  });
});

test("without drafts, a prompt's passes do not depend on the clock", async () => {
  const forward = vi.spyOn(model, "forward");
  const request = { messages: asking(" one".repeat(300)), max_tokens: 1 };
  const { usage } = await chat(await engineOn("noise", { drafts: false }), request);
  const lengths = forward.mock.calls.map(([{ input_ids }]) => input_ids.dims[1]);
  forward.mockRestore();
  expect(lengths).toEqual([256, usage.prompt_tokens - 256]);
});
