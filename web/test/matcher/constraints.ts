import type { CompileOptions, Constraint } from "../../src/types.ts";

const open = { strict: false };
const needed = { escapes: "needed" } as const;
const words = { type: "array", uniqueItems: true, minItems: 3, items: { type: "string", maxLength: 2 } };

/** One of each way in which a mask comes about. */
export const CONSTRAINTS: [string, Constraint, CompileOptions?][] = [
  ["any JSON", { schema: true }],
  ["compact JSON", { schema: { type: "object" } }, { whitespace: "compact" }],
  [
    "declared keys",
    {
      schema: {
        type: "object",
        properties: {
          name: { type: "string" },
          id: { type: "integer", minimum: 10 },
          a: { enum: ["aa", "ab", "é", 1] },
        },
        required: ["id", "a"],
      },
    },
    { keyOrder: "any" },
  ],
  ["extra keys", { schema: { type: "object", properties: { a: { type: "null" } }, minProperties: 3 } }, open],
  [
    "few possible keys",
    { schema: { type: "object", propertyNames: { pattern: "^[ab]{1,2}$" }, minProperties: 4 } },
  ],
  ["bounded strings", { schema: { type: "array", items: { type: "string", minLength: 2, maxLength: 5 } } }],
  ["a long string", { schema: { type: "string", minLength: 20, maxLength: 1000 } }],
  [
    "patterns",
    {
      schema: {
        type: "array",
        minItems: 2,
        items: { type: "string", pattern: "^[a-z][\\w-]{0,9}(\\.\\S+)?$" },
      },
    },
  ],
  [
    "formats",
    {
      schema: {
        type: "array",
        minItems: 3,
        prefixItems: ["email", "uri", "date-time"].map((format) => ({ type: "string", format })),
      },
    },
  ],
  ["needed escapes", { schema: { type: "object", minProperties: 2, additionalProperties: words } }, needed],
  ["only escapes", { schema: { type: "string", pattern: '^[\\0-\\x1f"\\\\é]{3}$' } }, needed],
  ["unique strings", { schema: words }, { whitespace: "compact" }],
  [
    "unique numbers",
    { schema: { ...words, items: { type: "integer", minimum: 0, maximum: 12 } } },
    { whitespace: "compact" },
  ],
  ["unique anything", { schema: { ...words, items: true } }, { whitespace: "compact" }],
  ["recursion", { schema: { type: "array", items: { $ref: "#" } } }],
  [
    "overlapping branches",
    {
      schema: {
        anyOf: [{ type: "string", maxLength: 3 }, { type: "string", pattern: "a$" }, { const: "name" }],
      },
    },
  ],
  ["a regex", { regex: /[a-z]{2,8}@\w+\.(?:com|é中)/ }],
  ["a regex over any text", { regex: /.{3,20}x\S*/ }],
  ["a regex that starts with a space", { regex: / *a| the/ }],
  ["lookahead", { regex: /(?=.*\d)(?!.*aa)[a-z\d]{4,30}/ }],
  ["a grammar", { ebnf: 'root ::= item (" " root)?\nitem ::= [a-z]+ | "[" root "]" | [^a-z\\[\\] ]' }],
  ["an ambiguous grammar", { ebnf: 'root ::= root root | "a" | "ab" | "b" root "a" | ""' }],
  [
    "tags",
    {
      structuralTag: {
        type: "structural_tag",
        format: {
          type: "triggered_tags",
          at_least_one: true,
          triggers: ["<call>"],
          tags: [
            {
              begin: "<call>",
              content: { type: "json_schema", json_schema: { type: "object" } },
              end: "</call>",
            },
          ],
        },
      },
    },
  ],
];
