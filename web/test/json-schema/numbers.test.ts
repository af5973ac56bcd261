import { expect, test } from "vitest";
import { rounds } from "../support/rounds.ts";
import { randomWalk, seededRandom } from "../support/walks.ts";
import { generators } from "./generators.ts";
import { errorOf, expectLanguage, grammarOf } from "./support.ts";

test.each([
  [
    '{"type":"number"}',
    "1e308 | -0 | 1E-07 | 12.5e+3 | 0.000",
    "1e999 | 1.8e308 | 01 | 1. | .5 | +1 | 1e | -",
  ],
  ['{"type":"integer"}', `-0 | ${"9".repeat(308)}`, `1.5 | 1e2 | ${"9".repeat(309)}`],
  ['{"exclusiveMaximum":1}', "0.9999999999999999 | 9.9e-1", "1 | 1.0 | 0.99999999999999999999"],
  ['{"exclusiveMinimum":0}', "5e-324 | 0.001", "0 | -0 | 0.0 | 1e-999"],
  ['{"minimum":0}', "0 | 0.0", "-0 | -1e-999"],
  ['{"multipleOf":0.01,"maximum":1}', "0.07 | 0.070 | -3", "0.075 | 1.01"],
  ['{"type":"integer","maximum":9007199254740993}', "9007199254740993", "9007199254740994"],
  ['{"maximum":0.10000000000000000001}', "0.10000000000000000001", "0.10000000000000000002"],
  ['{"const":12345678901234567890}', "12345678901234567890", "12345678901234567000"],
  ['{"not":{"type":"integer"}}', "1.5", "1 | 1.0 | 1.00000000000000000001 | 1e2"],
  ['{"not":{"enum":[1,3]}}', "2 | 0.5", "1 | 3.0 | 0.3e1 | 1.00000000000000000001"],
  [
    '{"oneOf":[{"const":9007199254740992},{"const":9007199254740993},{"const":1}]}',
    "1",
    "9007199254740992 | 9007199254740993",
  ],
])("%s", (schema, accepted, rejected) => expectLanguage(schema, accepted, rejected));

test("a range that rounding closes is empty", () => {
  expect(errorOf('{"type":"number","exclusiveMinimum":1,"maximum":1.00000000000000000001}').code).toBe(
    "unsatisfiable",
  );
});

/** The slow twin: the value as an integer count of 10^-1500. */
function exact(text) {
  const [, whole, fraction = "", exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text);
  return BigInt(whole + fraction) * 10n ** BigInt(1500 + Number(exponent) - fraction.length);
}

function satisfies(schema, text) {
  const orders = (bound) => [
    Math.sign(Number(exact(text) - exact(String(bound)))),
    Math.sign(Number(text) - bound),
  ];
  const holds = (bound, allowed) =>
    bound === undefined || orders(bound).every((order) => allowed.includes(order));
  const divides = (step) => exact(text) % exact(String(step)) === 0n;
  return (
    Number.isFinite(Number(text)) &&
    holds(schema.minimum, [0, 1]) &&
    holds(schema.maximum, [0, -1]) &&
    holds(schema.exclusiveMinimum, [1]) &&
    holds(schema.exclusiveMaximum, [-1]) &&
    (schema.type === "number" || divides(1)) &&
    (!schema.multipleOf || divides(schema.multipleOf)) &&
    (!schema.not || !divides(schema.not.multipleOf))
  );
}

test("random ranges agree with exact arithmetic, in both directions", () => {
  const random = seededRandom(5);
  const { below, pick, list } = generators(random);
  const digits = (most) => list(1, most, () => pick([0, 0, 1, 2, 5, 7, 9, 9])).join("");
  const literal = () =>
    `${pick(["", "", "-"])}${Number(digits(3))}${pick(["", `.${digits(3)}`])}`.replace(/^-(?=[0.]*$)/, "");
  const steps = [0.01, 0.25, 0.3, 2, 7, 15];
  let accepted = 0;
  for (let round = 0; round < rounds(300); round++) {
    const [low, high] = list(2, 2, () =>
      Number(literal() + pick(["", "", "", "", "e-9", "e12", "e-300"])),
    ).sort((a, b) => a - b);
    const schema = {
      type: pick(["number", "number", "integer"]),
      [pick(["minimum", "exclusiveMinimum", "title"])]: low,
      [pick(["maximum", "exclusiveMaximum", "default"])]: high,
      multipleOf: below(3) ? undefined : pick(steps),
      not: below(5) ? undefined : { multipleOf: pick(steps) },
    };
    const texts = list(40, 40, literal).filter((text) => schema.type === "number" || !text.includes("."));
    const valid = texts.filter((text) => satisfies(schema, text));
    let grammar: ReturnType<typeof grammarOf>;
    try {
      grammar = grammarOf(schema, { whitespace: "compact" });
    } catch (error) {
      expect([error.code, valid], JSON.stringify(schema)).toEqual(["unsatisfiable", []]);
      continue;
    }
    expect(
      texts.filter((text) => grammar.matches(text)),
      JSON.stringify(schema),
    ).toEqual(valid);
    accepted += valid.length;
    for (let walk = 0; walk < 6; walk++) {
      const { text } = randomWalk(grammar, random, { maxTokens: grammar.minTokens + below(25) });
      expect(satisfies(schema, text), `${text} under ${JSON.stringify(schema)}`).toBe(true);
    }
  }
  expect(accepted).toBeGreaterThan(rounds(1500));
});
