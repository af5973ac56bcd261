import { describe, expect, test } from "vitest";
import { check, compile } from "../../src/index.ts";
import { BYTES, bundleOf, realBundle, TOY_TOKENS, toyBundle } from "../support/bundles.ts";
import { allowedIds, seededRandom } from "../support/walks.ts";
import { pick, textsUpTo } from "./random-regex.ts";
import { isMatch, randomFormat } from "./random-tag.ts";
import { after, bytes, controlsAfter, errorOf, expectLanguage, finishedWalk } from "./support.ts";

const toy = toyBundle();
const anyText = { type: "any_text" };
const word = (value) => ({ type: "const_string", value });
const json = (schema, fields = {}) => ({ type: "json_schema", json_schema: schema, ...fields });
const tag = (begin, content, end) => ({ type: "tag", begin, content, end });
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const digit = { type: "integer", minimum: 0, maximum: 9 };
const calls = {
  type: "triggered_tags",
  triggers: ["<f="],
  tags: [tag("<f=a>", json(digit), "</f>"), tag("<f=b>", word("x"), "</f>")],
};

describe("the outer form", () => {
  const item = { begin: "<f=a>", schema: digit, end: "</f>" };
  test.each([
    ["a tag", { type: "structural_tag", format: calls }],
    ["no type", { format: calls }],
    ["a bare format", calls],
    ["JSON text", `\ufeff${JSON.stringify({ format: calls })}`],
    [
      "formats with no type",
      {
        format: {
          triggers: ["<f="],
          tags: [{ begin: "<f=a>", content: { json_schema: digit }, end: "</f>" }],
        },
      },
    ],
    ["nulls for what is left out", { format: { ...calls, at_least_one: null, excludes: null } }],
    ["legacy tags", { tags: [item], triggers: ["<f="] }],
    [
      "legacy structures",
      { type: "structural_tag", structures: [{ ...item, schema: JSON.stringify(digit) }], triggers: ["<f="] },
    ],
  ])("%s", (_, structuralTag) =>
    expectLanguage({ structuralTag }, ["", "é <f=a>7</f> <f"], ["<f=a>10</f>", "<f=c>", "<f=a>7"]),
  );
});

describe("formats", () => {
  const pair = object({ a: digit, b: digit });
  test.each([
    ["grammar", tag("<", { type: "grammar", grammar: 'root ::= "(" root? ")"' }, ">"), ["<(())>"], ["<(()>"]],
    ["regex, whose dot takes line breaks", { type: "regex", pattern: "a.(?!x)\\w" }, ["a\nb"], ["a.x"]],
    ["max_chars", tag("<", { ...anyText, max_chars: 2 }, ">"), ["<>", "<😀é>"], ["<abc>"]],
    ["an end that overlaps itself", tag("[[", anyText, "]]"), ["[[a]b]]"], ["[[a]]]"]],
    ["an empty end", tag("A: ", anyText, ""), ["A: yes"], ["yes"]],
    [
      "dispatch",
      { type: "dispatch", rules: [["#", json(digit)]], loop: false, excludes: ["no"] },
      ["a", "a#1"],
      ["#1a", "no"],
    ],
    ["an exclude inside a trigger", { ...calls, excludes: ["f"] }, ["a"], ["<f=a>1</f>"]],
    [
      "a schema's own references",
      json({ $defs: { digit }, type: "array", items: { $ref: "#/$defs/digit" } }),
      ["[1, 2]"],
      ["[10]", " []"],
    ],
    ["any_order", json(pair, { any_order: true }), ['{"b":1,"a":2}'], ['{"b":1,"b":2}']],
    ["max_whitespace_cnt", json(pair, { max_whitespace_cnt: 1 }), ['{"a": 1,"b":2 }'], ['{"a":  1,"b":2}']],
  ])("%s", (_, format, accept, reject) => expectLanguage({ structuralTag: { format } }, accept, reject));

  test("options reach the schemas inside", () => {
    const structuralTag = json(object({ a: digit }));
    expectLanguage({ structuralTag }, ['{"a":1,"z":2}'], ['{"a": 1}'], {
      strict: false,
      whitespace: "compact",
    });
  });

  test("random tags match what a slow reader does, and every walk ends in such a text", () => {
    const random = seededRandom(1);
    const bundle = bundleOf({ tokens: [...BYTES, "aa", "ab", "a<", "<a", "b>", "><", "aba", ">a<"] });
    const short = textsUpTo(3, [..."ab<>"]);
    for (let round = 0; round < 200; round++) {
      const format = randomFormat(random);
      const grammar = compile(bundle, { structuralTag: { format } });
      const walked = [0, 3, 6].map((slack) => finishedWalk(grammar, random, slack));
      expect(
        walked.filter((text) => !isMatch(format, text)),
        JSON.stringify(format),
      ).toEqual([]);
      const edited = walked.flatMap((text) =>
        [...text].flatMap((_, at, chars) =>
          ["", ..."ab<>"].map((char) => chars.toSpliced(at, pick(random, [0, 1]), char).join("")),
        ),
      );
      const differing = [...short, ...edited].filter(
        (text) => grammar.matches(text) !== isMatch(format, text),
      );
      expect(differing, JSON.stringify(format)).toEqual([]);
    }
  });
});

describe("XML parameters", () => {
  const xml = (fields) =>
    Object.entries(fields)
      .map(([key, value]) => `<parameter=${key}>${value}</parameter>`)
      .join("\n");
  const schema = {
    ...object(
      {
        note: { type: "string" },
        code: { type: "string", pattern: "^[a-z ]+$", minLength: 2 },
        unit: { enum: ["C", 7] },
        list: { $ref: "#/$defs/list" },
      },
      ["note"],
    ),
    $defs: { list: { type: "array", items: digit } },
  };
  const wrong = [
    {},
    { note: "", code: "a " },
    { note: "", unit: '"C"' },
    { note: "", list: "[10]" },
    { note: "", other: 1 },
  ].map(xml);
  const right = [
    { note: "" },
    { note: "\nhi é\n", code: "\na b\n", unit: "C", list: "[1, 2]" },
    { note: "x", unit: 7 },
  ].map(xml);

  test("qwen_xml_parameter escapes its strings", () => {
    const structuralTag = { type: "qwen_xml_parameter", json_schema: schema };
    expectLanguage(
      { structuralTag },
      [...right, xml({ note: "1 &lt; 2\\n" })],
      [...wrong, xml({ note: "1 < 2" })],
    );
  });

  test("the style qwen_xml does not", () => {
    const structuralTag = json(schema, { style: "qwen_xml" });
    expectLanguage(
      { structuralTag },
      [...right, xml({ note: "<b>\n&</b>" })],
      [...wrong, xml({ note: "</parameter>" }), xml({ unit: 7, note: "" })],
    );
  });

  test("in any order, extra keys never shadow declared ones", () => {
    const structuralTag = json(
      { ...object({ a: digit, b: digit }), additionalProperties: { type: "boolean" } },
      { style: "qwen_xml", any_order: true },
    );
    const reject = [
      xml({ a: 1 }),
      xml({ a: 1, b: 2, c: 3 }),
      xml({ a: 1, b: 2 }) + xml({ a: true }),
      xml({ a: 1, b: 2 }) + xml({ a: 1 }),
    ];
    expectLanguage({ structuralTag }, [xml({ b: 1, c: true, a: 2 })], reject);
  });

  test.each([false, true])("every walk ends in valid parameters (any order: %s)", (anyOrder) => {
    const grammar = compile(toy, {
      structuralTag: json(
        { ...schema, required: ["code", "list"] },
        { style: "qwen_xml", any_order: anyOrder },
      ),
    });
    const random = seededRandom(2);
    for (let round = 0; round < 20; round++) {
      const found = finishedWalk(grammar, random, 120).matchAll(/<parameter=(\w+)>(.*?)<\/parameter>/gs);
      const { code, list } = Object.fromEntries(Array.from(found, ([, key, value]) => [key, value.trim()]));
      expect(code).toMatch(/^[a-z ]{2,}$/);
      expect(JSON.parse(list).every((item) => Number.isInteger(item) && item >= 0 && item <= 9)).toBe(true);
    }
  });
});

describe("control tokens", () => {
  test("a delimiter admits the token that it spells, there and nowhere else", () => {
    const format = {
      type: "triggered_tags",
      triggers: ["<call>"],
      tags: [tag("<call>", json({ const: "<call>" }), "\n</call>")],
    };
    const grammar = compile(toy, { structuralTag: format });
    expect(controlsAfter(grammar, "hi")).toEqual(["<eos>", "<call>", "<eom>"]);
    expect(controlsAfter(grammar, "<call>", '"')).toEqual([]);
    expect(controlsAfter(grammar, "<call>", '"<call>"')).toEqual([]);
    expect(controlsAfter(grammar, "<call>", '"<call>"\n')).toEqual(["</call>"]);
  });

  test("a stop token that ends a tag is the stop, unless more must follow", () => {
    const call = tag("<call>", anyText, "<eom>");
    const grammar = compile(toy, { structuralTag: call });
    expect(controlsAfter(grammar, "<call>", "hi")).toEqual(["<eom>"]);
    expect(after(grammar, ["<call>", "hi", "<eom>"]).done).toBe(true);
    const longer = compile(toy, { structuralTag: { type: "sequence", elements: [call, word("!")] } });
    expect(controlsAfter(longer, "<call>", "hi")).toEqual([]);
    expect(finishedWalk(longer, seededRandom(1), 5)).toMatch(/<eom>!$/);
  });

  test.each(["<call>", TOY_TOKENS.length + 1])("the token %s admits no spelling of it", (token) => {
    const grammar = compile(toy, {
      structuralTag: tag({ type: "token", token }, { type: "token", token: "true" }, { token: "</call>" }),
    });
    expect(allowedIds(grammar.matcher().mask())).toEqual([TOY_TOKENS.length + 1]);
    expect(finishedWalk(grammar, seededRandom(1), 3)).toBe("<call>true</call>");
  });

  test("tokens can trigger tags", () => {
    const call = tag(
      { token: "<call>" },
      { type: "any_tokens", exclude_tokens: ["true"] },
      { token: "</call>" },
    );
    const grammar = compile(toy, {
      structuralTag: { type: "token_triggered_tags", trigger_tokens: ["<call>"], tags: [call] },
    });
    expect(controlsAfter(grammar, "hi", "<call>", "x")).toEqual(["</call>"]);
    expect(["a<call>b</call>c", "<call>true</call>"].map((text) => grammar.matches(text))).toEqual([
      true,
      false,
    ]);
  });

  test.each(["<think>", 99_999])("the token %s is unknown, which only a bundle can tell", (token) => {
    const structuralTag = { format: { type: "token", token } };
    expect(check({ structuralTag }).ok).toBe(true);
    expect(() => compile(toy, { structuralTag })).toThrow(
      expect.objectContaining({ code: "unknown-token", path: "/format/token" }),
    );
  });

  test("Llama 3 calls one of 40 tools between its own tokens", async () => {
    const bundle = await realBundle("llama3");
    const tags = Array.from({ length: 40 }, (_, index) =>
      tag(
        `<|start_header_id|>t${index} `,
        json(object({ text: { type: "string", minLength: 1, maxLength: 3 + index } })),
        "<|eot_id|>",
      ),
    );
    const format = {
      type: "triggered_tags",
      triggers: ["<|start_header_id|>"],
      tags,
      stop_after_first: true,
    };
    const names = controlsAfter(compile(bundle, { structuralTag: format }));
    const stops = bundle.stopTokenIds.map((id) => bundle.controlTokens.get(id));
    expect(new Set(names)).toEqual(new Set(["<|start_header_id|>", ...stops]));
    const grammar = compile(bundle, { structuralTag: { ...format, at_least_one: true } });
    const random = seededRandom(3);
    for (let round = 0; round < 30; round++) {
      const [, index, call] =
        /^<\|start_header_id\|>t(\d+) (.*?)(?:<\|eot_id\|>)?$/s.exec(finishedWalk(grammar, random, 40)) ?? [];
      expect([...JSON.parse(call).text].length).toBeLessThanOrEqual(3 + Number(index));
    }
  });
});

describe("errors", () => {
  test.each([
    [{ type: "tags" }, "invalid-tag", "/format/type"],
    [[], "invalid-tag", "/format"],
    [{ type: "const_string" }, "invalid-tag", "/format/value"],
    [{ type: "sequence", elements: [] }, "invalid-tag", "/format/elements"],
    [{ type: "or", elements: [anyText, 1] }, "invalid-tag", "/format/elements/1"],
    [tag("<", anyText, 1), "invalid-tag", "/format/end"],
    [{ begin: "<", end: ">" }, "invalid-tag", "/format/content"],
    [{ ...calls, triggers: ["<g"] }, "invalid-tag", "/format/tags/0/begin"],
    [{ ...calls, triggers: ["<f", "<f="] }, "invalid-tag", "/format/tags/0/begin"],
    [{ ...calls, at_least_one: "yes" }, "invalid-tag", "/format/at_least_one"],
    [{ type: "repeat", min: 2, max: 1, content: anyText }, "invalid-tag", "/format/max"],
    [{ type: "grammar", grammar: "\nroot ::= nope" }, "invalid-grammar", "/format/grammar:2:10"],
    [{ type: "regex", pattern: "(" }, "invalid-regex", "/format/pattern"],
    [json({ type: "string", pattern: "(a)\\1" }), "unsupported", "/format/json_schema/pattern"],
    [json({}, { style: "glm_xml" }), "unsupported", "/format/style"],
    [json({}, { excludes: ["a"] }), "unsupported", "/format/excludes"],
    [json(digit, { style: "qwen_xml" }), "unsatisfiable", "/format/json_schema"],
    [json({ maxProperties: 1 }, { style: "qwen_xml" }), "unsupported", "/format/json_schema"],
    [{ ...anyText, max_tokens: 9 }, "unsupported", "/format/max_tokens"],
  ])("%j is %s at %s", (format, code, path) =>
    expect(errorOf({ structuralTag: { format } })).toMatchObject({ code, path }),
  );

  test.each([
    ["{", "invalid-json"],
    [null, "invalid-tag"],
    [{}, "invalid-tag"],
    [{ type: "tag", format: anyText }, "invalid-tag"],
  ])("%j is %s", (structuralTag, code) => expect(errorOf({ structuralTag })?.code).toBe(code));

  test("check lists every faulty format", () => {
    const { findings } = check({
      structuralTag: { type: "or", elements: [{ type: "nope" }, anyText, json(false)] },
    });
    expect(findings.map(({ path }) => path)).toEqual(["/elements/0/type", "/elements/2/json_schema"]);
  });

  test("a reported refusal leaves the rest enforced", () => {
    const structuralTag = tag("<", { type: "regex", pattern: "(a)\\1" }, ">");
    expect(compile(bytes, { structuralTag }, { onUnsupported: "report" }).findings).toMatchObject([
      { level: "unenforced" },
    ]);
    expectLanguage({ structuralTag }, ["<ab>"], ["<a>b>"], { onUnsupported: "report" });
  });

  test("a cyclic tag, and one that unfolds to 2^40 formats, meet a limit", () => {
    const cyclic = { type: "star", content: {} };
    cyclic.content = cyclic;
    let doubled: object = word("a");
    for (let level = 0; level < 40; level++) doubled = { type: "or", elements: [doubled, doubled] };
    for (const structuralTag of [cyclic, doubled])
      expect(check({ structuralTag }).findings[0].code).toBe("limit");
  });

  test("an end that overlaps itself in 50,000 ways meets a limit", () => {
    expect(check({ structuralTag: tag("<", anyText, "a".repeat(50_000)) }).findings[0].code).toBe("limit");
  });

  test("a damaged tag is an error with a pointer, or a tag that works", () => {
    const random = seededRandom(4);
    const junk = [
      undefined,
      null,
      -1,
      1.5,
      "",
      "tag",
      "dispatch",
      "token",
      true,
      [],
      {},
      [[]],
      ["a"],
      anyText,
      { token: 97 },
    ];
    const containers = (value) =>
      Object(value) === value ? [value, ...Object.values(value).flatMap(containers)] : [];
    let compiled = 0;
    for (let round = 0; round < 600; round++) {
      const structuralTag = { format: randomFormat(random) };
      const victim = pick(random, containers(structuralTag));
      victim[pick(random, Object.keys(victim))] = pick(random, junk);
      const { ok, findings } = check({ structuralTag });
      if (!ok) expect(findings[0].path, JSON.stringify(structuralTag)).toMatch(/^\/format/);
      else if (compiled++ % 4 === 0) {
        const grammar = compile(toy, { structuralTag });
        expect(grammar.matches(finishedWalk(grammar, random, 4))).toBe(true);
      }
    }
    expect(compiled).toBeGreaterThan(100);
  });
});
