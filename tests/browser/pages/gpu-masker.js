import { createLogitsMasker } from "/dist/gpu.js";
import { allows, countCalls, openDevice, readFloats, seededRandom, storageBuffer } from "./gpu-support.js";

/** Masks adjacent rows of one buffer in a single submit, and compares every float with a plain loop's. */
export async function maskRows({ vocabSize, length, firstFloat, rowCount, encoderCount }) {
  const { device, errors } = await openDevice();
  const random = seededRandom(vocabSize);
  const expected = Float32Array.from(
    { length: firstFloat + rowCount * length + 70 },
    () => random() * 20 - 10,
  );
  const buffer = storageBuffer(device, expected);
  const masker = createLogitsMasker(device, vocabSize);
  const encoders = Array.from({ length: encoderCount }, () => device.createCommandEncoder());
  // One array for all rows, as a matcher gives it. Its bits past the vocabulary are random too.
  const mask = new Int32Array(Math.ceil(vocabSize / 32));
  let banned = 0;
  for (let row = 0; row < rowCount; row++) {
    for (let word = 0; word < mask.length; word++) mask[word] = random() * 2 ** 32;
    const start = firstFloat + row * length;
    masker.encode(encoders[row % encoderCount], mask, { buffer, offset: start * 4, length });
    for (let id = 0; id < length; id++) {
      if (id < vocabSize && allows(mask, id)) continue;
      expected[start + id] = -1e30;
      banned++;
    }
  }
  device.queue.submit(encoders.map((encoder) => encoder.finish()));
  const actual = await readFloats(device, buffer);
  return { errors, banned, wrong: actual.filter((value, index) => value !== expected[index]).length };
}

export async function objectsMadeWhileDecoding(stepCount) {
  const { device, errors } = await openDevice();
  const buffer = storageBuffer(device, new Float32Array(1000));
  const masker = createLogitsMasker(device, 1000);
  const counts = countCalls(device, ["createBuffer", "createBindGroup"]);
  for (let step = 0; step < stepCount; step++) {
    const encoder = device.createCommandEncoder();
    masker.encode(encoder, new Int32Array(32), { buffer });
    device.queue.submit([encoder.finish()]);
  }
  await device.queue.onSubmittedWorkDone();
  return { errors, ...counts };
}

export async function refusal({ words = 2, usage = "STORAGE", destroyed = false, ...row }) {
  const { device } = await openDevice();
  const buffer = device.createBuffer({ size: 256, usage: GPUBufferUsage[usage] });
  const masker = createLogitsMasker(device, 40);
  if (destroyed) masker.destroy();
  try {
    masker.encode(device.createCommandEncoder(), new Int32Array(words), { buffer, ...row });
  } catch ({ name, message }) {
    return `${name}: ${message}`;
  }
}
