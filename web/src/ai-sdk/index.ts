/** An engine as a language model of the AI SDK. It follows version 3 of the specification, which `ai` 6 and 7 both take. */

import type {
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3,
  LanguageModelV3StreamPart as Part,
  SharedV3Warning as Warning,
} from "@ai-sdk/provider";
import { senderTo } from "../api/envelope.ts";
import { submit } from "../api/job-client.ts";
import { plainRequest } from "../api/plain-request.ts";
import type { ChatEngine, Chunk } from "../api/types.ts";
import { partsOf, resultOf } from "./parts.ts";
import { type ModelSettings, toRequest } from "./request.ts";

export type { ModelSettings };

/** `settings` are defaults, which a call overrides in `providerOptions.webconstrain`. */
export function languageModel(
  engine: ChatEngine | PromiseLike<ChatEngine>,
  settings: ModelSettings = {},
): LanguageModelV3 {
  async function start(call: CallOptions): Promise<{ parts: AsyncGenerator<Part>; warnings: Warning[] }> {
    const model = (call.providerOptions?.webconstrain?.model as string | undefined) ?? settings.model;
    const send = senderTo(await engine, model);
    const traits = await submit(send, { kind: "describe", request: { model } }, { signal: call.abortSignal });
    const { request, warnings } = toRequest(call, settings, traits);
    // web-llm would leave the thoughts of an unconstrained reply in its text.
    const task = { kind: "chat", request: plainRequest(request), alwaysOurs: true } as const;
    const chunks = (await submit(send, task, { signal: call.abortSignal })) as AsyncIterable<Chunk>;
    return { parts: partsOf(chunks, call), warnings };
  }

  return {
    specificationVersion: "v3",
    provider: "webconstrain",
    modelId: settings.model ?? "local",
    supportedUrls: {},

    async doGenerate(call) {
      const { parts, warnings } = await start(call);
      return resultOf(parts, warnings);
    },

    async doStream(call) {
      const { parts, warnings } = await start(call);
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
