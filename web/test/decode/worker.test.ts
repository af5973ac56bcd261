import { expect, onTestFinished, test, vi } from "vitest";
import { chat, connectEngine, exposeEngine, generate } from "../../src/hosts/transformers/index.ts";
import { asking, collect, scriptedEngine } from "./scripted-host.ts";

const messages = asking("Hi");
const DISPOSED = { code: "model-unloaded" };

function portTo(engine) {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  exposeEngine(engine, port1);
  return port2;
}

test("the page hears of each percent of the download, and then that the engine is ready", async () => {
  let report: (info: object) => void;
  let finish: (engine: object) => void;
  const port = portTo((progressCallback) => {
    report = progressCallback;
    return new Promise((resolve) => (finish = resolve));
  });
  const heard = [];
  const { ready } = connectEngine(port, { onProgress: ({ loaded }) => heard.push(loaded) });
  ready.then(() => heard.push("ready"));
  await new Promise((resolve) => port.addEventListener("message", resolve));
  await new Promise((resolve) => setTimeout(resolve, 20));
  report({ status: "progress", loaded: 5, total: 5 });
  for (let loaded = 0; loaded < 1000; loaded++) report({ status: "progress_total", loaded, total: 1000 });
  finish(scriptedEngine().engine);
  await ready;
  expect(heard).toEqual([...Array.from({ length: 101 }, (_, percent) => percent * 10), "ready"]);

  const onProgress = vi.fn();
  await connectEngine(port, { onProgress }).ready;
  expect(onProgress.mock.calls).toEqual([[{ loaded: 1000, total: 1000 }]]);
});

test("a loader's failure rejects ready and each request", async () => {
  const engine = connectEngine(portTo(() => JSON.parse("{")));
  await expect(chat(engine, { messages })).rejects.toBeInstanceOf(SyntaxError);
  await expect(engine.ready).rejects.toBeInstanceOf(SyntaxError);
});

test("dispose rejects what waits for the model, and what comes later", async () => {
  const engine = connectEngine(portTo(new Promise(() => {})));
  const early = chat(engine, { messages });
  engine.dispose();
  engine.dispose();
  for (const each of [early, engine.ready, chat(engine, { messages }), engine.resetChat()])
    await expect(each).rejects.toMatchObject(DISPOSED);
});

test("dispose stops a stream between two reads, and the engine behind a port serves on", async () => {
  const { engine, seen } = scriptedEngine();
  const port = portTo(engine);
  const connected = connectEngine(port);
  const chunks = await chat(connected, { messages, constraint: { regex: /[a-z]{900}/ }, stream: true });
  await chunks.next();
  connected.dispose();
  await expect(collect(chunks)).rejects.toMatchObject(DISPOSED);
  expect((await generate(connectEngine(port), { regex: /a/ }, { messages })).text).toBe("a");
  expect(seen.passes.length).toBeLessThan(50);
});

test("what is no endpoint, or no option, is refused", () => {
  expect(() => connectEngine(null)).toThrow(/Worker or a MessagePort/);
  expect(() => exposeEngine(new Promise(() => {}), new EventTarget())).toThrow(/Worker or a MessagePort/);
  for (const options of [() => {}, { onprogress() {} }, { onProgress: true }])
    expect(() => connectEngine(portTo(new Promise(() => {})), options)).toThrow(/\{ onProgress \}/);
});
