import { expect, test } from "vitest";
import { judge } from "../../demo/check/verdict.ts";
import { PRESETS } from "../../demo/presets.ts";
import { written } from "./support.ts";

async function faults(kind, source, text) {
  const verdict = await judge(text, (await written(kind, source)).compiled);
  return verdict.faults.map(({ field = "", message }) => `${field} ${message}`.trim()).join("\n");
}

const expected = (fault) => (fault ? expect.stringMatching(fault) : "");
const json = JSON.stringify;
const args = { city: "Oslo", unit: "celsius" };
const [good, bad] = [
  { name: "get_weather", arguments: args },
  { name: "set_timer", arguments: { minutes: 91 } },
];
const openAi = (call) => ({ type: "function", function: { ...call, arguments: json(call.arguments) } });
const message = (...calls) => ({
  role: "assistant",
  content: "No set_timer.",
  tool_calls: calls.map(openAi),
});

test.each([
  [`get_weather(${json(args)})`, ""],
  [`get_weather_v2(${json(args)})`, /no tool named "get_weather_v2"/],
  [`get_weather(${json(args)}`, /no tool call/],
  [`<think>Perhaps {x}</think>${json(good)}`, ""],
  [`my.get_weather(${json(args)})`, /no tool named "my.get_weather"/],
  [`get_weather_v2(${json(good)})`, /no tool named "get_weather_v2"/],
  [`<function=get_weather>${json(args)}</function>`, ""],
  [`<function=get_weather2>${json(args)}</function>`, /no tool named "get_weather2"/],
  [`<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>${json(args)}<|call|>`, ""],
  [`<｜tool▁call▁begin｜>function<｜tool▁sep｜>get_weather\n\`\`\`json\n${json(args)}\n\`\`\``, ""],
  [`[TOOL_CALLS][${json(good)}]`, ""],
  [`<|python_tag|>${json({ name: "get_weather", parameters: args })}`, ""],
  [`I will not use set_timer. <tool_call>${json(good)}</tool_call>`, ""],
  [`I could call get_weather, but: ${json(bad)}`, /at most 90/],
  [`Do not call get_weather for ${json(args)}`, /no tool call/],
  ["I would call get_weather.", /first breaks/],
  [json({ functionCall: { name: "get_weather", args } }), ""],
  [
    json({ candidates: [{ content: { parts: [{ text: "a" }, { functionCall: { name: "nap" } }] } }] }),
    /"nap"/,
  ],
  [
    json({
      role: "assistant",
      content: [
        { type: "text", text: "a" },
        { type: "tool_use", name: "get_weather", input: args },
      ],
    }),
    "",
  ],
  [json({ jsonrpc: "2.0", method: "tools/call", params: good }), ""],
  [json({ choices: [{ message: message(good) }] }), ""],
  [json(message(good, good)), ""],
  [json(message(good, bad)), /at most 90/],
  [json({ tool_calls: [openAi(good), { type: "function", function: { arguments: "{}" } }] }), /no tool call/],
  [json({ role: "assistant", name: "get_weather", content: "Hello" }), /no tool call/],
  [json({ name: "get_weather", ...args }), /no tool call/],
  [json({ name: "get_weather", description: "d", parameters: args }), /no tool call/],
  [json({ name: "get_weather", arguments: '{"city": ' }), /no JSON object/],
  [`<tool_call>\n${json(good)}\n</tool_call>\n<tool_call>\n${json(bad)}\n</tool_call>`, /at most 90/],
  [`<tool_call>\n${json(good)}\n</tool_call>\n<tool_call>\n{"name": "set`, /line 5/],
  [`${json(good)}}`, /not JSON, from line 1, column 68/],
  ['<tool_call>\n{"name": "set_timer",\n "arguments": {minutes: 5}}', /not JSON, from line 3, column 16/],
])("the faults of the call %s are %s", async (text, fault) => {
  expect(await faults("tools", PRESETS.tools[0].source, text)).toEqual(expected(fault));
});

test.each([
  ['{"type": ["string", "null"]}', "1e999", /is 1e999, but must be of type string or null/],
  ['{"maximum": 100}', "1e999", /is 1e999, but must be at most 100/],
  ['{"type": "number"}', "1e999", ""],
  [
    '{"maximum": 9007199254740992}',
    "9007199254740993",
    /is 9007199254740993, but must be at most 9007199254740992/,
  ],
  ['{"const": 9007199254740993}', "9007199254740992", /must be 9007199254740993/],
  ['{"exclusiveMinimum": 9007199254740992}', "9007199254740993", ""],
  ['{"multipleOf": 2}', "9007199254740993", /multiple of 2/],
  ['{"multipleOf": 2}', "1e999999999", ""],
  ['{"multipleOf": 0.01}', "0.0100000000001", /multiple of 0.01/],
  ['{"type": "integer"}', "1.0000000000000000001", /integer/],
  ['{"type": "integer", "enum": [100]}', "1.0e2", ""],
  ['{"minimum": 0}', "-1e-999", /at least 0/],
  ['{"uniqueItems": true, "minItems": 2}', "[9007199254740992, 9007199254740993]", ""],
  ['{"uniqueItems": true, "maxItems": 7}', "[10, 1e1]", /^must not have duplicate[^\n]*$/],
  ['{"format": "idn-email"}', '"nobody"', /format/],
])("under %s, the faults of %s are %s", async (schema, text, fault) => {
  expect(await faults("schema", schema, text)).toEqual(expected(fault));
});

test("a number that would be rounded is not offered in that spelling", async () => {
  const { compiled } = await written("schema", { type: "number" });
  expect((await judge("1e999", compiled)).obstacle).toEqual(
    expect.not.objectContaining({ fix: expect.anything() }),
  );
});

test("a tool's long numbers keep their digits", async () => {
  const tool = '{"name": "f", "inputSchema": {"properties": {"id": {"const": 9007199254740993}}}}';
  expect(await faults("tools", tool, 'f({"id": 9007199254740993})')).toBe("");
  expect(await faults("tools", tool, 'f({"id": 9007199254740992})')).toMatch(/must be 9007199254740993/);
});

const grammar = { syntax: "lark", definition: 'start: "ls " /\\w+/' };
const SHELL = { type: "custom", custom: { name: "sh", format: { type: "grammar", grammar } } };
const FLAT = {
  type: "custom",
  name: "sh",
  format: { type: "grammar", syntax: "regex", definition: "ls \\w+" },
};

test.each([
  [{ type: "custom", custom: { name: "sh", input: "ls a" } }, ""],
  [
    { tool_calls: [{ type: "custom", custom: { name: "sh", input: "rm a" } }] },
    /input first breaks .* column 1/,
  ],
  [{ type: "custom_tool_call", name: "sh", input: "ls " }, /input ends too soon/],
  [{ name: "sh", arguments: { input: "ls a" } }, ""],
  [{ name: "sh", arguments: { input: "ls a b" } }, /column 5/],
  [{ name: "sh", arguments: {} }, /lacks the key "input"/],
])("the faults of the custom call %j are %s", async (call, fault) => {
  for (const tool of [SHELL, FLAT]) expect(await faults("tools", tool, json(call))).toEqual(expected(fault));
});

const orNull = (schema) => ({ anyOf: [schema, { type: "null" }] });
const keyed = (key, schema = {}) => ({ type: "object", properties: { [key]: schema }, required: [key] });

test.each([
  [orNull({ type: "integer" }), '"1"', 'is "1", but must be of type integer or of type null.'],
  [orNull({ type: "string", enum: ["a", "b"] }), "5", 'is 5, but must be one of "a", "b" or of type null.'],
  [
    orNull(keyed("a", orNull({ type: "integer" }))),
    '{"a": true}',
    "/a is true, but must be of type integer or of type null.",
  ],
  [{ anyOf: [{ const: "a" }, { const: "b" }] }, '"c"', 'is "c", but must be "a" or "b".'],
  [{ anyOf: [keyed("a"), keyed("b")] }, "{}", 'lacks the key "a", or lacks the key "b".'],
  [
    PRESETS.schema[3].source,
    '{"shape": "oval", "side": 1}',
    '/shape is "oval", but must be "circle" or "square".',
  ],
  [
    { $defs: { a: keyed("x") }, ...keyed("p", orNull({ $ref: "#/$defs/a" })) },
    '{"p": {}}',
    '/p lacks the key "x".',
  ],
])("under %j, %s is told what would do", async (schema, text, reason) => {
  expect(await faults("schema", schema, text)).toBe(reason);
});
