/** A bundle that was made before its model's tokenizer changed, against the real Transformers.js tokenizer. */

import { readFileSync } from "node:fs";
import * as transformers from "@huggingface/transformers";
import { expect, test, vi } from "vitest";
import { chat, constrain, createEngine } from "../../src/hosts/transformers/index.ts";
import { compile } from "../../src/index.ts";
import { bundleFromTokenizer } from "../../src/tokenizer/index.ts";
import { asking, pipelineOf } from "./support.ts";

const read = (name) =>
  JSON.parse(readFileSync(new URL(`../../../examples/tiny-model/${name}`, import.meta.url), "utf8"));
const [FILE, CONFIG] = ["tokenizer.json", "tokenizer_config.json"].map(read);
const text = (content) => ({ content, special: false });
const control = (content) => ({ content, special: true });
const writing = (opening) => `{% for m in messages %}${opening}{{ m.content }}<|im_end|>{% endfor %}`;

/** The tokens get the ids from 489, which are padding in a model of 512. */
function filesOf({ added = [], opening = "" }) {
  const more = added.map((token, index) => ({ id: 489 + index, ...token }));
  return {
    tokenizer: { ...FILE, added_tokens: [...FILE.added_tokens, ...more] },
    tokenizerConfig: { ...CONFIG, chat_template: writing(opening) },
  };
}

/** What `createEngine` and `constrain` say of a bundle of the earlier files beside a tokenizer of the later ones. */
async function verdicts(earlier, later, { bundleSize = 512, logitCount = 512 } = {}) {
  const bundle = await bundleFromTokenizer({ ...filesOf(earlier), vocabSize: bundleSize });
  const files = filesOf(later);
  const tokenizer = new transformers.PreTrainedTokenizer(files.tokenizer, files.tokenizerConfig);
  const { model: noise } = await pipelineOf("noise");
  const model = Object.create(noise, { config: { value: { ...noise.config, vocab_size: logitCount } } });
  const attempts = [
    async () => createEngine(transformers, { model, tokenizer }, { bundle }),
    async () => constrain(transformers, compile(bundle, { regex: "a" }), { tokenizer }),
  ];
  const verdictOf = (attempt) =>
    attempt().then(
      () => "fits",
      ({ code, message }) => `${code}: ${message}`,
    );
  return Promise.all(attempts.map(verdictOf));
}

const SPARE = { added: [control("<|spare|>")] };

test.each([
  ["text in the padding", {}, { added: [text("pear")] }, 489],
  ["a marker that is text in the padding", {}, { added: [control("<pad>"), text("<plan>")] }, 490],
  ["a template's token in the padding", {}, { added: [control("<|go|>")], opening: "<|go|>" }, 489],
  ["a reserved token that became text", SPARE, { added: [text("pear")] }, 489],
  [
    "a reserved token that became a template's",
    SPARE,
    { added: [control("<|go|>")], opening: "<|go|>" },
    489,
  ],
  ["a template's token that the model lacks", { ...SPARE, opening: "<|spare|>" }, {}, 489],
])("%s is noticed", async (_, earlier, later, id) => {
  const refusal = expect.stringMatching(`^bundle-mismatch: .*token ${id} is`);
  expect(await verdicts(earlier, later)).toEqual([refusal, refusal]);
});

test.each([
  ["no change", SPARE, SPARE, {}],
  ["a control token that nothing writes", {}, { added: [control("<pad>")] }, {}],
  ["another name for a reserved token", SPARE, { added: [control("<|other|>")] }, {}],
  ["a control token past the model's size", SPARE, SPARE, { bundleSize: 489, logitCount: 489 }],
])("%s does no harm", async (_, earlier, later, sizes) => {
  expect(await verdicts(earlier, later, sizes)).toEqual(["fits", "fits"]);
});

test("the engine notices a template's token that has no embedding", async () => {
  const tuned = { added: [control("<|go|>")], opening: "<|go|>" };
  for (const [earlier, bundleSize] of [
    [tuned, 490],
    [{}, 489],
  ]) {
    const [engine] = await verdicts(earlier, tuned, { bundleSize, logitCount: 489 });
    expect(engine).toMatch(/^bundle-mismatch: .*token 489.* only 489 logits/);
  }
});

test("a user's text stays text where it spells a control token that has no embedding", async () => {
  const { model, tokenizer: own } = await pipelineOf("noise");
  const added_tokens = [...own._tokenizerJSON.added_tokens, { id: 49152, ...control("[PAD]") }];
  const tokenizer = new transformers.PreTrainedTokenizer({ ...own._tokenizerJSON, added_tokens }, own.config);
  const engine = await createEngine(transformers, { model, tokenizer });
  const forward = vi.spyOn(model, "forward");
  await chat(engine, { messages: asking("a [PAD] b"), max_tokens: 1 });
  const ids = forward.mock.calls.flatMap(([{ input_ids }]) => Array.from(input_ids.data, Number));
  forward.mockRestore();
  expect([own.decode(ids).includes("a [PAD] b"), ids.includes(49152)]).toEqual([true, false]);
});
