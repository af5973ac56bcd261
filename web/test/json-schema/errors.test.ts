import { expect, test } from "vitest";
import { check } from "../../src/index.ts";
import { draft, errorOf, expectLanguage } from "./support.ts";

const needs = (schema) => ({ type: "object", properties: { a: schema }, required: ["a"] });
const closed = { type: "object", required: ["a"], additionalProperties: false };

test.each([
  [false, "unsatisfiable", "", /no valid value/],
  [
    needs({ type: "integer", minimum: 8, maximum: 2 }),
    "unsatisfiable",
    "/properties/a",
    /\/properties\/a\/maximum/,
  ],
  [needs({ type: "integer", minimum: 0.2, maximum: 0.8 }), "unsatisfiable", "/properties/a", /no number/],
  [{ type: "string", pattern: "^a{3}$", maxLength: 2 }, "unsatisfiable", "", /no string/],
  [needs({ $ref: "#" }), "unsatisfiable", "", /requires itself/],
  [closed, "unsatisfiable", "/additionalProperties", /"a"/],
  [
    { type: "array", items: { type: "boolean" }, minItems: 3, uniqueItems: true },
    "unsatisfiable",
    "",
    /distinct/,
  ],
  [{ anyOf: [{ $ref: "#" }] }, "unsatisfiable", "", /refers to itself/],
  [needs({ $ref: "#/$defs/B" }), "dangling-ref", "/properties/a/$ref", /#\/\$defs\/B/],
  [needs({ $ref: "other.json" }), "unsupported", "/properties/a/$ref", /nothing is fetched/],
  [{ patternProperties: { "a/(": {} } }, "invalid-regex", "/patternProperties/a~1(", /not valid/],
  [{ pattern: "(a)\\1" }, "unsupported", "/pattern", /backreference/],
  [
    { uniqueItems: true, contains: { const: 1 }, maxContains: 2 },
    "unsupported",
    "/uniqueItems",
    /maxContains/,
  ],
  [{ $schema: draft("03") }, "unsupported", "/$schema", /later/],
  [needs({ type: "text" }), "invalid-schema", "/properties/a/type", /string/],
  [{ required: true }, "invalid-schema", "/required", /list of property names/],
  [needs("a name"), "invalid-schema", "/properties/a", /a schema/],
  [{ minLength: -1 }, "invalid-schema", "/minLength", /0 or more/],
  [{ minimum: Number.NaN }, "invalid-schema", "/minimum", /finite/],
  [{ multipleOf: 0 }, "invalid-schema", "/multipleOf", /above 0/],
  [{ const: new Date(0) }, "invalid-schema", "/const", /JSON value/],
  [new Map(), "invalid-schema", "", /plain JSON/],
  ['{\n"type": "string",\n}', "invalid-json", "", /line 3, column 1/],
])("%j is %s at '%s'", (schema, code, path, message) => {
  expect(errorOf(schema)).toMatchObject({ code, path, message: expect.stringMatching(message) });
});

test("an impossible optional part is only left out", () => {
  expectLanguage(
    { properties: { a: { minimum: 2, maximum: 1, type: "number" } }, items: false },
    "{} | []",
    '{"a":1} | [1]',
  );
});

const flawed = {
  properties: {
    a: { pattern: "(a)\\1", maxLength: 2 },
    b: { format: "idn-email" },
    c: { $ref: "far.json" },
  },
};
const summary = ({ findings }) => findings.map(({ level, path }) => `${level} ${path}`);

test("check lists every refusal and narrowing", () => {
  const result = check({ schema: flawed });
  expect(result.ok).toBe(false);
  expect(summary(result)).toEqual([
    "error /properties/a/pattern",
    "narrowed /properties/b/format",
    "error /properties/c/$ref",
  ]);
});

test("a report goes on, and enforces the rest", () => {
  const options = { onUnsupported: "report" };
  const result = check({ schema: flawed }, options);
  expect(result.ok).toBe(true);
  expect(summary(result)).toContain("unenforced /properties/a/pattern");
  expectLanguage(flawed, '{"a":"x","c":[]}', '{"a":"xyz"}', options);
  expectLanguage({ type: "string", not: { pattern: "(a)\\1" } }, '"x"', "1", options);
});

test("a narrowed format is not taken for the whole under a negation", () => {
  const quoted = '"\\"a b\\"@example.com"';
  expectLanguage({ type: "string", not: { format: "email" } }, '"plain"', [quoted, '"a@example.com"']);
  const [email, listed] = [{ format: "email" }, { enum: [JSON.parse(quoted), "plain"] }].map(needs);
  expectLanguage({ oneOf: [email, listed] }, '{"a":"plain"}', [`{"a":${quoted}}`]);
});
