/** @module-tag slow */

import { beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { type Engine, generate } from "../../src/hosts/transformers/index.ts";
import { asking, engineOn, withOptions } from "./support.ts";

let engine: Engine;
beforeAll(async () => {
  engine = await engineOn("granite");
}, 120_000);

const Payment = z.object({
  merchant: z.string(),
  amount: z.number(),
  currency: z.string(),
  date: z.string(),
  direction: z.enum(["debit", "credit"]),
});

test.each([
  [
    "Your card ending 4421 was charged $42.18 at Green Grocer on 2026-03-04. Available balance: $2,412.47.",
    42.18,
  ],
  ["You paid EUR 9.99 to Spotify on 5 January 2026. Your balance is now EUR 310.20.", 9.99],
  ["Chase: You made a $15.49 purchase at NETFLIX.COM on Dec 18, 2026. Your balance is $880.02.", 15.49],
])("the default layout adds no row to: %s", async (content, amount) => {
  const messages = asking(`Extract the transactions from this bank notification.\n\n${content}`);
  const schema = z.array(Payment);
  const request = { messages, temperature: 0, ...withOptions({ confidence: true }) };
  const { value, confidence, forcedTokens } = await generate(engine, { schema }, request);
  expect(value.map((payment) => payment.amount)).toEqual([amount]);
  expect(confidence[""].masked).toBeLessThan(0.5);
  expect(forcedTokens).toBeGreaterThan(10);
});

test("the default layout drops no row", async () => {
  const schema = z.array(z.object({ name: z.string(), pets: z.array(z.string()) }));
  const messages = asking("Ann has a cat and a dog. Bob has no pets. Cy has a fish.");
  const { value } = await generate(engine, { schema }, { messages, temperature: 0 });
  expect(value.map(({ name }) => name)).toEqual(["Ann", "Bob", "Cy"]);
});

const answer = (shape, text) =>
  generate(engine, { schema: z.object(shape) }, { messages: asking(text), temperature: 0 });

test("a zero where the schema wants more is not run on into invented digits", async () => {
  const { text } = await answer({ fee: z.number().positive() }, "The fee is 0 dollars.");
  expect(text).toMatch(/^{"fee": (0\.0{0,2})?1}$/);
});

test("an id that is too long for z.int() is refused", async () => {
  await expect(answer({ id: z.int() }, "The tweet id is 1234567890123456789.")).rejects.toMatchObject({
    code: "inexact-number",
    path: "/id",
  });
});
