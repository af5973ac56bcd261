/** Models that differ from the usual in where their chat template is, or in how they place tokens. */

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as transformers from "@huggingface/transformers";
import { afterAll, describe, expect, test, vi } from "vitest";
import { ModelCache } from "../../src/decode/model-cache.ts";
import { chat, createEngine, warm } from "../../src/hosts/transformers/index.ts";
import { Sequence } from "../../src/hosts/transformers/sequence.ts";
import { bundleFromTokenizer } from "../../src/tokenizer/index.ts";
import { realBundle } from "../support/bundles.ts";
import { asking, engineOn, pipelineOf, plainLogits } from "./support.ts";

describe("a template in chat_template.jinja", async () => {
  const IM_END = 2;
  const templateOf = (word) =>
    `{% for m in messages %}{{ '${word}: ' if m.role == 'user' }}{{ m.content }}<|im_end|>{% endfor %}`;
  const folder = mkdtempSync(`${tmpdir()}/model-`);
  afterAll(() => rmSync(folder, { recursive: true }));
  cpSync(`${transformers.env.localModelPath}stateless/`, folder, { recursive: true, dereference: true });
  const edit = (file, changes) => {
    const path = `${folder}/${file}`;
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...changes }));
  };
  // As a base model's files say.
  edit("tokenizer_config.json", { chat_template: undefined, eos_token: "<|endoftext|>" });
  edit("generation_config.json", { eos_token_id: 0 });
  writeFileSync(`${folder}/chat_template.jinja`, templateOf("File"));
  const pipeline = await pipelineOf(folder);
  const { model, tokenizer } = pipeline;

  /** The prompt, given that the reply has ended on the template's end of turn. */
  async function promptOf(source, options = {}) {
    const engine = await createEngine(transformers, source, { onWarning() {}, ...options });
    const forward = vi.spyOn(model, "forward");
    const { choices } = await chat(engine, {
      messages: asking("Hi"),
      max_tokens: 3,
      logit_bias: { [IM_END]: 100 },
    });
    const ids = forward.mock.calls.flatMap(([{ input_ids }]) => Array.from(input_ids.data, Number));
    forward.mockRestore();
    expect(choices[0].finish_reason).toBe("stop");
    return tokenizer.decode(ids);
  }

  test("is read at modelId", async () => {
    expect(await promptOf(pipeline, { modelId: folder })).toBe("File: Hi<|im_end|>");
    await expect(createEngine(transformers, pipeline)).rejects.toThrow(/chat_template.jinja.*modelId/);
    await expect(promptOf(pipeline, { modelId: `${folder}/onnx` })).rejects.toMatchObject({
      code: "no-chat-template",
    });
  });

  test("comes with a processor", async () => {
    const processor = new transformers.Processor(
      {},
      { tokenizer: await transformers.AutoTokenizer.from_pretrained(folder) },
      templateOf("Processor"),
    );
    expect(await promptOf({ model, processor })).toBe("Processor: Hi<|im_end|>");
  });

  test("gives way to chatTemplate, as a bundle's does", async () => {
    const chatTemplate = templateOf("Option");
    expect(await promptOf(pipeline, { chatTemplate, modelId: folder })).toBe("Option: Hi<|im_end|>");
    expect(await promptOf(pipeline, { chatTemplate, bundle: realBundle("smollm2") })).toBe(
      "Option: Hi<|im_end|>",
    );
    await expect(promptOf(pipeline, { chatTemplate: "chat_template.jinja" })).rejects.toMatchObject({
      code: "invalid-option",
    });
  });

  test("gives its end of turn to a bundle that has no template", async () => {
    const bundle = await bundleFromTokenizer({ tokenizer: tokenizer._tokenizerJSON, stopTokenIds: 0 });
    expect(await promptOf(pipeline, { bundle, modelId: folder })).toBe("File: Hi<|im_end|>");
  });
});

describe("Phi's long rope", () => {
  const LIMIT = 280;
  const tokens = Array.from({ length: 600 }, (_, index) => 100 + ((index * 37) % 1000));
  const sample = (row) => Array.from(row.subarray(0, 20), (logit) => expect.closeTo(logit, 2));

  test("gives each row as one pass over all that precedes it does", async () => {
    const { model } = await pipelineOf("long-rope");
    const sequence = new Sequence(transformers, model, model.sessions.model, 0);
    const cache = new ModelCache(sequence);
    // In pieces, back to a shared start, up to the limit, past it, back below it, and across it in a draft.
    for (const [length, rowCount] of [
      [600, 1],
      [LIMIT + 9, 1],
      [LIMIT, 1],
      [LIMIT + 1, 1],
      [30, 1],
      [LIMIT + 2, 4],
    ]) {
      const rows = await cache.logitsAfter(tokens.slice(0, length), rowCount, new AbortController().signal);
      for (const [index, row] of rows.entries()) {
        const expected = (await plainLogits("long-rope", tokens.slice(0, length - rowCount + index + 1))).at(
          -1,
        );
        expect(Array.from((await row.read()).subarray(0, 20)), `${length}, row ${index}`).toEqual(
          sample(expected),
        );
      }
    }
  });

  test("lets warm end, though the start of a long prompt is read as a short one", async () => {
    const messages = [{ role: "system", content: " one".repeat(LIMIT) }];
    const request = { messages, signal: AbortSignal.timeout(10_000) };
    await expect(warm(await engineOn("long-rope"), request)).resolves.toBeUndefined();
  });

  test("reuses an earlier prompt only on the same side of the limit", async () => {
    // A token takes 512 bytes, so the shelf keeps less of a long prompt than the limit.
    for (const promptCacheBytes of [2 ** 20, 250 * 512]) {
      const engine = await engineOn("long-rope", { promptCacheBytes });
      const twin = await engineOn("long-rope", { reusePrompt: false });
      const reused = [];
      for (const [word, count] of [
        ["one", 300],
        ["two", 5],
        ["one", 100],
        ["one", 310],
        ["one", 110],
        ["one", 120],
      ]) {
        const request = { messages: asking(` ${word}`.repeat(count)), max_tokens: 2, logprobs: true };
        const [reply, plain] = [await chat(engine, request), await chat(twin, request)];
        const logprobsOf = ({ choices }) => choices[0].logprobs.content.map(({ logprob }) => logprob);
        expect(logprobsOf(reply)).toEqual(logprobsOf(plain).map((each) => expect.closeTo(each, 3)));
        reused.push(reply.usage.prompt_tokens_details.cached_tokens > 90);
      }
      expect([reused[2], reused[5]]).toEqual([false, true]);
      if (promptCacheBytes === 2 ** 20) expect(reused[3]).toBe(true);
    }
  });
});
