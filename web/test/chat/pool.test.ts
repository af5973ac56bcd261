import { MessageChannel } from "node:worker_threads";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { generate } from "../../src/api/index.ts";
import { ReceivedPools } from "../../src/api/pool-transfer.ts";
import { Embedder } from "../../src/chat/examples/embedder.ts";
import { Likeness } from "../../src/chat/examples/likeness.ts";
import { connectEngine, exposeEngine } from "../../src/hosts/transformers/worker.ts";
import { CompiledGrammar } from "../../src/matcher/grammar.ts";
import { asking, scriptedEngine, withOptions } from "../decode/scripted-host.ts";

const schema = { type: "object", properties: { n: { type: "integer" }, day: { type: "string" } } };
const filler = (count) => Array.from({ length: count }, (_, n) => ({ input: `row ${n}`, value: { n } }));
const poolWith = (...inputs) => [...filler(20), ...inputs.map((input) => ({ input, value: {} }))];
const engineOf = (options = {}, script = {}) => scriptedEngine({ writes: "{}", ...script }, options).engine;

async function promptOf(engine, input, options = {}) {
  const request = { messages: asking(input), temperature: 0 };
  const all = withOptions({ trace: true, instructions: false, ...options });
  return (await generate(engine, { schema }, { ...request, ...all })).prompt;
}

/** The inputs of the examples that the model read. */
async function shown(engine, input, options = {}) {
  const prompt = await promptOf(engine, input, options);
  return Array.from(prompt.matchAll(/<\|user\|>(.*?)<\|end\|>/gs), (match) => match[1]).slice(0, -1);
}

describe("the examples that are shown", () => {
  test("are all of up to 16, in their order, and 6 of more, unless an option says otherwise", async () => {
    const engine = engineOf();
    expect(await shown(engine, "row 3", { examples: filler(16) })).toEqual(filler(16).map((r) => r.input));
    expect(await shown(engine, "?", { examples: filler(17) })).toHaveLength(6);
    for (const exampleCount of [0, 2, 20, 30])
      expect(await shown(engine, "row", { examples: filler(30), exampleCount })).toHaveLength(exampleCount);
  });

  test.each([
    ["my CARDS were stolen", "Someone stole my card", "What is the rate?"],
    ["我的卡被偷了", "有人偷了我的卡", "今天的汇率是多少"],
    ["カードを盗まれました", "カードが盗まれた", "為替レートは"],
    ["카드를 도난당했어요", "카드 도난 신고", "환율이 얼마예요"],
    ["บัตรของฉันถูกขโมย", "มีคนขโมยบัตร", "อัตราแลกเปลี่ยน"],
    ["Украли карту", "карта украдена", "какой курс"],
  ])("end with the nearest to %s", async (input, near, far) => {
    expect((await shown(engineOf(), input, { examples: poolWith(far, near, far) })).at(-1)).toBe(near);
  });

  test("have no input twice", async () => {
    const inputs = await shown(engineOf(), "cat", { examples: poolWith(...Array(8).fill("cat")) });
    expect(new Set(inputs).size).toBe(6);
  });

  test("are the same for each input if fixed, and cover the kinds of value", async () => {
    const options = { examples: poolWith("cat", "dog"), examplePick: "fixed", exampleCount: 2 };
    for (const input of ["dog", "row 9"])
      expect(await shown(engineOf(), input, options)).toEqual(["cat", "row 0"]);
  });

  test("are fixed where inputs are long, unless the nearest are asked for", async () => {
    const examples = filler(20).map((row) => ({ ...row, input: `${row.input} ${"ab ".repeat(150)}` }));
    const last = async (options) =>
      (await shown(engineOf(), "row 13", { examples, exampleCount: 1, ...options }))[0];
    expect([await last({}), await last({ examplePick: "nearest" })]).toEqual([
      examples[0].input,
      examples[13].input,
    ]);
  });

  test("are fewer where rows are long", async () => {
    const examples = filler(20).map((row) => ({ ...row, input: `${row.input} ${"ab ".repeat(800)}` }));
    expect(await shown(engineOf({}, { contextWindow: 1e5 }), "ab", { examples })).toHaveLength(2);
  });

  test.each([10, 40])("of %i give way to the input and its answer", async (size) => {
    const examples = filler(size).map((row) => ({ ...row, input: `${row.input} ${"z".repeat(40)}` }));
    const engine = engineOf({}, { contextWindow: 300 });
    const counts = [];
    for (const length of [1, 150, 290])
      counts.push((await shown(engine, "z".repeat(length), { examples })).length);
    expect(counts[0]).toBeGreaterThan(counts[1]);
    expect(counts.slice(1)).toEqual([1, 0]);
    await expect(shown(engine, "z".repeat(300), { examples })).rejects.toThrow("context window holds 300");
  });

  test("lose one row that is too long, and not the others", async () => {
    const examples = [...filler(3), { input: "z".repeat(400), value: {} }];
    expect(await shown(engineOf({}, { contextWindow: 300 }), "z", { examples })).toHaveLength(3);
  });
});

describe("a pool", () => {
  test.each([
    [{ examples: [...filler(99), { input: "", value: { n: "a" } }] }, "examples[99].value does not fit"],
    [{ examples: filler(10_001) }, "up to 10,000 rows, but has 10,001"],
    [{ examples: [{ input: "", value: { n: new Map() } }] }, "examples[0].value is not JSON"],
    [{ examples: [undefined] }, "examples[0] must be"],
    [{ exampleCount: 1.5 }, "exampleCount must be"],
    [{ examplePick: "best" }, "examplePick must be"],
  ])("is refused if it is faulty: %#", async (options, message) => {
    const failure = { code: "invalid-option", message: expect.stringContaining(message) };
    await expect(shown(engineOf(), "row 1", options)).rejects.toMatchObject(failure);
  });

  test("is checked and indexed once, even if the app builds it anew", async () => {
    const spies = [vi.spyOn(CompiledGrammar.prototype, "matches"), vi.spyOn(Likeness, "of")];
    onTestFinished(() => void vi.restoreAllMocks());
    const engine = engineOf();
    await Promise.all(["a", "b"].map((input) => shown(engine, input, { examples: filler(50) })));
    await shown(engine, "c", { examples: filler(50) });
    expect(spies.map((spy) => spy.mock.calls.length)).toEqual([50, 1]);
  });

  test.each(["request", "engine"])("of the %s follows the app's edits", async (owner) => {
    const examples = poolWith("cat");
    const engine = engineOf(owner === "engine" ? { examples } : {});
    const ask = (input) => promptOf(engine, input, owner === "engine" ? {} : { examples });
    expect(await ask("cat")).toContain("cat<|end|><|assistant|>{}");
    const { value } = examples.at(-1);
    for (const [edit, text] of [
      [() => Object.assign(value, { n: 7 }), '{"n": 7}'],
      [() => Object.assign(value, { day: new Date(0) }), '{"n": 7, "day": "1970-01-01T'],
      [() => value.day.setUTCFullYear(1980), '{"n": 7, "day": "1980-01-01T'],
      [() => delete value.day, '{"n": 7}'],
      [() => examples.push({ input: "a cat", value: { n: -1 } }), '{"n": -1}'],
    ]) {
      edit();
      expect(await ask("cat")).toContain(text);
    }
  });

  test("crosses to a worker once, and once more to one that has started anew", async () => {
    const examples = poolWith("crossing");
    for (let start = 0; start < 2; start++) {
      const { port1, port2 } = new MessageChannel();
      onTestFinished(() => port1.close());
      let crossings = 0;
      port2.on("message", (message) => {
        crossings += JSON.stringify(message).includes("row 19") ? 1 : 0;
      });
      exposeEngine(engineOf(), port2);
      const engine = connectEngine(port1);
      const ask = async () => (await shown(engine, "cross", { examples })).at(-1);
      expect([...(await Promise.all([ask(), ask(), ask()])), await ask()]).toEqual(Array(4).fill("crossing"));
      expect(crossings).toBe(1);
    }
  });

  test.each([
    [10, 64],
    [1_500_000, 4],
  ])("of %i characters is forgotten after %i others", (length, keptCount) => {
    const pools = new ReceivedPools();
    const job = (id, rows?) => ({ kind: "chat", id: "", request: {}, pool: { id: String(id), rows } });
    for (let id = 0; id <= keptCount; id++) pools.restore(job(id, [{ input: "a".repeat(length), value: 1 }]));
    expect([0, 1].map((id) => pools.restore(job(id)) !== undefined)).toEqual([false, true]);
  });
});

describe("embed", () => {
  const byKind = async (texts) => texts.map((text) => (/kitten|cat/.test(text) ? [3, 0] : [0, 1]));

  test("finds rows by their meaning, and sees each text once", async () => {
    const embed = vi.fn(byKind);
    const engine = engineOf({ embed });
    const examples = [...filler(70), { input: "kitten", value: {} }];
    expect((await shown(engine, "cat", { examples })).at(-1)).toBe("kitten");
    examples.push({ input: "dog", value: {} });
    await shown(engine, "cat", { examples });
    expect(embed.mock.calls.flat(2)).toHaveLength(73);
  });

  test("works in a worker, which alone has the function", async () => {
    const { port1, port2 } = new MessageChannel();
    onTestFinished(() => port1.close());
    exposeEngine(engineOf({ embed: byKind }), port2);
    expect((await shown(connectEngine(port1), "cat", { examples: poolWith("kitten") })).at(-1)).toBe(
      "kitten",
    );
  });

  test("finds in a large pool what a scan of every vector finds", async () => {
    let state = 1;
    const noise = () => {
      state = (state * 48271) % 0x7fffffff;
      return state / 0x7fffffff - 0.5;
    };
    // As with real models, all vectors lean the same way.
    const topics = Array.from({ length: 100 }, () => Array.from({ length: 100 }, () => 1 + noise()));
    const embed = async (texts) => texts.map((text) => topics[text % 100].map((each) => each + noise() / 2));
    const rows = [...Array(3000).keys()];
    const likeness = await Likeness.of(rows.map(String), new Embedder(embed));
    for (const text of ["3001", "3050", "7"]) {
      const point = await likeness.pointOf(text);
      const scores = likeness.between(point, rows);
      expect(likeness.nearest(point, 6)).toEqual(rows.toSorted((a, b) => scores[b] - scores[a]).slice(0, 6));
    }
  });

  test("may fail once, and work for the next request", async () => {
    const engine = engineOf({ embed: vi.fn(byKind).mockRejectedValueOnce(new Error("offline")) });
    const options = { examples: poolWith("kitten") };
    await expect(shown(engine, "cat", options)).rejects.toThrow("offline");
    expect((await shown(engine, "cat", options)).at(-1)).toBe("kitten");
  });

  test("that never ends does not hold the model after an abort", async () => {
    const controller = new AbortController();
    const engine = engineOf({ embed: () => new Promise(() => controller.abort()) });
    const request = { messages: asking("a"), signal: controller.signal };
    const options = withOptions({ examples: filler(20) });
    await expect(generate(engine, { schema }, { ...request, ...options })).rejects.toThrow("abort");
    expect(await shown(engine, "a")).toEqual([]);
  });

  test.each([
    () => ({ dims: [1, 2] }),
    () => [[1]],
    (texts) => texts.map(() => [Number.NaN]),
    (texts) => texts.map(() => [[1, 2]]),
    (texts) => texts.map((_, index) => Array(index + 1).fill(1)),
  ])("must give a vector for each text: %#", async (embed) => {
    const asked = shown(engineOf({ embed }), "a", { examples: filler(20) });
    await expect(asked).rejects.toThrow("one vector for each text");
  });

  test("must be a function", () => {
    expect(() => engineOf({ embed: {} })).toThrow("embed must be a function");
  });
});
