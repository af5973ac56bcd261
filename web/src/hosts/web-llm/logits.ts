/** Logits on web-llm's device: several rows from one pass, masking them in place, and reading them. */

import type { Logits } from "../../decode/host.ts";
import { createLogitsMasker, type LogitsMasker } from "../../gpu/logits-masker.ts";
import {
  type Gpu,
  gpuOf,
  hasMembers,
  override,
  type Pipeline,
  scoped,
  type Tensor,
  type TvmFunction,
} from "./internals.ts";

export interface Row extends Logits {
  /** A tensor of this row alone. Valid until another row is asked for its own. */
  tensor(): Tensor;
}

interface BatchPrefill {
  run: TvmFunction;
  maxRows: number;
}

export class DeviceLogits {
  readonly #pipeline: Pipeline;
  readonly #gpu?: Gpu;
  readonly #batchPrefill?: BatchPrefill;
  #masker?: LogitsMasker;
  /** web-llm's kernels take no offset, so a row is copied here. */
  #oneRow?: Tensor;
  /** Which row that is. It is copied once, so that it keeps what the sampler wrote, as a lone row does. */
  #copied?: { rows: Tensor; row: number };
  #latest: Tensor[] = [];

  constructor(pipeline: Pipeline) {
    this.#pipeline = pipeline;
    this.#gpu = gpuOf(pipeline);
    this.#batchPrefill = this.#gpu && findBatchPrefill(pipeline, this.#gpu.device);
  }

  /** How many rows one pass can give. */
  get maxRows(): number {
    return this.#batchPrefill?.maxRows ?? 1;
  }

  /** Until the result is called, a pass gives the logits after each of its last `count` tokens. */
  ask(count: number): () => void {
    const pipeline = this.#pipeline;
    const invokePrefill = (embeddings: Tensor, length: number) => {
      const places = Array.from({ length: count }, (_, row) => length - count + row);
      const positions = pipeline.tvm.empty([count], "int32", pipeline.device).copyFrom(places);
      return this.#batchPrefill?.run(embeddings, positions, pipeline.kvCache, pipeline.params);
    };
    return override(pipeline, count > 1 ? { invokePrefill } : {});
  }

  /** Takes over the result of a pass, and starts the GPU on it while the CPU goes on to the masks. */
  rows(result: Tensor, count: number): Row[] {
    this.#latest.push(result);
    this.#gpu?.flushCommands();
    return Array.from({ length: count }, (_, row) => {
      const tensor = () => (count === 1 ? result : this.#copyRow(result, row));
      return { tensor, read: () => this.#read(tensor()) };
    });
  }

  /** False if the device is out of reach. */
  mask(tensor: Tensor, mask: Int32Array): boolean {
    return this.#submit((encoder, gpu) => {
      this.#masker ??= createLogitsMasker(gpu.device, this.#pipeline.fullVocabSize);
      const buffer = gpu.gpuBufferFromPtr(tensor.getDataPtr());
      this.#masker.encode(encoder, mask, { buffer });
    });
  }

  /** Ends the life of every row so far. */
  release(): void {
    for (const tensor of this.#latest.splice(0)) tensor.dispose();
  }

  #copyRow(rows: Tensor, row: number): Tensor {
    const { tvm, device, fullVocabSize } = this.#pipeline;
    this.#oneRow ??= scoped(tvm, () => tvm.empty([1, 1, fullVocabSize], "float32", device));
    const target = this.#oneRow;
    if (this.#copied?.rows === rows && this.#copied.row === row) return target;
    this.#copied = { rows, row };
    const rowBytes = fullVocabSize * 4;
    this.#submit((encoder, gpu) => {
      const [from, to] = [rows, target].map((tensor) => gpu.gpuBufferFromPtr(tensor.getDataPtr()));
      encoder.copyBufferToBuffer(from, row * rowBytes, to, 0, rowBytes);
    });
    return target;
  }

  async #read(tensor: Tensor): Promise<Float32Array> {
    const { tvm, device } = this.#pipeline;
    const copy = scoped(tvm, () => tvm.empty(tensor.shape, "float32", tvm.cpu()).copyFrom(tensor));
    try {
      await device.sync();
      return copy.toArray();
    } finally {
      copy.dispose();
    }
  }

  #submit(encode: (encoder: GPUCommandEncoder, gpu: Gpu) => void): boolean {
    const gpu = this.#gpu;
    if (!gpu) return false;
    gpu.flushCommands();
    const encoder = gpu.device.createCommandEncoder();
    encode(encoder, gpu);
    gpu.device.queue.submit([encoder.finish()]);
    return true;
  }
}

/**
 * mlc-llm compiles `batch_prefill(embeddings, positions, cache, weights)` into a library, with room planned for
 * `max_batch_size` rows. Its `batch_verify` would take room for a whole prefill chunk's rows, over 500 MB on Llama 3.
 */
function findBatchPrefill(pipeline: Pipeline, device: GPUDevice): BatchPrefill | undefined {
  const { tvm, vm, artifact, fullVocabSize } = pipeline;
  if (!vm || artifact || !hasMembers(pipeline, "invokePrefill kvCache params")) return undefined;
  tvm.beginScope();
  try {
    const maxRows = JSON.parse(String(vm.getFunction("_metadata")())).max_batch_size;
    if (!(maxRows * fullVocabSize * 4 <= device.limits.maxStorageBufferBindingSize)) return undefined;
    return { maxRows, run: tvm.detachFromCurrentScope(vm.getFunction("batch_prefill")) };
  } catch {
    return undefined;
  } finally {
    tvm.endScope();
  }
}
