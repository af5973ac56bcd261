/**
 * How a job reaches an engine: in one field of a `chatCompletion` request. web-llm's proxies pass on only their own
 * methods, so that way apps' worker scripts need no change. A stream is read through a stream of
 * web-llm's, since any request to a worker would load its model again after `unload`.
 */

import { WebConstrainError } from "../errors.ts";
import type { Job, Outcome, Send } from "./jobs.ts";
import type { ChatEngine } from "./types.ts";

/** With nothing attached, web-llm refuses these by this error, where it would ignore an unknown field. */
const UNANSWERABLE = [{ role: "assistant", content: "" }];
const REFUSAL = "MessageOrderError";

/** Before 0.2.86 a worker keeps only its latest stream. An earlier one is read by a request each time. */
const latestStreams = new WeakMap<ChatEngine, string>();

/** `model` picks one of the models that a web-llm engine has loaded. */
export function senderTo(engine: ChatEngine, model?: string | null): Send {
  if (typeof engine?.chatCompletion !== "function") {
    const message =
      "The first argument is no engine. Pass web-llm's, or the result of `await createEngine(...)`.";
    throw new WebConstrainError("invalid-argument", message);
  }
  const post = (job: Job, stream = false) =>
    engine
      .chatCompletion({ model, stream, messages: UNANSWERABLE, webconstrain_job: job } as never)
      .catch(refuse);
  const streams = new Map<string, AsyncIterator<Outcome>>();
  return async (job) => {
    const { kind, id } = job;
    const stream = streams.get(id);
    const isStreamed = stream && kind === "read" && latestStreams.get(engine) === id;
    const outcome: Outcome = isStreamed ? (await stream.next()).value : await post(job);
    if ("isStream" in outcome) {
      latestStreams.set(engine, id);
      streams.set(id, (await post({ kind: "read", id }, true)) as AsyncIterator<Outcome>);
    } else if (!outcome.goesOn) {
      streams.delete(id);
      stream?.return?.().catch(() => {});
    }
    return outcome;
  };
}

function refuse(error: unknown): never {
  if (!String(error).startsWith(REFUSAL)) throw error;
  const message =
    "Nothing is attached to this engine. Call attach(engine), or attach(handler.engine) in its worker.";
  throw new WebConstrainError("not-attached", message);
}

/** The engine's side. Undefined for an app's own request. */
export function openEnvelope(request: unknown, serve: Send): Promise<unknown> | undefined {
  const { webconstrain_job: job, stream }: { webconstrain_job?: Job; stream?: boolean } = Object(request);
  return job && (stream ? Promise.resolve(repeated(job, serve)) : serve(job));
}

async function* repeated(job: Job, serve: Send): AsyncGenerator<Outcome> {
  for (;;) yield await serve(job);
}
