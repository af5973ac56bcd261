/** Whatever compiles finishes: no mask throws, however its keywords combine and however long the output grows. */

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import { generators } from "../json-schema/generators.ts";
import { range } from "../json-schema/support.ts";
import { byteBundle, realBundle, toyBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { rounds } from "../support/rounds.ts";
import { allowedIds, decode, pickToken, randomWalk, seededRandom } from "../support/walks.ts";

const ROUNDS = rounds(150);

/** Accepts the text, in the longest tokens that the masks admit, then samples to the end. */
function finish(grammar, text, maxTokens, random = seededRandom(1)) {
  const { bundle } = grammar;
  const matcher = grammar.matcher({ maxTokens });
  const ids = [];
  for (let rest = text; rest; ) {
    const { id, rest: after } = grammar.program.masks.budget.counter.first(rest);
    expect(matcher.accept(id), rest).toBe(true);
    ids.push(id);
    rest = after;
  }
  while (!matcher.done) {
    ids.push(pickToken(bundle, matcher.mask(), random));
    expect(matcher.accept(ids.at(-1))).toBe(true);
  }
  return decode(bundle, ids);
}

test("random combinations of keywords finish under a budget, on a real vocabulary", async () => {
  const bundle = await realBundle("smollm2");
  let finished = 0;
  for (let seed = 0; seed < ROUNDS; seed++) {
    const random = seededRandom(3e6 + seed);
    const { schema: makeSchema, pick, below } = generators(random);
    const type = pick(["object", "object", "array"]);
    const schema = { ...makeSchema(2, type), ...makeSchema(2, type), ...makeSchema(1, type), type };
    const options = { strict: pick([true, false]), keyOrder: pick(["schema", "any"]), whitespace: "compact" };
    if (!check({ schema }, options).ok) continue;
    const grammar = compile(bundle, { schema }, options);
    const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + below(20) });
    expect(text !== null && grammar.matches(text), JSON.stringify(schema)).toBe(true);
    randomWalk(grammar, random, { maxTokens: 1000, maxSteps: 8 });
    finished++;
  }
  expect(finished).toBeGreaterThan(ROUNDS / 4);
});

const nested = { type: "array", uniqueItems: true, items: { $ref: "#" } };
const tagged = (index) => ({ properties: { [`k${index}`]: { const: index } }, required: [`k${index}`] });

test.each([
  [
    "a key pattern whose short keys are taken",
    {
      patternProperties: { "^.$": { minLength: 1 } },
      oneOf: [{ additionalProperties: { const: false } }, { dependentRequired: { ab: ["a"] } }],
    },
    '{"',
  ],
  [
    "300 rival objects with extra keys",
    { propertyNames: { maxLength: 30 }, anyOf: range(300, tagged) },
    '{"a":1,"',
  ],
  ["rival unique arrays, 40 deep", { anyOf: [nested, { ...nested, maxItems: 5 }] }, "[".repeat(40)],
])("%s finish", async (_, schema, opening) => {
  const grammar = compile(await realBundle("smollm2"), { schema }, { strict: false, keyOrder: "any" });
  expect(grammar.matches(finish(grammar, opening, grammar.minTokens + opening.length + 4))).toBe(true);
});

test("rival unique arrays have exact masks at depth", () => {
  const grammar = compile(toyBundle(), { schema: { anyOf: [nested, { ...nested, maxItems: 2 }] } });
  const matcher = grammar.matcher();
  const ids = [];
  for (const id of Buffer.from("[[[[[[[],[[]],[[],[[")) {
    expect(matcher.accept(id)).toBe(true);
    ids.push(id);
    expect(matcher.mask()).toEqual(referenceMask(grammar, ids));
  }
});

function requiring(count) {
  const required = range(count, (index) => `key${index}`);
  return {
    type: "object",
    required,
    properties: Object.fromEntries(required.map((key) => [key, { const: 0 }])),
  };
}

test("300 required keys are written in any order, within the least budget", async () => {
  const grammar = compile(await realBundle("smollm2"), { schema: requiring(300) }, { keyOrder: "any" });
  const keys = Object.keys(JSON.parse(finish(grammar, '{"key217":0,"key3":0', grammar.minTokens)));
  expect(keys.sort()).toEqual(requiring(300).required.sort());
});

test("the most keys that an object may declare are all offered under a tight budget", () => {
  const grammar = compile(byteBundle(), { schema: requiring(10_000) }, { keyOrder: "any" });
  const matcher = grammar.matcher({ maxTokens: grammar.minTokens });
  for (const id of Buffer.from('{"key9999":0,"key')) expect(matcher.accept(id)).toBe(true);
  expect(String.fromCharCode(...allowedIds(matcher.mask()))).toBe("0123456789");
});

const word = (index) => (index * 7919).toString(36);
const PROSE = JSON.stringify(range(5000, word).join(" "));

test.each([
  ["a string of bounded length", { schema: { type: "string", maxLength: 1e5 } }, PROSE],
  ["a pattern of bounded length", { schema: { pattern: "^\\w+( \\w+)*$", maxLength: 1e5 } }, PROSE],
  ["a counted regex", { regex: ".{0,100000}" }, PROSE],
  ["unique strings", { schema: { uniqueItems: true } }, JSON.stringify(range(4000, word))],
  ["a map", { schema: true }, JSON.stringify(Object.fromEntries(range(3000, (index) => [word(index), 0])))],
])("%s of 30,000 tokens holds under 40 MB", (_, constraint, text) => {
  setFlagsFromString("--expose-gc");
  const heapBytes = () => {
    runInNewContext("gc")();
    return process.memoryUsage().heapUsed;
  };
  const before = heapBytes();
  const matcher = compile(byteBundle(), constraint).matcher();
  expect(Buffer.from(text).every((id) => matcher.accept(id))).toBe(true);
  expect(heapBytes() - before).toBeLessThan(40e6);
  expect(matcher.accept(256)).toBe(true);
});

test.each([
  ["a length", { schema: { type: "string", maxLength: 3000 } }, `"${"a".repeat(2990)}`],
  ["a length and a pattern", { schema: { pattern: "^(ab)*end$", maxLength: 3001 } }, `"${"ab".repeat(1495)}`],
  ["a count", { regex: "[a-z]{1500,3000}" }, "a".repeat(2990)],
])("a long text still meets %s exactly", (_, constraint, text) => {
  const grammar = compile(toyBundle(), constraint);
  const matcher = grammar.matcher();
  const ids = [];
  const next = (id) => {
    if (ids.length % 500 === 0 || ids.length > 2985)
      expect(matcher.mask()).toEqual(referenceMask(grammar, ids));
    ids.push(id);
    return matcher.accept(id);
  };
  const letters = Buffer.from(text + text.slice(-20)).findIndex((id) => !next(id)) - text.length;
  expect(letters).toBe(text.includes("b") ? 8 : 10);
});

test("a rollback past the states that are kept gives the masks that were seen there", () => {
  const grammar = compile(toyBundle(), { schema: { type: "array", uniqueItems: true, minItems: 150 } });
  const matcher = grammar.matcher({ maxTokens: grammar.minTokens + 40 });
  const random = seededRandom(2);
  const masks = [];
  while (!matcher.done) {
    masks.push(matcher.mask().slice());
    matcher.accept(pickToken(grammar.bundle, matcher.mask(), random));
  }
  expect(masks.length).toBeGreaterThan(300);
  for (let count = masks.length - 23; count >= 0; count -= 23) {
    matcher.rollback(23);
    expect(matcher.mask()).toEqual(masks[count]);
  }
});
