import { describe, expect, test } from "vitest";
import { languageModel } from "webconstrain/ai-sdk";
import { z } from "zod";
import { engine } from "./engine.js";

const model = languageModel(engine, { trace: true, parallelToolCalls: false });
const City = z.object({ city: z.enum(["Oslo", "Rome"]) });
const CSV = new TextEncoder().encode("fjords,1190");
const promptOf = ({ providerMetadata }) => providerMetadata.webconstrain.prompt;

describe.each(process.env.AI_PACKAGES.split(" "))("%s", async (name) => {
  const { generateText, Output, stepCountIs, streamText, tool } = await import(name);

  test("structured output, whole and streamed", async () => {
    const call = { model, prompt: "Hi", output: Output.object({ schema: City }) };
    const { output, finishReason, usage } = await generateText(call);
    expect([City.parse(output), finishReason, usage.outputTokens > 0]).toEqual([output, "stop", true]);
    expect(await streamText(call).output).toEqual(output);
  });

  test.each([generateText, streamText])(
    "the model reads a tool's result and its files, with %o",
    async (run) => {
      const value = [
        { type: "text", text: "23 degrees" },
        { type: "file-data", mediaType: "text/csv", data: btoa("rain,none") },
        { type: "image-data", mediaType: "image/png", data: btoa("pixels") },
      ];
      const weather = tool({
        inputSchema: City,
        execute: ({ city }) => city,
        toModelOutput: () => ({ type: "content", value }),
      });
      const call = {
        model,
        prompt: "Hi",
        tools: { weather },
        toolChoice: "required",
        stopWhen: stepCountIs(2),
      };
      const [first, second] = await (await run(call)).steps;
      expect(first.toolResults[0].output).toMatch(/^(Oslo|Rome)$/);
      expect(promptOf(second)).toMatch(/23 degrees\nrain,none\n\[A file of type image/);
    },
  );

  test("an attached file is read, or else refused", async () => {
    const ask = (mediaType, data) => {
      const messages = [{ role: "user", content: [{ type: "file", mediaType, data }] }];
      return generateText({ model, messages, maxOutputTokens: 1 });
    };
    expect(promptOf(await ask("text/csv", CSV))).toContain("fjords,1190");
    expect(promptOf(await ask("text/csv", btoa("lakes,3")))).toContain("lakes,3");
    await expect(ask("application/pdf", CSV)).rejects.toMatchObject({ code: "invalid-request" });
  });
});
