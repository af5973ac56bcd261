import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { languageModel } from "../../src/ai-sdk/index.ts";
import { connectEngine, exposeEngine } from "../../src/hosts/transformers/index.ts";
import { engineOn } from "./support.ts";

globalThis.AI_SDK_LOG_WARNINGS = false;
const collect = async (items) => {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
};

describe("on real weights", { tags: "slow" }, () => {
  let model: ReturnType<typeof languageModel>;
  beforeAll(() => {
    model = languageModel(engineOn("granite"));
  });

  test("structured output, whole and streamed", async () => {
    const call = {
      model,
      prompt: "Maria Lopez, 34, lives in Lisbon.",
      output: Output.object({ schema: z.object({ name: z.string(), age: z.int(), city: z.string() }) }),
      providerOptions: { webconstrain: { confidence: true } },
    };
    const whole = await generateText(call);
    expect([whole.output, whole.finishReason]).toEqual([
      { name: "Maria Lopez", age: 34, city: "Lisbon" },
      "stop",
    ]);
    expect(whole.providerMetadata.webconstrain.confidence["/age"].probability).toBeGreaterThan(0.9);

    const streamed = streamText(call);
    const partials = await collect(streamed.partialOutputStream);
    expect([partials.length > 1, partials.at(-1)]).toEqual([true, whole.output]);
    const { inputTokens, inputTokenDetails, outputTokens } = await streamed.usage;
    expect([outputTokens, inputTokenDetails.cacheReadTokens]).toEqual([
      whole.usage.outputTokens,
      inputTokens - 1,
    ]);
  });

  test.each([generateText, streamText])("a tool over two steps, with %o", async (run) => {
    const execute = ({ city }) => ({ city, celsius: 23 });
    const tools = {
      get_weather: tool({
        description: "The weather in a city",
        inputSchema: z.object({ city: z.string() }),
        execute,
      }),
    };
    const result = await run({ model, prompt: "How warm is it in Lisbon?", tools, stopWhen: stepCountIs(3) });
    const steps = await result.steps;
    expect(steps.map((step) => step.finishReason)).toEqual(["tool-calls", "stop"]);
    expect(steps[0].toolResults[0].output).toEqual({ city: "Lisbon", celsius: 23 });
    expect(await result.text).toContain("23");
  });
});

describe("on random weights, through a port", () => {
  const { port1, port2 } = new MessageChannel();
  exposeEngine(engineOn("noise"), port1);
  const model = languageModel(connectEngine(port2));
  const output = Output.choice({ options: ["yes", "no"] });

  test("reasoning comes apart from the answer", async () => {
    const reasoning = { maxTokens: 16, begin: "<think>", end: "</think>" };
    const call = { model, prompt: "Hi", output, providerOptions: { webconstrain: { reasoning } } };
    const { reasoningText, output: answer } = await generateText(call);
    expect([reasoningText.length > 0, ["yes", "no"].includes(answer)]).toEqual([true, true]);
    expect(await streamText(call).reasoningText).toBe(reasoningText);
  });

  test("what is unsupported gives warnings, and a limit gives its finish reason", async () => {
    const result = await generateText({
      model,
      prompt: "Hi",
      reasoning: "low",
      maxOutputTokens: 2,
    });
    expect(result.warnings.map(({ feature }) => feature)).toEqual(["reasoning"]);
    expect([result.finishReason, result.usage.outputTokens]).toEqual(["length", 2]);
  });

  test("a stream that is left does not hold the engine", async () => {
    const call = { model, prompt: "Hi", maxOutputTokens: 60 };
    for await (const _ of streamText(call).textStream) break;
    expect((await generateText({ ...call, maxOutputTokens: 1 })).finishReason).toBe("length");
  });

  test("an abort ends a stream, and an unknown option is refused", async () => {
    const controller = new AbortController();
    const types = [];
    for await (const { type } of streamText({ model, prompt: "Hi", abortSignal: controller.signal })
      .fullStream) {
      if (type === "text-delta") controller.abort();
      types.push(type);
    }
    expect(types.at(-1)).toBe("abort");
    const providerOptions = { webconstrain: { budjet: false } };
    await expect(generateText({ model, prompt: "Hi", providerOptions })).rejects.toMatchObject({
      code: "invalid-option",
    });
    port1.close();
  });
});
