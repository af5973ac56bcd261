import { describe, expect, test } from "vitest";
import { prepare } from "../../src/chat/index.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import {
  builderFor,
  ODD,
  OWN,
  objectOf,
  oddBundle,
  readGrowing,
  tool,
  turnOf,
  USER,
  valuesOf,
} from "./support.ts";

const odd = (name: string) => ODD.find((each) => each.name === name);
const tools = [tool("f", objectOf({ a: { type: "string" } }))];
const CALL = { name: "f", arguments: '{"a": "x"}' };
const ASKED = { role: "assistant", tool_calls: [{ id: "a1", type: "function", function: CALL }] };
const RESULT = { role: "tool", tool_call_id: "a1", content: "Done." };

/** One of the odd templates, with a part of it changed. */
function changed(name: string, part: string, replacement: string, fields = {}) {
  const { template } = odd(name);
  expect(template).toContain(part);
  return { ...odd(name), template: template.replace(part, () => replacement), ...fields };
}

async function callsIn(builder: TurnBuilder, reply: string, request = {}) {
  const turn = await turnOf(builder, { tools, ...request });
  expect(turn.grammar.mismatch(reply), reply).toBeNull();
  const { content, calls } = readGrowing(turn, reply);
  expect(content).toBe("");
  return valuesOf(calls);
}

test.each(ODD)("$name", async (each) => {
  const { prompt, grammar, read } = await prepare(oddBundle(each), each.request);
  if (each.prompt) expect(prompt).toBe(each.prompt);
  for (const text of each.holds ?? []) expect(prompt).toContain(text);
  if (!each.reply) return;
  expect(grammar.mismatch(each.reply)).toBeNull();
  expect(grammar.matches(each.reply.replace("city", "town"))).toBe(false);
  const { content, tool_calls = [] } = read(each.reply);
  expect([content || "", valuesOf(tool_calls.map((call) => call.function))]).toEqual([
    "",
    [[each.call.name, each.call.arguments]],
  ]);
});

describe("a derived format", () => {
  test("need not end on the white space that its template writes", async () => {
    const builder = new TurnBuilder(oddBundle(odd("space-before-stop")));
    expect(await callsIn(builder, (await builder.writeCalls([CALL])).trimEnd())).toHaveLength(1);
  });

  test("keeps a call's head after a thought, and counts on past the calls that it has seen", async () => {
    const builder = builderFor(OWN["counted-calls"]);
    const written = await builder.writeCalls(Array(12).fill(CALL));
    expect(await callsIn(builder, `<|plan|>Hm.<|/plan|>${written}`)).toHaveLength(12);
    const { grammar } = await turnOf(builder, { tools, tool_choice: "required" });
    expect(grammar.matches(written.slice(written.indexOf('f", "with')))).toBe(false);
  });

  test("tells a call from an answer that starts with the same marker", async () => {
    const template = changed("opener-after-thought", "<|say|>{{", "<|act|>say: {{");
    const builder = new TurnBuilder(oddBundle(template));
    for (const response_format of [undefined, { type: "json_object" }]) {
      const turn = await turnOf(builder, { tools, response_format });
      expect([turn.findings, readGrowing(turn, "<|act|>say: {}").content]).toEqual([[], "{}"]);
      expect(await callsIn(builder, await builder.writeCalls([CALL]), { response_format })).toHaveLength(1);
    }
  });

  test("gives way to our wording if it does not admit what the template writes after its prompt", async () => {
    // The probes for a format ask for thinking, and a request need not.
    const template = changed("plain", "<call>", "{{ '<call>' if enable_thinking else '<act>' }}");
    const turn = await turnOf(new TurnBuilder(oddBundle(template)), { tools });
    expect(turn.findings).toMatchObject([{ code: "generic-tools" }]);
    expect(turn.text).toContain('reply with only {"name"');
  });
});

test("calls in our wording stand inside the template's wrapper, as its earlier ones do", async () => {
  const template = changed("opener-after-thought", "{% if m.tool_calls %}", "{% if false %}");
  const builder = new TurnBuilder(oddBundle(template));
  const reply = `<|say|>${await builder.writeCalls([CALL])}<|/say|>`;
  expect((await turnOf(builder, { messages: [USER, ASKED, RESULT], tools })).text).toContain(reply);
  for (const tool_choice of ["auto", "required"])
    expect(await callsIn(builder, reply, { tool_choice })).toEqual([["f", { a: "x" }]]);
});

test.each([
  ["tools", "not tools"],
  ["a system message", "messages[0].role != 'system'"],
])("a template that insists on %s shows its calls", async (_, condition) => {
  const check = `{% if ${condition} %}{{ raise_exception('No') }}{% endif %}`;
  const builder = new TurnBuilder(oddBundle(changed("plain", "{% if tools %}", `${check}{% if tools %}`)));
  expect(await callsIn(builder, '<call>{"name": "f", "arguments": {"a": "x"}}</call>')).toHaveLength(1);
});

test("a template that counts turns takes the user's words after a result", async () => {
  const check =
    "{% if m.role == 'user' and not loop.first and loop.previtem.role == 'tool' %}{{ raise_exception('No') }}{% endif %}";
  const bundle = oddBundle(changed("plain", "{{ m.content or '' }}", `${check}{{ m.content or '' }}`));
  const { prompt } = await prepare(bundle, { messages: [USER, ASKED, RESULT, USER], tools });
  expect(prompt).toContain("Done.<|im_end|>\n<|im_start|>assistant\n<|im_end|>\n<|im_start|>user\nHi");
});

describe.each(["control", "ordinary"])("markers for calls that are only %s tokens", (kind) => {
  const { control, ...lists } = odd("lists-tools-writes-no-calls");
  const bundle =
    kind === "control"
      ? oddBundle({ ...lists, control })
      : oddBundle({ ...lists, control: control.slice(0, 1) }, control.slice(1));
  const reply = '<|tool_call_start|>[f(a="x")]<|tool_call_end|>';

  test("commit to a call", async () => {
    const turn = await turnOf(new TurnBuilder(bundle), { tools });
    expect([turn.grammar.matches(`Wait.${reply}`), turn.grammar.matches(reply.replace("f(", "g("))]).toEqual([
      true,
      false,
    ]);
    expect([turn.read(`Wait.${reply}`, true).content, turn.findings]).toEqual(["Wait.", []]);
  });

  test("are tokens in an earlier call, and text in the user's words", async () => {
    const messages = [{ role: "user", content: control[1] }, ASKED, RESULT];
    const { prompt, pieces } = await prepare(bundle, { messages, tools });
    expect(prompt).toContain(`assistant\n${reply}<|im_end|>\n<|im_start|>tool\nDone.<|im_end|>`);
    expect(pieces.filter(({ literal }) => literal).map(({ text }) => text)).toEqual([control[1]]);
  });
});

describe("a string in a Python call is read as Python reads it", () => {
  const inQuotes = (quote: string) => {
    const value = `'${quote === "'" ? "\\'" : quote}'`;
    const written = `(k ~ '=' ~ ${value} ~ v ~ ${value}) if v is string else '%s=%r' % (k, v)`;
    return builderFor(OWN["bare-python"].replace("'%s=%r' % (k, v)", () => written));
  };
  const builders = [builderFor(OWN["bare-python"]), inQuotes("'"), inQuotes('"')];

  test.each([
    [String.raw`a\nb\tc\\n\\`, "a\nb\tc\\n\\"],
    [String.raw`print(\'a\', \"b\")`, `print('a', "b")`],
    [String.raw`\x41\u00E9\U0001F600\101\0\a\v`, "Aé😀A\0\x07\v"],
    ["\\d+\\. C:\\Users\\x", "\\d+\\. C:\\Users\\x"],
  ])("%s", async (written, value) => {
    for (const [index, builder] of builders.entries()) {
      for (const quote of index === 2 ? '"' : `'"`)
        expect(await callsIn(builder, `[f(a=${quote}${written}${quote})]`)).toEqual([["f", { a: value }]]);
    }
  });

  test("and as it stands, where the template escapes nothing", async () => {
    expect(await callsIn(builders[1], "[f(a='it's\nso')]")).toEqual([["f", { a: "it's\nso" }]]);
  });
});
