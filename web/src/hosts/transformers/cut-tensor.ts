/** Shortens a cache tensor of shape [batch, heads, tokens, size] along its tokens, where it lies. */

import type { Library, Tensor } from "./library.ts";

/** Reuses the tensor's memory. The library's own `slice` copies number by number, and takes longer than a pass. */
export function cutOnCpu(library: Library, tensor: Tensor, length: number): Tensor {
  const [batch, heads, tokens, size] = tensor.dims;
  const { data } = tensor;
  for (let row = 1; row < batch * heads; row++) {
    data.copyWithin(row * length * size, row * tokens * size, (row * tokens + length) * size);
  }
  return new library.Tensor(tensor.type, data.subarray(0, batch * heads * length * size), [
    batch,
    heads,
    length,
    size,
  ]);
}

/** Disposes of the tensor. */
export function cutOnGpu(library: Library, device: GPUDevice, tensor: Tensor, length: number): Tensor {
  const [batch, heads, tokens, size] = tensor.dims;
  const tokenBytes = size * (tensor.type === "float16" ? 2 : 4);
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
  tensor.dispose();
  return new library.Tensor(OrtTensor.fromGpuBuffer(buffer, description));
}
