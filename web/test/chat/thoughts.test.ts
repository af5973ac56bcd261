import { describe, expect, test } from "vitest";
import { prepare } from "../../src/chat/index.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import { BYTES, bundleFiles, decoded } from "../support/bundles.ts";
import { allowedIds, pickToken, seededRandom } from "../support/walks.ts";
import {
  builderFor,
  bundleFor,
  CORPUS,
  HOST_TEMPLATE,
  hostBuilder,
  OWN,
  objectOf,
  readGrowing,
  TEMPLATES,
  tool,
  turnOf,
  USER,
  valuesOf,
} from "./support.ts";

const tools = [tool("f", objectOf({ n: { type: "integer" } }))];
const CALL = { name: "f", arguments: '{"n": 1}' };
const constraint = { schema: objectOf({ n: { type: "integer" } }) };
const thinking = (enable_thinking: boolean) => ({ extra_body: { enable_thinking } });

/** By template: what the model writes before and after its thought, and around its answer. */
const WRITTEN = {
  "action-lines": ["\n<|plan|>", "<|reply|>"],
  "counted-calls": ["<|plan|>", "<|/plan|>", "<|say|>", "<|/say|>"],
  "empty-thought": ["\n<mull>", "</mull>\n"],
  "named-tags": ["", "\n</muse>\n\n"],
  "own-quotes": ["<|note|>\n", "\n<|/note|>\n", "<|say|>", "<|/say|>"],
  deepseek_r1_distill: ["", "\n</think>\n\n"],
  deepseekv3: ["", "</think>"],
  gemma4: ["<|channel>thought\n", "\n<channel|>"],
  glm4_7: ["", "</think>"],
  gptoss: ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant", "<|channel|>final<|message|>"],
  lfm2_2_5: ["<think>", "</think>"],
  mistral_large_4: ["[THINK]", "[/THINK]"],
  qwen3: ["<think>\n", "\n</think>\n\n"],
  qwen3_5_think: ["", "\n</think>\n\n"],
};

/** These open a thought in the prompt, whatever `enable_thinking` says. */
const ALWAYS_THINKS = ["named-tags", "deepseek_r1_distill", "deepseekv3"];

describe.each(Object.entries(WRITTEN).filter(([name]) => name in TEMPLATES))(
  "%s",
  (name, [begin, end, lead = "", trail = ""]) => {
    const builder = builderFor(TEMPLATES[name]);

    test("a call inside a thought commits to nothing, and one after it counts", async () => {
      const turn = await turnOf(builder, { tools });
      const call = await builder.writeCalls([CALL]);
      const reasoning = `Maybe ${call.slice(0, -12)} or not`;
      for (const [rest, content, calls] of [
        [call, "", [{ name: "f", complete: true }]],
        [`${lead}No.${trail}`, "No.", []],
      ] as const) {
        const reply = begin + reasoning + end + rest;
        expect(turn.grammar.mismatch(reply)).toBeNull();
        expect(readGrowing(turn, reply)).toMatchObject({ reasoning, content, calls, thinking: false });
      }
      expect(turn.read(begin + reasoning, true)).toMatchObject({ thinking: true, content: "", calls: [] });
      expect(turn.grammar.matches(begin + reasoning)).toBe(false);
    });

    test("a constraint follows the thought", async () => {
      const turn = await turnOf(builder, { constraint, ...thinking(true) });
      const reply = `${begin}Hm.${end}${lead}{"n": 1}${trail}`;
      expect([reply, reply.replace("1", "x")].map((text) => turn.grammar.matches(text))).toEqual([
        true,
        false,
      ]);
      expect(readGrowing(turn, reply)).toMatchObject({
        reasoning: "Hm.",
        content: '{"n": 1}',
        answerStart: reply.indexOf("{"),
      });
    });

    test("a constrained reply holds a thought only if the template insists, or the request asks", async () => {
      const { grammar, text } = await turnOf(builder, { constraint });
      const answer = `${lead}{"n": 1}`;
      expect([grammar.matches(answer), grammar.matches(begin + end + answer)]).toEqual([
        !ALWAYS_THINKS.includes(name),
        ALWAYS_THINKS.includes(name),
      ]);
      const unthinking = await turnOf(builder, { constraint, ...thinking(false) });
      expect([unthinking.text, unthinking.thought?.maxTokens ?? 0]).toEqual([text, 0]);
    });

    test("a plain reply's thought is taken out of its content", async () => {
      const { grammar, read } = await prepare(bundleFor(TEMPLATES[name]), { messages: [USER] });
      const reply = `${begin}Hm.${end}${lead}Hello${trail}`;
      expect(grammar.matches(reply)).toBe(true);
      expect(read(reply)).toEqual({ role: "assistant", content: "Hello", reasoning_content: "Hm." });
    });
  },
);

test.each(Object.keys(TEMPLATES).filter((name) => !(name in WRITTEN)))("%s has no thought", async (name) => {
  expect(
    (await turnOf(builderFor(TEMPLATES[name]), { constraint, ...thinking(true) })).thought,
  ).toBeUndefined();
});

test.skipIf(!CORPUS.qwen3)("a thought that the prompt has closed is not opened again", async () => {
  const turn = await turnOf(builderFor(CORPUS.qwen3), { tools, ...thinking(false) });
  expect([turn.text.endsWith("<think>\n\n</think>\n\n"), turn.thought]).toEqual([true, undefined]);
});

test("a host's template asks a thinking model for no thought before a constrained answer", async () => {
  const { manifest, content } = bundleFiles({ tokens: BYTES });
  const hostTemplate = { ...HOST_TEMPLATE, emptyThought: "<think></think>" };
  const startOf = async (reasoning, request) => {
    const template = { name: "toy", family: "toy", tool_format: "json", reasoning };
    const builder = new TurnBuilder(decoded({ ...manifest, template }, content), { hostTemplate });
    return (await turnOf(builder, request)).prompt.replyStart;
  };
  const markers = { begin: "<think>", end: "</think>" };
  expect(await startOf(markers, { constraint })).toBe("<think></think>");
  expect([await startOf(markers, { tools }), await startOf(null, { constraint })]).toEqual([
    undefined,
    undefined,
  ]);
});

describe("the reasoning option", () => {
  const reasoning = { maxTokens: 9, begin: "<t>", end: "</t>" };

  test("puts a thought before any kind of constraint, and keeps a regex's flags and white space", async () => {
    const turn = await turnOf(hostBuilder("json"), { constraint: { regex: /\n?a/i } }, { reasoning });
    expect(["<t>x</t>\n\nA", "A", "<t>x</t>A"].map((text) => turn.grammar.matches(text))).toEqual([
      true,
      false,
      false,
    ]);
    expect(readGrowing(turn, "<t>x</t>\n\n\nA")).toMatchObject({ reasoning: "x", content: "\nA" });
  });

  test("keeps the paths of the constraint's errors", async () => {
    const schema = { properties: { a: { type: "text" } } };
    await expect(
      turnOf(hostBuilder("json"), { constraint: { schema } }, { reasoning }),
    ).rejects.toMatchObject({ path: "/properties/a/type" });
  });

  test("needs markers", async () => {
    await expect(
      turnOf(hostBuilder("json"), { constraint }, { reasoning: { maxTokens: 9 } }),
    ).rejects.toThrow("no reasoning markers");
  });

  test("may end on a marker that is also a stop token", async () => {
    const bundle = bundleFor(OWN["typed-tags"]);
    const [stop] = bundle.stopTokenIds;
    const { grammar, read } = await turnOf(
      new TurnBuilder(bundle),
      { constraint: { regex: "a+" } },
      { reasoning: { ...reasoning, end: "<|done|>" } },
    );
    const matcher = grammar.matcher();
    for (const id of [...Buffer.from("<t>x"), stop]) expect(matcher.accept(id)).toBe(true);
    expect([matcher.done, allowedIds(matcher.mask())]).toEqual([false, [97]]);
    expect([matcher.accept(97), matcher.accept(stop), matcher.done]).toEqual([true, true, true]);
    expect(read("<t>x<|done|>a", true)).toMatchObject({ reasoning: "x", content: "a" });

    const random = seededRandom(3);
    for (let maxTokens = grammar.minTokens; maxTokens < 40; maxTokens++) {
      const budgeted = grammar.matcher({ maxTokens });
      for (let left = maxTokens; left > 0 && !budgeted.done; left--) {
        expect(budgeted.accept(pickToken(bundle, budgeted.mask(), random))).toBe(true);
      }
      expect(budgeted.done).toBe(true);
    }
  });
});

describe("under auto, a format with no marker", () => {
  const call = { name: "f", arguments: { n: 1 } };
  const [inline, indented] = ['{"name": "f", "arguments": {"n": 1}}', JSON.stringify(call, null, 2)];
  const builders = [
    hostBuilder("json"),
    hostBuilder("llama3"),
    builderFor(OWN["escaped-xml"]),
    ...(CORPUS.llama3_2 ? [builderFor(CORPUS.llama3_2)] : []),
  ];

  test.each([
    ['{"type": "function", "name": "f", "parameters": {"n": 1}}'],
    [JSON.stringify({ type: "function", function: call })],
    [JSON.stringify(call)],
    [indented],
    [` \n${inline}\n`],
    [`\`\`\`json\n${indented}\n\`\`\``],
    [`\`\`\`\n${inline}\n\`\`\``],
    [`Sure:\n\`\`\`json\n${JSON.stringify([call], null, 4)}\n\`\`\`\n`, "Sure:"],
    [`<|tool_call|>[${inline}]<|/tool_call|>`],
    [`<|python_tag|>${inline}`],
    [`<tool_call>\n${inline}\n</tool_call>`],
    [`<think>\n{"name": "g"}\n</think>\n\n${inline}`],
  ])("takes %j for a call", async (reply, content = "") => {
    for (const builder of builders) {
      const turn = await turnOf(builder, { tools });
      expect(turn.grammar.mismatch(reply)).toBeNull();
      expect(turn.grammar.matches(reply.replace("1", "true"))).toBe(false);
      const reading = readGrowing(turn, reply);
      expect([reading.content, valuesOf(reading.calls)]).toEqual([content, [["f", { n: 1 }]]]);
      expect(turn.read(reply.slice(0, reply.lastIndexOf('"f"') + 2), true).content).toBe(content);
    }
  });

  test.each(["Hello {there} [", '```json\n{"name": "Alice"}\n```', '{"type": "cat"}', "f(1) <"])(
    "leaves %j as prose",
    async (reply) => {
      const turn = await turnOf(builders[0], { tools });
      expect(turn.grammar.matches(reply)).toBe(true);
      expect(readGrowing(turn, reply)).toMatchObject({ content: reply, calls: [], freeText: true });
    },
  );

  test("takes a list of calls", async () => {
    const turn = await turnOf(builders[0], { tools });
    const reply = `<|tool_call|>[${inline}, ${indented}]`;
    expect([turn.grammar.matches(reply), readGrowing(turn, reply).calls.length]).toEqual([true, 2]);
  });
});
