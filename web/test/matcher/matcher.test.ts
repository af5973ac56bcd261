import { describe, expect, test } from "vitest";
import { check, compile, WebConstrainError } from "../../src/index.ts";
import { byteBundle, TOY_TOKENS, toyBundle } from "../support/bundles.ts";
import { allowedIds } from "../support/walks.ts";

const bytes = byteBundle();
const STOP = 256;
const failure = (code) => expect.objectContaining({ name: "WebConstrainError", code });
const feed = (matcher, text) => Buffer.from(text).every((byte) => matcher.accept(byte));

describe("a matcher", () => {
  const grammar = compile(bytes, { regex: "ab?c?" });

  test("allows the stop token exactly when the text is complete, and nothing after it", () => {
    const matcher = grammar.matcher();
    expect(matcher.accept(STOP)).toBe(false);
    feed(matcher, "a");
    expect(allowedIds(matcher.mask())).toEqual([0x62, 0x63, STOP]);
    expect([matcher.done, matcher.accept(STOP), matcher.done]).toEqual([false, true, true]);
    expect([allowedIds(matcher.mask()), matcher.accept(0x62), matcher.accept(STOP)]).toEqual([
      [],
      false,
      false,
    ]);
  });

  test.each([0x62, -1, 257, 97.5, Number.NaN, "97", undefined])("is unchanged by refusing %o", (id) => {
    const matcher = grammar.matcher();
    expect(matcher.accept(id)).toBe(false);
    expect(allowedIds(matcher.mask())).toEqual([0x61]);
  });

  test("rolls back, past a stop token too, but not past its start", () => {
    const matcher = grammar.matcher();
    feed(matcher, "ab");
    matcher.accept(STOP);
    for (const count of [4, -1, 0.5])
      expect(() => matcher.rollback(count)).toThrow(failure("invalid-argument"));
    matcher.rollback(2);
    expect([matcher.done, allowedIds(matcher.mask())]).toEqual([false, [0x62, 0x63, STOP]]);
  });

  test("and its fork go their own ways, each with its own mask", () => {
    const matcher = grammar.matcher();
    feed(matcher, "a");
    const fork = matcher.fork();
    feed(fork, "b");
    const masks = [matcher.mask(), fork.mask()];
    expect(masks.map(allowedIds)).toEqual([
      [0x62, 0x63, STOP],
      [0x63, STOP],
    ]);
    fork.rollback(2);
    expect(allowedIds(fork.mask())).toEqual([0x61]);
  });

  test("is not misled by a caller who writes on the mask", () => {
    const matcher = compile(bytes, { regex: "[a-z]*" }).matcher({ maxTokens: 1 });
    matcher.mask().fill(-1);
    expect(matcher.accept(0x61)).toBe(false);
    expect(allowedIds(matcher.mask())).toEqual([STOP]);
  });
});

describe("control tokens", () => {
  const toy = toyBundle();
  const [eos, call, , eom] = [...toy.controlTokens.keys()];
  const controlsIn = (matcher) => allowedIds(matcher.mask()).filter((id) => id >= TOY_TOKENS.length);

  test.each([{ regex: "<call>.*" }, { schema: { const: "<call>" } }, { schema: { type: "string" } }])(
    "are not text under %o",
    (constraint) => {
      const matcher = compile(toy, constraint).matcher();
      feed(matcher, '"');
      expect(controlsIn(matcher)).toEqual([]);
    },
  );

  test("come where a literal spells them, and a stop token only where it ends the text", () => {
    const matcher = compile(toy, { ebnf: 'root ::= "<call>" ("<eos>" "x" | "<eom>")' }).matcher();
    expect(controlsIn(matcher)).toEqual([call]);
    matcher.accept(call);
    expect(controlsIn(matcher)).toEqual([eom]);
    expect([matcher.accept(eos), matcher.accept(eom), matcher.done]).toEqual([false, true, true]);
  });

  test("count as one token of a budget, and as their names in a text", () => {
    const grammar = compile(toy, {
      structuralTag: { type: "structural_tag", format: { type: "token", token: "<call>" } },
    });
    expect(grammar.minTokens).toBe(2);
    expect([grammar.matches("<call>"), grammar.matches("<call"), grammar.matches("<call>x")]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe("a grammar", () => {
  test("says where a text first breaks it", () => {
    const grammar = compile(bytes, { regex: "😀(a|b|é)c?" });
    expect(grammar.mismatch("😀x")).toEqual({
      index: 2,
      expected: ["a", "b"],
      expectsNonAscii: true,
      canEnd: false,
    });
    expect(grammar.mismatch("😀")).toMatchObject({ index: 2 });
    expect(grammar.mismatch("😀ad")).toEqual({
      index: 3,
      expected: ["c"],
      expectsNonAscii: false,
      canEnd: true,
    });
    expect(grammar.mismatch("😀é")).toBe(null);
  });

  test("does not match half a surrogate pair", () => {
    expect(compile(bytes, { regex: "." }).matches("\ud83d")).toBe(false);
  });

  test("serves any number of outputs, though each writes new keys", () => {
    const grammar = compile(bytes, { schema: { type: "object" } });
    const earlier = grammar.matcher();
    feed(earlier, '{"kept":1,"kep');
    for (let round = 0; round < 100; round++) {
      expect(grammar.matches(`{"${round}${"k".repeat(3000)}":1}`)).toBe(true);
    }
    expect([feed(earlier.fork(), 't"'), feed(earlier, 's":2}'), earlier.accept(STOP)]).toEqual([
      false,
      true,
      true,
    ]);
  });
});

test.each([
  ["no bundle", () => compile({}, { regex: "a" })],
  ["a bundle that was not awaited", () => compile(Promise.resolve(bytes), { regex: "a" })],
  ["a bare schema", () => compile(bytes, { type: "object" })],
  ["no constraint", () => compile(bytes)],
  ["two constraints", () => compile(bytes, { regex: "a", schema: true })],
  ["a regex that is a number", () => compile(bytes, { regex: 5 })],
  ["a misspelt option", () => compile(bytes, { schema: true }, { whitespace: "none" })],
  ["a misspelt option name", () => compile(bytes, { schema: true }, { key_order: "any" })],
  ["a misspelt budget", () => compile(bytes, { schema: true }).matcher({ max_tokens: 9 })],
  ["a parsed value to match", () => compile(bytes, { schema: true }).matches({})],
  ["an id out of range", () => bytes.tokenBytes(257)],
])("%s is refused by name", (_, call) => {
  expect(call).toThrow(WebConstrainError);
  expect(call).toThrow(failure("invalid-argument"));
});

test("check reports what compile throws", () => {
  expect(check({ regex: "(a)\\1" })).toMatchObject({
    ok: false,
    findings: [{ level: "error", code: "unsupported" }],
  });
  expect(check({ regex: "a(?!b)b" })).toMatchObject({ ok: false, findings: [{ code: "unsatisfiable" }] });
  expect(check({ regex: "a" })).toEqual({ ok: true, findings: [] });
});
