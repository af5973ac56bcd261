/** Under `strict`, a slip is enforced as it was meant or refused, however the schema arrives. */

import { describe, expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { parseValue } from "../../src/api/value.ts";
import { schemaAsMeant } from "../../src/chat/as-meant.ts";
import { toPlain } from "../../src/chat/constraint.ts";
import { check } from "../../src/index.ts";
import { builderFor, OWN, objectOf, tool, turnOf } from "../chat/support.ts";
import { draft, errorOf, expectLanguage, grammarOf } from "./support.ts";

const strict = { strict: true };
const text = { type: "string" };
const texts = { type: "array", items: text };
const pet = (kind) => ({ type: "object", properties: { kind: { const: kind }, [kind]: text } });

test.each([
  [{ name: "string" }, '{"name":"a"}', '42 | {} | {"name":42} | {"name":"a","b":1}'],
  [{ name: "String", age: "int" }, '{"name":"","age":1}', '{"name":"","age":1.5} | {"name":""}'],
  [
    { a: { b: "bool" }, c: ["float"] },
    '{"a":{"b":true},"c":[1,2]}',
    '{"a":{},"c":[]} | {"a":{"b":true},"c":[1,""]}',
  ],
  [{ a: [{ b: "date" }], c: "string[]" }, '{"a":[{"b":"2024-01-31"}],"c":[""]}', '{"a":[{"b":"x"}],"c":[]}'],
  [{ title: "string", id: "number" }, '{"title":"","id":1}', '{"title":""} | 1'],
  [{ items: ["string"], min: "number" }, '{"items":[""],"min":1}', '[""] | {"items":[1],"min":1}'],
  [{ cost: "number" }, '{"cost":1}', "1"],
  [{ type: "object", props: { a: text }, required_fields: ["a"] }, '{"a":""}', '{} | {"a":1}'],
  [{ ...text, max_length: "1" }, '"a"', '"ab"'],
  [{ options: ["string"] }, '{"options":["a"]}', '"string"'],
  [{ name: "string", parameters: { a: "int" } }, '{"name":"","parameters":{"a":1}}', '{"a":1}'],
  [{ a: text, type: text }, '{"a":"","type":""}', '{"a":""} | ""'],
  [{ a: text, b: text, required: ["b"] }, '{"b":""}', '{"a":""}'],
  [{ type: "object", a: text }, '{} | {"a":""}', '{"a":1} | {"b":""}'],
  [{ a: "string", b: z.int().optional(), c: z.any() }, '{"a":"","c":1}', '{"a":"","b":"","c":1}'],
  [{ a: { b: z.int() } }, '{"a":{"b":1}}', '{"a":{"b":""}} | 1'],
  [{ properties: { a: "string", b: { c: "number" } } }, '{"a":"","b":{"c":1}}', '{"a":1} | {"b":1}'],
  [{ type: "array", items: "string" }, '["",""]', "[1]"],
  [{ type: "array", items: [text] }, '["",""]', '["",1]'],
  [{ type: ["str", "None"] }, '"" | null', "1"],
  [{ type: "datetime" }, '"2024-01-31T08:00:00Z"', '"soon"'],
  [{ type: "dict", properties: { a: { type: "any" } } }, '{"a":[]}', "[]"],
  [{ properties: { a: text }, requried: ["a"] }, '{"a":""}', "{}"],
  [{ properties: { a: { ...text, required: true }, b: text } }, '{"a":""}', '{"b":""}'],
  [{ propertes: { a: text } }, '{"a":""}', '{"a":1} | {"propertes":{"a":""}}'],
  [{ tpye: "string" }, '""', "1"],
  [{ ...text, max_length: 1 }, '"a"', '"ab"'],
  [{ ...texts, min_length: 1, max: 1 }, '[""]', '[] | ["",""]'],
  [{ ...texts, maxLength: 1 }, '["abc"]', '["",""]'],
  [{ type: "integer", gt: 1, le: 2 }, "2", "1 | 3"],
  [
    '{"type":"integer","max":9007199254740993,"min":9007199254740993}',
    "9007199254740993",
    "9007199254740992",
  ],
  [{ ...text, choices: ["a"] }, '"a"', '"b"'],
  [{ type: "array", items: { ...text, maxItems: 1 } }, '["abc"]', '["",""]'],
  [{ type: "array", items: { properties: { a: text } }, required: ["a"] }, '[{"a":""}]', "[{}]"],
  [{ ...text, format: "datetime" }, '"2024-01-31T08:00:00Z"', '"soon"'],
  [{ ...text, format: "URL" }, '"https://a.b"', '"a b"'],
  [{ ...text, format: "^a$" }, '"a"', '"b"'],
  [{ ...text, format: "byte" }, '"YQ=="', '"YQ" | "a b"'],
  [{ ...text, contentEncoding: "base64" }, '"YQ=="', '"a b"'],
  [{ type: "integer", format: "int32" }, "-2147483648", "2147483648"],
  [{ ...text, pattern: "/^yes$/i" }, '"YES"', '"/yes/i"'],
  [{ properties: { a: text } }, "{}", '42 | "" | null | []'],
  [{ items: text }, "[]", "42"],
  [{ maxLength: 1, nullable: true }, '"a" | null', '42 | "ab"'],
  [{ anyOf: [{ minimum: 1 }, { type: "null" }] }, "1 | null", '"" | 0'],
  [{ type: "object", patternProperties: { "^a": text } }, '{"ab":""}', '{"b":""}'],
  [{ $schema: draft("04"), const: 1 }, "1", "2"],
  [{ $schema: draft("07"), $ref: "#/definitions/T", maxLength: 1, definitions: { T: text } }, '"a"', '"ab"'],
  [
    { oneOf: [pet("cat"), pet("dog")], discriminator: { propertyName: "kind" } },
    '{"kind":"cat"}',
    '{"cat":""}',
  ],
  [
    { ...text, pattern: "^(?!^[-+.]*$)[+-]?0*(?:\\d{0,3}|(?=[\\d.]{1,6}0*$)\\d{0,3}\\.\\d{0,2}0*$)" },
    '"123" | "1.25"',
    '"1234" | "1 apple"',
  ],
])("%j is read as it was meant", (schema, accepted, rejected) => {
  const sent = toPlain({ schema }).schema;
  for (const each of [schema, sent, schemaAsMeant(sent)]) expectLanguage(each, accepted, rejected, strict);
  expect(check({ schema: schemaAsMeant(sent) }).findings.filter(({ code }) => code === "misspelt")).toEqual(
    [],
  );
});

class Joi {
  type = "string";
  validate() {}
}

test.each([
  [{ name: "John" }, "", /no keyword/],
  [{ name: "string", age: "in years" }, "/age", /field/],
  [{ name: "string", description: "a summary" }, "/description", /field/],
  [{ name: "string", type: "string" }, "/name", /field/],
  [{ title: "string", type: "string" }, "/title", /field/],
  [{ properties: { a: text }, b: text, required: ["b"] }, "/b", /field/],
  [{ properties: { email: text, required: ["email"] } }, "/properties/required", /a schema/],
  [{ properties: { name: text }, required: ["Name"] }, "/required", /"name"/],
  [{ oneOf: [{ a: text }, texts] }, "/oneOf/0", /properties/],
  [{ properties: { a: { max: 3 } } }, "/properties/a/max", /maxLength/],
  [{ ...text, length: 3 }, "/length", /maxLength/],
  [{ ...text, maximum: 3 }, "/maximum", /maxLength/],
  [{ type: "integer", max_length: 3 }, "/max_length", /maximum/],
  [{ type: "integer", pattern: "^1" }, "/pattern", /another type/],
  [{ ...texts, format: "email" }, "/format", /another type/],
  [{ type: "array", properties: { a: text } }, "/properties", /another type/],
  [{ type: "object", items: text }, "/items", /another type/],
  [{ properties: { a: { ...texts, enum: ["x"] } } }, "/properties/a", /never be written/],
  [{ ...text, pattern: "/\\d+/" }, "/pattern", /slashes/],
  [{ ...text, pattern: "a\\hb" }, "/pattern", /plain text/],
  [{ ...text, contentMediaType: "application/json" }, "/contentMediaType", /inside a string/],
  [{ a: "int", b: { ...text, pattern: "(" } }, "/b/pattern", /not valid/],
  [{ ...text, regex: "(" }, "/regex", /not valid/],
])("%j is refused at '%s'", (schema, path, message) => {
  expect(errorOf(schema)).toMatchObject({ path, message: expect.stringMatching(message) });
});

test.each([z3.string(), new Joi(), /a/, new Map(), { ...text, _run() {} }])(
  "a part that is no JSON is refused, here and on its way to an engine: %#",
  (a) => {
    const schema = { properties: { a } };
    const refusal = { code: "invalid-schema", path: expect.stringMatching("^/properties/a") };
    expect(errorOf(schema)).toMatchObject(refusal);
    expect(() => toPlain({ schema })).toThrow(expect.objectContaining(refusal));
  },
);

test.each([
  [{ name: "string" }, "42"],
  [{ name: "John" }, "42"],
  [{ properties: { a: text }, requried: ["a"] }, "{} | 42"],
  [{ ...text, max_length: 1, maximum: 1, format: "datetime" }, '"soon"'],
  [{ ...text, format: "uuid4" }, '"a"'],
  [{ ...text, pattern: "/a/i" }, '"/a/i"'],
  [{ items: [text] }, '["",1]'],
  [{ $schema: draft("04"), const: 1 }, "2"],
  [{ oneOf: [pet("cat"), texts], discriminator: { propertyName: "kind" } }, "{}"],
])("without strict, %j keeps to the letter", (schema, accepted) => expectLanguage(schema, accepted, []));

test.each([
  [{ ...text, name: "email", widget: "date", javaType: "String", example: "string", cost: "low" }, '"a"'],
  [{ ...text, options: [{ label: "A" }], "x-max": 0, readonly: true, additionalProperties: false }, '"a"'],
  [{ type: "object", name: "list", ui: { widget: "date" }, javaType: "string" }, '{"a":1}'],
  [{ type: "array", items: { title: "String", label: "Date" } }, "[1]"],
  [{ type: "integer", minLength: 1, format: "timestamp" }, "1"],
  [{ ...texts, properties: {}, required: ["0"] }, '[""]'],
  [{ ...text, const: "string", default: "string" }, '"string"'],
  [{ $ref: "#/Name", Name: text }, '""'],
  [{ type: ["object", "null"], allOf: [{ properties: { a: text } }] }, "null"],
  [{ anyOf: [{ minLength: 1 }, {}] }, "1"],
  [{ if: { type: "string" }, then: { minLength: 1 } }, "1"],
  [{ type: "array", items: { enum: [] } }, "[]"],
  [{ type: "array", items: [text], additionalItems: true }, '["",1]'],
  [{ dependencies: { a: ["date"] } }, '{"a":1,"date":1}'],
  ...["rate", "data", "ulid", "phone", "dates"].map((format) => [{ ...text, format }, '"a"']),
  [z.base64url(), '"YQ"'],
])("%j holds no slip", (schema, valid) => {
  const grammar = grammarOf(schema);
  expect([grammar.matches(valid), grammar.findings]).toEqual([true, []]);
});

test("a reference names what was written, even where that is read as a field", () => {
  const schema = { properties: { a: { $ref: "#/properties/b/T" }, b: { T: text } } };
  expectLanguage(schema, '{"a":""}', '{"a":1}', strict);
});

test("shorthand keeps the order of numeric keys, and a schema that holds itself is still read", () => {
  expectLanguage('{"b":"int","1":"int"}', '{"b":1,"1":1}', '{"1":1,"b":1}', strict);
  const list = { type: "array", max: 1 };
  expectLanguage(Object.assign(list, { items: list }), "[[]]", "[[],[]]", strict);
});

test("zod's refinements run inside shorthand", async () => {
  const schema = { a: "string", b: [{ c: z.int().refine((n) => n > 0) }] };
  await expect(parseValue(schema, '{"a":"","b":[{"c":0}]}')).rejects.toMatchObject({ path: "/b/0/c" });
  const either = { anyOf: [{ a: "int", b: z.string().toUpperCase() }, "null"] };
  expect(await parseValue(either, '{"a":1,"b":"x"}')).toEqual({ a: 1, b: "X" });
});

describe("an engine", () => {
  const builder = builderFor(OWN["action-lines"]);
  const schema = { name: { type: "str", max_length: 2 }, tags: ["string"] };
  const meant = objectOf({ name: { type: "string", maxLength: 2 }, tags: texts });
  const compact = (prompt) => prompt.replace(/\s/g, "");

  test.each([
    { constraint: { schema } },
    { response_format: { type: "json_schema", json_schema: { schema } } },
  ])("shows and enforces one schema: %#", async (request) => {
    const { text: prompt, grammar } = await turnOf(builder, request, { instructions: true });
    expect(compact(prompt)).toContain(JSON.stringify(meant));
    expect(["ab", "abc"].map((name) => grammar.matches(`{"name": "${name}", "tags": []}`))).toEqual([
      true,
      false,
    ]);
    const literal = await turnOf(builder, request, { instructions: true, strict: false });
    expect(compact(literal.text)).toContain(JSON.stringify(schema));
  });

  test.each(Object.keys(OWN))("does so for a tool: %s", async (family) => {
    const own = builderFor(OWN[family]);
    const [short, long] = await Promise.all(
      [schema, meant].map((parameters) =>
        turnOf(own, { tools: [tool("f", parameters)], tool_choice: "required" }),
      ),
    );
    expect(short.text).toBe(long.text);
    for (const name of ["ab", "abc"]) {
      const call =
        short.opening + (await own.writeCalls([{ name: "f", arguments: `{"name": "${name}", "tags": []}` }]));
      expect(short.grammar.matches(call)).toBe(name === "ab");
    }
  });

  test("shows a pasted regex without its slashes", async () => {
    const turn = await turnOf(builder, { constraint: { regex: "/yes|no/i" } }, { instructions: true });
    expect([turn.text.includes(": (?i)yes|no"), turn.grammar.matches("Yes")]).toEqual([true, true]);
  });
});
