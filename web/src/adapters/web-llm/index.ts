/** Runs web-llm's constrained requests and tool calls on this library's matcher. */

export { type Attachment, attach } from "./attach.ts";
export { restoreError } from "./errors.ts";
export { chat, generate, stream } from "./helpers.ts";
export type {
  Answer,
  AttachOptions,
  ChatRequest,
  Chunk,
  Completion,
  Report,
  RequestOptions,
  TracedToken,
  Update,
} from "./types.ts";
