// Fields, signals, interruptions and the queue.

import { asking, CITY, collect, ENDLESS, expectWhole, failure, options, TOOLS } from "./support.js";

export default {
  async "a field is honoured or refused"({ expect, chat, engine, base }) {
    const create = (fields) => engine.chat.completions.create({ ...base, ...fields });
    const textOf = async (fields) => (await create(fields)).choices[0].message.content;
    const short = { max_tokens: undefined, max_new_tokens: 2, user: "u", min_p: 0, top_logprobs: 0 };
    expect(await textOf({ ...short, do_sample: false })).to.equal(
      await textOf({ max_tokens: 2, temperature: 0 }),
    );

    const messages = [...asking("Hi"), { role: "assistant", content: "It is" }];
    const continued = await create({
      ...short,
      messages,
      continue_final_message: true,
      ...options({ trace: true }),
    });
    expect(continued.choices[0].webconstrain.prompt).to.match(/assistant\nIt is$/);

    const old = await create({ functions: [TOOLS[0].function], function_call: { name: "weather" } });
    expect(JSON.parse(old.choices[0].message.function_call.arguments).city).to.be.oneOf(["Oslo", "Rome"]);

    const constrained = { ...base, constraint: { regex: /a/ } };
    const refused = await failure(chat(engine, { ...constrained, min_p: 0.1 }));
    expect(refused).to.include({ code: "invalid-request", path: "/min_p" });
    expect(await failure(chat(engine, constrained, { signal: AbortSignal.abort("no") }))).to.equal("no");
  },

  async "a signal rejects with its reason: before, in the queue and under way"(context) {
    const { expect, generate, choose, engine, base } = context;
    const reason = new Error("Enough.");
    const long = { ...base, max_tokens: 700 };
    expect(await failure(choose(engine, ["a"], { ...base, signal: AbortSignal.abort(reason) }))).to.equal(
      reason,
    );
    const [running, queued] = [new AbortController(), new AbortController()];
    const [first, second] = [running, queued].map(({ signal }) =>
      failure(generate(engine, ENDLESS, { ...long, signal })),
    );
    queued.abort(reason);
    expect(await second).to.equal(reason);
    await new Promise((resume) => setTimeout(resume, 20));
    running.abort(reason);
    expect(await first).to.equal(reason);
    await expectWhole(context);
  },

  async "reading a prompt reports its progress, whole, streamed and ahead"(context) {
    const { expect, chat, choose, warm, engine, base } = context;
    const progressOf = async (ask) => {
      const heard = [];
      const result = await ask((progress) => heard.push(progress));
      const counts = heard.map(({ read }) => read);
      expect(counts).to.eql([...counts].sort((a, b) => a - b));
      expect(counts.at(-1)).to.equal(heard[0].total);
      return { first: heard[0], result };
    };
    const messages = [{ role: "system", content: `Count: ${"one ".repeat(20)}` }];
    const request = { ...base, messages: [...messages, ...asking("Hi")], max_tokens: 2 };
    const ahead = await progressOf((onPromptProgress) =>
      warm(engine, { ...base, messages, onPromptProgress }),
    );
    const whole = await progressOf((onPromptProgress) => chat(engine, { ...request, onPromptProgress }));
    expect(whole.first.total).to.equal(whole.result.usage.prompt_tokens);
    expect(whole.first.read).to.be.at.least(ahead.first.total);
    await progressOf(async (onPromptProgress) =>
      collect(await chat(engine, { ...request, stream: true, onPromptProgress })),
    );
    await progressOf((onPromptProgress) => choose(engine, ["a", "b"], { ...base, onPromptProgress }));
  },

  async "reading a prompt can be stopped, and what was read is kept"(context) {
    const { expect, chat, engine, base } = context;
    const request = { ...base, messages: asking("two ".repeat(700)), max_tokens: 1 };
    const reason = new Error("Enough.");
    const fail = ({ read }) => {
      if (read > 5) throw reason;
    };
    expect(await failure(chat(engine, { ...request, onPromptProgress: fail }))).to.equal(reason);
    const onPromptProgress = () => engine.interruptGenerate();
    const { choices, usage } = await chat(engine, { ...request, onPromptProgress });
    expect([choices[0].finish_reason, usage.completion_tokens]).to.eql(["abort", 0]);
    expect(usage.prompt_tokens_details.cached_tokens).to.be.within(6, 699);
    await expectWhole(context);
  },

  async "an aborted stream frees the engine, though nobody reads on"(context) {
    const { expect, stream, engine, base } = context;
    const controller = new AbortController();
    const updates = stream(engine, ENDLESS, { ...base, max_tokens: 700, signal: controller.signal });
    await updates.next();
    controller.abort();
    await expectWhole(context);
    expect(await failure(updates.next())).to.equal(controller.signal.reason);
  },

  async "an interrupted choice of a label is an error"(context) {
    const { expect, choose, engine, base } = context;
    const labels = Array.from({ length: 500 }, (_, index) => `label ${index}`);
    const timer = setInterval(() => engine.interruptGenerate(), 30);
    const request = { ...base, ...options({ instructions: false }) };
    const error = await failure(choose(engine, labels, request).finally(() => clearInterval(timer)));
    expect(error).to.include({ code: "unfinished" });
    await expectWhole(context);
  },

  async "requests keep their order, and a faulty one harms no other"({ expect, generate, engine, base }) {
    const ended = [];
    const send = (schema) =>
      generate(engine, { schema }, base).then(
        ({ value }) => ended.push(value),
        ({ code }) => code,
      );
    const results = await Promise.all(
      [{ enum: [[1], [1, 1]], minItems: 2 }, { type: "text" }, { const: null }].map(send),
    );
    expect([ended, results[1]]).to.eql([[[1, 1], null], "invalid-schema"]);
  },

  async "a prompt that is far too long is refused with both sizes"({ expect, chat, engine, base }) {
    const request = { ...base, messages: asking("word ".repeat(1_400_000)), constraint: { regex: /a/ } };
    const error = String(await failure(chat(engine, { ...request, ...options({ budget: false }) })));
    expect(error).to.match(/7,000,\d{3} characters.*context window .*1,024/);
    expect(error).not.to.include("budget");
  },

  async "a stream that is read once and left runs on, and frees the engine"(context) {
    const { expect, chat, engine, base } = context;
    for (const constraint of [{ regex: /([ab]:){4}/ }, undefined]) {
      const request = { ...base, constraint, temperature: 0, max_tokens: 12 };
      const chunks = await chat(engine, { ...request, stream: true });
      const first = await chunks.next();
      const whole = await chat(engine, request);
      const parts = [first.value, ...(await collect(chunks))].map(({ choices }) => choices[0].delta.content);
      expect(parts.join("")).to.equal(whole.choices[0].message.content);
    }
  },

  async "a framework's proxies may stand anywhere in a request"({ expect, generate, engine, base }) {
    const reactive = (value) =>
      value && typeof value === "object"
        ? new Proxy(value, { get: (target, key) => reactive(target[key]) })
        : value;
    const examples = [{ input: "One in Oslo", value: { city: "Oslo" } }];
    const request = reactive({ ...base, stop: ["~"], ...options({ examples, trace: true }) });
    const { prompt } = await generate(engine, reactive({ schema: CITY }), request);
    expect(prompt).to.include('{"city": "Oslo"}');
  },
};
