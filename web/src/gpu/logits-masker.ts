/** Applies a token mask to logits where they are, as one pass in the caller's command encoder. */

import { WebConstrainError } from "../errors.ts";
import code from "./mask-logits.wgsl?raw";

/** One row of 32-bit float logits in a buffer with `STORAGE` usage. */
export interface Logits {
  buffer: GPUBuffer;
  /** In bytes; any multiple of 4. Default 0. */
  offset?: number;
  /** How many logits the row has. Those past the vocabulary are banned. Default: the vocabulary's size. */
  length?: number;
}

export interface LogitsMasker {
  /**
   * Appends a pass that sets each forbidden logit to -1e30. The mask is copied at once.
   * An encoder may hold any number of these passes; submit it before 32 newer encoders have been used.
   */
  encode(encoder: GPUCommandEncoder, mask: Int32Array, logits: Logits): void;
  destroy(): void;
}

const WORKGROUP_SIZE = 128;
/** The fields before the mask in the shader's `Step`. */
const HEADER_WORDS = 3;
const ENCODERS_IN_FLIGHT = 32;
const BINDINGS_PER_BUFFER = 256;

/**
 * Holds one pass's mask. `writeBuffer` takes effect before any later submit, so passes that are submitted
 * together each need their own. WebGPU does not tell when an encoder was submitted, so age stands in for it.
 */
interface Slot {
  buffer: GPUBuffer;
  binding: GPUBindGroup;
  encoderSerial: number;
}

export function createLogitsMasker(device: GPUDevice, vocabSize: number): LogitsMasker {
  if (typeof device?.createBuffer !== "function") {
    throw invalid("The first argument is not a GPUDevice. Pass the device that holds the logits.");
  }
  if (!Number.isInteger(vocabSize) || vocabSize < 1) {
    throw invalid(`vocabSize must be a positive integer, such as bundle.vocabSize, but is ${vocabSize}.`);
  }
  const label = "webconstrain mask";
  const wordCount = Math.ceil(vocabSize / 32);
  const upload = new Int32Array(HEADER_WORDS + wordCount);
  const alignment = device.limits.minStorageBufferOffsetAlignment;
  const maxLength = device.limits.maxComputeWorkgroupsPerDimension * WORKGROUP_SIZE;
  const module = device.createShaderModule({ label, code });
  const pipeline = device.createComputePipeline({ label, layout: "auto", compute: { module } });
  const [slotLayout, logitsLayout] = [pipeline.getBindGroupLayout(0), pipeline.getBindGroupLayout(1)];

  /** Least recently used first. */
  const slots = Array.from({ length: ENCODERS_IN_FLIGHT }, createSlot);
  const encoderSerials = new WeakMap<GPUCommandEncoder, number>();
  let latestSerial = 0;
  const rowBindings = new WeakMap<GPUBuffer, Map<number, { size: number; binding: GPUBindGroup }>>();

  function createSlot(): Slot {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ label, size: upload.byteLength, usage });
    const entries = [{ binding: 0, resource: { buffer } }];
    return {
      buffer,
      binding: device.createBindGroup({ layout: slotLayout, entries }),
      encoderSerial: -Infinity,
    };
  }

  function takeSlot(encoder: GPUCommandEncoder): Slot {
    const serial = encoderSerials.get(encoder) ?? ++latestSerial;
    encoderSerials.set(encoder, serial);
    const oldestIsFree = slots[0].encoderSerial <= latestSerial - ENCODERS_IN_FLIGHT;
    const slot = oldestIsFree ? (slots.shift() as Slot) : createSlot();
    slot.encoderSerial = latestSerial;
    slots.push(slot);
    return slot;
  }

  function bindRow(buffer: GPUBuffer, offset: number, size: number): GPUBindGroup {
    let rows = rowBindings.get(buffer);
    const known = rows?.get(offset);
    if (known?.size === size) return known.binding;
    if (!rows || rows.size >= BINDINGS_PER_BUFFER) {
      rows = new Map();
      rowBindings.set(buffer, rows);
    }
    const entries = [{ binding: 0, resource: { buffer, offset, size } }];
    const binding = device.createBindGroup({ layout: logitsLayout, entries });
    rows.set(offset, { size, binding });
    return binding;
  }

  return {
    encode(encoder, mask, { buffer, offset = 0, length = vocabSize }) {
      // WebGPU reports its own errors late and drops the whole command buffer, mask included: check here.
      if (slots.length === 0) throw invalid("This logits masker was destroyed. Create another.");
      if (mask.length !== wordCount) {
        throw invalid(
          `The mask has ${mask.length} words, but a vocabulary of ${vocabSize} needs ${wordCount}. ` +
            "Create the masker with the vocabSize of the matcher's bundle.",
        );
      }
      if (!Number.isInteger(length) || length < vocabSize || length > maxLength) {
        throw invalid(`A row must have from ${vocabSize} to ${maxLength} logits, but length is ${length}.`);
      }
      if (!(offset >= 0 && offset % 4 === 0 && offset + length * 4 <= buffer.size)) {
        throw invalid(
          `${length} 32-bit logits at byte ${offset} do not fit a buffer of ${buffer.size} bytes. ` +
            "The offset must be a multiple of 4, and the logits must be f32.",
        );
      }
      if (!(buffer.usage & GPUBufferUsage.STORAGE)) {
        throw invalid("The logits buffer lacks GPUBufferUsage.STORAGE. Create it with that usage.");
      }

      const lead = offset % alignment;
      upload[0] = lead / 4;
      upload[1] = length;
      upload[2] = vocabSize;
      upload.set(mask, HEADER_WORDS);
      const slot = takeSlot(encoder);
      device.queue.writeBuffer(slot.buffer, 0, upload);

      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, slot.binding);
      pass.setBindGroup(1, bindRow(buffer, offset - lead, lead + length * 4));
      pass.dispatchWorkgroups(Math.ceil(length / WORKGROUP_SIZE));
      pass.end();
    },

    destroy() {
      for (const slot of slots.splice(0)) slot.buffer.destroy();
    },
  };
}

function invalid(message: string): WebConstrainError {
  return new WebConstrainError("invalid-argument", message);
}
