/** Lets a page use an engine that runs in a worker. */

import { withPlainSchemas } from "../../api/plain-request.ts";
import { sendWithSignal } from "../../api/signals.ts";
import type { Chunk, Reply } from "../../api/types.ts";
import type { ChatRequest } from "../../chat/request.ts";
import { WebConstrainError } from "../../errors.ts";
import { type Engine, engineOf } from "./engine.ts";

/** A `Worker`, a worker's `self`, or a `MessagePort`. The app's own messages may share it. */
export interface Endpoint {
  postMessage(message: unknown): void;
  addEventListener(type: string, listener: (event: never) => void): void;
  start?(): void;
}

type Call =
  | { method: "complete"; request: ChatRequest }
  /** `stream` is the id of the call that opened it. */
  | { method: "next" | "close"; stream: string }
  | { method: "interruptGenerate" | "resetChat" };

/** Cloning an error would drop its class, code and path. */
type Failure = { error: unknown } | { ours: Pick<WebConstrainError, "code" | "message" | "path" | "cause"> };
type Outcome = { value: unknown } | Failure;
type Message = { webconstrain?: string; call?: Call; outcome?: Outcome };

/** In the worker. Given a promise, it listens at once, and requests wait for the engine or share its failure. */
export function exposeEngine(
  engine: Engine | PromiseLike<Engine>,
  endpoint: Endpoint = globalThis as never,
): void {
  const ready = Promise.resolve(engine);
  ready.catch(() => {});
  const streams = new Map<string, AsyncIterator<Chunk>>();

  async function serve(id: string, call: Call): Promise<unknown> {
    if (call.method === "complete") {
      const reply = await (await ready).chatCompletion(call.request);
      if (!(Symbol.asyncIterator in reply)) return reply;
      streams.set(id, reply[Symbol.asyncIterator]());
      return id;
    }
    if (!("stream" in call)) return (await ready)[call.method]();
    const stream = streams.get(call.stream);
    if (call.method === "next") return stream?.next();
    streams.delete(call.stream);
    await stream?.return?.();
  }

  listen(endpoint, async ({ webconstrain: id, call }) => {
    if (!id || !call) return;
    const outcome: Outcome = await serve(id, call).then((value) => ({ value }), failure);
    endpoint.postMessage({ webconstrain: id, outcome });
  });
}

/** On the page: an engine that passes each request to the one that the worker exposes. */
export function connectEngine(endpoint: Endpoint): Engine {
  const waiting = new Map<string, (outcome: Outcome) => void>();
  const prefix = crypto.getRandomValues(new Uint32Array(2)).join();
  let callCount = 0;
  let hasAnswered = false;
  let broken: Failure | undefined;

  listen(endpoint, ({ webconstrain: id, outcome }) => {
    if (!id || !outcome) return;
    hasAnswered = true;
    waiting.get(id)?.(outcome);
  });
  // A worker whose script fails to load or to start would leave every request waiting.
  endpoint.addEventListener("error", ({ message }: ErrorEvent) => {
    if (hasAnswered) return;
    const cause = message || "its script could not be loaded";
    broken = {
      error: new WebConstrainError("worker-failed", `The engine's worker did not start: ${cause}.`),
    };
    for (const settle of waiting.values()) settle(broken);
  });

  async function send<Value>(call: Call): Promise<Value> {
    const id = `${prefix},${callCount++}`;
    const posted = () =>
      new Promise<Outcome>((settle) => {
        waiting.set(id, settle);
        endpoint.postMessage({ webconstrain: id, call });
      }).finally(() => waiting.delete(id));
    const outcome = broken ?? (await posted());
    if ("value" in outcome) return outcome.value as Value;
    if ("error" in outcome) throw outcome.error;
    const { code, message, path, cause } = outcome.ours;
    throw new WebConstrainError(code, message, path, { cause });
  }

  async function* chunks(stream: string): AsyncGenerator<Chunk> {
    try {
      for (;;) {
        const { done, value } = await send<IteratorResult<Chunk>>({ method: "next", stream });
        if (done) return;
        yield value;
      }
    } finally {
      await send({ method: "close", stream });
    }
  }

  async function complete(request: ChatRequest): Promise<Reply> {
    // A framework's reactive state is a Proxy, which cannot be cloned.
    const messages = request.messages && JSON.parse(JSON.stringify(request.messages));
    const reply = await send<Reply | string>({ method: "complete", request: { ...request, messages } });
    return typeof reply === "string" ? chunks(reply) : reply;
  }

  return engineOf(async (request) => sendWithSignal(withPlainSchemas(request), complete), {
    interruptGenerate: () => void send({ method: "interruptGenerate" }).catch(() => {}),
    resetChat: () => send({ method: "resetChat" }),
  });
}

function listen(endpoint: Endpoint, handle: (message: Message) => void): void {
  endpoint.addEventListener("message", ({ data }: MessageEvent) => handle(Object(data)));
  endpoint.start?.();
}

function failure(error: unknown): Failure {
  if (!(error instanceof WebConstrainError)) return { error };
  const { code, message, path, cause } = error;
  return { ours: { code, message, path, cause } };
}
