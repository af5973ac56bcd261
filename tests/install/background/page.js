import { CreateExtensionServiceWorkerMLCEngine, CreateServiceWorkerMLCEngine } from "@mlc-ai/web-llm";
import { WebConstrainError } from "webconstrain";
import { chat, choose, createFetch, extract, generate, stream } from "webconstrain/web-llm";
import { z } from "zod";

let engine;

globalThis.load = async (folder) => {
  const appConfig = { model_list: [{ model_id: "tiny", model: folder, model_lib: `${folder}model.wasm` }] };
  if (location.protocol === "chrome-extension:") {
    engine = await CreateExtensionServiceWorkerMLCEngine("tiny", { appConfig });
  } else {
    const { serviceWorker } = navigator;
    await serviceWorker.register("/service-worker.js", { type: "module" });
    if (!serviceWorker.controller)
      await new Promise((resolve) => (serviceWorker.oncontrollerchange = resolve));
    engine = await CreateServiceWorkerMLCEngine("tiny", { appConfig });
  }
};

// An extension's messages are JSON, so this sends each kind of job, and what JSON would lose.
globalThis.ask = async () => {
  const messages = [{ role: "user", content: "Oslo" }];
  const plain = { messages, extra_body: { webconstrain: { instructions: false } } };
  const City = z.object({ city: z.literal("Oslo").transform((name) => name.toUpperCase()) });
  const examples = [{ input: "Hi", value: "aaa" }];
  const shown = { messages, extra_body: { webconstrain: { instructions: false, examples, trace: true } } };
  const { text, prompt } = await generate(engine, { regex: /a{3}/u }, shown);
  let streamed;
  for await (const { value } of stream(engine, { schema: City }, plain)) streamed = value;
  const tools = [{ type: "function", function: { name: "go", parameters: City } }];
  const called = await chat(engine, { messages, tools, tool_choice: "required", parallel_tool_calls: false });
  const { probabilities } = await choose(engine, ["yes", "no"], plain);
  const extracted = await extract(engine, { schema: z.object({ city: z.string() }) }, "Oslo");
  const refusal = await generate(engine, { schema: { type: "text" } }, plain).catch((error) => error);
  const body = JSON.stringify({ ...plain, model: "tiny", constraint: { regex: "b" } });
  const fetched = await createFetch(engine)("/v1/chat/completions", { method: "POST", body });
  return {
    generated: [text, prompt.includes("aaa")],
    streamed,
    called: called.choices[0].message.tool_calls[0].function.parsed_arguments,
    chosen: Math.round(100 * (probabilities.yes + probabilities.no)),
    extracted: Object.keys(extracted.value),
    refusal: [refusal instanceof WebConstrainError, refusal.code, refusal.path],
    fetched: (await fetched.json()).choices[0].message.content,
  };
};
