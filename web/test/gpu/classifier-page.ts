/** What tests/browser/test_gpu_classifier.py runs in Chromium. */

import fc from "fast-check";
import { countCalls, openDevice } from "../../../tests/browser/pages/gpu-support.js";
import { packBatch } from "../../src/gpu/batch.ts";
import { ClassifyKernel } from "../../src/gpu/classify-kernel.ts";
import { createClassifier } from "../../src/gpu/index.ts";
import { check, compile, loadBundle } from "../../src/index.ts";
import { indexTokens, tablesOf } from "../../src/matcher/bundle-tables.ts";
import { wideLexemes } from "../../src/matcher/wide-lexemes.ts";
import { referenceMask } from "../support/reference.ts";
import { pickToken, seededRandom } from "../support/walks.ts";

const WIDE = { regex: "(?:[a-zé]+ ){0,11}\\S+" };
const equal = (a, b) => a.length === b.length && a.every((word, index) => word === b[index]);

/** Grammars share their bundle's cache, so one that the GPU must not touch needs a bundle of its own. */
const twoBundles = (url) => Promise.all([loadBundle(url), loadBundle(url)]);

/**
 * Walks at random, and at each step compares the masks of both grammars with the reference. A budget then
 * steers the walk to a stop token, which shows that it had not entered a dead end.
 */
function walkBoth(onGpu, onCpu, seed, stepCount) {
  const { bundle } = onCpu;
  const random = seededRandom(seed);
  const matchers = [onGpu.matcher(), onCpu.matcher()];
  const ids = [];
  let gpuMasks = 0;
  while (!matchers[0].done && ids.length < stepCount) {
    const reference = referenceMask(onCpu, ids);
    if (!matchers.every((matcher) => equal(matcher.mask(), reference)))
      throw new Error(`Masks differ: ${ids}`);
    if (matchers[0].lastMask.path === "gpu") gpuMasks++;
    if (matchers[1].lastMask.path === "gpu") throw new Error("The CPU's bundle has the GPU's results.");
    ids.push(pickToken(bundle, reference, random));
    if (!matchers.every((matcher) => matcher.accept(ids.at(-1)))) throw new Error(`Dead end: ${ids}`);
  }
  const budgeted = [onGpu, onCpu].map((each) =>
    each.matcher({ maxTokens: ids.length + each.minTokens + 40 }),
  );
  for (let step = 0; !budgeted[0].done; step++) {
    const mask = budgeted[0].mask();
    if (!equal(mask, budgeted[1].mask())) throw new Error(`Masks differ under a budget: ${ids}`);
    ids[step] ??= pickToken(bundle, mask, random);
    if (!budgeted.every((matcher) => matcher.accept(ids[step]))) throw new Error(`No way to end: ${ids}`);
  }
  return gpuMasks;
}

function randomConstraints(count) {
  const atom = fc.constantFrom(
    ...["[a-z]", "[A-Za-z ]", "\\w", "\\S", "[^e]", "[^,\\n]", ".", "[a-zà-ÿ一-龥]", "[^\\0-`😀]"],
    ...["e", " ", "\\d", "th", '"', "é"],
  );
  const quantifier = fc.constantFrom("", "?", "*", "+", "{2}", "{1,5}", "{0,12}");
  const repeated = (item) => fc.tuple(item, quantifier).map(([text, times]) => `(?:${text})${times}`);
  const joined = (item, separator) =>
    fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => items.join(separator));
  const regex = joined(fc.oneof(repeated(atom), repeated(joined(joined(repeated(atom), ""), "|"))), "");
  const constraint = fc.oneof(
    regex.map((source) => ({ regex: source })),
    fc.tuple(regex, fc.constantFrom(undefined, 6, 40)).map(([source, maxLength]) => ({
      schema: { type: "array", maxItems: 2, items: { type: "string", pattern: `^${source}$`, maxLength } },
    })),
  );
  return fc.sample(constraint, { seed: 1, numRuns: count }).filter((each) => check(each).ok);
}

/** `constraints` is a list, or how many to make up. Gives the number of masks that used the GPU, for each. */
export async function compareMasks({ url, constraints, walkCount, stepCount }) {
  const { device, errors } = await openDevice();
  const bundles = await twoBundles(url);
  const classifier = createClassifier(device, bundles[0], { path: "gpu" });
  const gpuMasks = [];
  for (const constraint of Array.isArray(constraints) ? constraints : randomConstraints(constraints)) {
    const [onGpu, onCpu] = bundles.map((bundle) => compile(bundle, constraint));
    await classifier.classify(onGpu);
    try {
      const counts = Array.from({ length: walkCount }, (_, seed) => walkBoth(onGpu, onCpu, seed, stepCount));
      gpuMasks.push(counts.reduce((sum, count) => sum + count));
    } catch (error) {
      errors.push(`${JSON.stringify(constraint)}: ${error.message}`);
    }
  }
  return { errors, gpuMasks };
}

/** Compares every row of a batch with the kernel's slow twin. */
export async function compareRows({ url, constraint, limits }) {
  const { device, errors } = await openDevice();
  const bundle = await loadBundle(url);
  const kernel = await ClassifyKernel.create(device, bundle);
  const lexemes = wideLexemes(compile(bundle, constraint));
  const batch = packBatch(lexemes, { ...kernel.limits, ...limits });
  const bitsets = await kernel.run(batch);
  const rows = batch.rows.map(({ lexeme, state }, row) => ({
    lexeme: lexemes.indexOf(lexeme),
    verdict: !bitsets[row]
      ? "undecided"
      : equal(bitsets[row], lexeme.classifyOnCpu(state))
        ? "same"
        : "wrong",
  }));
  return { errors, rows };
}

/** Classifies several grammars at once, the first of them twice, and decodes before any result is back. */
export async function classifyAtOnce(url) {
  const { device, errors } = await openDevice();
  const bundles = await twoBundles(url);
  const classifier = createClassifier(device, bundles[0], { path: "gpu" });
  const counts = countCalls(device.queue, ["submit"]);
  const constraints = [WIDE, { regex: "[a-z]{1,9}" }, { regex: "(?:\\S+\\s){0,400}" }];
  const pairs = constraints.map((constraint) => bundles.map((bundle) => compile(bundle, constraint)));
  const results = Promise.all([...pairs, pairs[2]].map(([onGpu]) => classifier.classify(onGpu)));
  const gpuMasksBefore = walkBoth(...pairs[0], 1, 2);
  const paths = (await results).map(({ path }) => path);
  const gpuMasksAfter = pairs.map((pair) => walkBoth(...pair, 2, 12));
  return { errors, ...counts, paths, gpuMasksBefore, gpuMasksAfter };
}

/** Classifies with something amiss, then walks. */
export async function classifyWithout({ url, fault }) {
  const { device, errors } = await openDevice();
  const bundles = await twoBundles(url);
  const path = { "asked for the CPU": "cpu", "software adapter": "auto" }[fault] ?? "gpu";
  const classifier = createClassifier(fault === "no device" ? undefined : device, bundles[0], { path });
  const [onGpu, onCpu] = [compile(bundles[0], WIDE), compile(bundles[1], WIDE)];
  if (fault.startsWith("lost after"))
    await classifier.classify(compile(bundles[0], { regex: "[A-Z]{1,30}" }));
  if (fault === "lost at the start" || fault === "lost after a batch") device.destroy();
  if (fault === "destroyed classifier") classifier.destroy();
  if (fault === "lost after the submit") {
    const submit = device.queue.submit.bind(device.queue);
    device.queue.submit = (buffers) => {
      submit(buffers);
      device.destroy();
    };
  }
  if (fault === "rejected submit") {
    const createBuffer = device.createBuffer.bind(device);
    device.createBuffer = (wanted) =>
      createBuffer({ ...wanted, usage: wanted.usage & ~GPUBufferUsage.COPY_SRC });
  }
  const classification = await classifier.classify(onGpu);
  const { isFallbackAdapter } = device.adapterInfo;
  return { errors, classification, isFallbackAdapter, gpuMasks: walkBoth(onGpu, onCpu, 1, 20) };
}

/**
 * "auto" on an adapter that does not say that it is slow. Each walk of a wide state takes `walkMs` by the clock, and
 * each batch `batchMs`. Gives the path of each of a series of new grammars.
 */
export async function classifyByTheClock({ url, walkMs, batchMs }) {
  const { device, errors } = await openDevice();
  Object.defineProperty(device, "adapterInfo", { value: { isFallbackAdapter: false } });
  const bundle = await loadBundle(url);
  await indexTokens(bundle);
  let now = 0;
  const { lexemes } = tablesOf(bundle);
  const [classify, submit] = [lexemes.classify.bind(lexemes), device.queue.submit.bind(device.queue)];
  performance.now = () => now;
  lexemes.classify = (lexeme, shortcuts, decided, isFromGpu) => {
    if (!isFromGpu) now += walkMs;
    return classify(lexeme, shortcuts, decided, isFromGpu);
  };
  device.queue.submit = (buffers) => {
    now += batchMs;
    submit(buffers);
  };
  const classifier = createClassifier(device, bundle);
  const paths = [];
  for (let round = 0; round < 9; round++) {
    const grammar = compile(bundle, { regex: `[a-z]+${round}` });
    paths.push((await classifier.classify(grammar)).path);
    grammar.matcher().mask();
  }
  Reflect.deleteProperty(performance, "now");
  return { errors, paths };
}

export async function misuses(url) {
  const [bundle, other] = await twoBundles(url);
  const adapter = await navigator.gpu.requestAdapter();
  const attempts = [
    async () => createClassifier(undefined, bundle, { path: "fast" }),
    async () => createClassifier(adapter, bundle),
    async () => createClassifier(undefined, loadBundle(url)),
    async () => createClassifier(undefined, bundle).classify(compile(other, WIDE)),
    async () => createClassifier(undefined, bundle).classify(WIDE),
  ];
  return Promise.all(
    attempts.map((attempt) => attempt().catch(({ code, message }) => `${code}: ${message}`)),
  );
}
