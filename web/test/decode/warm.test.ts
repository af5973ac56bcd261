import { expect, test } from "vitest";
import { chat, warm } from "../../src/hosts/transformers/index.ts";
import { asking, scriptedEngine } from "./scripted-host.ts";

const system = { role: "system", content: "x7 ".repeat(200) };

test("a request goes before the rest of a warming, which then leaves its conversation in the cache", async () => {
  let reply: ReturnType<typeof chat>;
  const messages = [system, ...asking("Hi")];
  const onPass = (count) => {
    if (count === 1) reply = chat(engine, { messages });
  };
  const { engine, seen } = scriptedEngine({ writes: "Hello", onPass, passTokens: 32 });
  await warm(engine, { messages: [system] });
  const { usage, choices } = await reply;
  expect(usage.prompt_tokens_details.cached_tokens).toBe(64);
  expect(seen.passes.flat().length).toBeLessThanOrEqual(usage.total_tokens);
  const next = await chat(engine, { messages: [...messages, choices[0].message, ...asking("More")] });
  expect(next.usage.prompt_tokens_details.cached_tokens).toBeGreaterThanOrEqual(usage.prompt_tokens);
});

test("an abort stops it, and a faulty request is refused", async () => {
  const stop = new AbortController();
  const { engine, seen } = scriptedEngine({ passTokens: 32, onPass: (count) => count === 2 && stop.abort() });
  await expect(warm(engine, { messages: [system], signal: stop.signal })).rejects.toMatchObject({
    name: "AbortError",
  });
  await expect(warm(engine, { messages: [], constraint: { regex: "(" } })).rejects.toMatchObject({
    code: "invalid-regex",
  });
  await expect(warm(engine, {})).rejects.toMatchObject({ path: "/messages" });
  expect(seen.passes).toHaveLength(2);
});

const other = { role: "system", content: "y8 ".repeat(200) };

test("two at once read each start one time", async () => {
  const stop = new AbortController();
  const { engine, seen } = scriptedEngine({ passTokens: 32, onPass: (count) => count > 100 && stop.abort() });
  await Promise.all([system, other].map((each) => warm(engine, { messages: [each], signal: stop.signal })));
  const count = seen.passes.flat().length;
  const { usage } = await chat(engine, { messages: [other, ...asking("Hi")], max_tokens: 1 });
  // They share the token that opens a system message.
  expect(count).toBe(2 * usage.prompt_tokens_details.cached_tokens - 1);
});

test("it leaves the cache to a request that has taken it", async () => {
  const ask = () => chat(engine, { messages: [other, ...asking("Hi")], max_tokens: 1 });
  const { engine } = scriptedEngine({ passTokens: 32, onPass: (count) => count === 1 && ask() });
  await warm(engine, { messages: [system] });
  const { usage } = await ask();
  expect(usage.prompt_tokens_details.cached_tokens).toBe(usage.prompt_tokens - 1);
});

test("it reads no examples that the message will choose", async () => {
  const examples = Array.from({ length: 30 }, (_, index) => ({ input: `word${index}`, value: index }));
  const readWith = async (examplePick) => {
    const { engine, seen, spell } = scriptedEngine({}, { examples, examplePick });
    await warm(engine, { constraint: { schema: { type: "integer" } }, messages: [] });
    return spell(seen.passes.flat());
  };
  expect(await readWith("fixed")).toMatch(/integer.*word\d/s);
  expect(await readWith("nearest")).toMatch(/^(?!.*word\d).*integer/s);
});
