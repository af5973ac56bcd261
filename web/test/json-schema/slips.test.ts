/** A schema as people write it does what they meant, or has a finding that says what to write. */

import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import { warningsOf } from "../grammar/support.ts";
import { bytes, draft, errorOf, expectLanguage } from "./support.ts";

const strict = { strict: true };
const flag = {
  type: "object",
  properties: { ok: { $ref: "#/$defs/B" } },
  required: ["ok"],
  $defs: { B: { type: "boolean" } },
};

test.each([
  ["/schema", { name: "reply", strict: true, schema: flag }],
  ["/schema", { type: "json_object", schema: JSON.stringify(flag) }],
  ["/jsonSchema", { _type: undefined, jsonSchema: flag, validate: () => true }],
  ["/json_schema/schema", { type: "json_schema", json_schema: { name: "reply", schema: flag } }],
  [
    "/response_format/json_schema/schema",
    { response_format: { type: "json_schema", json_schema: { schema: flag } } },
  ],
  ["/function/parameters", { type: "function", function: { name: "f", description: "", parameters: flag } }],
  ["/input_schema", { name: "f", input_schema: flag }],
  ["/responseSchema", { responseMimeType: "application/json", responseSchema: flag }],
  ["/format", { format: flag }],
])("the schema at %s is taken out of its wrapper", (path, wrapper) => {
  expectLanguage(wrapper, '{"ok":true}', '{"ok":1} | {} | 1');
  expect(warningsOf({ schema: wrapper })).toEqual([`wrapped-schema ${path}`]);
});

test.each([
  [{ requried: ["a"] }, "required"],
  [{ propertes: {} }, "properties"],
  [{ minimun: 1 }, "minimum"],
  [{ tpye: "string" }, "type"],
  [{ Enum: [1] }, "enum"],
  [{ anyof: [{}] }, "anyOf"],
  [{ ref: "#/a" }, "$ref"],
  [{ additional_properties: false }, "additionalProperties"],
  [{ nulable: true }, "nullable"],
  [{ type: "string", max: 3 }, "maxLength"],
  [{ type: "integer", max: 3 }, "maximum"],
  [{ type: "string", regex: "a" }, "pattern"],
  [{ type: "string", choices: ["a"] }, "enum"],
  [{ type: "array", minLength: 1 }, "minItems"],
  ...["datetime", "Date_Time", "timestamp"].map((format) => [{ format }, "date-time"]),
  [{ format: "url" }, "uri"],
  [{ format: "emial" }, "email"],
])("%j suggests %s", (items, meant) => {
  const path = `/items/${Object.keys(items).at(-1)}`;
  const message = expect.stringContaining(`"${meant}"`);
  const schema = { type: "array", items, a: {} };
  for (const options of [strict, { strict: false }]) {
    expect(check({ schema }, options).findings[0]).toMatchObject({ level: "warning", path, message });
  }
});

test.each([
  [{ properties: { name: {} }, required: ["Name"] }, "ignored-keyword /required"],
  [{ response_format: { type: "json_object" } }, "wrapped-schema /response_format"],
  [{ city: "string" }, "misspelt"],
  [{ city: "Oslo" }, "ignored-keyword"],
  [{ properties: { a: { type: "array", enum: ["x"] } } }, "impossible-part /properties/a"],
  [{ properties: { a: { type: "string", pattern: "^abc", maxLength: 2 } } }, "impossible-part /properties/a"],
  [
    { allOf: [{ additionalProperties: false }, { properties: { a: {} } }] },
    "impossible-part /allOf/1/properties/a",
  ],
  [{ items: { type: "string", enum: [1] } }, "impossible-part /items"],
])("without strict, %j has the warning %s", (schema, warning) =>
  expect(warningsOf({ schema }, { strict: false })).toEqual([warning]),
);

test("a part that another schema rules out is left out, with a warning", () => {
  const schema = { allOf: [{ additionalProperties: false }, { properties: { a: {} } }] };
  expect(check({ schema })).toMatchObject({ ok: true, findings: [{ code: "impossible-part" }] });
});

test.each([
  {},
  { title: "Any", description: "value", $comment: "", examples: [], default: { type: "string" } },
  {
    type: "string",
    id: "a",
    note: "b",
    cost: 3,
    types: 2,
    unique: true,
    options: {},
    _format: "x",
    "x-enum": [],
  },
  {
    type: "object",
    properties: { requried: {}, schema: {} },
    schema: { type: "string" },
    propertyOrdering: [],
  },
  ...["int32", "byte", "binary", "password", "enum", "uuid4", "double"].map((format) => ({ format })),
  { properties: { a: false, b: { not: {} }, c: { $ref: "#/properties/a" } }, items: false },
  { properties: { a: {}, b: {} }, not: { required: ["a"] } },
  { properties: { a: { type: "string" } }, anyOf: [{ properties: { a: { type: "null" } } }, {}] },
])("%j has no warning", (schema) => expect(warningsOf({ schema })).toEqual([]));

test.each([
  [{ type: "object", additionalProperties: { type: "integer" }, minLength: 1 }, '{"a":1}', "{}"],
  [{ type: "string", format: "date", gt: "2020-01-01" }, '"2021-02-03"', '"x"'],
  [{ type: "number", ge: "0.5" }, "0.5", "0.4"],
  [{ type: "array", items: { type: "string" }, choices: ["a", "b"] }, '["a","b"]', '["c"]'],
  [{ title: "Number", type: "integer" }, "1", '"a"'],
  [{ $schema: draft("07"), description: "number", type: "number" }, "1", '"a"'],
])("%j, as pydantic or zod writes it, is enforced", (schema, accepted, rejected) => {
  expectLanguage(schema, accepted, rejected, strict);
});

test("an annotation that names a type is no field", () =>
  expect(warningsOf({ schema: { properties: { a: { type: "number", widget: "number" } } } })).toEqual([]));

test("an inner object whose fields are only described is refused", () => {
  const schema = { properties: { address: { street: "the street" } } };
  expect(check({ schema }).findings).toMatchObject([{ level: "error", path: "/properties/address" }]);
});

test("a misspelt field of a tag is read as the right one, with a warning", () => {
  const structuralTag = { type: "any_text", exclude: ["a"] };
  expect(warningsOf({ structuralTag })).toEqual(["misspelt /exclude"]);
  expect(
    [strict, { strict: false }].map((options) => compile(bytes, { structuralTag }, options).matches("a")),
  ).toEqual([false, true]);
});

test("an impossible XML parameter is refused", () => {
  const json_schema = { type: "object", properties: { a: { type: "array", enum: ["x"] } } };
  expect(check({ structuralTag: { type: "qwen_xml_parameter", json_schema } }).findings).toMatchObject([
    { level: "error", path: "/json_schema/properties/a" },
  ]);
});

test.each([
  { type: "string", enum: ["a"] },
  { const: "a" },
  { anyOf: [{ const: "a" }, { type: "array" }] },
  { oneOf: [{ const: "a" }, { type: "array" }] },
  { allOf: [{ type: "string" }] },
  { $schema: draft("07"), $ref: "#/definitions/A", definitions: { A: { type: "string" } } },
])("nullable adds null to %j", (schema) => {
  expectLanguage({ ...schema, nullable: true }, 'null | "a"', "1");
  expectLanguage({ ...schema, nullable: false }, '"a"', "null");
  expectLanguage({ not: { ...schema, nullable: true }, definitions: schema.definitions }, "1", 'null | "a"');
});

test("an inner object with no properties is free-form, and a root one is closed", () => {
  const empty = { type: "object", properties: {} };
  const outer = (a) => ({ properties: { a } });
  expectLanguage(outer(empty), '{"a":{"b":1}}', '{"a":[]}', strict);
  expectLanguage(outer({ ...empty, additionalProperties: false }), '{"a":{}}', '{"a":{"b":1}}', strict);
  expectLanguage(empty, "{}", '{"b":1}', strict);
  expectLanguage({ function: { parameters: empty } }, "{}", '{"b":1}', strict);
});

test("Gemini's schemas, and the nulls of Python's serialisers", () => {
  const unset = { enum: null, properties: null, required: null, items: null, pattern: null, anyOf: null };
  const items = { ...unset, type: "STRING", required: false };
  expectLanguage({ ...unset, type: "ARRAY", minItems: "1", items }, '["a"]', "[] | [1] | {}");
  expectLanguage(
    { properties: { a: { type: ["Integer", "NULL"] } }, required: null },
    '{} | {"a":null}',
    '{"a":1.5}',
  );
  expectLanguage({ const: null }, "null", "1");
});

test("each parameter may keep its own $defs, and the root's come first", () => {
  const holding = (value) => ({ $defs: { U: { const: value } }, items: { $ref: "#/$defs/U" } });
  const properties = { a: holding(1), b: holding(2) };
  expectLanguage({ properties }, '{"a":[1],"b":[2]}', '{"a":[2]} | {"b":[1]}');
  expectLanguage({ properties, $defs: { U: { const: 3 } } }, '{"a":[3]}', '{"a":[1]}');
  expect(errorOf({ properties: { ...properties, c: { $ref: "#/$defs/U" } } }).code).toBe("dangling-ref");
});

test("a duration has fractions only where its pattern spells them out", () => {
  expectLanguage({ format: "duration", pattern: "^PT\\d(\\.\\d)?S|X" }, '"PT1.5S"', '"X"');
  expectLanguage({ format: "duration", pattern: "^P" }, '"PT1S"', '"PT1.5S"');
});

test("values from another realm", () => {
  const [regex, schema, structuralTag] = runInNewContext(
    '[/a+/i, { enum: [[1], { a: 2 }] }, { type: "or", elements: [{ type: "const_string", value: "x" }] }]',
  );
  expect(compile(bytes, { regex, schema: undefined }).matches("aA")).toBe(true);
  expectLanguage(schema, '[1] | {"a":2}', "[2]");
  expect(compile(bytes, { structuralTag }).matches("x")).toBe(true);
});
