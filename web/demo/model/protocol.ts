/** The messages between the page and the worker that holds web-llm. */

import type { ModelRecord } from "@mlc-ai/web-llm";
import type { TracedToken } from "../../src/hosts/web-llm/index.ts";
import type { CompileOptions } from "../../src/index.ts";
import type { Demand } from "../constraint.ts";

export type Side = "ours" | "stock";

export interface Job {
  side: Side;
  demand: Demand;
  options: CompileOptions;
  prompt: string;
  maxTokens: number;
  seed: number;
}

export interface Outcome {
  text: string;
  /** web-llm's `finish_reason`. */
  ending: string;
  tokenCount: number;
  firstTokenMs: number;
  totalMs: number;
  /** Compiling the grammar and making its matcher, as the engine reports it. */
  setupMs?: number;
}

export type Command =
  | { kind: "list" }
  | { kind: "load"; record: ModelRecord; bundleUrl: string }
  | { kind: "generate"; job: Job };

export interface Results {
  list: ModelRecord[];
  load: undefined;
  generate: Outcome;
}

export type Progress =
  | { kind: "loading"; fraction: number; text: string }
  | { kind: "token"; token: TracedToken }
  | { kind: "text"; text: string };

/** One command runs at a time, and only "interrupt" is sent meanwhile. */
export type ToWorker = Command | { kind: "interrupt" };
export type FromWorker =
  | Progress
  | { kind: "done"; result: Results[keyof Results] }
  | { kind: "failed"; name: string; message: string };
