/** The messages between the page and the worker that holds a model. */

import type { ModelRecord } from "@mlc-ai/web-llm";
import type { Extracted } from "../../src/api/extract/types.ts";
import type { Report } from "../../src/api/types.ts";
import type { CompileOptions } from "../../src/index.ts";
import type { Demand } from "../constraint/paste.ts";
import type { ShownToken } from "../transcript.ts";

export type Host = "web-llm" | "transformers";
/** With webconstrain, or the host alone. */
export type Side = "ours" | "stock";

export interface OnnxModel {
  /** A hub repository, or the address of a served folder. */
  source: { repository: string } | { url: string; externalData: Record<string, number> };
  dtype: string;
  device: "wasm" | "webgpu";
}

export type Model = { host: "web-llm"; record: ModelRecord } | ({ host: "transformers" } & OnnxModel);

export interface Job {
  side: Side;
  demand: Demand;
  options: CompileOptions;
  prompt: string;
  maxTokens: number;
  seed: number;
}

export interface Outcome {
  /** A tool call is given as JSON with `name` and `arguments`, where the host could read one. */
  text: string;
  /** OpenAI's `finish_reason`, or "abort". */
  ending: string;
  /** The budget kept the answer valid by cutting a value short. */
  isCut?: boolean;
  tokenCount: number;
  firstTokenMs: number;
  totalMs: number;
  /** After the first token that the model chose. Absent if none followed. */
  msPerToken?: number;
  /** The exact text that the model read. */
  prompt?: string;
  confidence?: Report["confidence"];
}

export interface ExtractJob {
  schema: string;
  options: CompileOptions;
  text: string;
  unquoted: string[];
}

/** What an extraction has found. It has `confidence` once the whole text is read. */
export type Found = Pick<Extracted<unknown>, "value" | "sources"> &
  Partial<Pick<Extracted<unknown>, "confidence">>;

export type Command =
  | { kind: "list" }
  | { kind: "load"; model: Model; bundleUrl: string }
  | { kind: "generate"; job: Job }
  | { kind: "extract"; job: ExtractJob };

export interface Results {
  list: ModelRecord[];
  /** `ownVocabulary`: the bundle is another model's, so the engine made one from the model's tokenizer. */
  load: { ownVocabulary: boolean };
  generate: Outcome;
  extract: Found;
}

export type Progress =
  /** With no fraction while it cannot be told. */
  | { kind: "loading"; fraction?: number; text: string }
  | { kind: "prompt"; fraction: number }
  | { kind: "found"; fraction: number; found: Found }
  | { kind: "token"; token: ShownToken }
  | { kind: "text"; text: string };

/** One command runs at a time, and only "interrupt" is sent meanwhile. */
export type ToWorker = Command | { kind: "interrupt" };
export type FromWorker =
  | Progress
  | { kind: "done"; result: Results[keyof Results] }
  | { kind: "failed"; name: string; message: string };
