/** @module-tag slow */

import { beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { chat, choose, type Engine, generate, stream } from "../../src/hosts/transformers/index.ts";
import { asking, engineOn, withOptions } from "./support.ts";

let engine: Engine;
beforeAll(async () => {
  engine = await engineOn("granite");
}, 120_000);

const Invoice = z.object({ customer: z.string(), issued: z.iso.date(), total: z.number() });
const messages = asking("Invoice for Maria Lopez, issued 3 March 2025. Total due: 1249.99 euros.");

test("streams a typed invoice, with the same text as stepping gives", async () => {
  const updates = [];
  for await (const update of stream(engine, { schema: Invoice }, { messages })) updates.push(update);
  const { value, text, passes, usage, cut } = updates.at(-1);
  expect([value, cut]).toEqual([{ customer: "Maria Lopez", issued: "2025-03-03", total: 1249.99 }, []]);
  expect(updates.some(({ partial }) => partial?.customer && !partial.total)).toBe(true);
  const stepped = await generate(
    engine,
    { schema: Invoice },
    { messages, ...withOptions({ jumpForward: false }) },
  );
  expect([stepped.text, stepped.forcedTokens, stepped.draftedTokens]).toEqual([text, 0, 0]);
  expect(passes).toBeLessThan(stepped.passes);

  const tight = await generate(
    engine,
    { schema: Invoice },
    { messages, max_tokens: usage.completion_tokens - 2, ...withOptions({ onCut: "report" }) },
  );
  expect(tight.value.total).not.toBe(1249.99);
  expect(tight.cut).toEqual(["/total"]);
});

test.each([
  ["granite", "28/11/2021", "2021-11-28"],
  ["smol135", "3 March 2025", "2025-03-03"],
])("%s does not take the day of %s for the start of a year", async (name, written, date) => {
  const request = { messages: asking(`The invoice was issued on ${written}.`) };
  const { value } = await generate(await engineOn(name), { schema: Invoice.pick({ issued: true }) }, request);
  expect(value.issued.slice(0, 4)).toBe(date.slice(0, 4));
});

test("calls a tool, and answers from its result", async () => {
  const parameters = z.object({ city: z.string() });
  const tools = [
    { type: "function", function: { name: "get_weather", description: "The weather in a city", parameters } },
  ];
  const history = asking("How warm is it in Lisbon?");
  const [{ message, webconstrain }] = (
    await chat(engine, { messages: history, tools, ...withOptions({ confidence: true }) })
  ).choices;
  expect(message.tool_calls.map((call) => call.function)).toEqual([
    { name: "get_weather", arguments: '{"city": "Lisbon"}', parsed_arguments: { city: "Lisbon" } },
  ]);
  expect(webconstrain.confidence["/0/arguments/city"].probability).toBeGreaterThan(0.9);

  history.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: { celsius: 23 } });
  const { choices, usage } = await chat(engine, { messages: history, tools });
  expect(choices[0].message.content).toContain("23");
  expect(usage.prompt_tokens - usage.prompt_tokens_details.cached_tokens).toBeLessThan(40);
});

test("chooses the right label", async () => {
  const labels = ["positive", "negative"];
  const labelOf = async (review) =>
    (await choose(engine, labels, { messages: asking(`Sentiment of: "${review}"`) })).label;
  expect([await labelOf("Best soup in town!"), await labelOf("Cold, late and rude.")]).toEqual(labels);
});
