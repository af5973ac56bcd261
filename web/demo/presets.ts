/** Constraints to start from, each with a prompt for a model and a text that goes wrong in a typical way. */

import type { Kind } from "./workspace/work.ts";

export interface Preset {
  name: string;
  source: string;
  prompt: string;
  text: string;
  /** A text to extract from. */
  passage?: string;
}

const BOOKING = `Dear Amara Okafor,
Thank you for choosing Hotel Miradouro in Porto. We have reserved a double room for three nights, and look forward to your arrival on 14 May 2031.
The total is €1,284.50, to be paid when you leave. If your plans change, write to stay@miradouro.example and quote booking number HM-48213.`;

export const PRESETS: Record<Kind, Preset[]> = {
  schema: [
    {
      name: "Hotel booking",
      source: `{
  "type": "object",
  "properties": {
    "guest_name": { "type": "string" },
    "hotel": { "type": "string" },
    "city": { "type": "string" },
    "room": { "enum": ["single", "double", "suite"] },
    "nights": { "type": "integer", "minimum": 1 },
    "arrival": { "type": "string", "format": "date" },
    "total": { "type": "number" },
    "booking_number": { "type": "string" },
    "phone": { "type": "string", "pattern": "^[+0-9 -]{7,}$" }
  },
  "required": ["guest_name", "hotel"]
}`,
      prompt: `Describe this booking as JSON:\n${BOOKING}`,
      text: '{"guest_name": "Amara Okafor", "hotel": "Hotel Miradouro", "room": "twin"}',
      passage: BOOKING,
    },
    {
      name: "Product review",
      source: `{
  "type": "object",
  "properties": {
    "product": {
      "type": "string",
      "pattern": "^[A-Z][a-z ]{2,23}$"
    },
    "sentiment": { "enum": ["positive", "mixed", "negative"] },
    "stars": { "type": "integer", "minimum": 1, "maximum": 5 },
    "topics": {
      "type": "array",
      "items": { "enum": ["price", "quality", "delivery"] },
      "uniqueItems": true,
      "minItems": 1
    }
  },
  "required": ["product", "sentiment", "stars", "topics"]
}`,
      prompt:
        "Summarise this review as JSON: The Aurora kettle is well made and cheap, but it took three weeks to arrive. Four stars.",
      text: '{"product": "Aurora kettle", "sentiment": "neutral", "stars": 4, "topics": ["price"]}',
    },
    {
      name: "Patterns and formats",
      source: `{
  "type": "object",
  "properties": {
    "title": {
      "type": "string",
      "pattern": "^[A-Z][a-z]{2,11}( [a-z]{2,12}){1,3}$"
    },
    "slug": { "type": "string", "pattern": "^[a-z0-9-]{4,24}$" },
    "day": { "type": "string", "format": "date" },
    "contact": { "type": "string", "format": "email" }
  },
  "required": ["title", "slug", "day", "contact"]
}`,
      prompt: "Describe as JSON: the spring book fair is on 14 March 2031. Write to fair@example.org.",
      text: '{"title": "Spring book fair", "slug": "book-fair", "day": "2031-02-29", "contact": "fair@example.org"}',
    },
    {
      name: "One of two shapes",
      source: `{
  "oneOf": [
    {
      "type": "object",
      "properties": {
        "shape": { "const": "circle" },
        "radius": { "$ref": "#/$defs/length" }
      },
      "required": ["shape", "radius"]
    },
    {
      "type": "object",
      "properties": {
        "shape": { "const": "square" },
        "side": { "$ref": "#/$defs/length" }
      },
      "required": ["shape", "side"]
    }
  ],
  "$defs": {
    "length": { "type": "number", "minimum": 0.5, "maximum": 100 }
  }
}`,
      prompt: "Describe as JSON: a round table that is 1.5 metres from its centre to its edge.",
      text: '{"shape": "circle", "side": 1.5}',
    },
    {
      name: "Recursive outline",
      source: `{
  "type": "object",
  "properties": {
    "heading": { "type": "string", "maxLength": 24 },
    "sections": {
      "type": "array",
      "items": { "$ref": "#" },
      "maxItems": 3
    }
  },
  "required": ["heading", "sections"]
}`,
      prompt: "Outline a short guide to baking bread, as JSON.",
      text: '{"heading": "Bread", "sections": [{"heading": "Flour", "sections": []},]}',
    },
  ],
  regex: [
    {
      name: "Commit subject",
      source: "(feat|fix|docs|test)(\\([a-z]{2,10}\\))?: [a-z][a-z ]{10,50}",
      prompt: "Write a commit subject for a change that stops the parser from crashing on empty files.",
      text: "fix(parser): Handle empty files",
    },
    {
      name: "Time of day",
      source: "([01]\\d|2[0-3]):[0-5]\\d",
      prompt: "What is a quarter to eight in the evening on a 24-hour clock?",
      text: "19:75",
    },
    {
      name: "Greek words",
      source: "\\p{Script=Greek}{2,12}( \\p{Script=Greek}{2,12}){0,3}",
      prompt: "Say good morning in Greek.",
      text: "καλημέρα world",
    },
  ],
  ebnf: [
    {
      name: "Arithmetic",
      source: `root   ::= sum " = " number
sum    ::= sum (" + " | " - ") term | term
term   ::= factor (" * " factor)*
factor ::= number | "(" sum ")"
number ::= [1-9] [0-9]{0,2}`,
      prompt: "Write an equation for three boxes of twelve eggs and five more.",
      text: "(3 * 12 + 5 = 41",
    },
    {
      name: "SQL query",
      source: `# Only these columns and this table exist.
root    ::= "SELECT " columns " FROM books" where? ";"
columns ::= "*" | column (", " column){0,2}
column  ::= "title" | "author" | "year"
where   ::= " WHERE " test (" AND " test)?
test    ::= "year " ("<" | "=" | ">") " " [0-9]{4}
          | "author = '" [A-Za-z ]{1,20} "'"`,
      prompt: "Write SQL that lists the titles of the books from before 1900.",
      text: "SELECT title FROM books WHERE published < 1900;",
    },
  ],
  lark: [
    {
      name: "Search filter",
      source: `start: test ((" AND " | " OR ") test)~0..2
test: "price " ("<" | ">") " " DIGIT~1..4
    | "brand = " NAME
NAME: /[A-Z][a-z]{1,11}/

%import common.DIGIT`,
      prompt: "Write a filter for Aurora's products that cost less than 50.",
      text: "brand = Aurora AND price <= 50",
    },
    {
      name: "Verdict with JSON",
      source: `start: ("Yes" | "No") ": " facts
facts: %json {"properties": {"year": {"type": "integer"}}, "required": ["year"]}`,
      prompt: "Has anyone walked on the Moon? Say in which year it first happened.",
      text: 'Yes: {"year": "1969"}',
    },
  ],
  tools: [
    {
      name: "Weather and timer",
      source: `[
  {
    "type": "function",
    "function": {
      "name": "get_weather",
      "description": "Today's weather in a city",
      "parameters": {
        "type": "object",
        "properties": {
          "city": { "type": "string", "maxLength": 24 },
          "unit": { "enum": ["celsius", "fahrenheit"] }
        },
        "required": ["city", "unit"]
      }
    }
  },
  {
    "type": "function",
    "function": {
      "name": "set_timer",
      "description": "Ring after some minutes",
      "parameters": {
        "type": "object",
        "properties": {
          "minutes": { "type": "integer", "minimum": 1, "maximum": 90 }
        },
        "required": ["minutes"]
      }
    }
  }
]`,
      prompt: "How warm is it in Lisbon?",
      text: '{"name": "get_weather", "arguments": {"city": "Lisbon", "unit": "kelvin"}}',
    },
    {
      name: "Structural tag",
      source: `{
  "type": "structural_tag",
  "format": {
    "type": "tag",
    "begin": "<answer>",
    "content": {
      "type": "json_schema",
      "json_schema": {
        "type": "object",
        "properties": { "prime": { "type": "boolean" } },
        "required": ["prime"]
      }
    },
    "end": "</answer>"
  }
}`,
      prompt: "Is 91 a prime number?",
      text: '<answer>{"prime": "no"}</answer>',
    },
  ],
};
