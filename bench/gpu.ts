/** Times each GPU kernel beside the CPU work that it replaces, and checks that they agree. */

import { type Batch, packBatch } from "../web/src/gpu/batch.ts";
import { ClassifyKernel } from "../web/src/gpu/classify-kernel.ts";
import { type Classifier, createClassifier, createLogitsMasker } from "../web/src/gpu/index.ts";
import { type Bundle, compile, loadBundle, WebConstrainError } from "../web/src/index.ts";
import type { CompiledGrammar } from "../web/src/matcher/grammar.ts";
import type { TokenSet } from "../web/src/matcher/token-set.ts";
import { plainTokens, wideLexemes } from "../web/src/matcher/wide-lexemes.ts";
import { timeSteps } from "./schemas.ts";

let device: GPUDevice;
let bundleUrl: string;
let bundle: Bundle;
let classifier: Classifier;

/** Describes the adapter, or gives null if there is none. */
export async function openGpu(setup: { bundleUrl: string; path: "gpu" | "cpu" }) {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return null;
  device = await adapter.requestDevice();
  bundleUrl = setup.bundleUrl;
  bundle = await loadBundle(bundleUrl);
  plainTokens(bundle); // either path would build this index once
  classifier = createClassifier(device, bundle, { path: setup.path });
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  return { name: description || `${vendor} ${architecture}`, software: isFallbackAdapter };
}

/**
 * `gpu_ms` covers packing and uploading the automaton, the pass, and reading the bitsets back. `store_ms` is the
 * CPU's part in caching them. `cpu_ms` is the matcher filling the same cache entries by itself.
 */
export async function timeClassification({ regex, states, repeats }: ClassificationRequest) {
  const kernel = await ClassifyKernel.create(device, bundle);
  const limits = { ...kernel.limits, maxRows: states };
  const runs: number[][] = [];
  for (let run = 0; run <= repeats; run++) {
    const [forGpu, forCpu] = [await uncachedGrammar(regex), await uncachedGrammar(regex)];
    const lexemes = wideLexemes(forGpu);
    const { rows } = packBatch(lexemes, limits);
    if (rows.length < states) throw new Error(`/${regex}/ has ${rows.length} wide states, not ${states}.`);
    const onGpu = await timed(() => kernel.run(packBatch(lexemes, limits)));
    const stored = await timed(() => {
      for (const [row, { lexeme, state }] of rows.entries())
        lexeme.fill(state, onGpu.value[row] as Int32Array);
    });
    const onCpu = await timed(() => cachedTokens(forCpu, rows));
    const agree = cachedTokens(forGpu, rows).every((bits, row) => equal(bits, onCpu.value[row]));
    if (!agree) throw new Error("The bitsets differ.");
    if (run > 0) runs.push([onGpu.ms, stored.ms, onCpu.ms]); // the first run compiles the code
  }
  kernel.destroy();
  const [gpu_ms, store_ms, cpu_ms] = runs[0].map((_, column) => median(runs.map((times) => times[column])));
  return { states, gpu_ms, store_ms, cpu_ms };
}

interface ClassificationRequest {
  regex: string;
  states: number;
  repeats: number;
}

/** Grammars share their bundle's cache, so this one gets a bundle of its own. */
async function uncachedGrammar(regex: string): Promise<CompiledGrammar> {
  const own = await loadBundle(bundleUrl);
  plainTokens(own); // builds the index that both paths use
  const grammar = compile(own, { regex }) as CompiledGrammar;
  wideLexemes(grammar); // and the automaton
  return grammar;
}

/** The tokens inside each row's state of a regex, which the matcher walks if they are not cached. */
function cachedTokens({ program }: CompiledGrammar, rows: Batch["rows"]): TokenSet[] {
  const { textStarts, pool } = program.context;
  // Breadth first, as `wideLexemes` numbers them.
  const found = new Set(textStarts.keys());
  for (const state of found) for (const { target } of state.edges()) found.add(target);
  const states = [...found];
  const cache = program.masks.tables.lexemes;
  return rows.map(({ state }) => cache.entryOf(pool.textSpeller.lexeme(states[state])).inside);
}

/** Both ways start with the logits on the device, and end when the masked logits are there. */
export async function timeMasking({ regex, repeats }: { regex: string; repeats: number }) {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const size = 4 * bundle.vocabSize;
  const mask = compile(bundle, { regex }).matcher().mask();
  const masker = createLogitsMasker(device, bundle.vocabSize);
  const [first, second] = [0, 1].map(() =>
    device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST }),
  );
  const readback = device.createBuffer({ size, usage: MAP_READ | COPY_DST });

  async function read(buffer: GPUBuffer): Promise<Float32Array<ArrayBuffer>> {
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, 0, readback, 0, size);
    device.queue.submit([encoder.finish()]);
    await readback.mapAsync(GPUMapMode.READ);
    const logits = new Float32Array(readback.getMappedRange().slice(0));
    readback.unmap();
    return logits;
  }

  const inPlace = await medianMs(repeats, () => {
    const encoder = device.createCommandEncoder();
    masker.encode(encoder, mask, { buffer: first });
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  });
  const throughCpu = await medianMs(repeats, async () => {
    const logits = await read(second);
    for (let id = 0; id < logits.length; id++) if (!((mask[id >>> 5] >>> (id & 31)) & 1)) logits[id] = -1e30;
    device.queue.writeBuffer(second, 0, logits);
    await device.queue.onSubmittedWorkDone();
  });
  if (!equal(await read(first), await read(second))) throw new Error("The masked logits differ.");
  return { gpu_ms: inPlace, cpu_ms: throughCpu };
}

/** Walks a text once its grammar is classified, as after a long prefill. Null if it is refused or rejected. */
export async function walkClassified({ schema, ids }: { schema: string; ids: number[] }) {
  try {
    const grammar = compile(bundle, { schema });
    const start = performance.now();
    const { states } = await classifier.classify(grammar);
    const classifyMs = performance.now() - start;
    const matcher = grammar.matcher();
    matcher.mask();
    const micros = await timeSteps(matcher, ids);
    return micros && { states, classify_ms: classifyMs, micros };
  } catch (error) {
    if (error instanceof WebConstrainError) return null;
    throw error;
  }
}

async function timed<T>(work: () => T | Promise<T>): Promise<{ ms: number; value: T }> {
  const start = performance.now();
  const value = await work();
  return { ms: performance.now() - start, value };
}

/** One untimed run comes first. */
async function medianMs(repeats: number, work: () => Promise<unknown>): Promise<number> {
  await work();
  const times = [];
  for (let run = 0; run < repeats; run++) times.push((await timed(work)).ms);
  return median(times);
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

function equal(expected: TokenSet | Float32Array, actual: TokenSet | Float32Array): boolean {
  return expected.length === actual.length && expected.every((value, index) => value === actual[index]);
}
