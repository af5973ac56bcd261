/** An OpenAI-shaped chat engine over any way to send jobs: to a model on this thread, or to one in a worker. */

import { createCompletion } from "../../api/completion.ts";
import { openEnvelope } from "../../api/envelope.ts";
import { submit } from "../../api/job-client.ts";
import type { Send } from "../../api/jobs.ts";
import type { Chunk, Completion, Reply } from "../../api/types.ts";
import type { CalledOf } from "../../chat/reply-message.ts";
import type { AnyTools, CallOptions, ChatRequest } from "../../chat/request.ts";

export interface CreateCompletion {
  (request: ChatRequest & { stream: true }, options?: CallOptions): Promise<AsyncIterable<Chunk>>;
  <const Given extends AnyTools = AnyTools>(
    request: ChatRequest & { stream?: false | null; tools?: Given },
    options?: CallOptions,
  ): Promise<Completion<CalledOf<Given>>>;
  (request: ChatRequest, options?: CallOptions): Promise<Reply>;
}

export interface Engine {
  readonly chat: { readonly completions: { readonly create: CreateCompletion } };
  readonly chatCompletion: CreateCompletion;
  /** Ends the running request early, with `finish_reason: "abort"`. */
  interruptGenerate(): void;
  /** Frees the attention cache, once the requests made so far have ended. */
  resetChat(): Promise<void>;
}

export function engineOver(send: Send): Engine {
  const create = ((request: ChatRequest, options?: CallOptions) =>
    openEnvelope(request, send) ?? createCompletion(send, request, options)) as CreateCompletion;
  return {
    chat: { completions: { create } },
    chatCompletion: create,
    interruptGenerate: () => void submit(send, { kind: "interrupt" }).catch(() => {}),
    resetChat: () => submit(send, { kind: "reset" }),
  };
}
