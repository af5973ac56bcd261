/** All that an app's side asks of an engine. Jobs and their outcomes are plain data, so they can cross to a worker. */

import type { Rows } from "../chat/examples/rows.ts";
import type { LabelSet } from "../chat/labels.ts";
import type { ChatRequest, PromptProgress } from "../chat/request.ts";
import { type ErrorCode, WebConstrainError } from "../errors.ts";
import type { Reply } from "./types.ts";

/** Work for a model. Its request has been through `plainRequest`. */
export type Task =
  /** web-llm answers a request that needs nothing of ours by itself, unless `alwaysOurs`. */
  | { kind: "chat"; request: ChatRequest; alwaysOurs?: boolean }
  | { kind: "choose"; request: ChatRequest; set: LabelSet }
  | { kind: "warm"; request: ChatRequest }
  | { kind: "describe"; request: Pick<ChatRequest, "model"> }
  | { kind: "reset" | "interrupt"; request?: undefined };

export interface TaskContext {
  signal: AbortSignal;
  /** Present if the app listens. */
  onProgress?(progress: PromptProgress): void;
}

export interface Results {
  chat: Reply;
  /** The probability of each label, in their order. */
  choose: number[];
  warm: undefined;
  describe: ModelTraits;
  reset: undefined;
  interrupt: undefined;
}

export interface ModelTraits {
  thinks: boolean;
  takesTopK: boolean;
  takesMedia: boolean;
}

/**
 * The caller makes up the `id` of a task. One that gives a stream is answered with `isStream`, and each `read` of that
 * id with the next chunks, or none at the end. Any answer to a task that `isWatched` may be put off by one with
 * `progress`, and `read` then asks for it again. `cancel` stops a task at any point.
 */
export type Job = (Task | { kind: "read" } | { kind: "cancel" }) & {
  id: string;
  isWatched?: boolean;
  /** Stands for the request's examples. Without `rows`, an engine that does not know the id answers `lacksPool`. */
  pool?: { id: string; rows?: Rows };
};

export const newId = (): string => crypto.getRandomValues(new Uint32Array(4)).join();

export interface Outcome {
  value?: unknown;
  failure?: Failure;
  isStream?: true;
  progress?: PromptProgress;
  lacksPool?: true;
  /** The task has more to be read. */
  goesOn?: boolean;
}

/** Takes a job to its engine, wherever that runs. */
export type Send = (job: Job) => Promise<Outcome>;

/** Cloning an error drops its class and its fields, and an extension's messages drop all of it. */
type Failure = {
  error: unknown;
  name?: string;
  message: string;
  code?: ErrorCode;
  path?: string;
  cause?: unknown;
};

export function failureOf(error: unknown): Outcome {
  const { name, message = String(error) } = Object(error);
  const ours = error instanceof WebConstrainError && {
    code: error.code,
    path: error.path,
    cause: error.cause,
  };
  return { failure: { error, name, message, ...ours } };
}

export function errorOf({ error, name, message, code, path, cause }: Failure): unknown {
  if (name === undefined || (error instanceof Error && error.name === name)) return error;
  if (code) return new WebConstrainError(code, message, path, { cause });
  return Object.assign(new Error(message), { name });
}
