import { expect, test } from "vitest";
import { compileConstraint } from "../../src/grammar/front-ends/constraint.ts";
import { FULL_ALPHABET } from "../../src/grammar/lexemes/alphabet.ts";
import { stepBytes } from "../../src/grammar/terms/step.ts";
import { errorOf, expectLanguage, grammarOf, range } from "./support.ts";

const integer = { type: "integer" };
const nest = (depth, wrap, inner = integer) => range(depth, Number).reduce(wrap, inner);
const keyed = (count, make) => Object.fromEntries(range(count, (index) => [`p${index}`, make(index)]));
const json = (...values) => values.map((value) => JSON.stringify(value));
const inside = (a) => ({ type: "object", properties: { a }, required: ["a"] });
const tagged = (index) => ({ ...inside({ const: index }), additionalProperties: false });
const chained = (rest, index) => ({ if: inside({ const: index }), then: true, else: rest });

test.each([
  ["maxLength 100,000", { type: "string", maxLength: 1e5 }, "a".repeat(1e5), "a".repeat(1e5 + 1)],
  ["maxItems 10,000", { items: integer, maxItems: 1e4 }, range(1e4, Number), range(1e4 + 1, Number)],
  ["an enum of 5,000", { enum: range(5000, (index) => `v${index}`) }, "v4999", "v5000"],
  [
    "a oneOf of 5,000 constants",
    { oneOf: range(5000, (index) => ({ const: `v${index}` })) },
    "v4999",
    "v5000",
  ],
  ["a oneOf of 500 tagged objects", { oneOf: range(500, tagged) }, { a: 499 }, { a: 500 }],
  ["200 optional properties", { properties: keyed(200, () => integer) }, keyed(200, Number), { p199: "" }],
  ["nesting of 200", nest(200, inside), nest(200, (a) => ({ a }), 1), nest(199, (a) => ({ a }), 1)],
  ["200 negations", nest(200, (not) => ({ not }), inside(integer)), { a: 1 }, {}],
  ["a chain of 100 else", nest(100, chained, false), { a: 0 }, { a: 100 }],
  ["a subschema shared 2^60 times", nest(60, (part) => ({ anyOf: [part, part] })), 1, ""],
])("%s", (_, schema, valid, invalid) => {
  expect(grammarOf(schema).matcher().mask().some(Boolean)).toBe(true);
  expectLanguage(schema, json(valid), json(invalid));
});

test("a case that only a huge value could meet is left out", () => {
  const oneOf = [{ maxLength: 2 ** 31, pattern: "^a" }, { pattern: "b$" }];
  expectLanguage({ type: "string", oneOf }, '"a" | "b"', '"ab"');
});

const loop = [];
loop.push(loop);

test.each([
  ["nesting", nest(1e5, (items) => ({ items }))],
  ["nesting, as text", `${'{"not":'.repeat(1e5)}{}${"}".repeat(1e5)}`],
  ["text", `{"title":"${"a".repeat(4e6)}"}`],
  ["a constant that holds itself", { const: loop }],
  ["a constant that doubles", { const: nest(40, (half) => [half, half], 1) }],
  ["a shortest output that doubles", nest(60, (items) => ({ type: "array", minItems: 2, items }))],
  ["minLength", { type: "string", minLength: 1e12 }],
  ["unique items", { type: "array", uniqueItems: true, minItems: 1e6 }],
  ["extra keys", { type: "object", minProperties: 1e6 }],
  ["declared keys", { type: "object", properties: keyed(10_001, () => integer) }],
  ["text in constants", { enum: range(300, (index) => index + "x".repeat(1e6)) }],
  ["digits", '{"minimum":1e-99999999}'],
  [
    "cases",
    { allOf: range(60, (index) => ({ anyOf: [{ required: [`a${index}`] }, { required: [`b${index}`] }] })) },
  ],
])("too much %s is refused", (_, schema) => {
  expect(errorOf(schema).code).toBe("limit");
});

test.each([
  ["items", { maxItems: 1e5 }, "[0", (index) => `,${index}`],
  ["unique numbers", { uniqueItems: true }, "[0", (index) => `,${index}`],
  ["unique strings", { uniqueItems: true }, "[0", (index) => `,"${index}"`],
  ["unique objects", { uniqueItems: true }, "[0", (index) => `,{"a":0,"b":${index}}`],
  ["extra keys", true, '{"":0', (index) => `,"${index}":0`],
])("the 2,000th of many %s makes no more states than the 200th", (_, schema, opening, member) => {
  const { context, root } = compileConstraint(FULL_ALPHABET, { schema });
  const { terms } = context;
  let state = stepBytes(terms, root, opening);
  const sizes = range(2001, (index) => {
    terms.begin();
    state = stepBytes(terms, state, member(10_000 + index));
    return terms.size;
  });
  expect(state).not.toBe(terms.never);
  expect(sizes[2000] - sizes[1900]).toBeLessThanOrEqual(1.2 * (sizes[200] - sizes[100]));
});

test("unique strings may share a long start", () => {
  const long = "a".repeat(20_000);
  expectLanguage({ uniqueItems: true }, json([long, `${long}b`, "a"]), json([long, `${long}b`, long]));
});
