import * as transformers from "@huggingface/transformers";
import { chai, describe, expect, onTestFinished, test } from "vitest";
import { compile } from "webconstrain";
import { bundleFromTokenizer } from "webconstrain/tokenizer";
import * as entry from "webconstrain/transformers";
import { engine, pipelineOf } from "./engine.js";
import { CASES } from "./index.js";

const messages = [{ role: "user", content: "Hi" }];

describe("the engine", () => {
  const base = { messages, seed: 1, temperature: 1, max_tokens: 48 };
  for (const [name, run] of Object.entries(CASES))
    test(name, () => run({ ...entry, expect: chai.expect, engine, base }));
});

test.each(["recurrent", "stateless"])("a %s model loads with progress, and answers", async (name) => {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  // 4.0 takes the shape of a recurrent state from the config, and later versions from the graph.
  const config = await transformers.AutoConfig.from_pretrained(name);
  if (name === "recurrent") Object.assign(config, { hidden_size: 1, conv_L_cache: config.hidden_size });
  const load = (progress_callback) =>
    entry.createEngine(transformers, pipelineOf(name, { config, progress_callback }));
  entry.exposeEngine(load, port1);
  const fractions = [];
  const onProgress = ({ loaded, total }) => fractions.push(loaded / total);
  const connected = entry.connectEngine(port2, { onProgress });
  expect((await entry.generate(connected, { regex: /[a-z]{9}/ }, { messages })).text).toMatch(/^[a-z]{9}$/);
  expect(fractions.at(-1)).toBe(1);
});

test("the logits processor", async () => {
  const pipeline = await pipelineOf("noise");
  const { _tokenizerJSON: tokenizer, config: tokenizerConfig } = pipeline.tokenizer;
  const grammar = compile(await bundleFromTokenizer({ tokenizer, tokenizerConfig }), { regex: /\d{4}/ });
  const [{ generated_text }] = await pipeline(messages, entry.constrain(transformers, grammar));
  expect(generated_text.at(-1).content).toMatch(/^\d{4}$/);
});
