// Answers, labels and extractions, and the prompts behind them.

import { asking, CITY, collect, failure, options, PERSON } from "./support.js";

export default {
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
