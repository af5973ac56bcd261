import { describe, expect, test } from "vitest";
import { z } from "zod";
import { check, compile } from "../../src/index.ts";
import { BYTES, bundleOf } from "../support/bundles.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { draft, errorOf, expectLanguage, grammarOf, range } from "./support.ts";

const string = { type: "string" };
const integer = { type: "integer" };
const stepped = (grammar, text) => {
  const matcher = grammar.matcher();
  return [...Buffer.from(text)].every((byte) => matcher.accept(byte));
};

describe("strings and constants", () => {
  test("lengths count code points, however they are spelled", () => {
    const schema = { type: "string", minLength: 2, maxLength: 2 };
    expectLanguage(
      schema,
      ['"🌲é"', '"\\ud83c\\udf32\\n"'],
      ['"🌲"', '"\\ud83c\\udf32"', '"\\ud83ca"', '"abc"'],
    );
  });

  test("pattern, format and length hold together", () => {
    const schema = { type: "string", format: "email", pattern: "\\.org$", maxLength: 9 };
    expectLanguage(schema, ['"ab@cd.org"', '"\\u0061@b.org"'], '"abc@cd.org" | "a@b.com" | "a.org"');
  });

  test("unknown formats and keywords are annotations", () => {
    const schema = {
      type: "string",
      format: "constructor",
      toString: 1,
      "x-min": 3,
      contentEncoding: "base64",
    };
    expect(check({ schema })).toEqual({ ok: true, findings: [] });
    expectLanguage(schema, '"!"', "1");
  });

  test("other keywords filter an enum", () => {
    expectLanguage(
      { enum: ["a", "bb", 1, 5, null], minLength: 2, minimum: 2 },
      '"bb" | 5 | 5.0 | null',
      '"a" | 1',
    );
    expectLanguage({ type: "integer", enum: [1, 1.5] }, "1", "1.5 | 1.0");
  });

  test("a constant container allows the layout's whitespace", () => {
    expectLanguage(
      { const: { a: [1, {}] } },
      '{"a":[1,{}]} | { "a": [ 1, { } ] }',
      '{"a":[1]} | {"a":[1,{"b":1}]}',
    );
  });
});

describe("objects", () => {
  const pair = { type: "object", properties: { a: integer, b: integer } };

  test("an extra key repeats nothing and shadows nothing, in any spelling", () => {
    const schema = { properties: { é: integer }, additionalProperties: string };
    const rejected = ['{"é":"x"}', '{"\\u00E9":"x"}', '{"k":"x","k":"y"}', '{"k/":"x","\\u006b\\/":"y"}'];
    expectLanguage(schema, '{"é":1,"éé":"x","k":"y"}', rejected);
    expectLanguage({ minProperties: 2 }, '{"a":1,"b":2}', '{"a":1,"a":2} | {"a":1}');
  });

  test("keys come in schema order, then extra keys", () => {
    expectLanguage(pair, '{"a":1,"b":2,"c":3} | {"b":1}', '{"b":1,"a":2} | {"c":1,"a":2}');
    expectLanguage('{"properties":{"b":{},"2":{},"1":{}}}', '{"b":0,"2":0,"1":0}', '{"1":0,"2":0}');
    const merged = {
      allOf: ["x", "y"].map((key) => ({ properties: { in: { properties: { [key]: {} } } } })),
    };
    expectLanguage(merged, '{"in":{"x":1,"y":1}}', '{"in":{"y":1,"x":1}}');
  });

  test("any order still needs every required key, once", () => {
    const schema = { ...pair, required: ["a"] };
    expectLanguage(schema, '{"c":0,"b":1,"a":2}', '{"b":1} | {"a":1,"b":1,"a":1}', { keyOrder: "any" });
  });

  test("a key named __proto__ is just a key", () => {
    const schema = '{"properties":{"__proto__":{"type":"integer"}},"required":["__proto__","constructor"]}';
    const rejected = '{"constructor":1} | {"__proto__":{},"constructor":1} | {"__proto__":1}';
    for (const form of [schema, JSON.parse(schema)])
      expectLanguage(form, '{"__proto__":1,"constructor":1}', rejected);
    expect(errorOf({ $ref: "#/__proto__" }).code).toBe("dangling-ref");
  });

  test("a comma is refused once every possible key is used", () => {
    const grammar = grammarOf({ type: "object", propertyNames: { pattern: "^[ab]$" } });
    expect(stepped(grammar, '{"a":1,"b":1')).toBe(true);
    expect(stepped(grammar, '{"a":1,"b":1,')).toBe(false);
    expect(stepped(grammar, '{"a":1,"\\u0061')).toBe(false);
  });

  test("dependencies hold in both directions of the key order, and do not multiply", () => {
    const properties = Object.fromEntries(range(100, (index) => [`p${index}`, integer]));
    const dependentRequired = Object.fromEntries(range(100, (index) => [`p${index}`, [`p${99 - index}`]]));
    const schema = { properties, dependentRequired, minProperties: 1 };
    expectLanguage(schema, '{"p1":0,"p98":0}', '{"p1":0} | {"p98":0} | {}');
    expect(stepped(grammarOf(schema), '{"p98"')).toBe(false);
  });

  test("unevaluated keywords see the branches that hold", () => {
    const anyOf = [{ properties: { b: integer } }, { properties: { c: integer } }];
    const schema = { allOf: [{ properties: { a: {} } }], anyOf, unevaluatedProperties: false };
    expectLanguage(schema, '{"a":1,"b":1,"c":1} | {"c":1}', '{"d":1} | {"b":"x","c":1}', { keyOrder: "any" });
    const list = { prefixItems: [integer], contains: string, unevaluatedItems: false };
    expectLanguage(list, '[1,"a","b"]', '[1,"a",2] | [1]');
  });
});

describe("strict", () => {
  const strict = { strict: true };

  test("closes an object that lists properties, to what it mentions", () => {
    expectLanguage(
      { properties: { a: {} }, required: ["r"] },
      '{"a":1,"r":{"any":1}}',
      '{"r":1,"b":1}',
      strict,
    );
    expectLanguage({ properties: {}, patternProperties: { "^x": {} } }, '{"x1":1}', '{"y":1}', strict);
    expectLanguage({ properties: {}, additionalProperties: true }, '{"y":1}', [], strict);
  });

  test("closes after logic is resolved", () => {
    const [a, b] = ["a", "b"].map((key) => ({ properties: { [key]: integer }, required: [key] }));
    expectLanguage({ allOf: [a, b] }, '{"a":1,"b":1}', '{"a":1,"b":1,"c":1}', strict);
    expectLanguage({ oneOf: [a, b] }, '{"a":1} | {"b":1}', '{"a":1,"b":1} | {"a":1,"b":"x"}', strict);
    // Closed first, these branches would be disjoint, and {"a":1} would pass though it satisfies both.
    const oneOf = [{ properties: { a: integer } }, { properties: { b: integer } }];
    expectLanguage({ type: "object", oneOf }, '{"a":1,"b":"x"}', '{"a":1} | {}', strict);
  });

  test("keeps a key that only an if names", () => {
    const schema = { properties: {}, if: { properties: { k: { const: 1 } } }, else: { required: ["why"] } };
    expectLanguage(schema, '{"k":1} | {"k":2,"why":0}', '{"k":2}', strict);
  });

  test("says so when it is what leaves no value", () => {
    expect(errorOf({ type: "object", properties: { a: {} }, minProperties: 2 }).message).toMatch(
      /strict: false/,
    );
  });
});

describe("arrays", () => {
  test("contains counts between its bounds", () => {
    expectLanguage(
      { contains: integer, minContains: 2, maxContains: 3 },
      '[1,"a",2] | [1,2,3]',
      '[1,"a"] | [1,2,3,4]',
    );
  });

  test("unique items differ in value, not in spelling", () => {
    const accepted = '[1,10,1.01,"1",true,[1],{"a":1},{"a":1,"b":1}] | [0.5,0.55] | [[1,2],[2,1]]';
    const rejected = [
      ...'[1,1.0] | [1.50,1.5] | [0,-0] | [10,1e1] | ["a","\\u0061"] | [null,null] | [[1],[ 1.0 ]]'.split(
        " | ",
      ),
      '[{"a":1,"b":[]},{"b":[], "a":1}]',
      '[[["é/\\n🌲",0,2.5,[],{}]],[["\\u00E9\\/\\u000a\\ud83C\\udf32" , -0.0,2.50,[ ],{ }] ]]',
      "[0.1,0.10000000000000000001]",
      "[9007199254740992,9007199254740993]",
    ];
    expectLanguage({ uniqueItems: true }, accepted, rejected);
  });

  test("a comma is refused once every possible item is used", () => {
    const flags = { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] };
    for (const [items, all] of [
      [{ type: "integer", minimum: 1, maximum: 2 }, "[2,1"],
      [flags, '[{"on":true},{"on":false}'],
    ]) {
      const grammar = grammarOf({ type: "array", items, uniqueItems: true });
      expect([stepped(grammar, all), stepped(grammar, `${all},`)]).toEqual([true, false]);
    }
  });

  test("unique items may be recursive", () => {
    const pairOf = (leaf) => ({
      anyOf: [leaf, { type: "array", items: { $ref: "#" }, uniqueItems: true, minItems: 2 }],
    });
    expectLanguage(
      pairOf({ type: "boolean" }),
      "[true,[true,false]]",
      "[true] | [[true,false],[true,false]]",
    );
    expect(stepped(grammarOf(pairOf({ type: "null" })), "[")).toBe(false);
  });
});

describe("references and drafts", () => {
  test.each([
    [{ $ref: "#/$defs/a~1b%25", $defs: { "a/b%": integer } }],
    [{ $ref: "#n", $defs: { a: { $anchor: "n", ...integer } } }],
    [
      {
        $id: "https://example.com/a/",
        $ref: "b/c",
        $defs: { a: { $id: "b/c", $ref: "#/$defs/a", $defs: { a: integer } } },
      },
    ],
    [{ $schema: draft("04"), allOf: [{ $ref: "#n" }], definitions: { a: { id: "#n", ...integer } } }],
    [{ $ref: "#/components/schemas/A", components: { schemas: { A: integer } } }],
    [{ $dynamicRef: "#n", $defs: { a: { $dynamicAnchor: "n", ...integer } } }],
  ])("%j", (schema) => expectLanguage(schema, "1", '"a"'));

  test("each draft has its own keywords", () => {
    const sibling = { $ref: "#/definitions/a", maximum: 1, definitions: { a: integer } };
    expectLanguage(sibling, "1", "2");
    expectLanguage({ $schema: draft("07"), ...sibling }, "2", '"a"');
    expectLanguage({ $schema: draft("04"), minimum: 1, exclusiveMinimum: true, const: 5 }, "2", "1");
    expectLanguage({ $schema: draft("07"), items: [integer], additionalItems: string }, '[1,"a"]', "[1,2]");
  });

  test("nullable adds null to a type", () => {
    expectLanguage({ ...string, nullable: true }, 'null | "a"', "1");
  });
});

describe("forms of input", () => {
  test("a zod schema gives what it takes as input", () => {
    const schema = z.object({
      tags: z.array(z.enum(["a", "b"])).max(1),
      size: z.int().positive().default(1),
    });
    expectLanguage(schema, '{"tags":["a"]} | {"tags":[],"size":2}', '{"tags":["c"]} | {"tags":[],"size":0}');
  });

  test("edits to the JSON that zod emits count", () => {
    expectLanguage(Object.assign(z.toJSONSchema(z.string()), { maxLength: 1 }), '"a"', '"ab"');
  });

  test("text may have a BOM and CRLF, and objects undefined fields", () => {
    expectLanguage('\ufeff{\r\n"type": "integer"\r\n}\r\n', "1", '"a"');
    expectLanguage({ ...integer, minimum: undefined, properties: { a: undefined } }, "1", '"a"');
  });

  test("each layout has its own whitespace", () => {
    const [compact, spaced] = ['{"a":[1,2]}', '{"a": [1, 2]}'];
    expectLanguage(true, compact, [spaced, ` ${compact}`], { whitespace: "compact" });
    expectLanguage(true, spaced, [compact, '{"a":  [1, 2]}'], { whitespace: "spaced" });
    const gaps = (count) =>
      ["_[]", "[]_", "[_]", "[1_,2]", "[1,_2]", '{"a"_:1}', '{"a":_1}'].map((text) =>
        text.replace("_", "\n".repeat(count)),
      );
    expectLanguage(true, gaps(40), gaps(41));
  });

  test("what a vocabulary cannot spell is left out", () => {
    const bundle = bundleOf({ tokens: BYTES.filter(([byte]) => byte < 0x7b) });
    expect(() => compile(bundle, { schema: { type: "object" } })).toThrow(/vocabulary/);
    const grammar = compile(bundle, { schema: { type: "array", minItems: 2 } });
    const random = seededRandom(1);
    for (let walk = 0; walk < 30; walk++)
      expect(randomWalk(grammar, random, { maxTokens: 40 }).done).toBe(true);
  });
});
