import { describe, expect, test } from "vitest";
import { inputOf } from "../../src/chat/custom-tool.ts";
import { prepare } from "../../src/chat/index.ts";
import { spacedJson } from "../../src/chat/messages.ts";
import { messageOf } from "../../src/chat/reply-message.ts";
import { compile } from "../../src/index.ts";
import { indexTokens } from "../../src/matcher/bundle-tables.ts";
import { longestTokenAt } from "../../src/matcher/decoding.ts";
import { byteBundle, realBundle } from "../support/bundles.ts";
import { referenceMask } from "../support/reference.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { BUILDERS } from "./builders.ts";
import { builderFor, bundleFor, OWN, objectOf, readGrowing, tool, turnOf, USER } from "./support.ts";

const { raw } = String;
const custom = (name: string, syntax?: string, definition?: string) => ({
  type: "custom",
  custom: {
    name,
    description: `Does ${name}.`,
    format: syntax && { type: "grammar", grammar: { syntax, definition } },
  },
});

const TREE = raw`
  start: node+
  node: "(" node* ")" | ESCAPED_STRING | /[\\'é\x01]/ | "<" "/"? CNAME ">"
  %import common (ESCAPED_STRING, CNAME, WS)
  %ignore WS`;
const CODE = raw`\d{2}["\\]\n?`;
const TOOLS = [custom("tree", "lark", TREE), custom("code", "regex", CODE), custom("note"), tool("now")];
const CHECKS = { tree: compile(byteBundle(), { lark: TREE }), code: compile(byteBundle(), { regex: CODE }) };

const VALID = [
  ["tree", '("a\\"b"\n\t(é \\ \' ) )\n'],
  ["code", '12"'],
  ["code", "34\\\n"],
  ["note", '42 "x" \\d 😀\n'],
];

describe.each(BUILDERS)("%s", (_name, create) => {
  const builder = create();
  const write = (name: string, input: string) =>
    builder.writeCalls([{ name, arguments: spacedJson(JSON.stringify({ input })) }]);

  test("takes the calls that fit, and gives back their input", async () => {
    const turn = await turnOf(builder, { tools: TOOLS });
    // Some templates only put quotes around a string of Python, which their model writes with escapes.
    const quote = /\(input=(["'])a\nb/.exec(await write("note", "a\nb"))?.[1];
    const spelled = (input: string) =>
      quote
        ? JSON.stringify(input)
            .slice(1, -1)
            .replaceAll("'", quote === "'" ? "\\'" : "'")
        : input;
    for (const [name, input] of VALID) {
      const reply = turn.opening + (await write(name, spelled(input)));
      expect(turn.grammar.mismatch(reply), reply).toBeNull();
      expect(messageOf(readGrowing(turn, reply)).tool_calls, reply).toEqual([
        { id: expect.any(String), type: "custom", custom: { name, input } },
      ]);
    }
    for (const [name, input] of [
      ["tree", "(()"],
      ["tree", ""],
      ["code", "12"],
    ])
      expect(turn.grammar.matches(turn.opening + (await write(name, input)))).toBe(false);
  });

  test("a call after an input that could run on is read only if it is valid", async () => {
    const words = custom("words", "lark", 'start: (/[^\\s~]+/ | "~" start)+\n%ignore /\\s+/');
    const turn = await turnOf(builder, {
      tools: [words, tool("pick", objectOf({ age: { const: 1 }, input: { enum: ["tiny"] } }))],
    });
    const calls = [
      { name: "words", arguments: '{"input": "a b"}' },
      { name: "pick", arguments: '{"age": 1, "input": "tiny"}' },
    ];
    const reply = turn.opening + (await builder.writeCalls(calls).catch(() => ""));
    const namesIn = (text: string) =>
      readGrowing(turn, text).calls.flatMap(({ name, complete }) => (complete ? name : []));
    // Some formats have one call in a reply.
    if (reply.includes("pick") && turn.grammar.matches(reply))
      expect(namesIn(reply)).toEqual(["words", "pick"]);
    for (const faulty of [/tiny/, /\bage\b/g].map((word) => reply.replace(word, "huge")))
      if (turn.grammar.matches(faulty)) expect(namesIn(faulty)).not.toContain("pick");
  });

  test("whatever the masks admit is read as an input that fits", async () => {
    const request = {
      tools: TOOLS.slice(0, 2),
      tool_choice: "required",
      extra_body: { enable_thinking: false },
    };
    const turn = await turnOf(builder, request);
    const random = seededRandom(1);
    for (let walk = 0; walk < 4; walk++) {
      const { text } = randomWalk(turn.grammar, random, { maxTokens: turn.grammar.minTokens + 60 });
      const { calls } = readGrowing(turn, text as string);
      expect(calls.length, text as string).toBeGreaterThan(0);
      for (const call of calls)
        expect(call.complete && CHECKS[call.name].matches(inputOf(call.arguments)), text as string).toBe(
          true,
        );
    }
  });
});

const bundle = bundleFor(OWN["key-tags"]);
const prepared = (request: object) => prepare(bundle, { messages: [USER], ...request });

test("an input that spells the closing delimiter ends only where it is whole", async () => {
  const builder = builderFor(OWN["key-tags"]);
  const write = (input: string) =>
    builder.writeCalls([{ name: "any", arguments: JSON.stringify({ input }) }]);
  const turn = await turnOf(builder, {
    tools: [custom("any", "lark", 'start: "(" (/[^()]/ | start)* ")"\n%ignore "~"')],
  });
  const input = `(a${(await write("@")).split("@")[1]}b)`;
  const reply = turn.opening + (await write(input));
  expect(turn.grammar.mismatch(reply), reply).toBeNull();
  expect(readGrowing(turn, reply).calls.map((call) => inputOf(call.arguments))).toEqual([input]);
});

test("a model may write the characters beyond ASCII as escapes", async () => {
  const builder = builderFor(OWN["name-last"]);
  const turn = await turnOf(builder, { tools: [custom("a", "regex", "aé[😀-😂]")], tool_choice: "required" });
  const written = await builder.writeCalls([{ name: "a", arguments: '{"input": "@"}' }]);
  const fits = (input: string) => turn.grammar.matches(written.replace("@", input));
  const inputs = ["aé😀", raw`a\u00E9\ud83d\ude02`, raw`a\u00e8😀`, raw`aé\ud83d\ude03`, raw`aé\ud83d`];
  expect(inputs.map(fits)).toEqual([true, true, false, false, false]);
});

test("masks inside an escaped input are the slow matcher's, on a real vocabulary", {
  tags: ["slow"],
}, async () => {
  const real = await realBundle("smollm2");
  await indexTokens(real);
  const tools = [custom("a", "lark", TREE.replace("node+", "/[^(]{0,3000}/ node+"))];
  const { grammar } = await prepare(real, { messages: [USER], tools, tool_choice: "required" });
  const reply = raw`{"name": "a", "arguments": {"input": "Say \"caf\u00e9\"\n(\"a b\" <b>)"}}`;
  const ids: number[] = [];
  for (let rest = reply; rest; rest = rest.slice(real.tokenBytes(ids.at(-1)).length))
    ids.push(longestTokenAt(real, rest));
  const matcher = grammar.matcher();
  for (const [count, id] of ids.entries()) {
    if (count > 10) expect(matcher.mask()).toEqual(referenceMask(grammar, ids.slice(0, count)));
    expect(matcher.accept(id)).toBe(true);
  }
});

test("an input only grows, by whole characters", () => {
  const text = raw`{ "input" : "a\n\ud83d\ude00\\u\""}`;
  const starts = Array.from(text, (_, end) => inputOf(text.slice(0, end + 1)));
  expect([...new Set(starts)]).toEqual(["", "a", "a\n", "a\n😀", "a\n😀\\", "a\n😀\\u", 'a\n😀\\u"']);
});

test("the Responses API's shapes, and a call in the history, mean the same to the model", async () => {
  const format = { type: "grammar", syntax: "regex", definition: CODE };
  const history = (call: object) => [
    USER,
    { role: "assistant", tool_calls: [{ id: "a", ...call }] },
    { role: "tool", tool_call_id: "a", content: "Done" },
  ];
  const nested = await prepared({
    tools: [TOOLS[1], TOOLS[3]],
    tool_choice: {
      type: "allowed_tools",
      allowed_tools: { mode: "required", tools: [{ type: "custom", custom: { name: "code" } }] },
    },
    messages: history({ type: "custom", custom: { name: "code", input: "12\\" } }),
  });
  const flat = await prepared({
    tools: [{ type: "custom", name: "code", description: "Does code.", format }, TOOLS[3]],
    tool_choice: { type: "custom", name: "code" },
    messages: history({ function: { name: "code", arguments: { input: "12\\" } } }),
  });
  expect(flat.prompt).toBe(nested.prompt);
  for (const { grammar, read } of [nested, flat]) {
    const { text } = randomWalk(grammar, seededRandom(1), { maxTokens: grammar.minTokens });
    expect(read(text).tool_calls[0].custom.input).toMatch(/^\d\d/);
  }
});

test.each([
  [
    custom("a", "lark", "start: b"),
    "invalid-grammar /tools/0/custom/format/grammar/definition:1:8",
    'Tool "a"',
  ],
  [
    custom("a", "lark", "start: %json {}"),
    "unsupported /tools/0/custom/format/grammar/definition:1:8",
    "function",
  ],
  [custom("a", "regex", "("), "invalid-regex /tools/0/custom/format/grammar/definition", 'Tool "a"'],
  [custom("a", "regex", "[]"), "unsatisfiable /tools/0/custom/format/grammar/definition", "Loosen"],
  [custom("a", "ebnf", "root ::= [a]"), "invalid-request /tools/0/custom/format", '"lark" or "regex"'],
  [custom("a\n"), "invalid-request /tools/0/custom/name", "name"],
  [{ type: "custom", custom: { name: "a", fromat: {} } }, "invalid-request /tools/0/custom/fromat", "format"],
  [{ type: "custom", name: "a", inputSchema: {} }, "invalid-request /tools/0/inputSchema", "format"],
  [{ type: "custom", custom: { name: "a", regex: "a" } }, "invalid-request /tools/0/custom/regex", "format"],
  [{ ...custom("a"), format: {} }, "invalid-request /tools/0/format", "format"],
])("%j is refused", async (given, place, advice) => {
  const error = await prepared({ tools: [given] }).catch((thrown) => thrown);
  expect(`${error.code} ${error.path}`).toBe(place);
  expect(error.message).toContain(advice);
});

test("Anthropic's custom tool is a function, and keeps its schema", async () => {
  const input_schema = objectOf({ size: { const: 7 } });
  const { grammar, read } = await prepared({
    tools: [{ type: "custom", name: "a", input_schema }],
    tool_choice: { type: "tool", name: "a" },
  });
  const { text } = randomWalk(grammar, seededRandom(1), { maxTokens: grammar.minTokens });
  expect(JSON.parse(read(text).tool_calls[0].function.arguments)).toEqual({ size: 7 });
});

test("an earlier custom call needs text as its input", async () => {
  const messages = [
    USER,
    { role: "assistant", tool_calls: [{ type: "custom", custom: { name: "a", input: {} } }] },
  ];
  await expect(prepared({ messages })).rejects.toMatchObject({ path: "/messages/1/tool_calls/0" });
});

test("the made-up texts of a Lark grammar are in ASCII, and none runs its words together", async () => {
  const lark = raw`start: "get" /\w+/ "=" /\d+/`;
  const promptFor = async (lark: string) => (await prepared({ constraint: { lark } })).prompt;
  expect(await promptFor(lark)).toMatch(/Such as:(\nget\w+=\d+){4}</);
  expect(await promptFor(`${lark}\n%ignore " "`)).not.toContain("Such as");
});

test("response_format takes a Lark grammar by its syntax, and the model is shown it", async () => {
  const response_format = { type: "grammar", grammar: 'start: "yes" | "no"' };
  const { grammar, prompt } = await prepared({ response_format: { ...response_format, syntax: "lark" } });
  expect([grammar.matches("no"), grammar.matches("so"), prompt.includes(response_format.grammar)]).toEqual([
    true,
    false,
    true,
  ]);
  await expect(prepared({ response_format })).rejects.toThrow('syntax: "lark"');
});
