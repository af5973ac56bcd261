/** What every host's entry exports. */

export type {
  ChatRequest,
  CustomTool,
  Example,
  Message,
  PromptProgress,
  RequestOptions,
} from "../chat/request.ts";
export { choose } from "./choose.ts";
export type { Warning } from "./engine-options.ts";
export { extract } from "./extract/index.ts";
export type { Extracted, ExtractOptions, Progress, Source } from "./extract/types.ts";
export { createFetch } from "./fetch.ts";
export { chat, generate, stream } from "./helpers.ts";
export type { Answer, Chosen, Chunk, Completion, Confidence, Report, TracedToken, Update } from "./types.ts";
export { warm } from "./warm.ts";
