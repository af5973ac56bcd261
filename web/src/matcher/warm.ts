/**
 * Does a bundle's one-time work ahead of the first answer: it indexes the vocabulary, then rehearses an answer, which
 * caches the lexemes that most schemas share and has the runtime compile the matcher's code.
 */

import { loadBundle as load } from "../bundle/load.ts";
import { WebConstrainError } from "../errors.ts";
import type { Bundle, LoadOptions } from "../types.ts";
import { compile } from "./grammar.ts";
import { TokenCounter } from "./token-counter.ts";
import { vocabularyOf } from "./vocabulary.ts";

const SLICE_MS = 4;
const ROUNDS = 3;

const SCHEMA = {
  properties: {
    name: { type: "string", maxLength: 60 },
    count: { type: "integer" },
    day: { format: "date-time" },
    kind: { enum: ["one", "other", 2] },
    list: { items: { pattern: "^[a-z]+$" }, uniqueItems: true },
    map: { type: "object" },
  },
};
const ANSWER = JSON.stringify(
  {
    name: "Any name.",
    count: 12,
    day: "2020-01-31T10:00:00Z",
    kind: "other",
    list: ["ab", "cd", -1.5],
    map: { key: "text", more: [true, null, 10] },
  },
  null,
  1,
);

const jobs = new WeakMap<Bundle, Generator<void>>();

function* rehearse(bundle: Bundle): Generator<void> {
  const { trie, lexemes } = vocabularyOf(bundle);
  yield* lexemes.indexing;
  const counter = new TokenCounter(trie, []);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const matcher = compile(bundle, { schema: SCHEMA }).matcher(round % 2 ? {} : { maxTokens: 1000 });
      for (let rest = ANSWER; rest; ) {
        yield;
        matcher.mask();
        const first = counter.first(rest);
        rest = matcher.accept(first.id) ? first.rest : "";
      }
    }
  } catch (error) {
    // Not every vocabulary can spell the rehearsal.
    if (!(error instanceof WebConstrainError)) throw error;
  }
}

/** Works in short slices, and matchers may run meanwhile. All calls for one bundle share one job. */
export async function warm(bundle: Bundle, keepsProcessAlive = true): Promise<void> {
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

/** `location` is the bundle's folder or its `webconstrain.json`: a URL, or in Node also a path. */
export async function loadBundle(location: string | URL, options?: LoadOptions): Promise<Bundle> {
  const bundle = await load(location, options);
  warm(bundle, false);
  return bundle;
}
