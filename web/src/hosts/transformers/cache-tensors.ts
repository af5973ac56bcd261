/** Cache tensors, of shape [batch, heads, tokens, size]: shortens them where they lie, and turns them into bytes. */

import type { Library, Tensor } from "./library.ts";

/** By the names of the graph's inputs. */
export type Cache = Record<string, Tensor>;

export const isOnGpu = (tensor: Tensor): boolean => tensor.location === "gpu-buffer";

/** The library's own `slice` copies number by number, and takes longer than a pass. `inPlace` reuses the tensor's memory. */
export function cutOnCpu(library: Library, tensor: Tensor, length: number, inPlace: boolean): Tensor {
  const [batch, heads, tokens, size] = tensor.dims;
  const { data } = tensor;
  const total = batch * heads * length * size;
  const cut = inPlace ? data.subarray(0, total) : data.slice(0, total);
  for (let row = 1; row < batch * heads; row++) {
    cut.set(data.subarray(row * tokens * size, (row * tokens + length) * size), row * length * size);
  }
  return new library.Tensor(tensor.type, cut, [batch, heads, length, size]);
}

/** Gives a copy. */
export function cutOnGpu(library: Library, device: GPUDevice, tensor: Tensor, length: number): Tensor {
  const [batch, heads, tokens, size] = tensor.dims;
  const rowBytes = size * numberBytes(tensor);
  const buffer = device.createBuffer({
    // ONNX Runtime binds buffers in units of 16 bytes.
    size: Math.ceil((batch * heads * length * rowBytes) / 16) * 16,
    usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST,
  });
  const { gpuBuffer, constructor: OrtTensor } = tensor.ort_tensor;
  const encoder = device.createCommandEncoder();
  for (let row = 0; row < batch * heads; row++) {
    const [from, to] = [row * tokens * rowBytes, row * length * rowBytes];
    encoder.copyBufferToBuffer(gpuBuffer, from, buffer, to, length * rowBytes);
  }
  device.queue.submit([encoder.finish()]);
  const description = {
    dataType: tensor.type,
    dims: [batch, heads, length, size],
    dispose: () => buffer.destroy(),
  };
  return new library.Tensor(OrtTensor.fromGpuBuffer(buffer, description));
}

const numberBytes = ({ type }: Tensor): number => (type === "float16" ? 2 : 4);

export function tokenBytes(cache: Cache): number {
  return Object.values(cache).reduce((sum, each) => sum + each.dims[1] * each.dims[3] * numberBytes(each), 0);
}

/** The tensors' bytes, one after another. */
export async function pack(cache: Cache, device?: GPUDevice): Promise<ArrayBuffer> {
  const parts = Object.values(cache).map((tensor) =>
    isOnGpu(tensor) ? download(device as GPUDevice, tensor) : (tensor.data as Float32Array<ArrayBuffer>),
  );
  return new Blob(await Promise.all(parts)).arrayBuffer();
}

async function download(device: GPUDevice, tensor: Tensor): Promise<ArrayBuffer> {
  const size = tensor.dims.reduce((product, length) => product * length, numberBytes(tensor));
  const copy = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  try {
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(tensor.ort_tensor.gpuBuffer, 0, copy, 0, size);
    device.queue.submit([encoder.finish()]);
    await copy.mapAsync(GPUMapMode.READ);
    return copy.getMappedRange().slice(0);
  } finally {
    copy.destroy();
  }
}

/** What all the caches of one model have in common. */
export interface Layout {
  description: object;
  tokenBytes: number;
  /** Reverses `pack`, for a cache of so many tokens. */
  unpack(bytes: ArrayBuffer, tokenCount: number): Cache;
}

export function layoutOf(library: Library, example: Cache): Layout {
  const parts = Object.entries(example).map(([name, { type, dims }]) => ({
    name,
    type,
    heads: dims[1],
    size: dims[3],
  }));
  function unpack(bytes: ArrayBuffer, tokenCount: number): Cache {
    const cache: Cache = {};
    let offset = 0;
    for (const { name, type, heads, size } of parts) {
      const data = new (type === "float16" ? Uint16Array : Float32Array)(
        bytes,
        offset,
        heads * tokenCount * size,
      );
      cache[name] = new library.Tensor(type, data, [1, heads, tokenCount, size]);
      offset += data.byteLength;
    }
    return cache;
  }
  return { description: parts, tokenBytes: tokenBytes(example), unpack };
}
