import { expect, test } from "vitest";
import { chat, choose, extract, warm } from "../../src/api/index.ts";
import { withTemplate } from "../chat/support.ts";
import { TOY_TOKENS } from "../support/bundles.ts";
import { asking, scriptedEngine } from "./scripted-host.ts";

const bundle = withTemplate(
  "{% for each in documents or [] %}{{ each.text }}{% endfor %}" +
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}" +
    "{% if add_generation_prompt %}<|assistant|>{% endif %}",
  { tokens: TOY_TOKENS, controls: ["<|end|>", "<|system|>", "<|user|>", "<|assistant|>"] },
);
const system = { role: "system", content: "Be brief." };

/** The texts that the engine gives its host to store. */
async function storedBy(ask, conversations = false) {
  const texts = new Set();
  const store = { conversations, keep: async (start) => void texts.add(spell(start)) };
  const { engine, spell } = scriptedEngine({ bundle, store, writes: '{"name": null}' });
  await ask(engine);
  return [...texts];
}

const schema = { type: "object", properties: { name: { type: ["string", "null"] } }, required: ["name"] };
// The first begins as the example that `extract` shows where it is given none.
const examples = ["Hello there", "Somebody"].map((input) => ({ input, value: { name: null } }));
const nearest = { webconstrain: { exampleCount: 1, examplePick: "nearest" } };
const talk = (text) => [system, ...asking(text), { role: "assistant", content: text }];

test.each(
  Object.entries({
    documents: (engine, text) =>
      chat(engine, { messages: talk(text).slice(0, 2), chat_template_kwargs: { documents: [{ text }] } }),
    continued: (engine, text) => chat(engine, { messages: talk(text), continue_final_message: true }),
    warm: (engine, text) => warm(engine, { messages: talk(text) }),
    choose: (engine, text) => choose(engine, ["a", "b"], { messages: [system, ...asking(text)] }),
    extract: (engine, text) => extract(engine, { schema }, text, { examples, extra_body: nearest }),
  }),
)("what is stored does not depend on the user's words: %s", async (_, ask) => {
  const [one, other] = await Promise.all(
    examples.map(({ input }) => storedBy((engine) => ask(engine, input))),
  );
  expect(one[0]).toMatch(/^<\|system\|>/);
  expect(one).toEqual(other);
});

test("a conversation that was never stored still finds its instructions", async () => {
  const texts = await storedBy((engine) => warm(engine, { messages: talk("Hi") }), true);
  expect(texts).toEqual(["<|system|>Be brief.<|end|><|user|>", expect.stringContaining("Hi")]);
});
