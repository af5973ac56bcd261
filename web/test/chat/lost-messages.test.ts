import { expect, test } from "vitest";
import { prepare } from "../../src/chat/index.ts";
import { bundleFor, TEMPLATES, tool, withTemplate } from "./support.ts";

const user = (content) => ({ role: "user", content });
const ANSWER = { role: "assistant", content: "Well." };
const call = (id) => ({ id, type: "function", function: { name: "time", arguments: "{}" } });
const CALLS = { role: "assistant", content: "", tool_calls: [call("abcDEF123"), call("abcDEF456")] };
const RESULTS = CALLS.tool_calls.map(({ id }, index) => ({
  role: "tool",
  tool_call_id: id,
  content: `1${index}`,
}));
const TWO_PARTS = ["a", "b"].map((text) => ({ type: "text", text }));
const each = (body, list = "messages") => `{% for m in ${list} %}${body}<eos>{% endfor %}`;

test.each([
  ["another field", each("{{ m.role }}{{ m.value }}"), [user("user")], '"user"'],
  ["the first message alone", "{{ messages[0].content }}", [user("yes"), ANSWER, user("yes")], '"yes"'],
  ["the last message alone", "{{ messages[-1].content }}", [user("a"), ANSWER, user("b")], '"a"'],
  ["the start of a text", each("{{ m.content[:50] }}"), [user("long ".repeat(20))], '"long'],
  ["the first part", each("{{ m.content[0].text }}"), [user(TWO_PARTS)], '"b"'],
  [
    "one result of two",
    each(
      "{{ m.content if m.role != 'tool' or loop.previtem.role != 'tool' }}" +
        "{% for c in m.tool_calls or [] %}<call>{{ c.function | tojson }}</call>{% endfor %}",
    ),
    [user("10 or 11?"), CALLS, ...RESULTS],
    'tool message "11"',
  ],
])("a template that writes %s is refused", async (_, source, messages, phrase) => {
  await expect(prepare(withTemplate(source), { messages })).rejects.toMatchObject({
    code: "template-error",
    message: expect.stringContaining(phrase),
  });
});

test.each(["m.content | upper", "m.content | tojson", "m.content | trim | replace('\\n', ' ')"])(
  "a template may write %s",
  async (expression) => {
    const messages = [user(' "É"\n1 '), ANSWER, user("")];
    expect((await prepare(withTemplate(each(`{{ ${expression} }}`)), { messages })).prompt).toContain("É");
  },
);

test.each(Object.entries(TEMPLATES))("%s loses nothing of a conversation with calls", async (_, source) => {
  const messages = [user("First?"), ANSWER, user(TWO_PARTS), CALLS, ...RESULTS, ANSWER, user("Last?")];
  const { prompt } = await prepare(bundleFor(source), { messages, tools: [tool("time")] });
  expect(prompt).toMatch(/First\?.*10.*11.*Last\?/s);
});
