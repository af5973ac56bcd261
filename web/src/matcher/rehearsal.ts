/**
 * A bundle's one-time work: indexing its vocabulary, and rehearsing answers. Those cache the lexemes that most schemas
 * share, and have the runtime compile the matcher's code.
 */

import { WebConstrainError } from "../errors.ts";
import { utf8 } from "../grammar/lexemes/bytes.ts";
import type { Bundle, CompileOptions } from "../types.ts";
import { tablesOf } from "./bundle-tables.ts";
import { compile } from "./grammar.ts";
import { COMMON, type Example, OPTIONS, textOf, variedExamples } from "./rehearsal-examples.ts";
import { waitedForPauses } from "./rehearsal-pause.ts";
import { TokenCounter } from "./token-counter.ts";

const SLICE_MS = 4;
const ROOMY_BUDGET = 4096;

function* rehearse(bundle: Bundle): Generator<void> {
  const { trie } = tablesOf(bundle);
  const counter = new TokenCounter(trie, []);
  /** A token takes `stride` bytes of the text at most. */
  function* answer([schema, value]: Example, options: CompileOptions, maxTokens?: number, stride = 32) {
    const matcher = compile(bundle, { schema }, options).matcher({ maxTokens });
    for (let rest = utf8(textOf(value)); rest; ) {
      yield;
      matcher.mask();
      const ahead = rest.slice(0, stride);
      const first = counter.first(ahead);
      rest = matcher.accept(first.id) ? rest.slice(ahead.length - first.rest.length) : "";
    }
  }

  // Every string of bounded length ends in the same states, one for each number of characters left.
  const maxLength = Math.min(trie.maxTokenLength, 128);
  const bounded: Example = [{ type: "string", maxLength }, "a".repeat(maxLength)];
  try {
    for (const options of OPTIONS) {
      for (const example of COMMON) yield* answer(example, options, ROOMY_BUDGET, 1);
      yield* answer(bounded, options, undefined, 1);
    }
    let count = 0;
    for (const example of variedExamples())
      yield* answer(example, OPTIONS[++count % 2], count % 4 < 2 ? ROOMY_BUDGET : undefined);
  } catch (error) {
    // Not every vocabulary can spell these answers.
    if (!(error instanceof WebConstrainError)) throw error;
  }
}

const jobs = new WeakMap<Bundle, Generator<void>>();

export async function rehearseInSlices(bundle: Bundle): Promise<void> {
  const job = jobs.get(bundle) ?? rehearse(bundle);
  jobs.set(bundle, job);
  // An answer needs the index, so that is built even while one is written.
  for (const steps of [tablesOf(bundle).lexemes.indexing, job]) {
    do {
      // A timer follows each pause, so that the reply is delivered before the next slice.
      do await idleTimer();
      while (steps === job && (await waitedForPauses(bundle)));
    } while (!endsInSlice(steps));
  }
}

/** It does not keep a Node process alive. */
function idleTimer(): Promise<void> {
  return new Promise((resume) => (setTimeout(resume) as unknown as { unref?(): void }).unref?.());
}

function endsInSlice(steps: Generator<void>): boolean {
  for (const end = performance.now() + SLICE_MS; performance.now() < end; )
    if (steps.next().done) return true;
  return false;
}
