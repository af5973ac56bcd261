/** How a model reads a conversation and runs its input. web-llm has one route for models with a manifest. */

import { invalidRequest } from "../../chat/errors.ts";
import type { Media } from "../../decode/host.ts";
import type { Encode } from "../../types.ts";
import {
  type Conversation,
  overlay,
  type Part,
  type Pipeline,
  requireMembers,
  scoped,
  type Tensor,
} from "./internals.ts";

/** In 0.2.83, which has only Phi-3 Vision. */
const FIXED_IMAGE_SIZE = 1921;

export interface Embedded extends Media {
  /** Adds it to the cache, and gives the logits after it. */
  run(): Promise<Tensor>;
}

export type Entry = number | Embedded;

/** Wraps a pass that web-llm runs by itself. `entries` is as much of its start as can be told. */
export type Witness = <Result>(entries: Entry[], pass: () => Result) => Result;

/** A tensor that a route gives belongs to the current scope. */
export interface Route {
  /** `cached` holds media whose sizes are known already. */
  encode(conversation: Conversation, encodeText: Encode, cached: readonly Entry[]): Promise<Entry[]>;
  /** Takes one prefill chunk at most. */
  run(ids: number[]): Tensor | Promise<Tensor>;
  watch(witness: Witness): void;
  /** Frees what `encode` prepared for `run`. */
  release(): void;
}

export function routeOf(pipeline: Pipeline): Route {
  return pipeline.artifact ? manifestRoute(pipeline as ManifestPipeline) : embeddingRoute(pipeline);
}

function embeddingRoute(pipeline: Pipeline): Route {
  const image = (url: string, size: number): Embedded => ({
    key: url,
    size,
    async run() {
      if (size <= pipeline.prefillChunkSize) return pipeline.embedAndForward([{ url }], size);
      const message = `An image takes ${size} places, but this model runs ${pipeline.prefillChunkSize} at once.`;
      throw invalidRequest("/messages", `${message} Give it another shape.`);
    },
  });
  const entriesOf = (parts: Part[], sizeOf: (part: Part) => number) =>
    parts.flatMap<Entry>((part) => (Array.isArray(part) ? part : image(part.url, sizeOf(part))));

  return {
    async encode(conversation, encode) {
      const empty = overlay(pipeline, {
        conversation,
        tokenizer: { encode },
        filledKVCacheLength: 0,
        contextWindowSize: Infinity,
      });
      const [parts, , sizeOf = () => FIXED_IMAGE_SIZE] = await empty.getInputData();
      return entriesOf(parts, sizeOf);
    },
    run: (ids) => pipeline.embedAndForward([ids], ids.length),
    watch(witness) {
      const { embedAndForward } = pipeline;
      pipeline.embedAndForward = (parts, length) => {
        const texts = parts.filter((part) => Array.isArray(part));
        // The length tells the size of one image, but not of several.
        const known = parts.length - texts.length > 1 ? [] : parts;
        const entries = entriesOf(known, () => length - texts.flat().length);
        return witness(entries, () => embedAndForward.call(pipeline, parts, length));
      };
    },
    release: () => pipeline.imageDataCache?.clear(),
  };
}

type MediaPart =
  | { type: "image_url"; image_url: { url: string } }
  | { type: "input_audio"; input_audio: { data: string | Float32Array; sample_rate?: number } };

interface MediaInput {
  processor: { num_embeddings?: number };
  prompt: { prefix_token_ids: number[]; placeholder_token_id: number; suffix_token_ids: number[] };
}

interface ManifestPipeline extends Pipeline {
  artifact: { imageInput: MediaInput; audioInput: MediaInput };
  conversation: Conversation & { getArtifactPromptSegments(): (string | MediaPart)[] };
  artifactImagePixelCache?: Map<string, unknown>;
  getArtifactTextEmbeddings(ids: number[]): Tensor;
  getArtifactImageEmbeddings(part: MediaPart): Promise<Tensor>;
  getArtifactAudioEmbeddings(part: MediaPart): Tensor;
  sliceTensorRows(tensor: Tensor, start: number, count: number): Tensor;
  /** `kinds` has 0 for text and 1 for media. */
  artifactPrefillAndForward(embeddings: Tensor, ids: number[], kinds: number[]): Tensor;
  artifactDecodeAndForward(id: number): Tensor;
}

const MANIFEST_MEMBERS = `
  conversation.getArtifactPromptSegments getArtifactTextEmbeddings getArtifactImageEmbeddings
  getArtifactAudioEmbeddings sliceTensorRows artifactPrefillAndForward artifactDecodeAndForward`;

function manifestRoute(pipeline: ManifestPipeline): Route {
  requireMembers(pipeline, "pipeline for a model with a manifest", MANIFEST_MEMBERS);
  const sounds = new Map<string, Tensor>();

  /** Only the encoder tells a sound's size, so its result is kept for the pass. */
  function hear(part: MediaPart, key: string): Tensor {
    const tensor = sounds.get(key) ?? scoped(pipeline.tvm, () => pipeline.getArtifactAudioEmbeddings(part));
    sounds.set(key, tensor);
    return tensor;
  }

  function framed(part: MediaPart, cached: readonly Entry[]): Entry[] {
    const isImage = part.type === "image_url";
    const { prompt, processor } = pipeline.artifact[isImage ? "imageInput" : "audioInput"];
    const key = keyOf(part);
    const earlier = cached.find((entry): entry is Embedded => Object(entry).key === key);
    const size = earlier?.size ?? processor.num_embeddings ?? hear(part, key).shape[0];
    async function run(): Promise<Tensor> {
      const whole = isImage ? await pipeline.getArtifactImageEmbeddings(part) : hear(part, key);
      for (let start = 0; ; start += pipeline.prefillChunkSize) {
        const count = Math.min(size - start, pipeline.prefillChunkSize);
        const rows = pipeline.sliceTensorRows(whole, start, count);
        const ids = Array(count).fill(prompt.placeholder_token_id);
        const logits = pipeline.artifactPrefillAndForward(rows, ids, Array(count).fill(1));
        if (start + count === size) return logits;
      }
    }
    return [...prompt.prefix_token_ids, { key, size, run }, ...prompt.suffix_token_ids];
  }

  return {
    async encode(conversation: ManifestPipeline["conversation"], encodeText, cached) {
      const body = conversation
        .getArtifactPromptSegments()
        .flatMap((part) => (typeof part === "string" ? Array.from(encodeText(part)) : framed(part, cached)));
      return [...(conversation.config.system_prefix_token_ids ?? []), ...body];
    },
    run(ids) {
      if (ids.length === 1) return pipeline.artifactDecodeAndForward(ids[0]);
      const kinds = Array(ids.length).fill(0);
      return pipeline.artifactPrefillAndForward(pipeline.getArtifactTextEmbeddings(ids), ids, kinds);
    },
    watch(witness) {
      const { artifactPrefillAndForward: prefill, artifactDecodeAndForward: decode } = pipeline;
      pipeline.artifactDecodeAndForward = (id) => witness([id], () => decode.call(pipeline, id));
      pipeline.artifactPrefillAndForward = (rows, ids, kinds) =>
        witness(kinds.some(Boolean) ? [] : ids, () => prefill.call(pipeline, rows, ids, kinds));
    },
    release() {
      for (const tensor of sounds.values()) tensor.dispose();
      sounds.clear();
      pipeline.artifactImagePixelCache?.clear();
    },
  };
}

function keyOf(part: MediaPart): string {
  if (part.type === "image_url") return part.image_url.url;
  const { data, sample_rate } = part.input_audio;
  // Latin-1 gives each byte a character of its own. A copy is needed, as the app may refill its buffer.
  return typeof data === "string" ? data : `${sample_rate} ${new TextDecoder("latin1").decode(data)}`;
}
