/** What the GPU tests' pages share. */

/** A device with WebGPU's default limits, which collects its uncaptured errors in `errors`. */
export async function openDevice() {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const errors = [];
  device.addEventListener("uncapturederror", (event) => errors.push(event.error.message));
  return { device, errors };
}

export function storageBuffer(device, floats) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const buffer = device.createBuffer({ size: floats.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, floats);
  return buffer;
}

export async function readFloats(device, buffer) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const copy = device.createBuffer({ size: buffer.size, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  const floats = new Float32Array(copy.getMappedRange().slice(0));
  copy.destroy();
  return floats;
}

/** Mulberry32: uniform in [0, 1). */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function allows(mask, id) {
  return ((mask[id >>> 5] >>> (id & 31)) & 1) === 1;
}

/** Counts calls of the named methods, which still run. */
export function countCalls(target, names) {
  const counts = Object.fromEntries(names.map((name) => [name, 0]));
  for (const name of names) {
    const method = target[name].bind(target);
    target[name] = (...args) => {
      counts[name]++;
      return method(...args);
    };
  }
  return counts;
}
