/** Ties requests to their `AbortSignal`, also across a worker's boundary, which no signal can cross. */

import { invalidRequest } from "../chat/errors.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Chunk, Reply } from "./types.ts";

/** In place of its signal a request carries a ticket. A second request, with the same ticket, cancels it. */
type Ticketed = ChatRequest & { webconstrain_ticket?: string; webconstrain_cancel?: true };

/** Rejects as soon as the signal aborts, whatever the work is still doing. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal | null): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** An abort closes the source at once, even if nobody is reading, so that it gives up the engine. */
export function abortable(chunks: AsyncIterable<Chunk>, signal?: AbortSignal | null): AsyncIterable<Chunk> {
  if (!signal) return chunks;
  const source = chunks[Symbol.asyncIterator]();
  const close = () => void source.return?.().catch(() => {});
  if (signal.aborted) close();
  signal.addEventListener("abort", close);
  return (async function* () {
    try {
      for (;;) {
        signal.throwIfAborted();
        const { done, value } = await unlessAborted(source.next(), signal);
        if (done) return;
        yield value;
      }
    } finally {
      signal.removeEventListener("abort", close);
      close();
    }
  })();
}

export function signalOf({ signal }: ChatRequest): AbortSignal | undefined {
  if (signal == null) return undefined;
  if (typeof signal.throwIfAborted === "function") return signal;
  throw invalidRequest("/signal", "signal must be an AbortSignal, such as an AbortController's `signal`.");
}

/** The caller's side: `send` gets only what can be cloned. */
export async function sendWithSignal(
  request: ChatRequest,
  send: (request: ChatRequest) => Promise<Reply>,
): Promise<Reply> {
  const signal = signalOf(request);
  const { signal: _, ...plain } = request;
  if (!signal && !request.stream) return send(plain);
  signal?.throwIfAborted();
  const ticket = { webconstrain_ticket: crypto.getRandomValues(new Uint32Array(4)).join() };
  const cancellation: Ticketed = { ...ticket, webconstrain_cancel: true, model: request.model, messages: [] };
  const cancel = () => void send(cancellation).catch(() => {});
  signal?.addEventListener("abort", cancel);
  const over = (wasLeft: boolean) => {
    signal?.removeEventListener("abort", cancel);
    // Before 0.2.86, web-llm's proxy does not tell its worker of a stream that is left unfinished.
    if (wasLeft) cancel();
  };
  return unlessAborted(whenOver(send({ ...plain, ...ticket }), over), signal).then((reply) =>
    Symbol.asyncIterator in reply ? abortable(reply, signal) : reply,
  );
}

/** The engine's side. */
export class Cancellations {
  readonly #controllers = new Map<string, AbortController>();

  /** Calls `run` at once, with the request's ticket turned back into a signal. */
  async serve(request: ChatRequest, run: (request: ChatRequest) => Promise<Reply>): Promise<Reply> {
    const {
      webconstrain_ticket: ticket,
      webconstrain_cancel: cancels,
      ...plain
    } = Object(request) as Ticketed;
    if (ticket === undefined) return run(request);
    const forget = () => this.#controllers.delete(ticket);
    if (cancels) {
      this.#controllers.get(ticket)?.abort();
      forget();
      return { id: ticket, object: "chat.completion", model: "", created: 0, choices: [] };
    }
    const controller = new AbortController();
    this.#controllers.set(ticket, controller);
    return whenOver(run({ ...plain, signal: controller.signal }), forget);
  }
}

/** Calls `done` once the reply has come or failed, or its stream has ended or was left. */
async function whenOver(coming: Promise<Reply>, done: (wasLeft: boolean) => void): Promise<Reply> {
  const reply = await coming.catch((error) => {
    done(false);
    throw error;
  });
  if (!(Symbol.asyncIterator in reply)) {
    done(false);
    return reply;
  }
  return (async function* () {
    let wasLeft = true;
    try {
      yield* reply;
      wasLeft = false;
    } catch (error) {
      wasLeft = false;
      throw error;
    } finally {
      done(wasLeft);
    }
  })();
}
