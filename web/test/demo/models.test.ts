import { prebuiltAppConfig } from "@mlc-ai/web-llm";
import { expect, test } from "vitest";
import { offersFor } from "../../demo/model/offers.ts";
import { snippet } from "../../demo/model/snippet.ts";

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const ONNX = { transformers: { model: "/models/m/resolve/1/", dtypes: ["q4", "fp16"], external_data: {} } };
const MLC = { web_llm: { model_id: "m", model: "/models/m/resolve/1/", model_lib: "/models/m/model.wasm" } };
const GPU = { features: new Set(), isSoftware: false, prebuilt: prebuiltAppConfig.model_list };

function offers(served, gpu, settings = {}, modelName = MODEL) {
  return offersFor({
    served: { name: "m", ...served },
    modelName,
    base: "http://localhost:8000/",
    gpu,
    settings: { repository: "", dtype: "q8", device: "auto", ...settings },
  });
}

test.each([{}, ONNX, MLC])("with no WebGPU, the first offer runs on the CPU (%#)", (served) => {
  expect(offers(served, null)[0].model).toMatchObject({ host: "transformers", device: "wasm" });
});

test("Automatic takes a GPU only if it is hardware, and has the precision", () => {
  const devices = (gpu) =>
    offers(ONNX, gpu)
      .slice(0, 2)
      .map(({ model }) => model.device);
  expect(devices(GPU)).toEqual(["webgpu", "wasm"]);
  expect(devices({ ...GPU, features: new Set(["shader-f16"]) })).toEqual(["webgpu", "webgpu"]);
  expect(offers({}, GPU, {}, "my-model")[0].model).toMatchObject({ dtype: "q8", device: "wasm" });
  expect(devices({ ...GPU, isSoftware: true })).toEqual(["wasm", "wasm"]);
});

test.each([
  [offers(ONNX, null, { device: "webgpu" })[0], /Set Run on to CPU/],
  [offers(MLC, null).at(-1), /no WebGPU/],
  [offers({}, null, { repository: "no owner" })[0], /owner\/name/],
])("what cannot be loaded says why (%#)", ({ model, note }, why) => {
  expect([model, note]).toEqual([undefined, expect.stringMatching(why)]);
});

test.each([
  ["", MODEL, MODEL],
  ["", "tiny-model", "HuggingFaceTB/SmolLM2-360M-Instruct"],
  [" https://huggingface.co/a/b.c/tree/main/onnx ", MODEL, "a/b.c"],
])("the repository %j under the bundle of %s is %s", (repository, modelName, expected) => {
  expect(offers({}, null, { repository }, modelName)[0].model.source).toEqual({ repository: expected });
});

/** Runs the code's last part, with helpers that give back what they were given. */
async function argumentsOf(demand, prompt) {
  const code = snippet({ model: offers({}, GPU)[0].model, demand, options: {}, prompt, maxTokens: 9 });
  const body = code.slice(code.lastIndexOf("\n\nconst ")).replace("console.log", "return ");
  const run = new Function("engine", "generate", `return (async () => {${body}})()`);
  return run(null, (_, ...value) => ({ value }));
}

test.each([
  { schema: '{"const": 12345678901234567891}' },
  { schema: '{"properties": {"b": {}, "1": {}}}' },
  { ebnf: 'root ::= "\\n" [a-z]\n' },
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must stay text
  { ebnf: 'root ::= "`${x}`"' },
  { regex: /a\/b/iu },
  { regex: "\\d\\\\" },
])("copied code holds the constraint and the prompt exactly (%#)", async (constraint) => {
  const content = 'a "quote", a `tick` and\na \\ line';
  expect(await argumentsOf({ constraint }, content)).toEqual([
    constraint,
    { messages: [{ role: "user", content }], max_tokens: 9 },
  ]);
});

test("copied code tells the engine where to find chat_template.jinja", () => {
  const model = { host: "transformers", source: { repository: "a/b" }, dtype: "q4", device: "wasm" };
  const setup = { model, demand: { constraint: { regex: "a" } }, prompt: "Hi", maxTokens: 9 };
  expect(snippet({ ...setup, options: { strict: false } })).toContain(
    'createEngine(transformers, pipeline, { modelId: "a/b", strict: false });',
  );
});
