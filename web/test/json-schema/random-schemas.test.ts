import { expect, test } from "vitest";
import { check, compile, WebConstrainError } from "../../src/index.ts";
import { toyBundle } from "../support/bundles.ts";
import { rounds } from "../support/rounds.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { generators } from "./generators.ts";
import { oracle, range } from "./support.ts";

const bundle = toyBundle();
const ROUNDS = rounds(250);

test("random schemas accept just the random values that ajv accepts", () => {
  const seen = { valid: 0, invalid: 0 };
  for (let seed = 0; seed < ROUNDS; seed++) {
    const make = generators(seededRandom(seed));
    const schema = make.schema(2 + (seed % 2));
    const options = { strict: false, keyOrder: "any" };
    const { ok, findings } = check({ schema }, options);
    if (findings.some(({ code }) => code === "unsupported" || code === "limit")) continue;
    const grammar = ok ? compile(bundle, { schema }, options) : null;
    const isExact = findings.every(({ level }) => level !== "narrowed");
    const validate = oracle(schema);
    const wrong = range(60, () => make.value()).filter((value) => {
      const [ours, theirs] = [grammar?.matches(JSON.stringify(value)) ?? false, validate(value)];
      seen[ours ? "valid" : "invalid"]++;
      return ours ? !theirs : theirs && isExact;
    });
    expect(wrong, JSON.stringify(schema)).toEqual([]);
  }
  expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(10 * ROUNDS);
});

test("walks through the masks of random schemas end in time, on values that ajv accepts", () => {
  let walks = 0;
  for (let seed = 0; seed < ROUNDS; seed++) {
    const random = seededRandom(1e6 + seed);
    const { schema: makeSchema, pick, below } = generators(random);
    const schema = makeSchema(2);
    const options = {
      strict: pick([true, false]),
      keyOrder: pick(["schema", "any"]),
      whitespace: pick(["flexible", "compact", "spaced"]),
    };
    if (!check({ schema }, options).ok) continue;
    const grammar = compile(bundle, { schema }, options);
    const validate = oracle(schema);
    for (const slack of [0, below(8), 25]) {
      const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + slack });
      expect(text !== null && validate(JSON.parse(text)), `${text} under ${JSON.stringify(schema)}`).toBe(
        true,
      );
      walks++;
    }
  }
  expect(walks).toBeGreaterThan(ROUNDS);
});

const KEYWORDS =
  `type enum const $ref $id id $anchor $schema $defs $dynamicRef $recursiveRef items additionalItems
  prefixItems contains minContains properties patternProperties required dependencies unevaluatedProperties
  unevaluatedItems pattern format multipleOf exclusiveMinimum minLength maxItems minProperties uniqueItems if then oneOf
  not nullable __proto__`.split(/\s+/);
const JUNK = [
  "#",
  "#/",
  "#/a/0",
  "#%",
  "#a",
  "http://[",
  "(",
  "\ud800",
  "string",
  1e308,
  -1,
  2 ** 53,
  1e-320,
  [[]],
  {},
];

test("mangled schemas and texts compile, or give a WebConstrainError", () => {
  const codes = new Set();
  for (let seed = 0; seed < 4 * ROUNDS; seed++) {
    const random = seededRandom(2e6 + seed);
    const { schema, value, pick, below } = generators(random);
    const junk = () => pick([() => pick(JUNK), value, () => schema(0)])();
    const mangle = (_, node) => {
      if (below(30) === 0) return junk();
      return node?.constructor === Object && below(4) === 0 ? { ...node, [pick(KEYWORDS)]: junk() } : node;
    };
    let text = JSON.stringify(JSON.parse(JSON.stringify(schema(2)), mangle));
    const cut = below(text.length);
    if (below(10) === 0)
      text = text.slice(0, cut) + pick(['"', "}", "1e999", "\\", ""]) + text.slice(cut + 1);
    try {
      const grammar = compile(bundle, { schema: text }, { onUnsupported: pick(["error", "report"]) });
      randomWalk(grammar, random, { maxSteps: 4 });
      codes.add("compiled");
    } catch (error) {
      if (!(error instanceof WebConstrainError)) throw new Error(text, { cause: error });
      codes.add(error.code);
    }
  }
  expect([...codes]).toEqual(
    expect.arrayContaining(["compiled", "invalid-json", "invalid-schema", "unsatisfiable"]),
  );
});
