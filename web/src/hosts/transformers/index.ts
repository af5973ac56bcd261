/** Structured generation on Transformers.js: a chat engine, and a logits processor for the library's own loop. */

export * from "../../api/index.ts";
export { createEngine, type EngineOptions } from "./create-engine.ts";
export type { Engine } from "./engine.ts";
export { constrain, type GenerationOptions, type Transformers } from "./processor.ts";
export { type ConnectedEngine, connectEngine, exposeEngine } from "./worker.ts";
