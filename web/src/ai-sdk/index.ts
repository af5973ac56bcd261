/** An engine as a language model of the AI SDK (`ai`), following version 4 of its provider specification. */

import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4Content as Content,
  LanguageModelV4,
  LanguageModelV4StreamPart as Part,
  SharedV4Warning as Warning,
} from "@ai-sdk/provider";
import { senderTo } from "../api/envelope.ts";
import { submit } from "../api/job-client.ts";
import { plainRequest } from "../api/plain-request.ts";
import type { ChatEngine, Chunk, Completion } from "../api/types.ts";
import { finishOf, partsOf, responseOf } from "./parts.ts";
import { type ModelSettings, toRequest } from "./request.ts";

export type { ModelSettings };

/** `settings` are defaults, which a call overrides in `providerOptions.webconstrain`. */
export function languageModel(
  engine: ChatEngine | PromiseLike<ChatEngine>,
  settings: ModelSettings = {},
): LanguageModelV4 {
  async function ask<Reply>(
    call: CallOptions,
    fields: object,
  ): Promise<{ reply: Reply; warnings: Warning[] }> {
    const model = (call.providerOptions?.webconstrain?.model as string | undefined) ?? settings.model;
    const send = senderTo(await engine, model);
    const traits = await submit(send, { kind: "describe", request: { model } }, call.abortSignal);
    const { request, warnings } = toRequest(call, settings, traits);
    // web-llm would leave the thoughts of an unconstrained reply in its text.
    const task = {
      kind: "chat",
      request: plainRequest({ ...request, ...fields }),
      alwaysOurs: true,
    } as const;
    return { reply: (await submit(send, task, call.abortSignal)) as Reply, warnings };
  }

  return {
    specificationVersion: "v4",
    provider: "webconstrain",
    modelId: settings.model ?? "local",
    supportedUrls: {},

    async doGenerate(call) {
      const { reply, warnings } = await ask<Completion>(call, {});
      const [{ message, finish_reason, webconstrain, tokens }] = reply.choices;
      const content: Content[] = [];
      if (message.reasoning_content) content.push({ type: "reasoning", text: message.reasoning_content });
      if (message.content) content.push({ type: "text", text: message.content });
      for (const { id, function: made } of message.tool_calls ?? []) {
        content.push({ type: "tool-call", toolCallId: id, toolName: made.name, input: made.arguments });
      }
      if (webconstrain?.cut.length) {
        const message = `maxOutputTokens or the context window cut these values short: ${JSON.stringify(webconstrain.cut)}.`;
        warnings.push({ type: "other", message });
      }
      const finish = finishOf(finish_reason, reply.usage, { ...webconstrain, tokens });
      return { content, ...finish, response: responseOf(reply), warnings };
    },

    async doStream(call) {
      const streaming = { stream: true, stream_options: { include_usage: true } };
      const { reply, warnings } = await ask<AsyncIterable<Chunk>>(call, streaming);
      const parts = partsOf(reply, call.includeRawChunks);
      const stream = new ReadableStream<Part>({
        start: (controller) => controller.enqueue({ type: "stream-start", warnings }),
        async pull(controller) {
          try {
            const { done, value } = await parts.next();
            if (done) controller.close();
            else controller.enqueue(value);
          } catch (error) {
            if (call.abortSignal?.aborted) throw error;
            controller.enqueue({ type: "error", error });
          }
        },
        cancel: async () => void (await parts.return(undefined)),
      });
      return { stream };
    },
  };
}
