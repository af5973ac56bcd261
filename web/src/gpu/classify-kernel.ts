/** The device side of classification: a vocabulary uploaded once, and one submit for each batch. */

import type { Bundle } from "../types.ts";
import type { Batch, BatchLimits } from "./batch.ts";
import code from "./classify.wgsl?raw";
import { tokenCharacters } from "./token-characters.ts";

const WORKGROUP_SIZE = 128;
/**
 * 8 MiB of results: more would push the batch's first states out of the lexeme cache. At a word a thread,
 * this is a quarter of what one dispatch can hold under WebGPU's default limits.
 */
const MAX_THREADS = 1 << 21;
const MAX_TABLE_WORDS = 1 << 21;
const label = "webconstrain classify";

export class ClassifyKernel {
  readonly limits: BatchLimits;
  /** The buffers of the latest batch. They only grow, and the next batch takes them over. */
  private readonly scratch = new Map<GPUBufferUsageFlags, GPUBuffer>();

  private constructor(
    private readonly device: GPUDevice,
    private readonly pipeline: GPUComputePipeline,
    private readonly vocabulary: GPUBuffer[],
    wordCount: number,
  ) {
    this.limits = { wordCount, maxRows: Math.floor(MAX_THREADS / wordCount), maxTableWords: MAX_TABLE_WORDS };
  }

  static async create(device: GPUDevice, bundle: Bundle): Promise<ClassifyKernel> {
    const module = device.createShaderModule({ label, code });
    const [pipeline, { starts, codePoints }] = await Promise.all([
      device.createComputePipelineAsync({ label, layout: "auto", compute: { module } }),
      tokenCharacters(bundle),
    ]);
    const vocabulary = await checked(device, () =>
      [starts, codePoints].map((words) => {
        const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
        const buffer = device.createBuffer({ label, size: words.byteLength, usage });
        device.queue.writeBuffer(buffer, 0, words);
        return buffer;
      }),
    );
    return new ClassifyKernel(device, pipeline, vocabulary, Math.ceil(bundle.vocabSize / 32));
  }

  /**
   * Gives each row's bitset, or undefined where a token left the known part of the automaton.
   * Runs must not overlap. Rejects if the device fails.
   */
  async run(batch: Batch): Promise<(Int32Array | undefined)[]> {
    const { wordCount } = this.limits;
    const rowCount = batch.rows.length;
    const resultBytes = 4 * rowCount * (1 + wordCount);
    const { MAP_READ, COPY_DST } = GPUBufferUsage;
    const readback = () => this.scratchBuffer(MAP_READ | COPY_DST, resultBytes);
    try {
      await checked(this.device, () => {
        this.submit(batch, readback(), resultBytes);
        return readback().mapAsync(GPUMapMode.READ, 0, resultBytes);
      });
      const results = new Int32Array(readback().getMappedRange(0, resultBytes).slice(0));
      return batch.rows.map((_, row) => {
        const start = rowCount + row * wordCount;
        return results[row] ? undefined : results.subarray(start, start + wordCount);
      });
    } finally {
      this.scratch.get(MAP_READ | COPY_DST)?.unmap();
    }
  }

  destroy(): void {
    for (const buffer of [...this.vocabulary, ...this.scratch.values()]) buffer.destroy();
  }

  private submit({ rows, words }: Batch, readback: GPUBuffer, resultBytes: number): void {
    const { device, pipeline } = this;
    const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
    const tables = this.scratchBuffer(STORAGE | COPY_DST, words.byteLength);
    const results = this.scratchBuffer(STORAGE | COPY_SRC | COPY_DST, resultBytes);
    device.queue.writeBuffer(tables, 0, words);
    const buffers = [...this.vocabulary, tables, results];
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));

    const encoder = device.createCommandEncoder({ label });
    encoder.clearBuffer(results, 0, 4 * rows.length);
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(Math.ceil((rows.length * this.limits.wordCount) / WORKGROUP_SIZE));
    pass.end();
    encoder.copyBufferToBuffer(results, 0, readback, 0, resultBytes);
    device.queue.submit([encoder.finish()]);
  }

  /** Each scratch buffer has a usage of its own, which therefore names it. */
  private scratchBuffer(usage: GPUBufferUsageFlags, minBytes: number): GPUBuffer {
    let buffer = this.scratch.get(usage);
    if (!buffer || buffer.size < minBytes) {
      buffer?.destroy();
      buffer = this.device.createBuffer({ label, usage, size: 2 ** Math.ceil(Math.log2(minBytes)) });
      this.scratch.set(usage, buffer);
    }
    return buffer;
  }
}

/**
 * Rejects if the calls that `work` makes before it returns raise an error. WebGPU would only skip them,
 * and stale results would pass for new ones. The scopes close at once, since the device is shared.
 */
async function checked<T>(device: GPUDevice, work: () => T | Promise<T>): Promise<T> {
  const filters = ["validation", "out-of-memory", "internal"] as const;
  for (const filter of filters) device.pushErrorScope(filter);
  const outcome = (async () => work())();
  const [value, ...errors] = await Promise.all([outcome, ...filters.map(() => device.popErrorScope())]);
  const error = errors.find(Boolean);
  if (error) throw new Error(error.message);
  return value;
}
