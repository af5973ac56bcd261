/**
 * How a job reaches an engine. Ours have a member for it. web-llm's, and its proxies for workers, pass on only their
 * own methods, so there a job travels in one field of a `chatCompletion` request. Apps' worker scripts need no change.
 */

import { WebConstrainError } from "../errors.ts";
import type { Job, Outcome, Send } from "./jobs.ts";
import type { ChatEngine } from "./types.ts";

export const SEND = Symbol.for("webconstrain.send");

/** With nothing attached, web-llm refuses these by this error, where it would ignore an unknown field. */
const UNANSWERABLE = [{ role: "assistant", content: "" }];
const REFUSAL = "MessageOrderError";

/** `model` picks one of the models that a web-llm engine has loaded. */
export function senderTo(engine: ChatEngine, model?: string | null): Send {
  if (typeof engine?.chatCompletion !== "function") {
    const message =
      "The first argument is no engine. Pass web-llm's, or the result of `await createEngine(...)`.";
    throw new WebConstrainError("invalid-argument", message);
  }
  if (SEND in engine) return engine[SEND] as Send;
  return async (job) => {
    try {
      return (await engine.chatCompletion({
        model,
        messages: UNANSWERABLE,
        webconstrain_job: job,
      } as never)) as Outcome;
    } catch (error) {
      throw String(error).startsWith(REFUSAL) ? notAttached() : error;
    }
  };
}

/** Undefined for an app's own request. */
export function jobIn(request: unknown): Job | undefined {
  return Object(request).webconstrain_job;
}

export function notAttached(): WebConstrainError {
  const message =
    "Nothing is attached to this engine. Call attach(engine), or attach(handler.engine) in its worker.";
  return new WebConstrainError("not-attached", message);
}
