/**
 * A bundle's one-time work: indexing its vocabulary, and rehearsing answers. Those cache the lexemes that most schemas
 * share, and have the runtime compile the matcher's code.
 */

import { WebConstrainError } from "../errors.ts";
import { utf8 } from "../grammar/lexemes/bytes.ts";
import type { Bundle, CompileOptions } from "../types.ts";
import { compile } from "./grammar.ts";
import { TokenCounter } from "./token-counter.ts";
import { vocabularyOf } from "./vocabulary.ts";

const SLICE_MS = 4;
const ROUNDS = 8;
/** Each `escapes` has lexemes of its own. These are the defaults of `compile` and of the chat engines. */
const OPTIONS: CompileOptions[] = [{}, { escapes: "needed", whitespace: "spaced" }];

const FORMATS = ["date", "date-time", "email", "uuid", "uri"];

const string = (keywords: object = {}) => ({ type: "string", ...keywords });
const record = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties).slice(2, 4),
});

/** Its bounds and pattern vary with the round, so that the code that makes new states is run too. */
function schemaFor(round: number): object {
  return record({
    name: string(),
    note: string({ minLength: 1, maxLength: 255 }),
    id: { type: "integer" },
    total: { type: "number" },
    count: { type: "integer", minimum: 0 },
    share: { type: "number", minimum: -round, maximum: 100 },
    code: string({ pattern: `^[A-Z][a-z]+-\\d{2,${3 + round}}$` }),
    slug: string({ pattern: `^.[\\w-]{1,${8 + round}}$` }),
    kind: { enum: ["first", "second", "third"] },
    dates: { type: "array", items: { anyOf: [string({ format: "date-time" }), { type: "null" }] } },
    contact: record({
      day: string({ format: "date" }),
      email: string({ format: "email" }),
      site: string({ format: "uri" }),
      uuid: string({ format: "uuid" }),
      isActive: { type: "boolean" },
    }),
    tags: { type: "array", items: string(), uniqueItems: true },
    more: { type: "object" },
  });
}

const ANSWER = {
  name: 'A "name" in\nlines é.',
  note: "Any text.",
  id: 1234567890123,
  total: -1234.5678,
  count: 1234567,
  share: 12.5,
  code: "Abc-12",
  slug: "#a-1",
  kind: "second",
  dates: ["2024-01-31T10:00:00Z", "2019-12-05T23:59:59.123+01:00", null],
  contact: {
    day: "2025-06-15",
    email: "first.last@mail.example.com",
    site: "https://www.example.com/path/page.html?key=value",
    uuid: "123e4567-e89b-12d3-a456-426614174000",
    isActive: true,
  },
  tags: ["one", "two"],
  more: { key: "text", list: [false, 0, { a: 1 }] },
};

function* rehearse(bundle: Bundle): Generator<void> {
  const { trie, lexemes } = vocabularyOf(bundle);
  const counter = new TokenCounter(trie, []);
  /** A token takes `stride` bytes of the text at most. */
  function* answer(
    schema: object,
    options: CompileOptions,
    text: string,
    maxTokens?: number,
    stride?: number,
  ) {
    const matcher = compile(bundle, { schema }, options).matcher({ maxTokens });
    for (let rest = text; rest; ) {
      yield;
      matcher.mask();
      const ahead = rest.slice(0, stride ?? 32);
      const first = counter.first(ahead);
      rest = matcher.accept(first.id) ? rest.slice(ahead.length - first.rest.length) : "";
    }
  }

  yield* lexemes.indexing;
  const text = utf8(JSON.stringify(ANSWER).replace(/":|,/g, "$& "));
  // Every string of bounded length ends in the same states, one for each number of characters left.
  const maxLength = Math.min(trie.maxTokenLength, 128);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const options = OPTIONS[round % 2];
      // One by one, as all at once they would make too long a step.
      for (const format of round < 2 ? FORMATS : []) yield* answer(string({ format }), options, '"');
      yield* answer(
        schemaFor(round),
        options,
        text,
        round % 4 < 2 ? 4096 : undefined,
        round < 2 ? 1 : undefined,
      );
      if (round < 2)
        yield* answer(string({ maxLength }), options, `"${"a".repeat(maxLength)}"`, undefined, 1);
    }
  } catch (error) {
    // Not every vocabulary can spell these answers.
    if (!(error instanceof WebConstrainError)) throw error;
  }
}

const jobs = new WeakMap<Bundle, Generator<void>>();

export async function rehearseInSlices(bundle: Bundle, keepsProcessAlive: boolean): Promise<void> {
  const job = jobs.get(bundle) ?? rehearse(bundle);
  jobs.set(bundle, job);
  for (let sliceEnd = performance.now(); ; ) {
    if (performance.now() >= sliceEnd) {
      await new Promise((resume) => {
        const timer: unknown = setTimeout(resume);
        if (!keepsProcessAlive) (timer as { unref?(): void }).unref?.();
      });
      sliceEnd = performance.now() + SLICE_MS;
    }
    if (job.next().done) return;
  }
}
