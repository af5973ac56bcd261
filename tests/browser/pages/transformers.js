import * as transformers from "@huggingface/transformers";
import { compile, loadBundle } from "webconstrain";
import { constrain } from "webconstrain/transformers";

const runtime = "/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify";
Object.assign(transformers.env, { allowRemoteModels: false, allowLocalModels: true, useBrowserCache: false });
transformers.env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };

const PROMPTS = ["Hello", "Name a city in Norway.", "Count to three, then stop. Be brief.", "Why?"];
const pipelines = new Map();

export function seed(value) {
  transformers.random.seed(value);
}

async function setUp({ model, bundle, constraint, maxTokens }) {
  if (!pipelines.has(model)) pipelines.set(model, await transformers.pipeline("text-generation", model));
  const grammar = compile(await loadBundle(`/cache/bundles/${bundle}/`), constraint);
  const budget = maxTokens === "min" ? grammar.minTokens : maxTokens;
  seed(1);
  return {
    generator: pipelines.get(model),
    constrained: constrain(transformers, grammar, { maxTokens: budget, onCut: "report" }),
  };
}

/** Runs two batches at once through `model.generate`, then a third, all with one processor. */
export async function generateBatches({ sampling, ...request }) {
  const { generator, constrained } = await setUp(request);
  const { model, tokenizer } = generator;
  tokenizer.padding_side = "left";
  async function generate(prompts) {
    const inputs = tokenizer(prompts, { padding: true });
    const sequences = await model.generate({ ...inputs, ...constrained, ...sampling });
    return sequences.tolist().map((row) => row.slice(inputs.input_ids.dims[1]).map(Number));
  }
  const together = await Promise.all([generate(PROMPTS), generate(PROMPTS.slice(2))]);
  const rows = [...together.flat(), ...(await generate(["Again"]))];
  const options = { skip_special_tokens: true, clean_up_tokenization_spaces: false };
  return { rows, texts: tokenizer.batch_decode(rows, options), budget: constrained.max_new_tokens };
}

export async function completeWithPipeline(request) {
  const { generator, constrained } = await setUp(request);
  const texts = [];
  for (const prompt of PROMPTS) {
    const [output] = await generator(prompt, { ...constrained, do_sample: true, return_full_text: false });
    texts.push(output.generated_text);
  }
  return texts;
}

export function refusal(request) {
  return completeWithPipeline(request).catch(({ name, code, message }) => ({ name, code, message }));
}
