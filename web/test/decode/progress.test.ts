import { expect, test } from "vitest";
import { chat, choose, createFetch } from "../../src/api/index.ts";
import { asking, scriptedEngine } from "./scripted-host.ts";

test("an engine's onPromptProgress hears of the requests that have none", async () => {
  const heard = [];
  const { engine } = scriptedEngine({}, { onPromptProgress: (progress) => heard.push(progress) });
  const request = { messages: asking("Hi"), max_tokens: 1 };
  const response = await createFetch(engine)("/chat/completions", {
    method: "POST",
    body: JSON.stringify(request),
  });
  const total = (await response.json()).usage.prompt_tokens;
  await chat(engine, { ...request, onPromptProgress() {} });
  expect(heard).toEqual([0, total].map((read) => ({ read, total })));
  expect(() => scriptedEngine({}, { onPromptProgress: true })).toThrow("must be a function");
});

test("choose reports the message too, though it reads a longer prompt first", async () => {
  const { engine } = scriptedEngine();
  const heard = [];
  const onPromptProgress = ({ read, total }) => heard.push(read === total);
  await choose(engine, ["a", "b"], { messages: asking("?"), onPromptProgress });
  expect(heard).toEqual([false, true, false, true]);
});
