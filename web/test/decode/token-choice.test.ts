import { expect, test } from "vitest";
import { Forcer } from "../../src/decode/forcer.ts";
import { chooseToken } from "../../src/decode/token-choice.ts";
import { compile } from "../../src/index.ts";
import { objectOf } from "../chat/support.ts";
import { scriptedHost } from "./scripted-host.ts";

const { host, idOf } = scriptedHost();
const { bundle, encode } = host;
const grammar = compile(bundle, { schema: objectOf({ id: { type: "string" } }) }, { whitespace: "spaced" });

/** `shares` gives the model's probability of some texts, each of which is one token. */
async function chosen(before, shares, { bias = {}, maxTokens = Infinity, settled = "" } = {}) {
  const matcher = grammar.matcher({ maxTokens });
  for (const id of encode(before)) matcher.accept(id);
  const scores = new Float32Array(bundle.vocabSize).fill(-99);
  for (const [text, share] of Object.entries(shares)) scores[idOf(text)] = Math.log(share);
  const amounts = new Map(Object.entries(bias).map(([text, amount]) => [idOf(text), amount]));
  const sampler = host.sampling({ logit_bias: Object.fromEntries(amounts), choiceCount: 1 })();
  const forcer = new Forcer(bundle, encode, amounts);
  const rules = { bundle, sampler, forcer, bias: amounts, observesAll: true, inJson: true };
  const place = { matcher, mask: matcher.mask(), answer: before, settledId: idOf(settled) };
  const { id, observation } = await chooseToken(rules, { read: async () => scores }, place);
  const { logChosen, logKept, denied } = observation;
  const text = String.fromCharCode(...bundle.tokenBytes(id));
  return { text, probability: +Math.exp(logChosen).toFixed(3), kept: +Math.exp(logKept).toFixed(3), denied };
}

test("a half token is completed, and the whole one has the share of both", async () => {
  expect(await chosen('{"id":', { " ": 0.3, ' "': 0.1, 1: 0.6 })).toEqual({
    text: ' "',
    probability: 1,
    kept: 0.4,
  });
});

test("a half token stays half if the request is biased against the whole one", async () => {
  expect((await chosen('{"id":', { " ": 0.9, ' "': 0.1 }, { bias: { ' "': -100 } })).text).toBe(" ");
});

test("a token that was settled on is written, with its own probability, unless the mask forbids it", async () => {
  const shares = { a: 0.8, b: 0.2 };
  expect(await chosen('{"id": "', shares, { settled: "b" })).toMatchObject({ text: "b", probability: 0.2 });
  expect((await chosen('{"id": "', shares, { settled: "\n" })).text).toBe("a");
});

test("the token that the budget denied is named, and not one that the grammar forbids", async () => {
  const maxTokens = encode('{"id": "abc').length + 2;
  const shares = { "\n": 0.5, a: 0.4, '"}': 0.1 };
  expect(await chosen('{"id": "abc', shares, { maxTokens })).toMatchObject({ text: '"}', denied: "a" });
  expect((await chosen('{"id": "abc', { ...shares, '"}': 0.45 }, { maxTokens })).denied).toBeUndefined();
});
