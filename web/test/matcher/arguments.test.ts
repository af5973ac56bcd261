import { expect, test } from "vitest";
import { LIMITS } from "../../src/grammar/limits.ts";
import { compile } from "../../src/index.ts";
import type { CompiledGrammar } from "../../src/matcher/grammar.ts";
import { byteBundle } from "../support/bundles.ts";

test("a grammar that compiles afresh does not see later edits to its schema", () => {
  const schema = JSON.parse('{"properties":{"__proto__":{"enum":["a"]}},"required":["__proto__"]}');
  const grammar = compile(byteBundle(), { schema }) as CompiledGrammar;
  const first = grammar.program;
  for (const property of Object.values<{ enum: string[] }>(schema.properties)) property.enum[0] = "b";
  first.context.pool.lexemeCounter.count = LIMITS.patternStates;
  expect(grammar.program).not.toBe(first);
  expect(grammar.matches('{"__proto__":"a"}')).toBe(true);
  expect(grammar.matches('{"__proto__":"b"}')).toBe(false);
});

test.each([200, null, "200"])("matcher(%j) is an error, not a matcher with no budget", (options) => {
  const grammar = compile(byteBundle(), { regex: "a" });
  expect(() => grammar.matcher(options as never)).toThrow(
    expect.objectContaining({ code: "invalid-argument" }),
  );
});
