// What every engine does, whatever its host. Each case holds on random weights with SmolLM2's vocabulary.
// A case gets chai's `expect`, the entry's helpers, the engine or its proxy, and `base`, a small request.

const PERSON = {
  type: "object",
  properties: {
    full_name: { type: "string", maxLength: 6 },
    age: { type: "integer", minimum: 0, maximum: 9 },
  },
  required: ["full_name", "age"],
};
const ENDLESS = { schema: { type: "string", minLength: 600 } };
const CITY = { type: "object", properties: { city: { enum: ["Oslo", "Rome"] } }, required: ["city"] };
const TOOLS = [{ type: "function", function: { name: "weather", parameters: CITY } }];

const asking = (content) => [{ role: "user", content }];
const options = (webconstrain) => ({ extra_body: { webconstrain } });
const failure = (promise) =>
  promise.then(
    () => "It did not fail.",
    (error) => error,
  );

async function collect(chunks) {
  const all = [];
  for await (const chunk of await chunks) all.push(chunk);
  return all;
}

async function expectWhole({ expect, generate, engine, base }) {
  expect((await generate(engine, { schema: { const: [true] } }, base)).value).to.eql([true]);
}

export const CASES = {
  async "a stream adds up to the whole reply, and both are valid"({ expect, chat, engine, base }) {
    const request = { ...base, constraint: { schema: PERSON }, temperature: 0 };
    const whole = await chat(engine, request);
    const chunks = await collect(
      chat(engine, { ...request, stream: true, stream_options: { include_usage: true } }),
    );
    const { content } = whole.choices[0].message;
    expect(JSON.parse(content)).to.have.keys("full_name", "age");
    expect(chunks.map(({ choices }) => choices[0]?.delta.content ?? "").join("")).to.equal(content);
    expect(chunks.at(-2).choices[0].finish_reason).to.equal("stop");
    expect(chunks.at(-1).usage.completion_tokens).to.equal(whole.usage.completion_tokens);
    expect(whole.choices[0].webconstrain.passes).to.be.below(whole.usage.completion_tokens - 5);
  },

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

  async "choices differ, and have a log probability for each token"({ expect, chat, engine, base }) {
    const request = { ...base, constraint: { regex: /[a-z]{6}/ }, n: 2, logprobs: true, top_logprobs: 2 };
    const { choices, usage } = await chat(engine, request);
    expect(choices[0].message.content).not.to.equal(choices[1].message.content);
    expect(choices.flatMap(({ logprobs }) => logprobs.content)).to.have.length(usage.completion_tokens);
    for (const { message, logprobs } of choices) {
      expect(logprobs.content.map(({ token }) => token).join("")).to.equal(`${message.content}<|im_end|>`);
      expect(logprobs.content.at(-1).logprob).to.be.closeTo(0, 1e-4);
    }
  },

  async "bias, penalties and stop strings act within the constraint"({ expect, generate, engine, base }) {
    const [a, b, hash] = [81, 82, 19];
    const request = { ...base, temperature: 0, logit_bias: { [a]: 100, [b]: 60, [hash]: 100 } };
    const text = async (regex, more) => (await generate(engine, { regex }, { ...request, ...more })).text;
    expect(await text(/[ab]{2}/)).to.equal("aa");
    expect(await text(/[ab]{2}/, { repetition_penalty: 3 })).to.equal("ab");
    expect(await text(/a{2,}/, { stop: "a" })).to.equal("aa");
  },

  async "the budget names the value that it cuts, or refuses it"({ expect, generate, engine, base }) {
    const schema = {
      type: "object",
      properties: { a: { const: 1 }, b: { type: "string", minLength: 1 } },
      required: ["a", "b"],
    };
    const request = { ...base, logit_bias: { 81: 100 }, max_tokens: 18 };
    const reporting = { ...request, ...options({ onCut: "report" }) };
    const { value, cut, budgetShaped, usage } = await generate(engine, { schema }, reporting);
    const unasked = await failure(generate(engine, { schema }, request));
    expect([unasked.code, JSON.parse(unasked.cause.text)]).to.eql(["budget-cut", value]);
    expect(value.b).to.include("aaa");
    expect([cut, budgetShaped, usage.completion_tokens <= 18]).to.eql([["/b"], true, true]);
    const error = await failure(generate(engine, { schema }, { ...request, ...options({ onCut: "error" }) }));
    expect(error).to.include({ code: "budget-cut", path: "/b" });
    const refusal = await failure(generate(engine, { schema }, { ...request, max_tokens: 3 }));
    expect(refusal).to.include({ code: "budget-too-small", path: "/max_tokens" });
  },

  async "a call names a real tool, and its result goes back"({ expect, chat, engine, base }) {
    const request = {
      ...base,
      tools: TOOLS,
      tool_choice: "required",
      parallel_tool_calls: false,
      max_tokens: 96,
    };
    const [{ message, finish_reason }] = (await chat(engine, request)).choices;
    const [{ id, function: call }] = message.tool_calls;
    expect([finish_reason, call.name, message.content]).to.eql(["tool_calls", "weather", null]);
    expect(JSON.parse(call.arguments).city).to.be.oneOf(["Oslo", "Rome"]);
    const messages = [
      ...base.messages,
      message,
      { role: "tool", tool_call_id: id, content: { sky: "sleet" } },
    ];
    const next = await chat(engine, {
      ...base,
      messages,
      tools: TOOLS,
      max_tokens: 1,
      ...options({ trace: true, budget: false }),
    });
    expect(next.choices[0].webconstrain.prompt).to.include('{"sky": "sleet"}');
  },

  async "a thought ends in time, also on a stop token"({ expect, generate, engine, base }) {
    for (const end of ["</think>", "<|im_end|>"]) {
      const reasoning = { maxTokens: 16, begin: "<think>", end };
      const request = { ...base, logit_bias: { 81: 100 }, ...options({ reasoning }) };
      const answer = await generate(engine, { schema: { type: "boolean" } }, request);
      expect(answer.reasoning).to.include("aaa").and.not.include("a".repeat(14));
      expect(answer.value).to.be.a("boolean");
    }
  },

  async "a shared start of the prompt is kept, and changes nothing"({
    expect,
    choose,
    generate,
    engine,
    base,
  }) {
    const ask = (content) => ({
      ...base,
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content },
      ],
    });
    const labels = ["no", "not yet", "not now"];
    const fresh = await choose(engine, labels, { ...ask("Is it done?"), ...options({ reusePrompt: false }) });
    await generate(engine, { regex: /[a-z]/ }, ask("Is it raining?"));
    const { usage } = await generate(engine, { regex: /[a-z]/ }, ask("Is it late?"));
    expect(usage.prompt_tokens_details.cached_tokens).to.be.within(10, usage.prompt_tokens - 3);
    const { label, probabilities } = await choose(engine, labels, ask("Is it done?"));
    expect(label).to.equal(fresh.label);
    expect(probabilities.no + probabilities["not yet"] + probabilities["not now"]).to.be.closeTo(1, 1e-9);
    for (const each of labels) {
      expect(Math.log(probabilities[each])).to.be.closeTo(Math.log(fresh.probabilities[each]), 0.02);
    }
  },

  async "choose refuses empty and repeated labels"({ expect, choose, engine, base }) {
    for (const [labels, path] of [
      [[], "/labels"],
      [["a", ""], "/labels/1"],
      [["a", "b", "a"], "/labels/2"],
    ]) {
      expect(await failure(choose(engine, labels, base))).to.include({ code: "invalid-request", path });
    }
  },

  async "confidence covers each value"({ expect, generate, engine, base }) {
    const schema = {
      type: "object",
      properties: { a: { const: 1 }, "b/c": { type: "boolean" } },
      required: ["a", "b/c"],
    };
    const { confidence } = await generate(engine, { schema }, { ...base, ...options({ confidence: true }) });
    expect(confidence).to.have.keys("", "/a", "/b~1c");
    expect(confidence[""].probability).to.be.at.most(confidence["/a"].probability);
    expect(confidence["/b~1c"].probability).to.be.within(1e-9, 1 - 1e-9);
    expect(confidence["/b~1c"].masked).to.be.within(0.9, 1);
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

  async "an aborted stream frees the engine, though nobody reads on"(context) {
    const { expect, stream, engine, base } = context;
    const controller = new AbortController();
    const updates = stream(engine, ENDLESS, { ...base, max_tokens: 700, signal: controller.signal });
    await updates.next();
    controller.abort();
    await expectWhole(context);
    expect(await failure(updates.next())).to.equal(controller.signal.reason);
  },

  async "an interrupted call is neither content nor a call"(context) {
    const { expect, chat, engine, base } = context;
    const parameters = { type: "object", properties: { text: ENDLESS.schema }, required: ["text"] };
    const tools = [{ type: "function", function: { name: "say", parameters } }];
    const timer = setInterval(() => engine.interruptGenerate(), 30);
    const request = { ...base, tools, tool_choice: "required", max_tokens: 700 };
    const [{ message, finish_reason }] = (await chat(engine, request).finally(() => clearInterval(timer)))
      .choices;
    expect([finish_reason, message.content, message.tool_calls]).to.eql(["abort", "", undefined]);
    await expectWhole(context);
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

  async "a thought whose limit just fits leaves room for an answer"({ expect, generate, engine, base }) {
    const ask = (maxTokens, max_tokens) => {
      const reasoning = { maxTokens, begin: "<|im_start|>", end: "<|im_end|>" };
      const request = { ...base, max_tokens, logit_bias: { 81: 100 } };
      return generate(engine, { regex: /a+/ }, { ...request, ...options({ reasoning, onCut: "report" }) });
    };
    const needed = Number(/needs (\d+) tokens/.exec((await failure(ask(8, 1))).message)[1]);
    expect((await ask(32, 32 + needed)).text).to.have.length.above(15);
  },

  async "a long message never pushes the schema out of the prompt"({ expect, generate, engine, base }) {
    const schema = { const: true, description: "Nothing at all. ".repeat(40) };
    const ask = (wordCount) => {
      const request = { ...base, messages: asking(" a".repeat(wordCount)), max_tokens: undefined };
      return generate(engine, { schema }, { ...request, ...options({ trace: true }) });
    };
    expect((await ask(600)).prompt).to.include("Nothing at all");
    expect(String(await failure(ask(900)))).to.match(/context window .*1,024/);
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

  async "labels are listed even if the message spells them"({ expect, choose, engine, base }) {
    const request = { ...base, messages: asking("My eyes do not open.") };
    const listed = await choose(engine, ["yes", "no"], request);
    const unlisted = await choose(engine, ["yes", "no"], { ...request, ...options({ instructions: false }) });
    expect(Math.log(listed.probabilities.yes / unlisted.probabilities.yes)).not.to.be.closeTo(0, 1e-3);
  },

  async "labels must fit the context window too"({ expect, choose, engine, base }) {
    const request = { ...base, messages: asking(" a".repeat(900)), ...options({ instructions: false }) };
    const error = await failure(choose(engine, ["a", `b${" c".repeat(200)}`], request));
    expect(error).to.include({ code: "budget-too-small", path: "/messages" });
  },

  async "empty content is empty, and a null result is null"({ expect, generate, engine, base }) {
    const call = { id: "a", function: { name: "weather", arguments: "{}" } };
    const messages = [
      ...asking([]),
      { role: "assistant", content: [], tool_calls: [call] },
      { role: "tool", tool_call_id: "a", content: null },
    ];
    const request = { ...base, messages, ...options({ trace: true, instructions: false }) };
    const { prompt } = await generate(engine, { regex: /a/ }, request);
    expect(prompt).to.include("weather: null").and.not.include("[]");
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

  async "a token that logit_bias bans is not written for the model"({ expect, chat, engine, base }) {
    const tokensOf = async (logit_bias) => {
      const request = { ...base, constraint: { schema: CITY }, logit_bias, ...options({ trace: true }) };
      return (await chat(engine, request)).choices[0].tokens;
    };
    // A model that reaches for a lone "O" gets the tokenizer's longer token.
    const usual = await tokensOf({ 63: 100 });
    const banned = usual.filter(({ text }) => text.length > 1).map(({ id }) => id);
    const written = await tokensOf({ 63: 100, ...Object.fromEntries(banned.map((id) => [id, -100])) });
    expect(usual.map(({ text }) => text)).to.include("Os");
    expect(written.map(({ text }) => text).join("")).to.equal('{"city": "Oslo"}');
    expect(written.filter(({ id }) => banned.includes(id))).to.eql([]);
  },

  async "warm reads all but the last message, and changes no answer"({ expect, warm, chat, engine, base }) {
    const system = { role: "system", content: "Be brief. ".repeat(20) };
    const start = { ...base, constraint: { schema: CITY }, messages: [system], temperature: 0 };
    const request = { ...start, messages: [system, ...asking("Where to?")] };
    const cold = await chat(engine, request);
    await engine.resetChat(false, base.model);
    await warm(engine, start);
    const { usage, choices } = await chat(engine, request);
    expect(usage.prompt_tokens - usage.prompt_tokens_details.cached_tokens).to.be.within(4, 12);
    expect(choices[0].message).to.eql(cold.choices[0].message);
  },

  async "extract quotes the text, and reports its progress"({ expect, extract, engine, base }) {
    const text = 'Zoë said "hi" at RM21.40';
    const name = { type: "string", minLength: 2, maxLength: 12 };
    const schema = {
      type: "object",
      properties: { name, price: { type: "string", pattern: "^\\d+\\.\\d+$" } },
      required: ["name", "price"],
    };
    const updates = [];
    const onProgress = (update) => updates.push(update);
    const { value, sources } = await extract(engine, { schema }, text, { model: base.model, onProgress });
    expect(value.name).to.equal(text.slice(sources["/name"].start, sources["/name"].end));
    expect([value.price, sources["/price"]]).to.eql(["21.40", { start: 19, end: 24 }]);
    expect(updates.at(-1).partial).to.eql(value);
    const error = await failure(extract(engine, { schema }, "No price", { model: base.model }));
    expect(error).to.include({ code: "no-quote" });
  },

  async "a pool of examples crosses once, and its nearest row is shown"({ expect, generate, engine, base }) {
    const examples = Array.from({ length: 300 }, (_, n) => ({ input: `row ${n}`, value: { city: "Rome" } }));
    examples.push({ input: "Fjords", value: { city: "Oslo" } }, { input: "Pasta", value: { city: "Rome" } });
    let crossings = 0;
    const watched = {
      chatCompletion(request) {
        if (JSON.stringify(request).includes("row 299")) crossings++;
        return engine.chatCompletion(request);
      },
    };
    const own = options({ examples, exampleCount: 1, instructions: false, trace: true });
    const promptFor = async (text) =>
      (await generate(watched, { schema: CITY }, { ...base, messages: asking(text), ...own })).prompt;
    expect(await promptFor("A fjord")).to.include("Fjords");
    expect(await promptFor("Some pasta")).to.include("Pasta");
    expect(crossings).to.equal(1);
    examples[7].value.city = "Bonn";
    expect((await failure(promptFor("A fjord"))).message).to.include("examples[7].value does not fit");
  },

  async "examples vote for a label, and top leaves most labels unread"({ expect, choose, engine, base }) {
    const labels = [..."abcdefghijklmnopqrstuvwxyz"];
    const examples = labels.map((value) => ({ input: value.repeat(6), value }));
    const request = { ...base, messages: asking("ffffff gggggg"), ...options({ examples, exampleCount: 0 }) };
    const { label, probabilities } = await choose(engine, labels, { ...request, top: 1 });
    expect(label).to.be.oneOf(["f", "g"]);
    expect(probabilities).to.have.keys(labels);
    expect(Object.values(probabilities).filter(Boolean)).to.have.length(8);
  },
};
