import { expect, test } from "vitest";
import { checkedTools } from "../../demo/constraint/tools.ts";
import { written } from "./support.ts";

const schema = { type: "object", properties: { n: { type: "integer", maximum: 3 } }, required: ["n"] };
const named = { name: "count", strict: true, schema };
const messages = [{ role: "user", content: "How many?" }];
const tool = { type: "function", function: { name: "f", parameters: schema } };
const responseFormat = { type: "json_schema", json_schema: named };

test.each([
  schema,
  `\ufeff${JSON.stringify(schema)}\r\n`,
  JSON.stringify(JSON.stringify(schema)),
  named,
  { jsonSchema: schema },
  responseFormat,
  { type: "json_schema", ...named },
  { type: "json_schema", json_schema: schema },
  { type: "json_object", schema: JSON.stringify(schema) },
  { response_format: responseFormat },
  { model: "m", messages, tools: [tool], response_format: responseFormat },
  { model: "m", input: "x", text: { format: { type: "json_schema", ...named } } },
  { model: "m", messages, format: schema },
  { contents: [], generationConfig: { responseSchema: schema } },
  { contents: [], generation_config: { response_mime_type: "application/json", response_schema: schema } },
  { guided_json: schema },
  { model: "m", prompt: "p", guided_json: JSON.stringify(schema) },
  { messages, response_format: { type: "json_object" }, extra_body: { guided_json: schema } },
  { messages, structured_outputs: { json: schema } },
  { messages, output_format: { type: "json_schema", schema } },
  { messages, a_later_api: { shape: schema } },
  { inputs: "x", parameters: { grammar: { type: "json", value: schema } } },
  { custom_id: "1", body: { messages, response_format: responseFormat } },
])("a schema is found in %j", async (source) => {
  const { grammar } = (await written("schema", source)).compiled;
  expect(['{"n": 3}', '{"n": 4}', "{}"].map((text) => grammar.matches(text))).toEqual([true, false, false]);
});

test.each([
  [[tool]],
  [tool],
  [tool.function],
  [{ tools: [tool] }],
  [{ model: "m", messages, tools: [tool] }],
  [{ functions: [tool.function] }],
  [[{ type: "function", ...tool.function }]],
  [[{ name: "f", input_schema: schema }]],
  [{ tools: [{ name: "f", inputSchema: schema }] }],
  [{ tools: [{ functionDeclarations: [tool.function] }] }],
  [[{ functionDeclarations: [tool.function] }]],
  [
    {
      jsonrpc: "2.0",
      id: 1,
      result: { tools: [{ name: "f", title: "F", inputSchema: schema, outputSchema: {} }] },
    },
  ],
])("tools are found in %j, under either tab", async (source) => {
  for (const kind of ["tools", "schema"]) {
    const tools = checkedTools((await written(kind, source)).compiled.demand.tools);
    expect(tools).toMatchObject([{ name: "f", parameters: JSON.stringify(schema) }]);
  }
});

test("every group of Gemini's functions counts", async () => {
  const groups = ["f", "g"].map((name) => ({ function_declarations: [{ name }] }));
  const { tools } = (await written("tools", { tools: groups })).compiled.demand;
  expect(tools.map((each) => each.name)).toEqual(["f", "g"]);
});

test("a schema with a wrapper's keys among its own is left whole", async () => {
  const source = { type: "object", properties: { schema: { const: 1 }, tools: { const: 2 } }, schema: {} };
  expect((await written("schema", source)).compiled.grammar.matches('{"schema": 1, "tools": 2}')).toBe(true);
});

test("a wrapped schema keeps its digits and its order", async () => {
  const source = '{"schema": {"properties": {"b": {"const": 12345678901234567891}, "1": {"const": 0}}}}';
  const { grammar } = (await written("schema", source)).compiled;
  expect(grammar.matches('{"b": 12345678901234567891, "1": 0}')).toBe(true);
});

test.each([
  ["schema", { type: "json_object" }, '{"a": 1}', "1"],
  ["schema", { type: "grammar", grammar: 'root ::= "a"' }, "a", "b"],
  ["ebnf", { response_format: { type: "grammar", grammar: 'root ::= "a"' } }, "a", "b"],
  ["tools", { type: "structural_tag", structural_tag: { type: "const_string", value: "a" } }, "a", "b"],
  ["schema", { messages, guided_choice: ["a.", "b"] }, "a.", "ab"],
  ["regex", { messages, guided_regex: "a+" }, "aa", "b"],
  ["schema", { messages, format: "json" }, "{}", "a"],
  ["schema", { address: { type: "string" }, regex: "string" }, '{"address": "a", "regex": "b"}', '"a"'],
  ["schema", { schema: { address: { type: "string" } } }, '{"address": "a"}', '"a"'],
  ["schema", { guided_json: { minLength: 2 } }, '"ab"', '"a"'],
  [
    "tools",
    { type: "tag", begin: "<", content: { type: "json_schema", json_schema: schema }, end: ">" },
    '<{"n": 1}>',
    '{"n": 1}',
  ],
  ["lark", 'start: "a"~2', "aa", "a"],
  ["lark", { response_format: { type: "grammar", syntax: "lark", grammar: 'start: "a"' } }, "a", "b"],
  ["lark", { type: "grammar", grammar: { syntax: "lark", definition: 'start: "a"' } }, "a", "b"],
  ["schema", { messages, guided_grammar: 'start: "a"' }, "a", "b"],
  ["tools", schema, '{"n": 1}', "{}"],
  ["regex", "/^a.b$/gis\n", "A\nb", "/a.b/"],
  ["regex", String.raw`/[/]\//`, "//", "/"],
  ["regex", "\ufeff[ab]+\r\n", "ab", "ab\n"],
  ["regex", "a ", "a ", "a"],
  ["regex", "/usr/bin", "/usr/bin", "usr"],
  ["regex", "/a/b/", "/a/b/", "a/b"],
  ["regex", String.raw`\/a/`, "/a/", "a"],
])("under %s, %j admits %j and not %j", async (kind, source, good, bad) => {
  const { grammar } = (await written(kind, source)).compiled;
  expect([grammar.matches(good), grammar.matches(bad)]).toEqual([true, false]);
});

test.each([
  "{ type: 'object', properties: { n: { type: 'integer', maximum: 3, }, }, required: ['n'] } // a count",
  `export const schema: Schema = ${JSON.stringify(schema)} as const;`,
  `\`\`\`json\n${JSON.stringify(schema)}\n\`\`\``,
  `"response_format": ${JSON.stringify(responseFormat)},`,
  `response_format={"type": "json_schema", "json_schema": {"strict": True, "schema": ${JSON.stringify(schema)}}}`,
])("%s is offered as JSON", async (source) => {
  const { findings } = await written("schema", source);
  const { grammar } = (await written("schema", findings[0].fix.change.source)).compiled;
  expect([grammar.matches('{"n": 3}'), grammar.matches('{"n": 4}')]).toEqual([true, false]);
});

test.each([
  ["schema", "z.object({ a: z.string() })", /z\.toJSONSchema/],
  ["schema", 'root ::= "a"', /under EBNF/],
  ["schema", 'start: "a"', /under Lark/],
  ["ebnf", 'start: "a"', /under Lark/],
  ["lark", 'root ::= "a"', /under EBNF/],
  ["lark", schema, /under JSON Schema/],
  ["tools", "/a+/i", /under Regex/],
  ["ebnf", schema, /under JSON Schema/],
  ["schema", { model: "m", messages }, /constrains nothing/],
  ["schema", { response_format: { type: "text" } }, /constrains nothing/],
  ["tools", { tools: [] }, /no tools|constrains nothing/],
  ["schema", { contents: [], generation_config: { temperature: 0 } }, /constrains nothing/],
  ["schema", { guided_json: schema, guided_regex: "a" }, /two constraints/],
  ["tools", [], /no tools/],
  ["schema", " \n", /empty/],
])("under %s, %j says what to change", async (kind, source, advice) => {
  expect(await written(kind, source)).toMatchObject({
    compiled: null,
    findings: [{ level: "error", message: expect.stringMatching(advice) }],
  });
});

test("a request's message is offered as the prompt", async () => {
  const { findings } = await written("schema", { messages, response_format: responseFormat });
  expect(findings[0]).toMatchObject({
    level: "note",
    message: "Using the schema at /response_format/json_schema/schema.",
    fix: { change: { prompt: "How many?" } },
  });
});

const bad = { properties: { n: { minimum: "one" } } };
const tag = (format) => ({ type: "structural_tag", format });

test.each([
  ["schema", '{"properties": {"a/b": {"minLength": "two"}}}', '"minLength": "two"'],
  ["schema", '{"anyOf": [true, {"$ref": "#/absent"}]}', '"$ref": "#/absent"'],
  ["schema", '{"type": "string",\n oops}', "oops"],
  ["schema", { response_format: { json_schema: { schema: bad } } }, '"minimum": "one"'],
  ["schema", { pattern: String.raw`\d"(a)\1` }, String.raw`\\1`],
  ["regex", String.raw`(a+)b\1`, String.raw`\1`],
  ["regex", "ab)c", ")"],
  ["regex", "\n/ab)c/i", ")"],
  ["ebnf", 'root ::= "a"\n  | absent', "absent"],
  ["lark", 'start: "a"\n  | absent', "absent"],
  ["tools", [tool, { name: "g", input_schema: bad }], '"minimum": "one"'],
  ["tools", { type: "function", function: { name: "g", parameters: bad } }, '"minimum": "one"'],
  [
    "tools",
    [{ type: "custom", name: "f", format: { type: "grammar", syntax: "lark", definition: "start: absent" } }],
    "absent",
  ],
  ["tools", { tools: [tool, tool] }, '"name": "f"'],
  ["tools", tag({ type: "absent" }), '"type": "absent"'],
  ["tools", tag({ type: "grammar", grammar: 'root ::= "é\\n"\n | absent' }), "absent"],
  ["schema", { type: "grammar", grammar: 'root ::= "a"\n | absent' }, "absent"],
])("under %s, the error in %j is marked at %s", async (kind, source, marked) => {
  const text = typeof source === "string" ? source : JSON.stringify(source, null, 1);
  const { span } = (await written(kind, text)).findings.find(({ level }) => level === "error");
  expect(text.slice(span.from, span.to)).toBe(marked);
});

test("an option that a tab does not show does not affect it", async () => {
  expect((await written("regex", String.raw`(a)\1`, { skipUnsupported: true })).compiled).toBeNull();
});

test("a pattern's error shows the pattern as it was typed", async () => {
  expect((await written("regex", String.raw`\d(`)).findings[0].message).not.toContain("\\\\");
});

test("advice names the page's own controls", async () => {
  const { findings } = await written("schema", { type: "object", properties: { a: {} }, minProperties: 2 });
  expect(findings[0].message).toContain("turn off Strict");
});

test("a slip is shown as a warning, in place", async () => {
  const source = '{"schema": {"properties": {"a": {}}, "requried": ["a"]}}';
  const { compiled, findings } = await written("schema", source);
  const { span, message } = findings.find(({ level }) => level === "warning");
  expect([Boolean(compiled), source.slice(span.from, span.to)]).toEqual([true, '"requried": ["a"]']);
  expect(message).toContain("required");
});
