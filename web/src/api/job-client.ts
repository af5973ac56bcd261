/** The app's side of a job: sends a task, ties it to the app's signal, and turns its outcome into a result. */

import { invalidRequest } from "../chat/errors.ts";
import type { ChatRequest } from "../chat/request.ts";
import { errorOf, type Job, newId, type Results, type Send, type Task } from "./jobs.ts";
import { sendWithPool } from "./pool-transfer.ts";

/** Cancels a stream that the app has let go of, so that its engine can forget it. */
const forgotten = new FinalizationRegistry<() => void>((cancel) => cancel());

/** An abort rejects the result, or the next read of its stream, at once and with the signal's reason. */
export async function submit<Given extends Task>(
  send: Send,
  task: Given,
  { signal, onPromptProgress }: Pick<ChatRequest, "signal" | "onPromptProgress"> = {},
): Promise<Results[Given["kind"]]> {
  if (signal != null && typeof signal.throwIfAborted !== "function")
    throw invalidRequest("/signal", "signal must be an AbortSignal, such as an AbortController's `signal`.");
  if (onPromptProgress != null && typeof onPromptProgress !== "function")
    throw invalidRequest("/onPromptProgress", "onPromptProgress must be a function.");
  const id = newId();
  let isOpen = true;
  const close = () => {
    isOpen = false;
    signal?.removeEventListener("abort", cancel);
  };
  const cancel = () => {
    if (isOpen) send({ kind: "cancel", id }).catch(() => {});
    close();
  };
  async function ask(job: Job) {
    signal?.throwIfAborted();
    try {
      let outcome = await unlessAborted(sendWithPool(send, job, signal), signal);
      while (outcome.progress) {
        onPromptProgress?.(outcome.progress);
        signal?.throwIfAborted();
        outcome = await unlessAborted(send({ kind: "read", id }), signal);
      }
      if (!outcome.failure) return outcome;
      close();
      throw errorOf(outcome.failure);
    } catch (error) {
      cancel();
      throw error;
    }
  }
  async function* chunks() {
    try {
      for (;;) {
        const batch = (await ask({ kind: "read", id })).value as unknown[];
        if (batch.length === 0) return close();
        for (const chunk of batch) {
          signal?.throwIfAborted();
          yield chunk;
        }
      }
    } finally {
      cancel();
    }
  }

  signal?.throwIfAborted();
  signal?.addEventListener("abort", cancel);
  const { value, isStream } = await ask({ ...task, id, isWatched: Boolean(onPromptProgress) });
  if (!isStream) {
    close();
    return value as never;
  }
  const stream = chunks();
  forgotten.register(stream, cancel);
  return stream as never;
}

export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal | null): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
