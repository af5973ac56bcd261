import { expect, test } from "vitest";
import { judge } from "../../demo/check/verdict.ts";
import { PRESETS } from "../../demo/presets.ts";
import { written } from "./support.ts";

async function faults(kind, source, text, options?) {
  const verdict = await judge(text, (await written(kind, source, options)).compiled);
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
  [`[TOOL_CALLS]get_weather[CALL_ID]a1[ARGS]${json(args)}`, ""],
  [`<|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>${json(args)}`, ""],
  [`<|im_start|>assistant\n<tool_call>\n${json(good)}\n</tool_call><|im_end|>`, ""],
  [`Not set_timer(minutes=5) or nap(), but ${json(good)}`, ""],
  [`get_weather(${json(args)})\nset_timer(minutes=500)`, /no tool call/],
  [`get_weather(${json(args)}); nap()`, /no tool named "nap"/],
  [`nap(1, ${json(good)})`, /no tool call/],
  [`get_weather(${json(good)})`, /lacks the key "city"/],
  [`<tool_call>${json(good)}</tool_call><tool_call>nap</tool_call>`, /no tool call/],
  [`<think>Perhaps ${json(good)}`, /no call/],
  [`${json(good)}]`, /not JSON/],
  [json([good, { tool: "set_timer", tool_input: {} }]), /no tool call/],
  [json([{ text: "a" }, { functionCall: { name: "get_weather", args } }]), ""],
  [json({ tool_calls: [good, { id: "1" }] }), /no tool call/],
  [json({ name: "nap", arguments: {}, function: good }), /no tool named "nap"/],
  [json({ method: "prompts/get", params: good }), /no tool call/],
  [json({ type: "tool_result", ...good }), /no tool call/],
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
  ['{"format": "date-time"}', '"2031-01-01 10:00:00Z"', /format date-time/],
  ['{"format": "date-time"}', '"2031-01-01T10:00:00+0100"', /format date-time/],
  ['{"format": "date-time"}', '"2031-01-01T10:00:00.0123456789+01:00"', ""],
  ['{"format": "duration"}', '"P1Y2D"', /format duration/],
  ['{"type": "string", "format": "ipvanyaddress"}', '"x"', /format ipvanyaddress/],
  ['{"type": "string", "format": "ipvanyaddress"}', '"::1"', ""],
  ['{"type": "string", "format": "colour"}', '"\\u0061"', ""],
  ['{"const": {"required": true}}', "{}", /must be {"required":true}/],
  ['{"enum": [{"type": "STRING"}]}', '{"type": "string"}', /must be one of/],
  ['{"properties": {"required": false}}', '{"required": 1}', /not allowed/],
  ['{"format": "idn-email"}', '"nobody"', /format/],
  ['{"type": "integer", "format": "int32"}', "2147483648", /format int32/],
  ['{"type": "integer", "format": "int32"}', "-2147483648.0", ""],
  ['{"properties": {"__proto__": {"type": "integer"}}}', '{"__proto__": "x"}', /./],
  ['{"properties": {"__proto__": {"type": "integer"}}}', '{"__proto__": 1}', ""],
])("under %s, the faults of %s are %s", async (schema, text, fault) => {
  expect(await faults("schema", schema, text)).toEqual(expected(fault));
});

const tag = (json_schema) => ({ type: "structural_tag", format: { type: "json_schema", json_schema } });

test.each([
  [tag({ properties: { a: {} }, requried: ["a"] }), "{}", /breaks/],
  [tag({ properties: { a: {} } }), '{"b": 1}', ""],
  [{ guided_regex: "/yes|no/i" }, "/yes", /breaks/],
  [{ guided_regex: "/yes|no/i" }, "YES", ""],
])("under %j, slips are read as meant, and the faults of %s are %s", async (source, text, fault) => {
  expect(await faults("schema", source, text)).toEqual(expected(fault));
});

test.each([tag({ pattern: "^(a)\\1$" }), { guided_regex: "(a)\\1" }])(
  "no text is called valid where %j has a rule that nothing checks",
  async (source) => {
    await expect(faults("schema", source, '"b"', { skipUnsupported: true })).rejects.toThrow(/cannot judge/);
  },
);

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
