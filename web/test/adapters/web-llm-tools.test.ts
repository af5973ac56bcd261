import { describe, expect, test } from "vitest";
import { FORMATS, writeCalls } from "../../src/adapters/web-llm/tools/formats.ts";
import { replyTag } from "../../src/adapters/web-llm/tools/grammar.ts";
import { readReply } from "../../src/adapters/web-llm/tools/read.ts";
import { compile } from "../../src/index.ts";
import { bundleOf } from "../support/bundles.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";

const text = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const tools = [
  { name: "say", parameters: text, path: "" },
  { name: "say.twice", parameters: { type: "object", additionalProperties: text }, path: "" },
];

describe.each(Object.entries(FORMATS))("the %s format", (_name, format) => {
  // The format's own markers as single tokens, so that random walks write them in arguments and in prose.
  const markers = [...format.triggers, format.beforeName, format.afterName, '"}', '\\"'];
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const bundle = bundleOf({ tokens: [...new Set([...ascii, ...markers])] });
  const grammarOf = (required: boolean, parallel: boolean) =>
    compile(
      bundle,
      { structuralTag: replyTag({ tools, required, parallel }, format) },
      { whitespace: "spaced" },
    );

  test("reads back calls whose arguments hold its own markers", () => {
    const calls = tools.map(({ name }, index) => {
      const said = { text: `}"${writeCalls(format, [{ name: "fake", arguments: "{}" }])}\\` };
      const json = JSON.stringify(index === 0 ? said : { first: said }).replace(
        /(?<="(?:text|first)"):/g,
        ": ",
      );
      return { name, arguments: json, complete: true };
    });
    const reply = writeCalls(format, calls);
    expect(grammarOf(false, true).matches(reply)).toBe(true);
    expect(grammarOf(false, false).matches(reply)).toBe(false);
    expect(readReply(format, reply, true)).toEqual({ content: "", calls, freeText: false });
  });

  test("takes prose only where no call is required, and never an unknown tool", () => {
    expect(grammarOf(false, true).matches("Hello {there}")).toBe(true);
    expect(grammarOf(true, true).matches("Hello {there}")).toBe(false);
    expect(grammarOf(false, true).matches(writeCalls(format, [{ name: "fake", arguments: "{}" }]))).toBe(
      false,
    );
  });

  test("does not take a call for prose when whitespace comes first", () => {
    const call = { name: "say", arguments: '{"text": ""}', complete: true };
    const reply = ` \n${writeCalls(format, [call])}`;
    expect(grammarOf(false, true).matches(reply)).toBe(true);
    expect(grammarOf(false, true).matches(reply.replace("say", "fake"))).toBe(false);
    expect(readReply(format, reply.slice(0, 4), false).content).toBe("");
    expect(readReply(format, reply, true)).toEqual({ content: "", calls: [call], freeText: false });
  });

  test.each([true, false])("streams only what stays, with required: %s", (required) => {
    const grammar = grammarOf(required, true);
    const random = seededRandom(1);
    for (let walk = 0; walk < 40; walk++) {
      const reply = randomWalk(grammar, random, { maxTokens: 160 }).text;
      const whole = readReply(format, reply, true);
      if (required) expect(whole.calls.length).toBeGreaterThan(0);
      for (const call of whole.calls) {
        expect(tools.map(({ name }) => name)).toContain(call.name);
        expect(JSON.parse(call.arguments)).toBeTypeOf("object");
      }
      for (let end = 0; end <= reply.length; end++) {
        const { content, calls } = readReply(format, reply.slice(0, end), false);
        expect(whole.content.startsWith(content)).toBe(true);
        expect(
          calls.every(
            (call, at) =>
              call.name === whole.calls[at].name && whole.calls[at].arguments.startsWith(call.arguments),
          ),
        ).toBe(true);
      }
    }
  });
});
