import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { jsonPlace } from "../../src/decode/json-place.ts";
import { plainNumber } from "../../src/decode/numerals.ts";
import { chat, generate } from "../../src/hosts/transformers/index.ts";
import { TOY_TOKENS } from "../support/bundles.ts";
import { rounds } from "../support/rounds.ts";
import { asking, scriptedBundle, scriptedEngine, withOptions } from "./scripted-host.ts";

const MORE_TOKENS = [
  '"\n',
  '"}\n',
  "}\n",
  "},\n",
  '",\n',
  " [\n",
  "[\n",
  "{\n",
  " []",
  " null",
  " None",
  " $",
  "007",
];
const VOCABULARIES = {
  "few tokens": scriptedBundle(
    false,
    TOY_TOKENS.filter((token) => token !== "\\n"),
  ),
  "tokens that end in line breaks": scriptedBundle(false, [...new Set([...TOY_TOKENS, ...MORE_TOKENS])]),
};

/** A model that keeps its place in a script, though the reply is laid out otherwise or drops what JSON forbids. */
function restOf(script, reply) {
  let at = 0;
  const text = reply.replace(/\\n/g, "\n").replace("null", script.includes("None") ? "None" : "null");
  for (const [index, char] of [...text].entries()) {
    if (/[ \n]/.test(char) && script[at] !== char) continue;
    if (char === "0" && script[at] === ".") continue;
    const inNumber = /[-\d ]/.test(text[index - 1]) && /[\d.]/.test(char);
    if (inNumber && char === "." && /^,\d\d\D/.test(script.slice(at))) at++;
    else {
      while (script[at] !== char && (inNumber ? /[\s,.$+0]/ : /\s/).test(script[at])) at++;
      if (script[at++] !== char) return undefined;
    }
  }
  return script.slice(at);
}

describe.each(Object.entries(VOCABULARIES))("with %s", (_, bundle) => {
  /** Where its first script is refused, the model falls back on the others. */
  const answer = (schema, writes, options = {}, request = {}, script = {}) =>
    generate(
      scriptedEngine({ bundle, writes, restOf, ...script }).engine,
      { schema },
      { messages: asking("Hi"), temperature: 0, max_tokens: 200, ...request, ...withOptions(options) },
    );
  const pretty = (value) => JSON.stringify(value, null, 2);
  const rows = z.array(z.object({ a: z.string() }));

  describe.each(["spaced", "compact"])("a %s layout", (whitespace) => {
    const cases = [
      ["adds no row", rows, [{ a: "x" }], [{ a: "x" }, { a: "y" }]],
      ["drops no row", rows, [{ a: "x" }, { a: "y" }], [{ a: "x" }]],
      ["empties no list", z.object({ b: rows }), { b: [{ a: "x" }] }, { b: [] }],
      ["adds no key", z.object({ a: z.string(), b: z.int().optional() }), { a: "x" }, { a: "x", b: 1 }],
      ["adds no digit", z.object({ a: z.int() }), { a: 7 }, { a: 75 }],
      ["keeps a null", z.object({ a: z.string().nullable() }), { a: null }, { a: "x" }],
      ["keeps a number", z.object({ a: z.int().nullable() }), { a: 7 }, { a: null }],
      ["keeps the spaces in a string", rows, [{ a: " x,  y: [ " }], [{ a: "x,y:[" }]],
    ];
    const inLayout = (value) =>
      JSON.stringify(value).replace(/[,:]/g, whitespace === "spaced" ? "$& " : "$&");

    test.each(cases)("%s", async (_, schema, meant, rival) => {
      const writes = [pretty(meant), inLayout(rival)];
      for (const request of [{}, { logprobs: true, top_logprobs: 3 }])
        expect((await answer(schema, writes, { whitespace }, request)).value).toEqual(meant);
      expect((await answer(schema, writes, { whitespace, jumpForward: false })).value).toEqual(meant);
    });

    test.each([2, 4, "\t"])(
      "is not what a model reads that indents by %j, and keeps its jumps",
      async (indent) => {
        // The engine times its passes, and would give up jumps on a busy machine.
        vi.spyOn(performance, "now").mockReturnValue(0);
        const list = [{ first: "x", second: [1, 2], third: [] }];
        const item = z.object({ first: z.string(), second: z.array(z.int()), third: z.array(z.int()) });
        for (const [schema, meant, rival] of [
          [z.array(item), list, [...list, ...list]],
          [z.object({ b: z.array(item) }), { b: list }, { b: [] }],
        ]) {
          // This model follows a script only to the letter, so on one line it writes the rival.
          const writes = [JSON.stringify(meant, null, indent), inLayout(rival)];
          const exact = {
            restOf: (script, reply) => (script.startsWith(reply) ? script.slice(reply.length) : undefined),
          };
          const { text, passes } = await answer(schema, writes, { whitespace }, {}, exact);
          expect(text).toBe(inLayout(meant));
          expect(passes).toBeLessThan(
            (await answer(schema, writes, { whitespace: "flexible" }, {}, exact)).passes,
          );
        }
      },
    );

    test("is what the model reads once its own no longer fits the window", async () => {
      const meant = Array(12).fill({ a: "x" });
      const writes = JSON.stringify(meant, null, 8);
      const { value, usage } = await answer(rows, writes, { whitespace }, { max_tokens: undefined });
      const contextWindow = usage.total_tokens + 20;
      const tight = await answer(rows, writes, { whitespace }, { max_tokens: undefined }, { contextWindow });
      expect([value, tight.value]).toEqual([meant, meant]);
    });

    test("costs no confidence", async () => {
      const meant = { b: [{ a: "x" }] };
      const options = { whitespace, confidence: true };
      const { confidence, forcedTokens } = await answer(z.object({ b: rows }), [pretty(meant)], options);
      expect(confidence[""].masked).toBeLessThan(0.1);
      expect(confidence["/b/0/a"].probability).toBeGreaterThan(0.9);
      expect(forcedTokens).toBeGreaterThan(0);
    });

    test("adds no item to the arguments of a call", async () => {
      const call = (args) => `{"name": "f", "arguments": ${args}}`;
      const writes = [call(pretty({ b: [1] })), call(inLayout({ b: [1, 2] }))];
      const parameters = z.object({ b: z.array(z.int()) });
      const { choices } = await chat(scriptedEngine({ bundle, writes, restOf }).engine, {
        messages: asking("Hi"),
        tools: [{ type: "function", function: { name: "f", parameters } }],
        tool_choice: "required",
        temperature: 0,
        ...withOptions({ whitespace }),
      });
      expect(JSON.parse(choices[0].message.tool_calls[0].function.arguments)).toEqual({ b: [1] });
    });
  });

  test("a spaced layout keeps what a compact writer meant", async () => {
    const schema = z.object({ a: z.string().nullable(), b: z.int().nullable() });
    const { value } = await answer(schema, ['{"a":"x","b":7}', '{"a": null}', '{"a": "x", "b": null}']);
    expect(value).toEqual({ a: "x", b: 7 });
  });

  test("logprobs name the tokens that were written", async () => {
    const { choices } = await chat(scriptedEngine({ bundle, writes: pretty([{ a: "x" }]), restOf }).engine, {
      messages: asking("Hi"),
      constraint: { schema: rows },
      temperature: 0,
      logprobs: true,
      top_logprobs: 3,
    });
    const { content } = choices[0].logprobs;
    expect(content.map(({ token }) => token).join("")).toContain('[{"a": "x"}]');
    expect(content.flatMap((each) => each.top_logprobs).filter(({ token }) => /\n/.test(token))).toEqual([]);
  });

  test("a line break in a string is escaped, and a string ends where the model would add a key", async () => {
    const schema = z.object({ a: z.string() });
    expect((await answer(schema, ['{"a": "x\ny"}', '{"a": "x"}'])).value).toEqual({ a: "x\ny" });
    const { value, confidence } = await answer(schema, ['{"a": "x", "b": 1}', '{"a": "xx"}'], {
      confidence: true,
    });
    expect([value, confidence["/a"].masked > 0.5]).toEqual([{ a: "x" }, true]);
  });

  test("whatever the model wishes, within any budget, the answer is valid and its figures are probabilities", async () => {
    const item = z.object({ a: z.number().positive().nullable(), b: z.enum(["x", "xy"]).optional() });
    const schema = z.object({ c: z.array(item).max(2), d: z.int().min(10).max(5000), e: z.string().max(3) });
    const meant = '{"c": [{"a": 0.5, "b": "x"}, {"a": null}], "d": 2412, "e": "ab"}';
    const slip = fc.tuple(fc.nat(meant.length), fc.constantFrom(...' \n\n\n,.$+0-]}"'));
    const request = fc.record({
      temperature: fc.constantFrom(0, 8),
      seed: fc.nat(),
      max_tokens: fc.integer({ min: 26, max: 90 }),
    });
    const layout = fc.constantFrom("spaced", "compact", "flexible");
    const property = fc.asyncProperty(
      fc.array(slip, { maxLength: 6 }),
      request,
      layout,
      async (slips, fields, whitespace) => {
        const writes = slips.reduce((text, [at, char]) => text.slice(0, at) + char + text.slice(at), meant);
        const { confidence } = await answer(
          schema,
          writes,
          { whitespace, confidence: true, onCut: "report" },
          fields,
        );
        for (const figure of Object.values(confidence).flatMap(Object.values))
          expect(figure >= 0 && figure <= 1).toBe(true);
      },
    );
    await fc.assert(property, { seed: 23, numRuns: rounds(300) });
  });

  describe("a number", () => {
    const last = (type) => z.object({ a: type });

    test.each([
      ["2,412.47", 2412.47],
      ["-13,960,236", -13960236],
      ["1,25,000.50", 125000.5],
      ["12,50", 12.5],
      ["1.234,56", 1234.56],
      ["2 412", 2412],
      ["007", 7],
      ["0042", 42],
      ["$12", 12],
      ["+5", 5],
      [".5", 0.5],
      ["-.5", -0.5],
      ["-$3", -3],
    ])("copied as %s is %d", async (numeral, a) => {
      const request = { messages: asking(`It is ${numeral} today.`) };
      const schema = z.object({ a: z.number().nullable(), b: z.string() });
      const writes = [`{"a": ${numeral}, "b": "x"}`, '{"a": null, "b": "x"}'];
      for (const recurrent of [false, true])
        expect((await answer(schema, writes, {}, request, { recurrent })).value).toEqual({ a, b: "x" });
      expect((await answer(last(z.number()), `{"a": ${numeral}}`, {}, request)).value).toEqual({ a });
    });

    test("with a comma that JSON forbids there is read though the prompt lacks it, and costs no confidence", async () => {
      const { value, confidence } = await answer(last(z.number()), ['{"a": 2,412.47}', '{"a": 2.41247}'], {
        confidence: true,
      });
      expect(value).toEqual({ a: 2412.47 });
      expect(confidence["/a"].probability * (1 - confidence["/a"].masked)).toBeGreaterThan(0.8);
    });

    test("that only begins as one of the prompt's does is left alone", async () => {
      const request = { messages: asking("2 pens for $2,412.47, in boxes 100,200") };
      const schema = z.object({ a: z.int(), b: z.array(z.int()), c: z.array(z.number()) });
      const { value } = await answer(schema, '{"a": 2, "b": [100,200], "c": [2,412.47]}', {}, request);
      expect(value).toEqual({ a: 2, b: [100, 200], c: [2412.47] });
    });

    test("in a full list does not take in the next item", async () => {
      const writes = ['{"a": [10,20]}', '{"a": [10]}'];
      expect((await answer(last(z.array(z.number()).max(1)), writes)).value).toEqual({ a: [10] });
    });

    test("that needs no change is looked through once", async () => {
      const passesAfter = async (content) => {
        const request = { messages: asking(content) };
        return (await answer(last(z.number()), '{"a": 9.876}', { jumpForward: false }, request)).passes;
      };
      expect(await passesAfter("9.876 or 9.876,50")).toBeLessThanOrEqual((await passesAfter("9.876")) + 4);
    });

    test("under a regular expression is only text", async () => {
      const { engine } = scriptedEngine({ bundle, writes: "[2,412]" });
      const request = { messages: asking("It is $2,412."), temperature: 0 };
      expect((await generate(engine, { regex: /\[[\d,]+\]/ }, request)).text).toBe("[2,412]");
    });

    test("in an integer field keeps its whole part", async () => {
      expect((await answer(last(z.int()), ['{"a": 12.75}', '{"a": 1275}'])).value).toEqual({ a: 12 });
      expect((await answer(last(z.int()), '{"a": 2,412.47}')).value).toEqual({ a: 2412 });
    });

    test("with three digits after a point is in thousands only in an integer field", async () => {
      expect((await answer(last(z.int()), '{"a": 12.500}')).value).toEqual({ a: 12500 });
      expect((await answer(last(z.int().max(99)), '{"a": 12.500}')).value).toEqual({ a: 12 });
      expect((await answer(last(z.number()), '{"a": 12.500}')).value).toEqual({ a: 12.5 });
    });

    test("that the schema forbids ends as soon as it can, and shows as masked", async () => {
      const writes = ['{"a": 0}', '{"a": 0.0}', `{"a": 0.${"0".repeat(400)}}`];
      const { value, confidence } = await answer(last(z.number().positive()), writes, { confidence: true });
      expect([0.1, 0.01]).toContain(value.a);
      expect(confidence["/a"].masked).toBeGreaterThan(0.9);
    });

    test("too long for z.int() is refused, not cut", async () => {
      const refusal = { code: "inexact-number", path: "/a" };
      await expect(answer(last(z.int()), '{"a": 1234567890123456789}')).rejects.toMatchObject(refusal);
      await expect(answer(last(z.int()), '{"a": 9007199254740993}')).rejects.toMatchObject(refusal);
      expect((await answer(last(z.int()), '{"a": 9007199254740991}')).value.a).toBe(Number.MAX_SAFE_INTEGER);
    });
  });
});

describe("a model that knows a brace only with its line break is never asked after a lone one", () => {
  const bundle = VOCABULARIES["tokens that end in line breaks"];
  const item = z.object({ a: z.string() });

  test.each([
    [z.array(item), [{ a: "x" }, { a: "y" }, { a: "z" }]],
    [item.partial(), { a: "x" }],
  ])("in answer %#", async (schema, meant) => {
    const { engine, seen, spell } = scriptedEngine({
      bundle,
      restOf,
      writes: JSON.stringify(meant, null, 2),
    });
    const request = { messages: asking("Hi"), temperature: 0, ...withOptions({ drafts: false }) };
    vi.spyOn(performance, "now").mockReturnValue(0);
    expect((await generate(engine, { schema }, request)).value).toEqual(meant);
    expect(seen.passes.map(spell).filter((text) => /[{}]$/.test(text))).toEqual([]);
  });
});

test.each([
  ['{"a": [1, -2.', { at: "number", closers: "}]", number: "-2." }],
  ['{"a": "x\\"]', { at: "string", closers: "}" }],
  ['[{"a": null}', { at: "end", closers: "]" }],
  ['Say {"hi\n<call>{"a":', { at: "start", closers: "}", last: ":" }],
  ['{"a": "x\\', undefined],
  ['{"a": nu', undefined],
  ['{"a": 1} and 2', undefined],
  ["It is 12", undefined],
])("the place after %j", (text, place) => {
  const found = jsonPlace(text, false);
  expect(place ? found : [found]).toMatchObject(place ?? [undefined]);
});

test.each([
  ["1,234", "1234"],
  ["1.234", "1.234"],
  ["0,125", "0.125"],
  ["1.234.567", "1234567"],
  ["1'234.50", "1234.50"],
  ["1,2,3", undefined],
  ["10.0.0.1", undefined],
])("the numeral %s is %s", (numeral, plain) => expect(plainNumber(numeral)).toBe(plain));
