/** Runs web-llm's constrained requests and tool calls on this library. */

export * from "../../api/index.ts";
export { type Attachment, type AttachOptions, attach } from "./attach.ts";
export { restoreError } from "./portable-errors.ts";
export type { ChatRequest } from "./types.ts";
