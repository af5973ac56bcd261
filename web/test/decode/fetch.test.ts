import { expect, test } from "vitest";
import { createFetch, generate } from "../../src/api/index.ts";
import { asking, scriptedEngine } from "./scripted-host.ts";

const URL = "http://engine.invalid/v1/chat/completions";
const messages = asking("Hi");
const ENDLESS = { messages, constraint: { regex: "[a-z]{900}" } };
const posting = (body, more?) => ({ method: "POST", body: JSON.stringify(body), ...more });
const eventsOf = async (response) => (await response.text()).split("\n\n").slice(0, -1);
const dataOf = (event) => JSON.parse(event.slice("data: ".length));

test("a reply is JSON and a stream is events, however fetch is called", async () => {
  const fetch = createFetch(Promise.resolve(scriptedEngine({ writes: "Grüß dich" }).engine));
  for (const given of [
    [new Request(URL, posting({ messages }))],
    ["/chat/completions?a=1", posting({ messages })],
  ])
    expect((await (await fetch(...given)).json()).choices[0].message.content).toBe("Grüß dich");

  const response = await fetch(URL, posting({ messages, stream: true }));
  const events = await eventsOf(response);
  expect([response.headers.get("content-type"), events.pop()]).toEqual(["text/event-stream", "data: [DONE]"]);
  expect(events.map((event) => dataOf(event).choices[0].delta.content ?? "").join("")).toBe("Grüß dich");
});

test.each([
  ["another endpoint", ["/v1/responses", posting({ messages })], { message: /not POST \/v1\/responses/ }],
  ["another method", [URL], { message: /not GET/ }],
  ["a body that is no JSON", [URL, { method: "POST", body: "{" }], { message: /JSON object/ }],
  ["a faulty field", [URL, posting({ messages, n: 0 })], { message: /whole number/, param: "/n" }],
])("%s gets status 400 and OpenAI's form of error", async (_, given, { message, param = null }) => {
  const response = await createFetch(scriptedEngine().engine)(...given);
  const error = {
    message: expect.stringMatching(message),
    type: "WebConstrainError",
    code: "invalid-request",
    param,
  };
  expect([response.status, await response.json()]).toEqual([400, { error }]);
});

test("a failure has a status until the stream has begun, and is then its last event", async () => {
  const request = () => posting({ messages, stream: true });
  const failingAt = (pass) => {
    const onPass = (count) => {
      if (count === pass) throw new Error("The device was lost.");
    };
    return createFetch(scriptedEngine({ writes: "A long enough reply", onPass }).engine)(URL, request());
  };
  expect((await failingAt(0)).status).toBe(400);
  expect(dataOf((await eventsOf(await failingAt(3))).at(-1)).error.message).toBe("The device was lost.");
  const unloaded = await createFetch(Promise.reject(new Error("No such model.")))(URL, request());
  expect((await unloaded.json()).error.message).toBe("No such model.");
});

test.each(["abort", "abort of a stream", "cancel of a stream"])("an %s stops the model", async (way) => {
  const controller = new AbortController();
  const reason = new Error("Enough.");
  const onPass = (count) => count === 4 && way !== "cancel of a stream" && controller.abort(reason);
  const { engine, seen } = scriptedEngine({ onPass });
  const response = createFetch(engine)(
    URL,
    posting({ ...ENDLESS, stream: way !== "abort" }, { signal: controller.signal }),
  );
  if (way === "cancel of a stream") await (await response).body.cancel();
  else await expect(response.then((each) => each.text())).rejects.toBe(reason);
  await generate(engine, { regex: /a/ }, { messages });
  expect(seen.passes.length).toBeLessThan(20);
});

test("an abort does not wait for the model to load", async () => {
  const response = createFetch(new Promise(() => {}))(
    URL,
    posting({ messages }, { signal: AbortSignal.timeout(5) }),
  );
  await expect(response).rejects.toMatchObject({ name: "TimeoutError" });
});
