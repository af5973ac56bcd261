/** Random schemas and values over one small domain, so that they meet often. */

const KEYS = ["a", "b", "ab", "c"];
const STRINGS = ["", "a", "b", "ab", "ba", "abc", "c", "é", "🌲", 'a"', "2024-02-29"];
const NUMBERS = [0, 1, 2, 3, -1, -2, 0.5, 1.5, -0.25, 6, 10];
const PATTERNS = ["^a", "b$", "b", "^[a-c]*$", "^.$", "^(?!ab)", "^$"];
const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

export function generators(random) {
  const below = (count) => Math.floor(random() * count);
  const pick = (options) => options[below(options.length)];
  const list = (least, most, make) => Array.from({ length: least + below(most - least + 1) }, make);
  const some = (options, most) => [...new Set(list(1, most, () => pick(options)))];
  const record = (keys, make) => Object.fromEntries(keys.map((key) => [key, make()]));

  function value(depth = 2) {
    const kind = below(depth > 0 ? 7 : 3);
    if (kind < 3) return pick([NUMBERS, STRINGS, [null, true, false, 1, "a"]][kind]);
    if (kind < 5) return list(0, 3, () => value(below(depth)));
    return record(some(KEYS, 3).slice(below(4) ? 0 : 1), () => value(below(depth)));
  }

  /** `canRefer` holds below a property or item, where a reference to the root is no loop. */
  function schema(
    depth = 3,
    topic = pick(["number", "string", "array", "object", "object"]),
    canRefer = false,
  ) {
    if (below(14) === 0) return below(3) > 0;
    if (canRefer && below(12) === 0) return { $ref: "#" };
    const same = () => schema(depth - 1, topic, canRefer);
    const inner = () => schema(below(depth), undefined, true);
    const leaves = {
      number: [
        () =>
          record([pick(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])], () => pick(NUMBERS)),
        () => ({ multipleOf: pick([2, 3, 0.5, 1.5]) }),
        () => ({ type: "integer" }),
        () => ({ enum: some(NUMBERS, 4) }),
      ],
      string: [
        () => record([pick(["minLength", "maxLength"])], () => below(4)),
        () => ({ pattern: pick(PATTERNS) }),
        () => ({ enum: some(STRINGS, 4) }),
        () => (below(4) ? { const: pick(STRINGS) } : { format: "date" }),
      ],
      array: [() => record([pick(["minItems", "maxItems"])], () => below(4)), () => ({ uniqueItems: true })],
      object: [
        () => ({ required: some(KEYS, 2) }),
        () => record([pick(["minProperties", "maxProperties"])], () => below(4)),
        () => ({ dependentRequired: record(some(KEYS, 2), () => some(KEYS, 2)) }),
      ],
    }[topic];
    const applicators = {
      array: [
        () => ({ items: inner() }),
        () => ({ items: inner() }),
        () => ({ prefixItems: list(1, 2, inner) }),
        () => ({
          contains: inner(),
          ...record(below(2) ? some(["minContains", "maxContains"], 2) : [], () => below(3)),
        }),
      ],
      object: [
        () => ({ properties: record(some(KEYS, 3), inner) }),
        () => ({ properties: record(some(KEYS, 3), inner), required: some(KEYS, 2) }),
        () => ({ additionalProperties: below(2) ? inner() : false }),
        () => ({ patternProperties: record(some(PATTERNS, 2), inner) }),
        () => ({ propertyNames: schema(below(2), "string") }),
        () => ({ dependentSchemas: record(some(KEYS, 1), same) }),
      ],
    }[topic];
    const logic = [
      () => record([pick(["allOf", "anyOf", "oneOf", "oneOf"])], () => list(1, 3, same)),
      () => record([pick(["anyOf", "oneOf"])], () => list(2, 4, same)),
      () => ({ not: same() }),
      () => record(["if", ...some(["then", "else"], 2)], same),
    ];
    const options = depth > 0 ? [...leaves, ...(applicators ?? []), ...logic] : leaves;
    const parts = list(1, 3, () => pick(options)());
    if (below(2)) parts.push({ type: below(5) ? topic : some(TYPES, 3) });
    if (below(25) === 0) parts.push({ enum: list(1, 4, () => value()) });
    return Object.assign({}, ...parts);
  }

  return { below, pick, list, value, schema };
}
