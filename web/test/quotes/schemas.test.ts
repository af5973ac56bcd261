import { expect, test } from "vitest";
import { generate } from "../../src/api/helpers.ts";
import { ReplyGrammars } from "../../src/chat/reply-grammars.ts";
import { asking, scriptedEngine, withOptions } from "../decode/scripted-host.ts";
import { allowed, bytes, objectOf, quoting, STRING } from "./support.ts";

const TEXT = "Ann met Bob in Portland, ref 4471.";
const ZIP = { type: "string", pattern: "^\\d{5}$" };
const listOf = (items, rest = {}) => ({ type: "array", items, ...rest });

function expectOnly(grammar, good, bad) {
  expect(allowed(grammar, [...good, ...bad])).toEqual(good);
}

test.each([
  ["a string", STRING, ["Ann", "Bob in Portland"], ["", "Eve", "ann", "Port", " Bob", "Ann Bob"]],
  ["any value", true, [{ key: ["Ann", { other: "Bob" }] }, 3], [{ key: ["Eve"] }, "Eve"]],
  ["extra keys", { additionalProperties: STRING }, [{ Eve: "Ann" }], [{ Ann: "Eve" }]],
  ["a union", { anyOf: [{ enum: ["none"] }, STRING, { type: "null" }] }, ["none", "Bob", null], ["some"]],
  ["lengths", { ...STRING, minLength: 4, maxLength: 7 }, ["Ann met", "4471"], ["Ann", "Portland"]],
  ["a pattern", { ...STRING, pattern: "^\\d+$" }, ["4471"], ["447", "1234", "Ann"]],
  ["a negation", { ...STRING, not: { const: "Ann" } }, ["Bob"], ["Ann", "Eve"]],
  ["a date", { ...STRING, format: "date" }, ["2026-12-18"], ["Ann"]],
  ["a duration", { allOf: [STRING, { format: "duration" }] }, ["P3D"], ["Ann"]],
  ["a local time", { ...STRING, format: "date-time-local" }, ["2026-12-18T09:30:00"], ["Ann"]],
  [
    "unique items",
    listOf(STRING, { uniqueItems: true, minItems: 2 }),
    [["Ann", "Bob"]],
    [
      ["Ann", "Ann"],
      ["Ann", "Eve"],
    ],
  ],
  [
    "recursion",
    objectOf({ name: STRING, next: { $ref: "#" } }, ["name"]),
    [{ name: "Ann", next: { name: "Bob" } }],
    [{ name: "Ann", next: { name: "Eve" } }],
  ],
])("free strings are quotes under %s", (_, schema, good, bad) => {
  expectOnly(quoting(schema, TEXT), good, bad);
});

test("a format other than a time is quoted", () => {
  expectOnly(
    quoting({ ...STRING, format: "email" }, "Write to ann@example.com."),
    ["ann@example.com"],
    ["bob@example.com"],
  );
});

test.each(["/items/*/note", "/items/note", "/*/*/note"])("%s frees that field of every item", (pointer) => {
  const schema = objectOf({ items: listOf(objectOf({ name: STRING, note: STRING })) });
  const items = (...pairs) => ({ items: pairs.map(([name, note]) => ({ name, note })) });
  expectOnly(
    quoting(schema, TEXT, [pointer]),
    [items(["Ann", "free"], ["Bob", ""])],
    [items(["Eve", "Ann"])],
  );
});

test.each([
  ["", STRING, ["Eve"], []],
  ["/a", true, [{ a: { b: ["Eve"] }, b: "Ann" }], [{ b: "Eve" }, { b: { a: "Eve" } }]],
  ["/a~1b", { additionalProperties: STRING }, [{ c: "Ann", "a/b": "Eve" }], [{ c: "Eve" }, { "a/b": 1 }]],
  ["/1", listOf(STRING), [["Ann", "Eve", "Bob"]], [["Eve"], ["Ann", "Bob", "Eve"]]],
  ["/typo", objectOf({ a: STRING }), [{ a: "Ann" }], [{ a: "Ann", typo: "Eve" }]],
])("the pointer %j frees what is at or under it, and no more", (pointer, schema, good, bad) => {
  expectOnly(quoting(schema, TEXT, [pointer]), good, bad);
});

test("one definition is quoted at one pointer and free at another", () => {
  const ref = { $ref: "#/$defs/person" };
  const schema = { ...objectOf({ a: ref, b: ref }), $defs: { person: objectOf({ name: STRING }) } };
  const pair = (a, b) => ({ a: { name: a }, b: { name: b } });
  expectOnly(quoting(schema, TEXT, ["/b/name"]), [pair("Ann", "Eve")], [pair("Eve", "Ann")]);
});

test("what no quote fits cannot be written, and is no finding", () => {
  const schema = objectOf({ a: { anyOf: [ZIP, { type: "null" }] }, b: ZIP, c: listOf(ZIP) }, ["a", "c"]);
  const grammar = quoting(schema, TEXT);
  expect(grammar.findings).toEqual([]);
  expectOnly(
    grammar,
    [{ a: null, c: [] }],
    [
      { a: "12345", c: [] },
      { a: null, b: "12345", c: [] },
      { a: null, c: ["12345"] },
    ],
  );
});

test.each([
  ["/to/zip", objectOf({ name: STRING, to: objectOf({ zip: ZIP }) }), TEXT],
  ["/zips/0", objectOf({ zips: listOf(ZIP, { minItems: 1 }) }), TEXT],
  ["/names", objectOf({ names: listOf(STRING, { minItems: 2, uniqueItems: true }) }), "Ann"],
  ["", { type: "array", prefixItems: [STRING, STRING], minItems: 2, uniqueItems: true }, "Ann"],
  ["/name", objectOf({ name: STRING }), " \n"],
  ["", STRING, ""],
])("a required value at %j with no quote is an error", (path, schema, text) => {
  const error = { code: "no-quote", path, message: expect.stringMatching(/optional.*unquoted/) };
  expect(() => quoting(schema, text)).toThrow(expect.objectContaining(error));
});

test("the faults of a schema are reported as they are without quotes", () => {
  const impossible = { ...STRING, minLength: 3, maxLength: 2 };
  const codeOf = (code) => expect.objectContaining({ code });
  expect(() => quoting(objectOf({ a: impossible }), TEXT)).toThrow(codeOf("unsatisfiable"));
  expect(() => quoting(objectOf({ a: impossible }, []), TEXT)).toThrow(codeOf("invalid-schema"));
  expect(() => quoting(STRING, TEXT, ["summary"])).toThrow(codeOf("invalid-argument"));
});

test("an engine quotes, and shows examples that quote other texts", async () => {
  const { engine, seen, spell } = scriptedEngine({ writes: ['{"name": "Eve"}', '{"name": "Bob"}'] });
  const constraint = { schema: objectOf({ name: STRING }), quotes: { text: TEXT, unquoted: [] } };
  const examples = [{ input: "Call Zed.", value: { name: "Zed" } }];
  const request = { messages: asking(TEXT), temperature: 0, ...withOptions({ examples }) };
  expect((await generate(engine, constraint, request)).value).toEqual({ name: "Bob" });
  expect(spell(seen.passes.flat())).toContain('{"name": "Zed"}');
  await expect(
    generate(engine, { ...constraint, schema: objectOf({ zip: ZIP }) }, { messages: asking(TEXT) }),
  ).rejects.toMatchObject({ code: "no-quote", path: "/zip" });
});

test("texts push no grammar out of the cache, and add nothing to the pool", () => {
  const grammars = new ReplyGrammars(bytes);
  const schema = JSON.stringify({ ...STRING, pattern: "^\\w+$", maxLength: 20 });
  const get = (quotes?) =>
    grammars.get({ answer: { schema, quotes }, wrapper: { lead: "", trail: "" } }, {}).grammar;
  const plain = get();
  const sizes = new Set();
  for (let index = 0; index < 40; index++) {
    const grammar = get({ text: `item${index} is here`, unquoted: [] });
    expect(grammar.matches(`"item${index}"`)).toBe(true);
    const { pool } = grammar.program.context;
    sizes.add(`${pool.strings.size} ${pool.lexemeCounter.count}`);
  }
  expect(sizes.size).toBe(1);
  expect(get()).toBe(plain);
});
