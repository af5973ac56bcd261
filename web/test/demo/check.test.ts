import { expect, test } from "vitest";
import { judge } from "../../demo/check/verdict.ts";
import { PRESETS } from "../../demo/presets.ts";
import { LoadedBundle } from "../../src/bundle/payload.ts";
import { realBundle } from "../support/bundles.ts";
import { smol, written } from "./support.ts";

const ORDER = {
  type: "object",
  properties: {
    item: { enum: ["café", "tea"] },
    qty: { type: "integer", maximum: 99 },
    due: { type: "string", format: "date-time" },
    note: { type: "string", pattern: "^(a+)+$|é" },
  },
  required: ["item", "qty"],
};

async function verdict(kind, source, text, options?, bundle?) {
  return judge(text, (await written(kind, source, options, bundle)).compiled);
}

const said = ({ field, message, rule }) => `${field} ${message} ${rule}`;

test("a text as the model writes it gets two yeses", async () => {
  expect(await verdict("schema", ORDER, '{"item": "tea", "qty": 1}')).toMatchObject({
    faults: [],
    writable: true,
  });
});

test("a text is judged by what a slip was meant to say", async () => {
  const { faults } = await verdict("schema", { name: "str", tags: ["int"] }, '{"name": "a", "tags": ["b"]}');
  expect(faults.map(({ field }) => field)).toEqual(["/tags/0"]);
  expect(await verdict("schema", { name: "str" }, '{"name": "a"}')).toMatchObject({
    faults: [],
    writable: true,
  });
});

test.each([
  ['{\n  "item": "tea",\n  "qty": 1\n}\n', { whitespace: "flexible" }],
  ['{"qty": 1, "item": "tea"}', { keyOrder: "any" }],
  ['{"item": "tea", "qty": 1, "gift": true}', { strict: false }],
  [String.raw`{"item": "tea", "qty": 1, "note": "\u00e9"}`, { escapes: "any" }],
  ['{"qty":1,"item":"tea"}', { whitespace: "flexible", keyOrder: "any" }],
  [String.raw`{"item": "caf\u00e9", "qty": 1}`, { text: '{"item": "café", "qty": 1}' }],
  ['{"item": "tea", "qty": 1.0}', { text: '{"item": "tea", "qty": 1}' }],
])("%s is valid, and %j lets the model write it", async (text, change) => {
  const { faults, writable, obstacle } = await verdict("schema", ORDER, text);
  expect([faults, writable, obstacle.fix.change]).toEqual([[], false, change]);
  expect((await verdict("schema", ORDER, change.text ?? text, change)).writable).toBe(true);
});

test.each([
  [ORDER, `{${" ".repeat(50)}"item": "tea", "qty": 1}`, /40 characters/],
  [{ format: "email" }, '"a@b.c"', undefined],
  [{ format: "time" }, '"23:59:60Z"', /leap second/],
])("under %j, %s is valid", async (schema, text, cause) => {
  const { faults, obstacle } = await verdict("schema", schema, text);
  expect(faults).toEqual([]);
  if (cause) expect(obstacle.message).toMatch(cause);
});

test.each([
  ['{\n "qty": 150, "item": "tea"}', "/qty is 150, but must be at most 99. maximum", '"qty": 150'],
  ['{"item": "milk", "qty": 1}', '/item is "milk", but must be one of "café", "tea". enum', '"item": "milk"'],
  ['{"item": "tea"}', ' lacks the key "qty". required', '{"item": "tea"}'],
  ['{"item": "tea", "qty": "1"}', '/qty is "1", but must be of type integer. type', '"qty": "1"'],
  [
    '{"item": "tea", "qty": 1, "due": "2031-03-14T10:00:00"}',
    "but has no offset",
    '"due": "2031-03-14T10:00:00"',
  ],
  [
    `{"item": "tea", "qty": 1, "note": "${"a".repeat(50)}!"}`,
    "must match pattern",
    `"note": "${"a".repeat(50)}!"`,
  ],
  ['{"item": tea}', "not JSON, from line 1, column 10", "tea"],
  ['{"item": "tea", ', "ends too soon", ""],
])("%s breaks one rule", async (text, message, marked) => {
  const { faults, writable } = await verdict("schema", ORDER, text);
  expect([faults.map(said), writable]).toEqual([[expect.stringContaining(message)], false]);
  expect(text.slice(faults[0].span.from, faults[0].span.to)).toBe(marked);
});

test.each([
  [PRESETS.schema[3].source, '{"shape": "circle", "side": 1.5}', [' lacks the key "radius". required']],
  [
    PRESETS.schema[3].source,
    '{"shape": "square", "side": 0}',
    ["/side is 0, but must be at least 0.5. minimum"],
  ],
  [{ anyOf: [{ type: "null" }, { type: "string", maxLength: 1 }] }, '"ab"', [/maxLength$/]],
  [
    { anyOf: [{ type: "null" }, { type: "string" }] },
    "1",
    [/is 1, but must be of type null or of type string/],
  ],
  [{ oneOf: [{ minimum: 1 }, { maximum: 5 }] }, "3", [/more than one/]],
  [
    {
      type: "OBJECT",
      properties: { a: { nullable: true, enum: [1] }, b: { type: "INTEGER", required: false } },
    },
    '{"a": null, "b": 1.5}',
    [/^\/b is 1.5, but must be of type integer/],
  ],
  [{ contains: { const: 1 } }, "[2, 3]", [/contains$/]],
  [{ properties: {}, additionalProperties: false }, '{"a/b": 1}', [/^\/a~1b is a key/]],
  [
    { $schema: "http://json-schema.org/draft-04/schema#", maximum: 1, exclusiveMaximum: true },
    "1",
    [/less than 1/],
  ],
  [{ $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "null" }] }, "[1]", [/^\/0 is 1/]],
  [{ $id: "https://example.org/s", items: { $ref: "#" }, type: "array" }, "[[1]]", [/^\/0\/0 is 1/]],
  [{ items: { multipleOf: 0.01, maximum: 1 } }, "[0.07, 2, 3]", [/^\/1 /, /^\/2 /]],
  [{ properties: { a: { type: "string", nullable: true, enum: ["x"] } } }, '{"a": null}', []],
])("under %j, %s has the faults %s", async (schema, text, expected) => {
  const { faults } = await verdict("schema", schema, text);
  expect(faults.map(said)).toEqual(expected.map((each) => (each.test ? expect.stringMatching(each) : each)));
});

test("a skipped keyword still decides what is valid", async () => {
  const { faults, writable } = await verdict("schema", { pattern: "^(.)\\1$" }, '"ab"', {
    skipUnsupported: true,
  });
  expect([faults[0].rule, writable]).toEqual(["pattern", true]);
});

test.each([
  ["schema", ORDER, '```json\n{"item": "tea", "qty": 1}\n```', '{"item": "tea", "qty": 1}'],
  ["regex", "[0-9]+", "12\n", "12"],
])("under %s, what copying brought along can be removed", async (kind, source, text, bare) => {
  expect((await verdict(kind, source, text)).fix.change).toEqual({ text: bare });
});

test("a valid text that the vocabulary cannot spell says so", async () => {
  const { faults, obstacle } = await verdict("regex", ".+", "a😀", {}, await realBundle("t5"));
  expect([faults, obstacle.message]).toEqual([[], expect.stringContaining('no tokens that spell "😀"')]);
});

const TOOLS = PRESETS.tools[0].source;
const withTemplate = (chat_template) =>
  new LoadedBundle({ ...smol.manifest, chat_template }, smol.trie, smol.controlTokens);
const CALL = { name: "set_timer", arguments: { minutes: 5 } };

test.each([
  JSON.stringify(CALL),
  JSON.stringify({ id: "1", type: "function", function: { ...CALL, arguments: '{"minutes": 5}' } }),
  `[TOOL_CALLS]set_timer[ARGS]{"minutes": 5}`,
])("the call %s is valid, and is shown in the model's wrapper", async (text) => {
  const bundle = withTemplate(null); // so its family's format serves
  const { faults, writable, wrapped } = await verdict("tools", TOOLS, text, {}, bundle);
  expect([faults, writable]).toEqual([[], false]);
  expect(wrapped).toMatch(/^<tool_call>.*set_timer.*<\/tool_call>$/s);
  expect((await verdict("tools", TOOLS, wrapped, {}, bundle)).writable).toBe(true);
});

test.each([
  [
    '{"name": "nap", "arguments": {}}',
    /no tool named "nap". The tools are get_weather, set_timer/,
    '"name": "nap"',
  ],
  [
    '<tool_call>\n{"name": "set_timer", "arguments": {"minutes": 91}}\n</tool_call>',
    /at most 90/,
    '"minutes": 91',
  ],
])("the call %s is invalid", async (text, message, marked) => {
  const [fault] = (await verdict("tools", TOOLS, text)).faults;
  expect(fault.message).toMatch(message);
  expect(text.slice(fault.span.from, fault.span.to)).toBe(marked);
});

test.each(
  Object.entries(PRESETS).flatMap(([kind, presets]) => presets.map((preset) => ({ kind, ...preset }))),
)("the sample of $name has one fault, past its start", async ({ kind, source, text }) => {
  const { faults } = await verdict(kind, source, text);
  expect(faults).toHaveLength(1);
  expect(faults[0].span.to).toBeGreaterThan(1);
});

const TAGGED_CALLS = `{{ tools | tojson if tools }}{% for m in messages %}{{ m.content }}
{%- for c in m.tool_calls or [] %}<function={{ c.function.name }}>
{% for k, v in c.function.arguments.items() %}<parameter={{ k }}>
{{ v if v is string else v | tojson }}
</parameter>
{% endfor %}</function>{% endfor %}<|im_end|>{% endfor %}`;

test("a call in a syntax other than JSON is judged by its arguments", async () => {
  const bundle = withTemplate({ templates: { default: TAGGED_CALLS }, special_tokens: {} });
  const { wrapped } = await verdict("tools", TOOLS, JSON.stringify(CALL), {}, bundle);
  expect(wrapped).toContain("<parameter=minutes>");
  expect(await verdict("tools", TOOLS, wrapped, {}, bundle)).toMatchObject({ faults: [], writable: true });
  const { faults } = await verdict("tools", TOOLS, wrapped.replace("5", "91"), {}, bundle);
  expect(faults.map(said)).toEqual(["/minutes is 91, but must be at most 90. maximum"]);
});
