import { describe, expect, test, vi } from "vitest";
import { choose } from "../../src/api/index.ts";
import { repliesOf } from "../../src/chat/labels.ts";
import { asking, scriptedEngine, withOptions } from "./scripted-host.ts";

const TOPICS = ["lost_card", "exchange_rate", "refund", "top_up", "new_pin", "close_account"];
const numbered = (count) => Array.from({ length: count }, (_, index) => `item ${index}`);
const total = (probabilities) => Object.values<number>(probabilities).reduce((a, b) => a + b);

/** `writes` is given the last message, with its instructions. */
function chooser(writes = (_: string): string[] => [], options = {}, script = {}) {
  const prompts = new Set<string>();
  const onPrompt = (prompt) => {
    prompts.add(prompt);
    return writes(prompt.slice(prompt.lastIndexOf("<|user|>")));
  };
  const { engine, seen } = scriptedEngine({ writes: onPrompt, ...script }, options);
  async function ask(labels, content, own = {}, request = {}) {
    const before = seen.passes.length;
    const chosen = await choose(engine, labels, {
      messages: asking(content),
      ...withOptions(own),
      ...request,
    });
    expect(total(chosen.probabilities)).toBeCloseTo(1, 9);
    const passes = seen.passes.slice(before);
    return { ...chosen, passCount: passes.length, tokenCount: passes.flat().length };
  }
  return { ask, prompts };
}

/** It likes the first label best, and the others nearly as much only when the message calls for them. */
const biased = (labels) => (message) => (message.includes("zzz") ? labels : labels.slice(0, 1));

describe("a label's prior", () => {
  test("is taken out, unless the app asks for the raw shares or words the prompt itself", async () => {
    const labels = ["q", "x"];
    const { ask } = chooser(biased(labels));
    expect((await ask(labels, "zzz")).label).toBe("x");
    const raw = await ask(labels, "zzz", { calibrate: false });
    expect(Math.log(raw.probabilities.q / raw.probabilities.x)).toBeCloseTo(3, 3);
    expect((await ask(labels, "zzz", { instructions: false })).label).toBe("q");
    expect((await ask(labels, "zzz", { instructions: false, calibrate: true })).label).toBe("x");
  });

  test("stays in for yes and no", async () => {
    expect((await chooser(biased(["No", "Yes"])).ask(["no", "yes"], "zzz")).label).toBe("no");
  });

  test("of yes and no comes from the model's answers to the examples, which it reads once", async () => {
    const labels = ["yes", "no"];
    const { ask, prompts } = chooser(biased(["No", "Yes"]));
    const examples = [..."abcdef"].map((letter, at) => ({
      input: at % 2 ? letter : `${letter}zzz${letter}`,
      value: labels[at % 2],
    }));
    const [first, second] = [await ask(labels, "1zzz1", { examples }), await ask(labels, "2", { examples })];
    expect([first.label, second.label]).toEqual(labels);
    expect(first.passCount).toBe((1 + examples.length) * second.passCount);
    expect([...prompts].at(-1)).not.toContain("azzza");
    const long = examples.with(0, { input: "long ".repeat(100_000), value: "yes" });
    expect((await ask(labels, "1zzz1", { examples: long })).label).toBe("yes");
    for (const options of [{ examples: examples.slice(0, 5) }, { examples, exampleCount: 6 }])
      expect((await ask(labels, "1zzz1", options)).label).toBe("no");
  });

  test("is read once for each system message", async () => {
    const { ask } = chooser();
    const [first, second] = [await ask(TOPICS, "a"), await ask(TOPICS, "b")];
    expect(first.passCount).toBe(2 * second.passCount);
    const messages = [{ role: "system", content: "Be fair." }, ...asking("b")];
    expect((await ask(TOPICS, "", {}, { messages })).passCount).toBe(first.passCount);
    expect((await ask(TOPICS, "a")).probabilities).toEqual(first.probabilities);
  });

  test("never costs a request its place in the window", async () => {
    const fits = (calibrate, contextWindow) =>
      chooser(undefined, { instructions: "", calibrate }, { contextWindow })
        .ask(["q", "x"], "a")
        .then(Boolean, () => false);
    const windows = [5, 6, 7, 8, 9];
    const raw = await Promise.all(windows.map((size) => fits(false, size)));
    expect(new Set(raw).size).toBe(2);
    expect(await Promise.all(windows.map((size) => fits(true, size)))).toEqual(raw);
  });
});

describe("likeness", () => {
  const indifferent = { instructions: "" };

  test("to a label's name or description counts", async () => {
    const { ask } = chooser(() => ["q1", "x1"]);
    expect((await ask({ q1: "Refunds", x1: "Stolen cards" }, "My card was stolen")).label).toBe("x1");
    expect((await ask({ q1: "退款", x1: "卡被偷" }, "我的卡被偷了")).label).toBe("x1");
    const blind = chooser(() => TOPICS, indifferent);
    expect((await blind.ask(TOPICS, "Are the rates of exchange good?")).label).toBe("exchange_rate");
  });

  test.each([
    ["yes", "no"],
    ["negative", "positive"],
  ])("to %s or %s does not", async (first, second) => {
    const labels = [first, second];
    const { ask } = chooser(() => repliesOf({ labels }, true));
    const [plain, echo] = [await ask(labels, "a"), await ask(labels, `Not ${second}`)];
    expect(echo.probabilities[second]).toBeCloseTo(plain.probabilities[second], 6);
  });

  const rows = (labelOf) =>
    Array.from({ length: 40 }, (_, n) => ({
      input: `${n % 2 ? "apple" : "stone"} ${n >> 2}`,
      value: labelOf(n),
    }));

  test("to examples outweighs the model where it predicts their labels", async () => {
    const examples = rows((n) => (n % 2 ? "yes" : "no"));
    const { ask } = chooser(() => ["No", "Yes"]);
    expect(await ask(["yes", "no"], "apple", { examples })).toMatchObject({ label: "yes", passCount: 0 });
  });

  test("to a few examples is too little to spare the model", async () => {
    const examples = rows((n) => TOPICS[n % 2]).slice(0, 8);
    const { probabilities, passCount } = await chooser(() => TOPICS).ask(TOPICS.slice(0, 2), "apple", {
      examples,
    });
    expect(probabilities[TOPICS[1]]).toBeGreaterThan(0.95);
    expect(passCount).toBeGreaterThan(0);
  });

  test("to examples gives way to the model where it does not", async () => {
    const labels = ["fruit", "stone"];
    const labelFor = async (examples) =>
      (await chooser(() => labels).ask(labels, "stone", { examples, instructions: "" })).label;
    const twins = Array.from({ length: 40 }, (_, n) => ({
      input: `${String.fromCharCode(97 + (n >> 1)).repeat(6)} ${n}`,
      value: labels[n % 2],
    }));
    expect([await labelFor([]), await labelFor(twins)]).toEqual(["stone", "fruit"]);
  });

  test("to a few examples of opposites does not overrule a model that has read the message", async () => {
    const labels = ["negative", "positive"];
    const examples = [
      ...["I love this blender", "This blender I love!"].map((input) => ({ input, value: "positive" })),
      ...["Awful kettle", "Kettle, awful"].map((input) => ({ input, value: "negative" })),
    ];
    const { ask } = chooser((message) => (message.includes("not") ? labels : []));
    const [without, given] = [
      await ask(labels, "I do not love this blender"),
      await ask(labels, "I do not love this blender", { examples }),
    ];
    const odds = ({ probabilities }) => Math.log(probabilities.negative / probabilities.positive);
    expect(odds(without) - odds(given)).toBeLessThan(2);
  });

  test("to the examples of one label does not draw the messages of the others", async () => {
    const examples = ["Could you please tell me about it", "Can I have my money back?"].map((input) => ({
      input,
      value: "refund",
    }));
    const { ask } = chooser(() => TOPICS, indifferent);
    const labelOf = async (text) => (await ask(TOPICS, text, { examples })).label;
    expect(await labelOf("Please tell me the rate for euros")).toBe("exchange_rate");
    expect(await labelOf("Can I have the money back?")).toBe("refund");
  });

  test("to many examples of a single label proves nothing", async () => {
    const examples = rows(() => "yes");
    const chosen = await chooser(() => ["No"]).ask(["yes", "no"], "apple", { examples });
    expect(chosen.label).toBe("no");
  });

  test("to one example a label is enough, even for labels that mean nothing", async () => {
    const labels = Array.from({ length: 24 }, (_, index) => `c${index}`);
    const examples = labels.map((value, index) => ({
      input: String.fromCharCode(97 + index).repeat(5),
      value,
    }));
    expect((await chooser().ask(labels, "fffff", { examples })).label).toBe("c5");
  });

  test("by meaning saves every pass where it is sure, and only there", async () => {
    const axisOf = (text) =>
      [/lost card|wallet/, ...TOPICS.slice(1).map((t) => new RegExp(t.replace("_", " ")))].map(
        (r) => +r.test(text),
      );
    const embed = vi.fn(async (texts) => texts.map(axisOf));
    const { ask } = chooser((message) => (message.includes("hmm") ? ["Label: refund"] : []), { embed });
    expect(await ask(TOPICS, "My wallet is gone")).toMatchObject({ label: "lost_card", passCount: 0 });
    expect((await ask(TOPICS, "hmm")).label).toBe("refund");
    expect(embed.mock.calls.flat(2)).toHaveLength(TOPICS.length + 2);
    expect((await ask(TOPICS, "My wallet is gone", { calibrate: false })).passCount).toBeGreaterThan(0);
  });
});

describe("the prompt", () => {
  test("lists a few labels with their descriptions, and never many", async () => {
    const { ask, prompts } = chooser();
    await ask({ spam: "Adverts", ham: "" }, "Hi");
    expect([...prompts].at(-1)).toContain("- ham\n- spam: Adverts");
    await ask(TOPICS, "Hi");
    expect([...prompts].at(-1)).not.toContain("refund");
    await ask(TOPICS, "Hi", { instructions: "One of {constraint}" });
    expect([...prompts].at(-1)).toContain("refund");
  });

  test("asks for yes or no as a model writes them", async () => {
    const { ask, prompts } = chooser(() => ["Yes"]);
    expect((await ask(["NO", "yes"], "Hi")).probabilities.yes).toBeGreaterThan(0.9);
    expect([...prompts].at(-1)).toContain("Answer yes or no.");
  });

  test.each([
    [["yes", "no"], {}, false],
    [["positive", "neutral", "negative"], {}, false],
    [["positive", "negative"], { exampleCount: 2 }, true],
    [["spam", "ham"], {}, true],
  ])("shows examples of %j with %j: %s", async (labels, options, isShown) => {
    const { ask, prompts } = chooser();
    await ask(labels, "Hi", { examples: [{ input: "An example", value: labels[0] }], ...options });
    expect([...prompts].map((prompt) => prompt.includes("An example"))).not.toContain(!isShown);
  });

  test("asks for unlisted labels in words", () => {
    const labels = ["lostCard", "NEW_PIN", "top-up", "iPhone", "New York", "E17", "退款"];
    const descriptions = labels.map((label) => `about ${label}`);
    expect(repliesOf({ labels, descriptions }, true).map((reply) => reply.slice("Label: ".length))).toEqual([
      "lost card",
      "new pin",
      "top up",
      "iPhone",
      "New York",
      "about E17",
      "退款",
    ]);
  });
});

describe("many labels", () => {
  const knows = (message) =>
    message.includes("zzz") ? ["Label: item 17", "Label: item 4", "item 17", "item 4"] : [];

  test("cost tokens in proportion to their number", async () => {
    const tokensFor = async (count) => (await chooser().ask(numbered(count), "a")).tokenCount;
    expect(await tokensFor(200)).toBeLessThan(10 * (await tokensFor(20)));
  });

  test.each([true, false])(
    "give their best with top, in few passes, if calibrate is %s",
    async (calibrate) => {
      const { ask } = chooser(knows, { calibrate });
      const few = await ask(numbered(20), "zzz", {}, { top: 1 });
      const many = await ask(numbered(1000), "zzz", {}, { top: 1 });
      expect([few.label, many.label]).toEqual(Array(2).fill((await ask(numbered(20), "zzz")).label));
      expect(many.passCount).toBeLessThan(Math.min(3 * few.passCount, 25));
      expect(Object.keys(many.probabilities)).toEqual(numbered(1000));
    },
  );

  test.each([false, true])(
    "have the same best raw shares with top as without (recurrent: %s)",
    async (recurrent) => {
      const { ask } = chooser(undefined, { calibrate: false }, { recurrent });
      const best = ({ probabilities }) =>
        Object.keys(probabilities)
          .sort((a, b) => probabilities[b] - probabilities[a])
          .slice(0, 3);
      for (const content of ["a", "b"])
        expect(best(await ask(numbered(30), content, { top: 3 }))).toEqual(
          best(await ask(numbered(30), content)),
        );
    },
  );
});

test("examples beside the messages are refused, not ignored", async () => {
  const asked = chooser().ask(["a"], "a", {}, { examples: [] });
  await expect(asked).rejects.toMatchObject({ path: "/examples" });
});

test("one label is certain", async () => {
  expect((await chooser().ask(["refund"], "a", { top: 1 })).probabilities).toEqual({ refund: 1 });
});

test.each([
  [{ a: 1 }, {}, { code: "invalid-request", path: "/labels/a" }],
  [{}, {}, { code: "invalid-request", path: "/labels" }],
  [new Set(["a"]), {}, { code: "invalid-request", path: "/labels" }],
  [["a"], { top: 0 }, { code: "invalid-option" }],
  [["a"], { calibrate: "yes" }, { code: "invalid-option" }],
  [
    ["a"],
    { examples: [{ input: "", value: "b" }] },
    { message: expect.stringContaining('"b" is not one of the labels') },
  ],
])("a faulty request is refused: %#", async (labels, options, failure) => {
  await expect(chooser().ask(labels, "a", options)).rejects.toMatchObject(failure);
});
