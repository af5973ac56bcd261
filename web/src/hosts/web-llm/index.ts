/** Runs web-llm's constrained requests and tool calls on this library. */

export * from "../../api/index.ts";
export { restoreError } from "../../api/portable-errors.ts";
export { type Attachment, type AttachOptions, attach } from "./attach.ts";
export type { ChatRequest } from "./types.ts";
