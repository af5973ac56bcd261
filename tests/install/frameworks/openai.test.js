import { ChatOpenAI } from "@langchain/openai";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { describe, expect, test } from "vitest";
import { createFetch } from "webconstrain/transformers";
import { z } from "zod";
import { engine } from "./engine.js";

const connection = { baseURL: "http://engine.invalid/v1", fetch: createFetch(engine) };
const messages = [{ role: "user", content: "Hi" }];
const City = z.object({ city: z.enum(["Oslo", "Rome"]) });
const A_CITY = { city: expect.stringMatching(/^(Oslo|Rome)$/) };

describe("openai", () => {
  const { completions } = new OpenAI({ apiKey: "unused", ...connection }).chat;

  test.each([false, true])(
    "runTools runs each call and sends its result back, with stream: %s",
    async (stream) => {
      const asked = [];
      const weather = {
        name: "weather",
        description: "Today's weather",
        parameters: z.toJSONSchema(City),
        parse: JSON.parse,
        function(given) {
          asked.push(given);
          return "23 degrees";
        },
      };
      const tools = [{ type: "function", function: weather }];
      // Random weights call a tool only if they must.
      const choice = { tool_choice: "required", parallel_tool_calls: false };
      const extra_body = { webconstrain: { trace: true } };
      const request = { model: "local", messages, tools, ...choice, stream, extra_body };
      const runner = completions.runTools(request, { maxChatCompletions: 2 });
      const { choices } = await runner.finalChatCompletion();
      expect(asked).toEqual([A_CITY, A_CITY]);
      expect(choices[0].webconstrain.prompt).toContain("23 degrees");
    },
  );

  test("parse, and the stream helper", async () => {
    const request = { model: "local", messages, response_format: zodResponseFormat(City, "city") };
    const { parsed } = (await completions.parse(request)).choices[0].message;
    expect(parsed).toEqual(A_CITY);
    expect((await completions.stream(request).finalMessage()).parsed).toEqual(parsed);
  });

  test("a refusal and an abort become the client's own errors", async () => {
    const response_format = { type: "json_schema", json_schema: { name: "bad", schema: { type: "text" } } };
    const error = await completions
      .create({ model: "local", messages, response_format })
      .catch((each) => each);
    expect(error).toBeInstanceOf(OpenAI.BadRequestError);
    expect(error.code).toBe("invalid-schema");
    const endless = completions.create({ model: "local", messages }, { signal: AbortSignal.timeout(20) });
    await expect(endless).rejects.toBeInstanceOf(OpenAI.APIUserAbortError);
  });
});

describe("LangChain.js", () => {
  const model = new ChatOpenAI({ model: "local", apiKey: "unused", configuration: connection });

  test.each([undefined, "functionCalling"])("withStructuredOutput, by the method %s", async (method) => {
    const structured = model.withStructuredOutput(City, { method });
    expect(await structured.invoke("Hi")).toEqual(A_CITY);
    let last;
    for await (last of await structured.stream("Hi"));
    expect(last).toEqual(A_CITY);
  });

  test("a refusal is not tried again", { timeout: 5000 }, async () => {
    const impossible = model.withStructuredOutput({ type: "object", required: ["a"], maxProperties: 0 });
    await expect(impossible.invoke("Hi")).rejects.toMatchObject({ status: 400, code: "unsatisfiable" });
  });
});
