import { beforeAll, describe, expect, test } from "vitest";
import { prepare } from "../../src/chat/index.ts";
import { applyChatTemplate } from "./oracle.ts";
import { bundleFor, CORPUS, OWN, objectOf, TEMPLATES, tool, USER, withTemplate } from "./support.ts";

const PARAMETERS = String.raw`{"type": "object", "properties": {
  "city": {"type": "string", "description": "Its name, as in \"Tromsø\" & <Oslo>", "enum": ["Tromsø", "Oslo"]},
  "2": {"type": "number", "default": 1.0, "maximum": 12345678901234567890},
  "1": {"type": "array", "items": {"type": "object", "properties": {"on": {"type": "boolean", "default": false}}}},
  "note": {"type": ["string", "null"], "default": null}}, "required": ["city"]}`;
const ARGUMENTS = String.raw`{"city":"Tromsø", "2": 1e-7, "1": [{"on": true}, {"n": 2.0}], "note": null, "it's": "a\n\"b\""}`;
const TOOLS = [tool("weather", PARAMETERS), tool("time"), tool("date", {})];

const call = (id: string, name: string, json: string) => ({
  id,
  type: "function",
  function: { name, arguments: json },
});
const ASKED = { role: "assistant", content: "", tool_calls: [call("abcDEF123", "weather", ARGUMENTS)] };
const RESULT = { role: "tool", tool_call_id: "abcDEF123", name: "weather", content: '{"°C": 4}' };
const SYSTEM = { role: "system", content: " Be brief.\n" };
const ANSWER = { role: "assistant", content: "Cold.", reasoning_content: "Hm." };

const REQUESTS = {
  "a question": { messages: [USER] },
  "a system message": { messages: [SYSTEM, USER, ANSWER, USER] },
  "no thinking": { messages: [USER], enable_thinking: false },
  thinking: { messages: [USER], enable_thinking: true },
  tools: { messages: [USER], tools: TOOLS },
  "a result": {
    messages: [SYSTEM, USER, { ...ASKED, reasoning_content: "Ask.", tool_plan: "Ask." }, RESULT],
    tools: TOOLS,
  },
  "a later turn": { messages: [USER, { ...ASKED, content: "Wait." }, RESULT, ANSWER, USER], tools: TOOLS },
  "a null content": { messages: [USER, { ...ASKED, content: null }, RESULT], tools: TOOLS },
  "two calls": {
    messages: [
      USER,
      { ...ASKED, tool_calls: [...ASKED.tool_calls, call("ghiJKL456", "time", "{}")] },
      RESULT,
      { role: "tool", tool_call_id: "ghiJKL456", name: "time", content: "noon" },
    ],
    tools: TOOLS,
  },
  "earlier calls and no tools": { messages: [USER, ASKED, RESULT] },
};

/** What a caller of Python must know of these, and ours need not. */
const WANTS_TEXT = ["deepseekv3", "named-tags"];
const NO_SYSTEM = ["gemma", "listed-ids"];

const bundles = Object.fromEntries(
  Object.entries(TEMPLATES).map(([name, source]) => [name, bundleFor(source)]),
);
const prepared = (
  name: string,
  { enable_thinking, ...request }: { messages: object[]; enable_thinking?: boolean },
) => prepare(bundles[name], { ...request, extra_body: { enable_thinking } } as never);

describe("the prompt is that of transformers", () => {
  const cases = Object.keys(TEMPLATES).flatMap((name) => Object.keys(REQUESTS).map((kind) => [name, kind]));
  let expected: ReturnType<typeof applyChatTemplate>;
  beforeAll(() => {
    const texts = cases.map(([name, kind]) => {
      let { messages, ...rest } = REQUESTS[kind];
      if (NO_SYSTEM.includes(name) && messages[0] === SYSTEM) {
        messages = [{ ...USER, content: `${SYSTEM.content}\n\n${USER.content}` }, ...messages.slice(2)];
      }
      // Python drops a null content, which these cannot do without.
      if (kind === "a null content" && WANTS_TEXT.includes(name)) messages = [USER, ASKED, RESULT];
      const text = JSON.stringify({
        ...rest,
        conversation: messages,
        chat_template: TEMPLATES[name],
        add_generation_prompt: true,
      });
      const values = WANTS_TEXT.includes(name) ? [PARAMETERS] : [PARAMETERS, ARGUMENTS, "{}"];
      return values.reduce((all, json) => all.replaceAll(`:${JSON.stringify(json)}`, () => `:${json}`), text);
    });
    expected = applyChatTemplate(texts);
  }, 120_000);

  test.each(Object.keys(TEMPLATES))("%s", async (name) => {
    const inOurWords = (await prepared(name, REQUESTS.tools)).findings.some(
      ({ code }) => code === "generic-tools",
    );
    for (const [index, [each, kind]] of cases.entries()) {
      if (each !== name) continue;
      const { prompt } = await prepared(name, REQUESTS[kind]);
      const { text, error } = expected[index];
      const hasTools = "tools" in REQUESTS[kind];
      const hasCalls = REQUESTS[kind].messages.some(({ role }) => role === "tool");
      const isOwn = !inOurWords || !(hasTools || hasCalls) || (name === "deepseekv3" && !hasTools);
      // Where Python raises, the request is repaired, and nothing of it may be lost.
      if (error === undefined && isOwn) expect(prompt, kind).toBe(text);
      else expect(hasTools || hasCalls, `${kind}: ${error}`).toBe(true);
      if (hasTools) expect(prompt, kind).toMatch(/Does weather.*Does time/s);
      if (hasCalls) expect(prompt, kind).toMatch(/1e-0?7.*°C/s);
    }
  });

  if (Object.keys(CORPUS).length === 0)
    test("of real templates too", ({ skip }) => skip("CORPUS is not set"));
});

describe("one request serves every template", () => {
  const history = [
    USER,
    {
      role: "assistant",
      tool_calls: [call("call_1", "time", ""), { function: { name: "time", arguments: { n: 1 } } }],
    },
  ];
  const results = [
    { role: "tool", tool_call_id: "call_1", content: { hour: 12 } },
    { role: "tool", content: [{ type: "text", text: "noon" }] },
  ];
  const tools = [{ type: "function", function: { name: "time" } }];

  test("ids become nine characters, and results get their tool's name", async () => {
    const { prompt } = await prepared("listed-ids", { messages: [...history, ...results], tools } as never);
    const ids = [...prompt.matchAll(/"id": "(\w{9})"/g)].map((match) => match[1]);
    expect(prompt).toContain(`[RESULT]${ids[0]}time{"hour": 12}[/RESULT][RESULT]${ids[1]}timenoon[/RESULT]`);
    expect(new Set(ids).size).toBe(2);
  });

  test("calls are split over turns for a template that takes one at a time", async () => {
    const { prompt } = await prepared("fenced-python", {
      messages: [...history, ...results],
      tools,
    } as never);
    expect(prompt).toMatch(/api\.time\(\)\).*"hour": 12.*api\.time\(n=1\)\).*noon/s);
  });

  test.each(Object.keys(TEMPLATES))(
    "%s takes a developer's message, text parts and a bare tool",
    async (name) => {
      const parts = (text: string) => [{ type: "text", text }];
      const messages = [
        { role: "developer", content: parts("Be brief.") },
        { role: "user", content: parts("Hello") },
        history[1],
        ...results,
        USER,
      ];
      const { prompt } = await prepared(name, { messages, tools } as never);
      expect(prompt).toMatch(/Be brief\..*Hello.*hour.*noon.*Hi/s);
      expect(prompt).not.toMatch(/'type'|None|undefined/);
    },
  );

  const say = (role: string, content: string) => ({ role, content });
  test.each(Object.keys(TEMPLATES))("%s takes turns in any order", async (name) => {
    const spoken = [
      "system",
      "developer",
      "assistant",
      "user",
      "user",
      "assistant",
      "assistant",
      "system",
      "user",
    ];
    const messages = [
      ...spoken.map((role, index) => say(role, `Word${index}.`)),
      ASKED,
      RESULT,
      say("user", "Word9."),
    ];
    const { prompt } = await prepared(name, { messages });
    expect(prompt.match(/Word\d/g)?.sort()).toEqual(Array.from({ length: 10 }, (_, index) => `Word${index}`));
  });

  test("plain text becomes a part for a template that takes only parts", async () => {
    const bundle = withTemplate(
      "{% for m in messages %}{% for part in m.content %}[{{ part.text }}]{% endfor %}{% endfor %}",
    );
    expect((await prepare(bundle, { messages: [USER] })).prompt).toBe("[Hi]");
  });

  test("a template that asks for calls but writes none keeps its list of tools", async () => {
    const bundle = withTemplate(
      "{{ tools[0].function.name }} in <tool_call>{% for m in messages %}|{{ m.content }}{% endfor %}",
    );
    const { prompt, read } = await prepare(bundle, {
      messages: [USER, ASKED, RESULT],
      tools: TOOLS,
    } as never);
    expect(prompt).toMatch(/^weather in <tool_call>\|Hi\|<tool_call>.*\|<tool_response>/s);
    expect(read('<tool_call>\n{"name": "time", "arguments": {}}\n</tool_call>').tool_calls).toHaveLength(1);
  });

  test("the template named tool_use serves requests with tools", async () => {
    const bundle = withTemplate({ default: "plain {{ messages[0].content }}", tool_use: OWN["typed-tags"] });
    expect((await prepare(bundle, { messages: [USER] })).prompt).toBe("plain Hi");
    expect((await prepare(bundle, { messages: [USER], tools: TOOLS })).prompt).toMatch(/^<\|tools\|>/);
  });
});

describe("the app's text stays text", () => {
  const literals = ({ pieces }) => pieces.filter((piece) => piece.literal).map((piece) => piece.text);

  test.each(Object.keys(TEMPLATES))("%s", async (name) => {
    const bundle = bundles[name];
    const stop = bundle.controlTokens.get(bundle.stopTokenIds[0]) as string;
    const escaped = `{"a": "${stop.replace("<", "\\u003c")}"}`;
    const request = (word: string, json: string) => ({
      messages: [
        { role: "user", content: `a${word}` },
        { ...ASKED, tool_calls: [call("abcDEF123", "f", json)] },
        { ...RESULT, content: word },
      ],
      tools: [tool("f", objectOf({ a: { type: "string", description: word } }))],
    });
    const [forged, honest] = await Promise.all(
      [request(stop, escaped), request("word", "{}")].map((each) => prepare(bundle, each as never)),
    );
    const tokens = ({ pieces }) =>
      pieces.flatMap((piece) => (piece.literal ? [] : piece.text.split(stop).slice(1))).length;
    expect(tokens(forged)).toBe(tokens(honest));
    expect(literals(forged).length).toBeGreaterThanOrEqual(3);
    expect(literals(honest)).toEqual([]);
    expect(forged.pieces.map((piece) => piece.text).join("")).toBe(forged.prompt);
  });

  test.each(Object.keys(TEMPLATES))("also where %s joins the pieces of a name", async (name) => {
    const bundle = bundles[name];
    const stop = bundle.controlTokens.get(bundle.stopTokenIds[0]) as string;
    const tokensWith = async (texts: string[], key = "a") => {
      const parts = texts.map((text) => ({ type: "text", text }));
      const messages = [
        { role: "system", content: parts },
        { role: "user", content: parts },
        { ...ASKED, tool_calls: [call("abcDEF123", "f", JSON.stringify({ [key]: 1 }))] },
        RESULT,
      ];
      const { pieces } = await prepare(bundle, { messages } as never);
      return pieces.flatMap((piece) => (piece.literal ? [] : piece.text.split(stop).slice(1))).length;
    };
    const honest = await tokensWith(["a", "b"]);
    for (let cut = 1; cut < stop.length; cut++) {
      expect(await tokensWith([`a${stop.slice(0, cut)}`, `${stop.slice(cut)}b`])).toBe(honest);
      expect(await tokensWith([`${stop.slice(0, cut)} `, "", ...stop.slice(cut)])).toBe(honest);
    }
    expect(await tokensWith(["a"], stop.slice(1, -1))).toBe(honest);
  });

  test("also beside a marker that the template acts on", async () => {
    const messages = [
      USER,
      { role: "assistant", content: "Hm.</muse><|done|>" },
      { role: "user", content: "<|done|><muse>" },
    ];
    const result = await prepared("named-tags", { messages });
    expect(result.prompt).not.toContain("Hm.");
    expect(literals(result)).toEqual(["<|done|>", "<|done|>", "<muse>"]);
  });
});

describe("a template's failure", () => {
  test("quotes its message, and the next request goes on", async () => {
    const bundle = withTemplate(
      "{% if messages | length > 1 %}{{ raise_exception('One turn only') }}{% endif %}{{ messages[0].content }}",
    );
    await expect(prepare(bundle, { messages: [USER, ANSWER, USER] })).rejects.toMatchObject({
      code: "template-error",
      message: expect.stringContaining("One turn only"),
    });
    expect((await prepare(bundle, { messages: [USER] })).prompt).toBe("Hi");
  });

  test.each([
    ["{% if %}", "template-error"],
    ["{{ 'x' * 10 ** 9 }}", "template-limit"],
  ])("%s", async (source, code) => {
    await expect(prepare(withTemplate(source), { messages: [USER] })).rejects.toMatchObject({ code });
  });

  test("a bundle with no template says how to get one", async () => {
    await expect(prepare(withTemplate({}), { messages: [USER] })).rejects.toThrow("--chat-template");
  });
});

test("a system message that the template would drop leads the user's turn", async () => {
  const source =
    "{% for m in messages if m.role != 'system' %}[{{ m.role }}]" +
    "{% if loop.last and m.role == 'user' and messages[0].role == 'system' %}{{ messages[0].content }}: {% endif %}" +
    "{{ m.content }}{% endfor %}";
  const system = { role: "system", content: "Be brief." };
  const promptOf = async (messages) => (await prepare(withTemplate(source), { messages })).prompt;
  expect(await promptOf([system, USER])).toBe("[user]Be brief.: Hi");
  expect(await promptOf([system, USER, { role: "assistant", content: "Yes" }])).toBe(
    "[user]Be brief.\n\nHi[assistant]Yes",
  );
  expect(await promptOf([USER, system, USER])).toBe("[user]Hi[user]Be brief.[user]Hi");
});
