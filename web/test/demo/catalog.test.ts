import { prebuiltAppConfig } from "@mlc-ai/web-llm";
import { expect, test } from "vitest";
import { matchingModels } from "../../demo/model/catalog.ts";

function offered(model, features = ["shader-f16"]) {
  return matchingModels(model, prebuiltAppConfig.model_list, new Set(features)).map(
    ({ model_id }) => model_id,
  );
}

test.each([
  ["HuggingFaceTB/SmolLM2-360M-Instruct", /^SmolLM2-360M-Instruct-/, /^SmolLM2-/],
  ["meta-llama/Meta-Llama-3-8B-Instruct", /^Llama-3-8B-Instruct-/, /^Llama-3-/],
  ["mlc-ai/Llama-3.2-3B-Instruct-q4f16_1-MLC", /^Llama-3.2-3B-/, /^Llama-3.2-/],
  ["Qwen/Qwen3-4B", /^Qwen3-4B-/, /^Qwen3-/],
  ["google/gemma-3-1b-it", /^gemma3-1b-/, /^gemma3-/],
  ["mistralai/Mistral-7B-Instruct-v0.2", /^Mistral-7B-Instruct-v0.2/, /v0\.2/],
])("%s is offered first, and then only its family", (model, first, family) => {
  expect(offered(model)[0]).toMatch(first);
  for (const id of offered(model)) expect(id).toMatch(family);
});

test("half precision is offered only to a GPU that has it", () => {
  expect(offered("Qwen/Qwen3-4B").join()).toMatch(/f16/);
  expect(offered("Qwen/Qwen3-4B", []).join()).toMatch(/^(?!.*f16).*f32/);
});

test("an unknown model is offered nothing", () => {
  expect(offered("tiny-model")).toEqual([]);
});
