import { compile, loadBundle } from "webconstrain";
import { createClassifier, createLogitsMasker } from "webconstrain/gpu";
import { openDevice, readFloats, seededRandom, storageBuffer } from "./gpu-support.js";

/**
 * Generates from random logits, a row for each seed. The sampler sees only what the GPU leaves of them:
 * it takes the largest. Control tokens get the highest logits, so one is chosen whenever a mask lets it through.
 */
export async function generate({ schema, seeds, stepLimit }) {
  const { device, errors } = await openDevice();
  const bundle = await loadBundle("/cache/bundles/smollm2/");
  const { vocabSize } = bundle;
  const grammar = compile(bundle, { schema });
  const classification = await createClassifier(device, bundle, { path: "gpu" }).classify(grammar);
  const masker = createLogitsMasker(device, vocabSize);

  const noise = Float32Array.from({ length: 2 * vocabSize }, seededRandom(0));
  // Uniform noise would hardly ever close a string, an array or an object.
  const closers = [...Array(vocabSize).keys()].filter((id) => bundle.tokenBytes(id).some(isCloser));
  const runs = seeds.map((seed) => ({ random: seededRandom(seed), matcher: grammar.matcher(), ids: [] }));
  let gpuMasks = 0;
  for (let step = 0; step < stepLimit; step++) {
    const active = runs.filter(({ matcher }) => !matcher.done);
    if (active.length === 0) break;
    const logits = new Float32Array(active.length * vocabSize);
    active.forEach(({ random }, row) => {
      const start = Math.floor(random() * vocabSize);
      const rowLogits = logits.subarray(row * vocabSize, (row + 1) * vocabSize);
      rowLogits.set(noise.subarray(start, start + vocabSize));
      if (random() < 0.3) for (const id of closers) rowLogits[id] += 1;
      for (const id of bundle.controlTokens.keys()) rowLogits[id] = id === 2 ? 3 : 4;
    });
    const buffer = storageBuffer(device, logits);
    const encoder = device.createCommandEncoder();
    active.forEach(({ matcher }, row) => {
      masker.encode(encoder, matcher.mask(), { buffer, offset: 4 * row * vocabSize });
      if (matcher.lastMask.path === "gpu") gpuMasks++;
    });
    device.queue.submit([encoder.finish()]);
    const masked = await readFloats(device, buffer);
    buffer.destroy();
    active.forEach(({ matcher, ids }, row) => {
      ids.push(argmax(masked.subarray(row * vocabSize, (row + 1) * vocabSize)));
      if (!matcher.accept(ids.at(-1))) throw new Error(`The matcher refused the last of ${ids}`);
    });
  }
  const outputs = runs.map(({ ids }) => ({ ids, bytes: ids.flatMap((id) => [...bundle.tokenBytes(id)]) }));
  return { errors, classification, gpuMasks, outputs };
}

function isCloser(byte) {
  return '"]},'.includes(String.fromCharCode(byte));
}

function argmax(values) {
  let best = 0;
  for (let index = 1; index < values.length; index++) if (values[index] > values[best]) best = index;
  return best;
}
