/** An engine as a language model of the AI SDK (`ai`), following version 4 of its provider specification. */

import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4Content as Content,
  LanguageModelV4,
  LanguageModelV4StreamPart as Part,
  SharedV4Warning as Warning,
} from "@ai-sdk/provider";
import { chat } from "../api/helpers.ts";
import type { ChatEngine, Chunk, Completion } from "../api/types.ts";
import { WebConstrainError } from "../errors.ts";
import { finishOf, partsOf, responseOf } from "./parts.ts";
import { type ModelSettings, toRequest } from "./request.ts";

export type { ModelSettings };

/** web-llm would serve a request with no constraint itself, and leave its thoughts in the text. */
const OWN_LOOP: object = { webconstrain_own: true };

/** `settings` are defaults, which a call overrides in `providerOptions.webconstrain`. */
export function languageModel(
  engine: ChatEngine | PromiseLike<ChatEngine>,
  settings: ModelSettings = {},
): LanguageModelV4 {
  async function send<Reply>(
    call: CallOptions,
    fields: object,
  ): Promise<{ reply: Reply; warnings: Warning[] }> {
    const ready = await engine;
    const isWebLlm = "reload" in Object(ready);
    const { request, warnings } = toRequest(call, settings, { topK: !isWebLlm, images: isWebLlm });
    try {
      return { reply: (await chat(ready, { ...request, ...fields, ...OWN_LOOP })) as Reply, warnings };
    } catch (error) {
      const asksForEffort = call.reasoning !== undefined && request.extra_body?.enable_thinking;
      const cannotThink =
        error instanceof WebConstrainError && error.message.includes("no reasoning markers");
      if (!asksForEffort || !cannotThink) throw error;
      const plain = await send<Reply>({ ...call, reasoning: undefined }, fields);
      plain.warnings.push({ type: "unsupported", feature: "reasoning", details: error.message });
      return plain;
    }
  }

  return {
    specificationVersion: "v4",
    provider: "webconstrain",
    modelId: settings.model ?? "local",
    supportedUrls: {},

    async doGenerate(call) {
      const { reply, warnings } = await send<Completion>(call, {});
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
      const { reply, warnings } = await send<AsyncIterable<Chunk>>(call, streaming);
      const parts = partsOf(reply, call.includeRawChunks);
      const stream = new ReadableStream<Part>(
        {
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
        },
        // The SDK never cancels a stream that the app leaves, so it runs to its end unread, and frees the engine.
        { highWaterMark: Infinity },
      );
      return { stream };
    },
  };
}
