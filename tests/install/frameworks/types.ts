import { generateText, wrapLanguageModel } from "ai";
import { languageModel } from "webconstrain/ai-sdk";
import { type ChatRequest, type Completion, chat, type Engine } from "webconstrain/transformers";
import { z } from "zod";

declare const engine: Engine;
const model = languageModel(engine, { confidence: true });
await generateText({ model, prompt: "Hi" });
wrapLanguageModel({ model, middleware: [] });
// @ts-expect-error: it would pass if the model's type had fallen back to `any`.
model.absent;

const weather = { name: "weather", parameters: z.object({ city: z.string() }) } as const;
const reply = await chat(engine, {
  messages: [],
  tools: [
    { type: "function", function: weather },
    {
      type: "function",
      function: { name: "wait", parameters: z.object({ for: z.string().transform(Number) }) },
    },
    { type: "function", function: { name: "plain", parameters: { type: "object" } } },
    { type: "function", function: { name: "bare" } },
  ],
});
for (const call of reply.choices[0].message.tool_calls ?? []) {
  if (call.function.name === "weather") call.function.parsed_arguments.city satisfies string;
  if (call.function.name === "wait") call.function.parsed_arguments.for satisfies number;
  // @ts-expect-error: another tool's argument
  if (call.function.name === "wait") call.function.parsed_arguments.city;
  // @ts-expect-error: a JSON Schema has no type to give
  if (call.function.name === "plain") call.function.parsed_arguments.city;
  // @ts-expect-error: no such tool
  if (call.function.name === "whether") break;
}
reply satisfies Completion;
await chat(engine, { messages: [reply.choices[0].message] });

declare const untyped: ChatRequest & { stream: false };
const [call] = (await chat(engine, untyped)).choices[0].message.tool_calls ?? [];
call.function.name = "any name";
// @ts-expect-error: a misspelt field
await chat(engine, { messages: [], tool: [] });
