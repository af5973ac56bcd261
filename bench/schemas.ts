/** Times one engine: its start, each schema's first mask, and each token. native.py is its twin. */

import type { Compile, Compiled, Engine, Setup, Stepper } from "./engines/engine.ts";
import { structuredOutput } from "./engines/structured-output.ts";
import { webXgrammar } from "./engines/web-xgrammar.ts";
import { webconstrain } from "./engines/webconstrain.ts";

const engines: Record<string, Engine> = {
  webconstrain,
  "webconstrain-budget": webconstrain,
  "web-xgrammar": webXgrammar,
  "structured-output": structuredOutput,
};

let compile: Compile;
/** The latest schema. `stepper` has given its first mask and accepted nothing. */
let current: { compiled?: Compiled; stepper?: Stepper } = {};

/** The milliseconds from having the files in the HTTP cache to the first mask of `schema`. */
export async function openEngine(setup: Setup & { schema: string }): Promise<number> {
  await Promise.all(setup.prefetchUrls.map(async (url) => (await fetch(url)).arrayBuffer()));
  const load = await engines[setup.engine](setup);
  // A new browser context keeps both cores busy for a moment.
  await new Promise((settled) => setTimeout(settled, 500));
  const start = performance.now();
  compile = await load();
  const { refusal } = await compileSchema(setup.schema);
  if (refusal) throw new Error(refusal);
  return performance.now() - start;
}

export async function compileSchema(schema: string): Promise<{ ms: number; refusal?: string }> {
  current.stepper?.dispose?.();
  current.compiled?.dispose?.();
  current = {};
  const start = performance.now();
  try {
    current.compiled = await compile(schema);
    current.stepper = await firstMask(current.compiled);
    return { ms: performance.now() - start };
  } catch (error) {
    return { ms: performance.now() - start, refusal: String(error).slice(0, 200) };
  }
}

/** The first call after `compileSchema` is cold. Later ones are warm: a new matcher of the same grammar. */
export async function walkTokens(ids: number[]): Promise<number[] | null> {
  const stepper = current.stepper ?? (await firstMask(current.compiled as Compiled));
  current.stepper = undefined;
  const micros = await timeSteps(stepper, ids);
  stepper.dispose?.();
  return micros;
}

/** For each token, the microseconds to accept it and make the next mask. Null if the engine rejects one. */
export async function timeSteps(stepper: Stepper, ids: number[]): Promise<number[] | null> {
  const clock = new Float64Array(ids.length + 1);
  clock[0] = performance.now();
  for (let index = 0; index < ids.length; index++) {
    if (!stepper.accept(ids[index])) return null;
    const mask = stepper.mask();
    if (mask instanceof Promise) await mask;
    clock[index + 1] = performance.now();
  }
  return ids.map((_, index) => 1000 * (clock[index + 1] - clock[index]));
}

async function firstMask(compiled: Compiled): Promise<Stepper> {
  const stepper = await compiled.start();
  await stepper.mask();
  return stepper;
}
