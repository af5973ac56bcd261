/**
 * How a job reaches an engine: in one field of a `chatCompletion` request. web-llm's proxies pass on only their own
 * methods, so that way apps' worker scripts need no change. A stream's outcomes come back as that request's chunks.
 */

import { WebConstrainError } from "../errors.ts";
import type { Job, Outcome, Send } from "./jobs.ts";
import type { ChatEngine } from "./types.ts";

/** With nothing attached, web-llm refuses these by this error, where it would ignore an unknown field. */
const UNANSWERABLE = [{ role: "assistant", content: "" }];
const REFUSAL = "MessageOrderError";

const isLast = (outcome: Outcome) => outcome.failure !== undefined || Object(outcome.value).length === 0;

/** `model` picks one of the models that a web-llm engine has loaded. */
export function senderTo(engine: ChatEngine, model?: string | null): Send {
  if (typeof engine?.chatCompletion !== "function") {
    const message =
      "The first argument is no engine. Pass web-llm's, or the result of `await createEngine(...)`.";
    throw new WebConstrainError("invalid-argument", message);
  }
  const streams = new Map<string, AsyncIterator<Outcome>>();
  function close(id: string): void {
    streams
      .get(id)
      ?.return?.()
      .catch(() => {});
    streams.delete(id);
  }
  async function next(id: string): Promise<Outcome> {
    const outcome: Outcome = (await streams.get(id)?.next())?.value ?? { value: [] };
    if (isLast(outcome)) close(id);
    return outcome;
  }
  return async (job) => {
    if (job.kind === "read") return next(job.id);
    if (job.kind === "cancel") close(job.id);
    const stream = job.kind === "chat" && job.request.stream;
    const request = { model, stream, messages: UNANSWERABLE, webconstrain_job: job };
    const reply = await engine.chatCompletion(request as never).catch((error) => {
      if (!String(error).startsWith(REFUSAL)) throw error;
      const message =
        "Nothing is attached to this engine. Call attach(engine), or attach(handler.engine) in its worker.";
      throw new WebConstrainError("not-attached", message);
    });
    if (!stream) return reply as Outcome;
    streams.set(job.id, reply as AsyncIterator<Outcome>);
    return next(job.id);
  };
}

/** The engine's side. Undefined for an app's own request. */
export function openEnvelope(request: unknown, serve: Send): Promise<unknown> | undefined {
  const { webconstrain_job: job, stream }: { webconstrain_job?: Job; stream?: boolean } = Object(request);
  if (!job || !stream) return job && serve(job);
  return Promise.resolve(outcomesOf(serve(job), job.id, serve));
}

async function* outcomesOf(started: Promise<Outcome>, id: string, serve: Send): AsyncGenerator<Outcome> {
  try {
    yield await started;
    for (;;) yield await serve({ kind: "read", id });
  } finally {
    await serve({ kind: "cancel", id });
  }
}
