import { expect, test } from "vitest";
import { Forcer } from "../../src/decode/forcer.ts";
import { generate } from "../../src/hosts/transformers/index.ts";
import { compile } from "../../src/index.ts";
import { realBundle } from "../support/bundles.ts";
import { asking, engineOn, pipelineOf, withOptions } from "./support.ts";

const field = (type) => ({ type: "object", properties: { id: { type } }, required: ["id"] });

test.each([
  ["string", '{"id":', " ", ' "'],
  ["string", "", "{", '{"'],
  ["string", '{"id": "a', '"', '"}'],
  ["string", '{"id": "', "a", "a"],
  ["integer", '{"id":', " ", " "],
])("for a %s, after `%s`, a drawn `%s` is written as `%s`", async (type, before, drawn, written) => {
  const [bundle, { tokenizer }] = await Promise.all([realBundle("smollm2"), pipelineOf("noise")]);
  const encode = (text) => tokenizer.encode(text, { add_special_tokens: false });
  const matcher = compile(bundle, { schema: field(type) }, { whitespace: "spaced" }).matcher();
  for (const id of encode(before)) matcher.accept(id);
  expect([new Forcer(bundle, encode).wholeToken(matcher, encode(drawn)[0])]).toEqual(encode(written));
});

test("a model that reaches for a number still fills a string field", async () => {
  const request = {
    messages: asking("The patient's id is 546382. Give the id as JSON."),
    // The lone space that starts a number.
    logit_bias: { 216: 4 },
    max_tokens: 16,
    ...withOptions({ instructions: false }),
  };
  const { value } = await generate(await engineOn("smol135-lean"), { schema: field("string") }, request);
  expect(value).toEqual({ id: "546382" });
}, 60_000);
