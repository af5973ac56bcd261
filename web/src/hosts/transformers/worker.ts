/** Lets a page use an engine that runs in a worker. */

import { senderTo } from "../../api/envelope.ts";
import { failureOf, type Job, type Outcome } from "../../api/jobs.ts";
import { WebConstrainError } from "../../errors.ts";
import { type Engine, engineOver } from "./engine.ts";

/** After an `error` event, a worker that has not yet been heard from gets this long to show that it lives. */
const GRACE_MS = 2000;

/** A `Worker`, a worker's `self`, or a `MessagePort`. The app's own messages may share it. */
export interface Endpoint {
  postMessage(message: unknown): void;
  addEventListener(type: string, listener: (event: Event) => void): void;
  start?(): void;
}

/** A job's outcome comes back under its `ticket`. The worker says that it is `listening` at its start, and when `asked`. */
type Message =
  { ticket: string; job: Job } | { ticket: string; outcome: Outcome } | { state: "asked" | "listening" };

/** In the worker. Given a promise, it listens at once, and requests wait for the engine or share its failure. */
export function exposeEngine(
  engine: Engine | PromiseLike<Engine>,
  endpoint: Endpoint = globalThis as never,
): void {
  const sender = Promise.resolve(engine).then(senderTo);
  sender.catch(() => {});
  const post = connect(endpoint, async (message) => {
    if ("state" in message && message.state === "asked") post({ state: "listening" });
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
  post({ state: "listening" });
}

/** On the page: an engine that passes each request to the one that the worker exposes. */
export function connectEngine(endpoint: Endpoint): Engine {
  /** A worker drops the messages that come before it listens, so jobs wait here until it is heard from. */
  const waiting = new Map<string, { job: Job; settle(outcome: Outcome): void }>();
  let isHeard = false;
  let startError: string | undefined;

  const post = connect(endpoint, (message) => {
    if ("outcome" in message) waiting.get(message.ticket)?.settle(message.outcome);
    if (isHeard || !("state" in message) || message.state !== "listening") return;
    isHeard = true;
    for (const [ticket, { job }] of waiting) post({ ticket, job });
  });
  post({ state: "asked" });

  // A worker whose script fails to load or to start would leave every request waiting.
  function failUnlessHeard(settle: (outcome: Outcome) => void): void {
    if (isHeard || startError === undefined) return;
    const error = new WebConstrainError("worker-failed", `The engine's worker did not start: ${startError}.`);
    setTimeout(() => isHeard || settle(failureOf(error)), GRACE_MS);
  }
  endpoint.addEventListener("error", (event) => {
    startError = (event as ErrorEvent).message || "its script could not be loaded";
    for (const { settle } of waiting.values()) failUnlessHeard(settle);
  });

  return engineOver((job) => {
    const ticket = `${job.kind} ${job.id}`;
    return new Promise<Outcome>((settle) => {
      waiting.set(ticket, { job, settle });
      if (isHeard) post({ ticket, job });
      else failUnlessHeard(settle);
    }).finally(() => waiting.delete(ticket));
  });
}

/** Returns the function that posts. */
function connect(endpoint: Endpoint, handle: (message: Message) => void): (message: Message) => void {
  endpoint.addEventListener("message", (event) => {
    const message = (event as MessageEvent).data?.webconstrain;
    if (Object(message) === message) handle(message);
  });
  endpoint.start?.();
  return (message) => endpoint.postMessage({ webconstrain: message });
}
