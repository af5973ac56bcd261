/** Lets a page use an engine that runs in a worker. */

import { senderTo } from "../../api/envelope.ts";
import { submit } from "../../api/job-client.ts";
import { failureOf, type Job, type Outcome } from "../../api/jobs.ts";
import { invalidOption } from "../../chat/errors.ts";
import { WebConstrainError } from "../../errors.ts";
import { type Engine, engineOver } from "./engine.ts";

/** After an `error` event, a worker that has not yet been heard from gets this long to show that it lives. */
const GRACE_MS = 2000;

/** A `Worker`, a worker's `self`, or a `MessagePort`. The app's own messages may share it. */
export interface Endpoint {
  postMessage(message: unknown): void;
  addEventListener(type: string, listener: (event: Event) => void, options?: { signal?: AbortSignal }): void;
  start?(): void;
  terminate?(): void;
}

/** Bytes of the model's files. */
export interface LoadProgress {
  loaded: number;
  total: number;
}

export interface ConnectedEngine extends Engine {
  /** Resolves once the model has loaded, or rejects as a request would. Requests need not wait for it. */
  readonly ready: Promise<void>;
  /** Rejects all requests, now and later, and terminates a `Worker`. A port stays open. */
  dispose(): void;
}

/** Given the `progress_callback` for Transformers.js. */
type Load = (progressCallback: (info: { status: string }) => void) => Engine | PromiseLike<Engine>;

/** A job's outcome comes back under its `ticket`. The worker says that it is `listening` at its start, and when `asked`. */
type Message =
  | { ticket: string; job: Job }
  | { ticket: string; outcome: Outcome }
  | { state: "asked" | "listening" }
  | { progress: LoadProgress };

/** In the worker. It listens at once, and requests wait for the engine or share its failure. */
export function exposeEngine(
  engine: Engine | PromiseLike<Engine> | Load,
  endpoint: Endpoint = globalThis as never,
): void {
  let progress: LoadProgress | undefined;
  const post = connect(endpoint, async (message) => {
    if ("state" in message && message.state === "asked") {
      post({ state: "listening" });
      if (progress) post({ progress });
    }
    if (!("job" in message)) return;
    const { ticket, job } = message;
    const outcome = await sender.then((send) => send(job)).catch(failureOf);
    try {
      post({ ticket, outcome });
    } catch (error) {
      // What was thrown cannot be cloned.
      post({ ticket, outcome: failureOf(new Error(outcome.failure?.message ?? String(error))) });
    }
  });

  /** The library reports every chunk of a download, and a page would be drawn again for each. */
  function report({ status, loaded = 0, total = 0 }: { status: string } & Partial<LoadProgress>): void {
    const percentOf = (some: LoadProgress) => Math.floor((100 * some.loaded) / some.total);
    if (status !== "progress_total" || !total) return;
    if (progress && percentOf(progress) === percentOf({ loaded, total })) return;
    progress = { loaded, total };
    post({ progress });
  }
  const load = async () => (typeof engine === "function" ? engine(report) : engine);
  const sender = load().then(senderTo);
  // The library's total can count a file that it never loads.
  const finish = () => report({ status: "progress_total", loaded: progress?.total, total: progress?.total });
  sender.then(finish, () => {});
  post({ state: "listening" });
}

/** On the page: an engine that passes each request to the one that the worker exposes. */
export function connectEngine(
  endpoint: Endpoint,
  options?: { onProgress?: (progress: LoadProgress) => void },
): ConnectedEngine {
  const { onProgress = () => {}, ...unknown } = options ?? {};
  if (typeof options === "function" || typeof onProgress !== "function" || Object.keys(unknown).length > 0)
    throw invalidOption("connectEngine takes one option, a function, as in { onProgress }.");
  /** A worker drops the messages that come before it listens, so jobs wait here until it is heard from. */
  const waiting = new Map<string, { job: Job; settle(outcome: Outcome): void }>();
  /** The ids of tasks that the engine has not finished, such as a stream between two reads. */
  const unfinished = new Set<string>();
  const disposal = new AbortController();
  const { signal } = disposal;
  let isHeard = false;
  let startError: string | undefined;

  function receive(message: Message): void {
    if ("outcome" in message) waiting.get(message.ticket)?.settle(message.outcome);
    if ("progress" in message) onProgress(message.progress);
    if (isHeard || !("state" in message) || message.state !== "listening") return;
    isHeard = true;
    for (const [ticket, { job }] of waiting) post({ ticket, job });
  }
  const post = connect(endpoint, receive, signal);
  post({ state: "asked" });

  // A worker whose script fails to load or to start would leave every request waiting.
  function failUnlessHeard(settle: (outcome: Outcome) => void): void {
    if (isHeard || startError === undefined) return;
    const error = new WebConstrainError("worker-failed", `The engine's worker did not start: ${startError}.`);
    setTimeout(() => isHeard || settle(failureOf(error)), GRACE_MS);
  }
  function onError(event: Event): void {
    startError = (event as ErrorEvent).message || "its script could not be loaded";
    for (const { settle } of waiting.values()) failUnlessHeard(settle);
  }
  endpoint.addEventListener("error", onError, { signal });

  async function send(job: Job): Promise<Outcome> {
    if (signal.aborted) return failureOf(signal.reason);
    const ticket = `${job.kind} ${job.id}`;
    unfinished.add(job.id);
    const outcome = await new Promise<Outcome>((settle) => {
      waiting.set(ticket, { job, settle });
      if (isHeard) post({ ticket, job });
      else failUnlessHeard(settle);
    }).finally(() => waiting.delete(ticket));
    if (!outcome.goesOn) unfinished.delete(job.id);
    return outcome;
  }

  function dispose(): void {
    if (signal.aborted) return;
    disposal.abort(
      new WebConstrainError("model-unloaded", "This engine was disposed of. Connect a new one."),
    );
    for (const { settle } of waiting.values()) settle(failureOf(signal.reason));
    // Behind a port, the engine lives on and may serve others.
    for (const id of unfinished) post({ ticket: `cancel ${id}`, job: { kind: "cancel", id } });
    endpoint.terminate?.();
  }

  const ready = submit(send, { kind: "describe", request: {} }).then(() => {});
  ready.catch(() => {});
  return { ...engineOver(send), ready, dispose };
}

/** Returns the function that posts. */
function connect(
  endpoint: Endpoint,
  handle: (message: Message) => void,
  signal?: AbortSignal,
): (message: Message) => void {
  if (typeof endpoint?.postMessage !== "function" || typeof endpoint.addEventListener !== "function") {
    const message =
      "An engine connects through a Worker or a MessagePort. In a shared worker or a service worker, pass a port.";
    throw new WebConstrainError("invalid-argument", message);
  }
  function onMessage(event: Event): void {
    const message = (event as MessageEvent).data?.webconstrain;
    if (Object(message) === message) handle(message);
  }
  endpoint.addEventListener("message", onMessage, { signal });
  endpoint.start?.();
  return (message) => endpoint.postMessage({ webconstrain: message });
}
