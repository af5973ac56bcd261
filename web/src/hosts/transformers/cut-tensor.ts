/** Shortens a cache tensor of shape [batch, heads, tokens, size] along its tokens, where it lies. */

import type { Library, Tensor } from "./library.ts";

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
  const tokenBytes = size * numberBytes(tensor);
  const buffer = device.createBuffer({
    // ONNX Runtime binds buffers in units of 16 bytes.
    size: Math.ceil((batch * heads * length * tokenBytes) / 16) * 16,
    usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST,
  });
  const { gpuBuffer, constructor: OrtTensor } = tensor.ort_tensor;
  const encoder = device.createCommandEncoder();
  for (let row = 0; row < batch * heads; row++) {
    const [from, to] = [row * tokens * tokenBytes, row * length * tokenBytes];
    encoder.copyBufferToBuffer(gpuBuffer, from, buffer, to, length * tokenBytes);
  }
  device.queue.submit([encoder.finish()]);
  const description = {
    dataType: tensor.type,
    dims: [batch, heads, length, size],
    dispose: () => buffer.destroy(),
  };
  return new library.Tensor(OrtTensor.fromGpuBuffer(buffer, description));
}

export const numberBytes = ({ type }: Tensor): number => (type === "float16" ? 2 : 4);
