/** An engine behind a `fetch` that answers as OpenAI's chat completions endpoint does, for clients that take one. */

import { invalidRequest } from "../chat/errors.ts";
import type { ChatRequest } from "../chat/request.ts";
import { chat } from "./helpers.ts";
import { unlessAborted } from "./job-client.ts";
import type { ChatEngine, Chunk } from "./types.ts";

/** Nothing goes to the network, whatever the URL. */
export function createFetch(
  engine: ChatEngine | PromiseLike<ChatEngine>,
): (input: string | URL | Request, init?: RequestInit) => Promise<Response> {
  const loaded = Promise.resolve(engine);
  // Each request reports the failure.
  loaded.catch(() => {});

  return async (input, init) => {
    // A copied Request stops following its signal once it is collected, so the caller's own is used.
    const given = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    given?.throwIfAborted();
    const controller = new AbortController();
    const { signal } = controller;
    const abort = () => controller.abort(given?.reason);
    given?.addEventListener("abort", abort);
    signal.addEventListener("abort", () => given?.removeEventListener("abort", abort));

    try {
      const request = await chatRequestOf(input, init);
      const reply = await chat(await unlessAborted(loaded, signal), { ...request, signal });
      if (Symbol.asyncIterator in reply) return await eventStream(reply[Symbol.asyncIterator](), controller);
      controller.abort();
      return jsonResponse(reply, 200);
    } catch (error) {
      controller.abort();
      given?.throwIfAborted();
      // Clients repeat a request that gets a 5xx, for up to a minute, and the engine would only fail again.
      return jsonResponse(errorBody(error), 400);
    }
  };
}

async function chatRequestOf(input: string | URL | Request, init?: RequestInit): Promise<ChatRequest> {
  const http = new Request(input instanceof Request ? input : new URL(input, "http://engine.invalid"), init);
  const { pathname } = new URL(http.url);
  if (http.method !== "POST" || !pathname.endsWith("/chat/completions")) {
    const message = `createFetch answers only POST /chat/completions, and not ${http.method} ${pathname}. Have the client use the Chat Completions API.`;
    throw invalidRequest("", message);
  }
  const body = await http.json().catch(() => undefined);
  if (Object(body) === body && !Array.isArray(body)) return body;
  throw invalidRequest("", 'The body must be a JSON object, such as { "messages": [...] }.');
}

/** Waits for the first chunk, so that a prompt that is too long gets an error's status. Aborts when it is over. */
async function eventStream(chunks: AsyncIterator<Chunk>, controller: AbortController): Promise<Response> {
  const encoder = new TextEncoder();
  const event = (data: string) => encoder.encode(`data: ${data}\n\n`);
  let first: IteratorResult<Chunk> | undefined = await chunks.next();
  const body = new ReadableStream<Uint8Array>({
    async pull(stream) {
      let last = "[DONE]";
      try {
        const { done, value } = first ?? (await chunks.next());
        first = undefined;
        if (!done) return stream.enqueue(event(JSON.stringify(value)));
      } catch (error) {
        controller.signal.throwIfAborted();
        last = JSON.stringify(errorBody(error));
      }
      stream.enqueue(event(last));
      stream.close();
      controller.abort();
    },
    cancel: () => controller.abort(),
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function errorBody(error: unknown): object {
  const { name = "Error", message = String(error), code = null, path } = Object(error);
  return { error: { message, type: name, code, param: path || null } };
}

function jsonResponse(body: object, status: number): Response {
  return new Response(JSON.stringify(body), { status, headers: { "content-type": "application/json" } });
}
