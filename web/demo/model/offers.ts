/** The models that can be run with a bundle in this browser. */

import type { ModelRecord } from "@mlc-ai/web-llm";
import { count } from "../format.ts";
import type { Served } from "../session.ts";
import type { Settings } from "../workspace/work.ts";
import { matchingModels } from "./catalog.ts";
import type { Model } from "./protocol.ts";

export const HUB = "hub";
const HUB_HOST = "huggingface.co";
/** Small, with ONNX files on the hub. */
const DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct";
const REPOSITORY =
  /^(?:https?:\/\/(?:huggingface\.co|hf\.co)\/)?(\w[\w.-]*\/\w[\w.-]*)(?:\/(?:tree|blob)\/main.*|\/)?$/;

/** What the browser offers; null without WebGPU. */
export type Gpu = {
  features: ReadonlySet<string>;
  isSoftware: boolean;
  prebuilt: readonly ModelRecord[];
} | null;

export interface Offer {
  id: string;
  label: string;
  /** Where its files come from, if not from the server. */
  remoteHost?: string;
  /** Undefined if it cannot be loaded as it is set up; `note` then says why. */
  model?: Model;
  note: string;
}

export interface Situation {
  served: Served;
  /** The manifest's `model`. */
  modelName: string;
  /** The page's address. */
  base: string;
  gpu: Gpu;
  settings: Pick<Settings, "repository" | "dtype" | "device">;
}

const FROM_SERVER = "This model's files come from the server.";
const NEEDS_WEBGPU =
  "This browser offers no WebGPU here. That takes a recent browser, and a page on localhost or https.";

/** The best first: what is served, then what must be downloaded. */
export function offersFor(situation: Situation): Offer[] {
  const { gpu, modelName } = situation;
  const prebuilt = gpu ? matchingModels(modelName, gpu.prebuilt, gpu.features).map(prebuiltOffer) : [];
  const [hub, mlc] = [hubOffer(situation), mlcOffer(situation)];
  return gpu ? [...onnxOffers(situation), ...mlc, ...prebuilt, hub] : [...onnxOffers(situation), hub, ...mlc];
}

/** A bundle that was packaged from the hub is named for its repository. */
export function defaultRepository(modelName: string): string {
  return REPOSITORY.test(modelName) && !/-MLC$/i.test(modelName) ? modelName : DEFAULT_REPOSITORY;
}

function onnxOffers(situation: Situation): Offer[] {
  const { served, base } = situation;
  if (!served.transformers) return [];
  const { model, dtypes, external_data: externalData } = served.transformers;
  const source = { url: new URL(model, base).href, externalData };
  return dtypes.map((dtype) => {
    return {
      id: `onnx ${dtype}`,
      label: `${served.name}, ${dtype} (local)`,
      ...onDevice(situation, source, dtype, FROM_SERVER),
    };
  });
}

function hubOffer(situation: Situation): Offer {
  const { settings, modelName } = situation;
  const offer = { id: HUB, label: "An ONNX model from the hub", remoteHost: HUB_HOST };
  const repository = REPOSITORY.exec(settings.repository.trim() || defaultRepository(modelName))?.[1];
  if (!repository)
    return { ...offer, note: `Name a repository as owner/name, such as ${DEFAULT_REPOSITORY}.` };
  const note = `Loading downloads it from ${HUB_HOST}, once. The repository needs an onnx folder.`;
  return { ...offer, ...onDevice(situation, { repository }, settings.dtype, note) };
}

function onDevice(
  { gpu, settings }: Situation,
  source: Extract<Model, { host: "transformers" }>["source"],
  dtype: string,
  note: string,
): Pick<Offer, "model" | "note"> {
  if (settings.device === "webgpu" && !gpu) return { note: `${NEEDS_WEBGPU} Set Run on to CPU.` };
  const fitsGpu = !dtype.endsWith("16") || gpu?.features.has("shader-f16");
  // WebGPU hands products of 8-bit integers back to the CPU.
  const suitsGpu = gpu && !gpu.isSoftware && fitsGpu && !dtype.endsWith("8");
  const device = settings.device !== "auto" ? settings.device : suitsGpu ? "webgpu" : "wasm";
  if (device === "webgpu" && !fitsGpu)
    return { note: `This GPU has no half precision, which ${dtype} needs. Set Run on to CPU.` };
  const place = device === "wasm" ? "the CPU" : "WebGPU";
  return {
    model: { host: "transformers", source, dtype, device },
    note: `${note} Transformers.js runs it on ${place}.`,
  };
}

function mlcOffer({ served, base, gpu }: Situation): Offer[] {
  if (!served.web_llm) return [];
  const { model_id, model, model_lib } = served.web_llm;
  const offer = { id: "mlc", label: `${model_id} (local)` };
  if (!gpu) return [{ ...offer, note: `${NEEDS_WEBGPU} web-llm needs it; an ONNX model runs without.` }];
  if (!model_lib) {
    return [
      {
        ...offer,
        note: "This folder has weights but no model library. Give one to the server with --model-lib.",
      },
    ];
  }
  const record = { model_id, model: new URL(model, base).href, model_lib: new URL(model_lib, base).href };
  return [
    { ...offer, model: { host: "web-llm", record }, note: `${FROM_SERVER} web-llm runs it on WebGPU.` },
  ];
}

function prebuiltOffer(record: ModelRecord): Offer {
  const { model_id: id, model, vram_required_MB: megabytes } = record;
  const remoteHost = new URL(model).host;
  const memory = megabytes ? `, in ${count(Math.round(megabytes))} MB of GPU memory` : "";
  const note = `Loading downloads it from ${remoteHost}, once. web-llm runs it on WebGPU${memory}.`;
  return { id, label: id, remoteHost, model: { host: "web-llm", record }, note };
}
