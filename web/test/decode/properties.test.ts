import fc from "fast-check";
import { expect, test } from "vitest";
import { chat, choose } from "../../src/api/index.ts";
import { objectOf, tool } from "../chat/support.ts";
import { rounds } from "../support/rounds.ts";
import { asking, collect, scriptedEngine, withOptions } from "./scripted-host.ts";

const RUNS = { seed: 21, numRuns: rounds(150) };
const STEPPING = { jumpForward: false, drafts: false, reusePrompt: false };

const word = fc.constantFrom("the Name", "abc", "é中", "a-b", 'say "a"', "x.y 123", "");
const record = fc.record({
  name: word,
  id: fc.integer({ min: -5, max: 2000 }),
  tags: fc.array(fc.constantFrom("ab", "abc", "true"), { maxLength: 3 }),
});
const RECORD = objectOf({
  name: { type: "string", maxLength: 9 },
  id: { type: "integer", minimum: 0, maximum: 1500 },
  tags: { type: "array", items: { enum: ["ab", "abc", "ba"] }, maxItems: 2 },
});
const spaced = (value) => JSON.stringify(value).replace(/":|,(?=")/g, "$& ");

/** A request, and a model that copies from it. The copy need not fit the constraint, so the model also writes noise. */
const exchange = fc
  .tuple(record, fc.constantFrom("json", "call", "thought", "regex", "prose", "date"), word)
  .map(([value, kind, system]) => {
    const json = spaced(value);
    const [fields, reply] = {
      json: [{ constraint: { schema: RECORD } }, json],
      call: [
        { tools: [tool("f", RECORD)], tool_choice: "required", parallel_tool_calls: false },
        `{"name": "f", "arguments": ${json}}`,
      ],
      thought: [{ constraint: { schema: RECORD } }, `<think>${value.name}</think>\n\n${json}`],
      regex: [{ constraint: { regex: /id: \d{1,3}(, [a-c]{2}){2}/ } }, `id: ${value.id}, ab`],
      date: [
        { constraint: { schema: objectOf({ on: { type: "string", format: "date" } }) } },
        `{"on": "2${(value.id + 1005) % 10}31-01-23"}`,
      ],
      prose: [{ stop: ['is {"n', '", "id'].slice(value.id % 3) }, `${value.name} is ${json}`],
    }[kind];
    const reasoning = kind === "thought" && { maxTokens: 200, begin: "<think>", end: "</think>" };
    const messages = [{ role: "system", content: system }, ...asking(`Write ${reply}`)];
    return { request: { messages, ...fields }, options: { reasoning } };
  });
const exchanges = fc.array(exchange, { minLength: 2, maxLength: 4 });
const writes = (prompt) => Buffer.from(/Write (.*)<\|end/s.exec(prompt)?.[1] ?? "", "latin1").toString();

const send = (engine, { request, options }, more = {}, fields = {}) =>
  chat(engine, { ...request, ...fields, ...withOptions({ ...options, ...more }) });

function summaryOf({ message, finish_reason }) {
  const calls = message.tool_calls?.map((call) => call.function) ?? [];
  return [message.reasoning_content ?? "", message.content ?? "", calls, finish_reason];
}

/** The slow twin: a new engine that runs the whole prompt, and then one token at a time. */
async function stepped(each) {
  return summaryOf((await send(scriptedEngine({ writes }).engine, each, STEPPING)).choices[0]);
}

test("jumps, drafts and reuse never change a greedy answer", async () => {
  const saved = { forced: 0, drafted: 0, cached: 0 };
  const property = fc.asyncProperty(exchanges, fc.boolean(), async (all, recurrent) => {
    const { engine } = scriptedEngine({ writes, recurrent });
    for (const each of all) {
      const { choices, usage } = await send(engine, each);
      expect(summaryOf(choices[0])).toEqual(await stepped(each));
      saved.forced += choices[0].webconstrain.forcedTokens;
      saved.drafted += choices[0].webconstrain.draftedTokens;
      saved.cached += usage.prompt_tokens_details.cached_tokens;
    }
  });
  await fc.assert(property, RUNS);
  expect(Math.min(...Object.values(saved))).toBeGreaterThan(0);
});

test("a stream equals its whole reply, also when it is sampled or runs out of tokens", async () => {
  const sampling = fc.record({
    seed: fc.nat(),
    temperature: fc.constantFrom(0, 9),
    max_tokens: fc.integer({ min: 45, max: 70 }),
  });
  const property = fc.asyncProperty(exchange, sampling, fc.boolean(), async (each, fields, budget) => {
    const { engine } = scriptedEngine({ writes });
    const options = { budget, onCut: "report" };
    const whole = await send(engine, each, options, fields);
    const streaming = { ...fields, stream: true, stream_options: { include_usage: true } };
    const chunks = await collect(send(engine, each, options, streaming));
    const choices = chunks.flatMap((chunk) => chunk.choices);
    const joined = (part) => choices.map(({ delta }) => part(delta) ?? "").join("");
    const [thought, content, calls, reason] = summaryOf(whole.choices[0]);
    expect(joined((delta) => delta.reasoning_content)).toBe(thought);
    expect(joined((delta) => delta.content)).toBe(content);
    if (calls.length > 0)
      expect(joined((delta) => delta.tool_calls?.[0].function.arguments)).toBe(calls[0].arguments);
    expect(choices.map((choice) => choice.finish_reason).filter(Boolean)).toEqual([reason]);
    expect(choices.at(-1).webconstrain.cut).toEqual(whole.choices[0].webconstrain.cut);
    expect(chunks.at(-1).usage.completion_tokens).toBe(whole.usage.completion_tokens);
  });
  await fc.assert(property, RUNS);
});

test("an abort, an interruption or a failure at any step leaves the next request right", async () => {
  const ways = fc.constantFrom("abort", "interrupt", "failure");
  const forms = fc.constantFrom("whole", "stream", "choose");
  let stoppedCount = 0;
  const property = fc.asyncProperty(
    exchanges,
    fc.nat(8),
    ways,
    forms,
    async ([first, next], step, way, form) => {
      const controller = new AbortController();
      const { signal } = controller;
      let isArmed = true;
      const onPass = (count) => {
        if (!isArmed || count !== step) return;
        isArmed = false;
        stoppedCount++;
        if (way === "failure") throw new Error("Out of memory");
        if (way === "abort") controller.abort();
        else engine.interruptGenerate();
      };
      const { engine } = scriptedEngine({ writes, onPass });
      const run = {
        whole: () => send(engine, first, {}, { signal }),
        stream: () => collect(send(engine, first, {}, { signal, stream: true })),
        choose: () => choose(engine, [..."abcdefghij"], { messages: first.request.messages, signal }),
      }[form];
      const error = await run().then(
        () => undefined,
        (thrown) => thrown,
      );
      if (way === "abort") expect(error).toBe(signal.reason);
      isArmed = false;
      expect(summaryOf((await send(engine, next)).choices[0])).toEqual(await stepped(next));
    },
  );
  await fc.assert(property, RUNS);
  expect(stoppedCount).toBeGreaterThan(RUNS.numRuns / 2);
});
