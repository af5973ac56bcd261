import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { realBundle } from "../support/bundles.ts";

function encoderOf(name) {
  const file = new URL(`../../../.cache/tokenizers/${name}/tokenizer.json`, import.meta.url);
  const tokenizer = new Tokenizer(JSON.parse(readFileSync(file, "utf8")), {});
  // With its special tokens: a host may well pass such an encoder.
  return (text) => tokenizer.encode(text).ids;
}

const person = {
  type: "object",
  properties: { first_name: { type: "string" }, "größe <s> in cm": { type: "integer" } },
  required: ["first_name", "größe <s> in cm"],
};

describe.each(["smollm2", "llama3", "llama2"])("with %s's tokenizer", async (name) => {
  const bundle = await realBundle(name);
  const encode = encoderOf(name);
  const textOf = (ids) => Buffer.concat(ids.map((id) => bundle.tokenBytes(id))).toString();
  const ordinary = (text) => encode(text).filter((id) => !bundle.controlTokens.has(id));

  test("forced tokens are the ones that the tokenizer gives the whole answer", () => {
    const schema = {
      ...person,
      properties: { first_name: { type: "string" }, shoe_size: { type: "integer" } },
      required: ["first_name", "shoe_size"],
    };
    const answer = ordinary('{"first_name": "Ada", "shoe_size": 38}');
    const matcher = compile(bundle, { schema }, { whitespace: "spaced" }).matcher();
    const jumps = [];
    for (let index = 0; index < answer.length; ) {
      const forced = matcher.forcedTokens(encode);
      expect(forced).toEqual(answer.slice(index, index + forced.length));
      if (forced.length > 0) jumps.push(textOf(forced).trim());
      for (const id of forced.length > 0 ? forced : [answer[index]]) expect(matcher.accept(id)).toBe(true);
      index += Math.max(forced.length, 1);
    }
    expect(jumps).toEqual(['{"first_name":', '"shoe_size":']);
  });

  test("the name of a control token is never forced as that token", () => {
    const text = "größe <s><|im_start|><|begin_of_text|> ok";
    const matcher = compile(bundle, { schema: { const: text } }, { whitespace: "compact" }).matcher();
    const forced = matcher.forcedTokens(encode);
    expect(forced.filter((id) => bundle.controlTokens.has(id))).toEqual([]);
    expect(textOf(forced)).toContain("größe");
    expect(JSON.stringify(text).startsWith(textOf(forced).trimStart())).toBe(true);
  });

  test("a last token is held back only if a longer one could take its place", () => {
    const forced = (regex) => textOf(compile(bundle, { regex }).matcher().forcedTokens(encode)).trimStart();
    expect(forced("I was walk(ing|ed)")).toBe("I was");
    expect(forced("I was walk[0-9]")).toBe("I was walk");
    expect(forced("I was walking")).toBe("I was walking");
  });

  test("nothing is forced where there is a choice, and asking changes nothing", () => {
    expect(compile(bundle, { schema: person }).matcher().forcedTokens(encode)).toEqual([]);
    const matcher = compile(bundle, { regex: "one two three" }).matcher();
    const forced = matcher.forcedTokens(encode);
    expect(matcher.forcedTokens(encode)).toEqual(forced);
    for (const id of forced) matcher.accept(id);
    expect(matcher.forcedTokens(encode)).toEqual([]);
  });

  test("half a character is left to sampling", () => {
    const forced = compile(bundle, { regex: "one two (中|丮)" }).matcher().forcedTokens(encode);
    expect(textOf(forced).trim()).toBe("one two");
  });

  test("an encoder that gives other bytes forces nothing", () => {
    expect(
      compile(bundle, { regex: "one two" })
        .matcher()
        .forcedTokens(() => ordinary("three")),
    ).toEqual([]);
  });
});
