import type {
  ChatCompletion,
  ChatCompletionChunk,
  ChatCompletionRequestNonStreaming,
  ChatCompletionRequestStreaming,
  MLCEngine,
  WebWorkerMLCEngine,
} from "@mlc-ai/web-llm";
import { attach, chat } from "webconstrain/web-llm";

declare const engine: MLCEngine;
// web-llm's own types go in, and come out.
declare const proxy: WebWorkerMLCEngine;
declare const whole: ChatCompletionRequestNonStreaming;
declare const streamed: ChatCompletionRequestStreaming;
export const completion: ChatCompletion = await chat(proxy, whole);
export const chunks: AsyncIterable<ChatCompletionChunk> = await chat(engine, streamed);
export const history: typeof whole.messages = [(await chat(engine, whole)).choices[0].message];
export const attachment = await attach(engine, undefined, { whitespace: "compact", classifier: "cpu" });

export function extend(request: import("webconstrain/web-llm").ChatRequest) {
  const { messages, stop, response_format } = request;
  messages?.push({ role: "user", content: "More" });
  return engine.chat.completions.create({ messages, stop, response_format });
}
