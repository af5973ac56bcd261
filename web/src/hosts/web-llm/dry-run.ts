/** Has web-llm check a request and build its conversation, by running it on a pipeline that does nothing. */

import type { ChatRequest } from "../../chat/request.ts";
import { type Conversation, type Engine, overlay } from "./internals.ts";

export interface DryRun {
  /** All but the last message. */
  conversation: Conversation;
  /** The arguments of `appendMessage` for the last one. */
  lastMessage: unknown[];
}

const NO_LOCK = { acquire: async () => {}, release: async () => {} };
const nothing = () => {};

/** Rejects with web-llm's own errors. Needs no lock, and changes nothing in the engine. */
export async function dryRun(engine: Engine, request: ChatRequest): Promise<DryRun> {
  const [id, pipeline, config] = engine.getLLMStates("ChatCompletionRequest", request.model);
  const found = {} as DryRun;
  const idle = {
    getSupportedInputKinds: Object(pipeline).getSupportedInputKinds?.bind(pipeline),
    // This equals no conversation, so web-llm starts a new one.
    getConversationObject: () => ({}),
    getFinishReason: nothing,
    setSeed: nothing,
    resetChat: nothing,
    setConversation: (conversation: Conversation) => Object.assign(found, { conversation }),
    prefillStep(content: unknown, role: string, name?: string) {
      found.lastMessage = [role, content, name];
      throw found;
    },
  };
  const idleEngine = overlay(engine, {
    getLLMStates: () => [id, idle, config],
    loadedModelIdToLock: new Map([[id, NO_LOCK]]),
    interruptSignal: false,
  });
  try {
    const reply = await Object.getPrototypeOf(engine).chatCompletion.call(idleEngine, request);
    await reply.next();
  } catch (error) {
    if (error !== found) throw error;
  }
  return found;
}

/** Checks all but the messages, the tools and the constraint, which are ours to judge. */
export async function checkOptions(engine: Engine, request: ChatRequest): Promise<void> {
  await dryRun(engine, {
    ...request,
    messages: [{ role: "user", content: "" }],
    tools: undefined,
    // Under this type web-llm refuses resumable generation, which could not replay our state.
    response_format: { type: "json_object" },
  });
}
