// Calls and their results.

import { asking, collect, ENDLESS, expectWhole, options, TOOLS } from "./support.js";

export default {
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

  async "a custom call fits its grammar, streams, and goes back"({ expect, chat, generate, engine, base }) {
    const definition = 'start: "say" WORDS "\\n"\nWORDS: "\\"" "a".."z"~2 "\\""';
    const format = { type: "grammar", grammar: { syntax: "lark", definition } };
    const fitting = /^say"[a-z]{2}"\n$/;
    const request = {
      ...base,
      tools: [...TOOLS, { type: "custom", custom: { name: "voice", format } }],
      tool_choice: { type: "custom", custom: { name: "voice" } },
      temperature: 0,
    };
    const [{ message, finish_reason }] = (await chat(engine, request)).choices;
    const [{ id, type, custom }] = message.tool_calls;
    expect([finish_reason, type, custom.name]).to.eql(["tool_calls", "custom", "voice"]);
    expect(custom.input).to.match(fitting);

    const chunks = await collect(engine.chat.completions.create({ ...request, stream: true }));
    const parts = chunks.flatMap(({ choices }) => choices[0].delta.tool_calls ?? []);
    expect([parts[0].type, parts[0].custom.name]).to.eql(["custom", "voice"]);
    expect(parts.map((part) => part.custom.input).join("")).to.equal(custom.input);

    const messages = [...base.messages, message, { role: "tool", tool_call_id: id, content: "Said." }];
    const next = await generate(
      engine,
      { lark: definition },
      { ...base, messages, ...options({ trace: true }) },
    );
    expect(next.prompt).to.include(JSON.stringify(custom.input)).and.include("Said.");
    expect(next.value).to.match(fitting);
  },
};
