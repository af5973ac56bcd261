/** Made-up schemas, each with a valid value, in about the mix of keywords that real ones have. */

import type { CompileOptions } from "../types.ts";

export type Example = readonly [schema: object, value: unknown];

/** Each `escapes` has lexemes of its own. These are the defaults of `compile` and of the chat engines. */
export const OPTIONS: readonly CompileOptions[] = [{}, { escapes: "needed", whitespace: "spaced" }];

/** Spaced so that all the `OPTIONS` allow it. */
export const textOf = (value: unknown): string => JSON.stringify(value).replace(/":|,/g, "$& ");

/** More make a new schema's tokens a little cheaper still, for about 4 ms of work each. */
const VARIED_COUNT = 100;

const WORDS = "name id type value created url items count data title status user path max key version".split(
  " ",
);

const string = (keywords: object = {}) => ({ type: "string", ...keywords });

/** Their lexemes are the same in every schema that has them. */
export const COMMON: readonly Example[] = [
  [string(), 'A "name" in\nlines é.'],
  [string({ minLength: 1, maxLength: 255 }), "Any text."],
  [{ type: "integer" }, 1234567890123],
  [{ type: "integer", minimum: 0 }, 1234567],
  [{ type: "number" }, -1234.5678],
  [{ type: "number", minimum: 0 }, 1234.5],
  [{ type: "boolean" }, true],
  [{ type: "object" }, { key: "text", list: [false, 0, { a: 1 }] }],
  [string({ format: "date" }), "2025-06-15"],
  [string({ format: "date-time" }), "2024-01-31T10:00:00Z"],
  [string({ format: "date-time" }), "2019-12-05T23:59:59.123+01:00"],
  [string({ format: "email" }), "first.last@mail.example.com"],
  [string({ format: "uri" }), "https://www.example.com/path/page.html?key=value"],
  [string({ format: "uuid" }), "123e4567-e89b-12d3-a456-426614174000"],
];

/** The same examples on every run. */
export function* variedExamples(): Generator<Example> {
  let seed = 1;
  const below = (bound: number) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % bound;
  };
  const pick = <Item>(items: readonly Item[]) => items[below(items.length)];
  const name = () => (below(2) ? pick(WORDS) : `${pick(WORDS)}_${pick(WORDS)}`);

  const scalar = (): Example => {
    const [word, size] = [name(), below(4)];
    if (below(3) === 0) return [string({ description: word }), `Some ${word}`];
    if (below(2) === 0) return pick(COMMON);
    return pick<Example>([
      [string({ enum: [word, "other", word.toUpperCase()] }), word],
      [{ enum: [1, 2, 30] }, 30],
      [{ const: word }, word],
      [{ type: ["string", "null"] }, size ? word : null],
      [{ type: "number", minimum: -size, maximum: 100 }, 12.5],
      [{ type: "integer", minimum: 1, maximum: 10 ** (size + 1) }, 7],
      [string({ pattern: `^[A-Z][a-z]+-\\d{2,${3 + size}}$` }), "Abc-12"],
      [string({ pattern: `^.[\\w-]{1,${8 + size}}$` }), "#a-1"],
      [{ $ref: "#/$defs/text" }, word],
    ]);
  };

  const record = (depth: number): Example => {
    const members = Array.from({ length: 1 + below(8) }, () => [name(), nested(depth + 1)] as const);
    const byKey = [...new Map(members)];
    const written = byKey.filter(() => below(4) > 0);
    const schema = {
      type: "object",
      properties: Object.fromEntries(byKey.map(([key, [schema]]) => [key, schema])),
      required: written.filter(() => below(2)).map(([key]) => key),
      ...pick([{}, {}, { additionalProperties: false }, { additionalProperties: true }]),
    };
    return [schema, Object.fromEntries(written.map(([key, [, value]]) => [key, value]))];
  };

  const nested = (depth: number): Example => {
    if (depth > 2 || below(3) > 0) return scalar();
    const [schema, value] = below(2) ? record(depth) : scalar();
    return pick<Example>([
      [schema, value],
      [{ type: "array", items: schema }, [value, value]],
      [{ type: "array", items: schema, minItems: 1, maxItems: 5 }, [value]],
      [{ type: "array", items: string(), uniqueItems: true }, ["one", "two"]],
      [
        { type: "object", additionalProperties: schema },
        { first: value, second: value },
      ],
      [{ anyOf: [schema, { type: "null" }] }, value],
      [{ allOf: [schema, { title: "Title" }] }, value],
    ]);
  };

  for (let made = 0; made < VARIED_COUNT; made++) {
    const [schema, value] = record(0);
    yield [{ ...schema, $defs: { text: string() } }, value];
  }
}
