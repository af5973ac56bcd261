/** Prompts in web-llm's own conversation template: for media, and where the model's Jinja template is not to be had. */

import { labelsOf } from "../../api/labels.ts";
import type { HostTemplate } from "../../chat/host-template.ts";
import type { ChatRequest, Message } from "../../chat/request.ts";
import type { PromptPiece } from "../../chat/turn.ts";
import type { Bundle } from "../../types.ts";
import { type Conversation, type Pipeline, standIn } from "./internals.ts";
import type { Model } from "./model.ts";
import { rehearse } from "./rehearsal.ts";
import type { Entry } from "./routes.ts";

const EMPTY_THOUGHT = "<think>\n\n</think>\n\n";

export function hostTemplate({ config }: Conversation, customised: boolean): HostTemplate {
  return {
    defaultSystem: config.system_template.includes("{system_message}") ? (config.system_message ?? "") : null,
    hasToolRole: "tool" in config.roles,
    replyHeader: config.roles.assistant + (config.role_empty_sep ?? ""),
    stopStrings: config.stop_str,
    customised,
  };
}

/** As in web-llm, any model gets one if the app asks. `choose` and the AI SDK ask blindly, so theirs must think. */
export function addsEmptyThought(request: ChatRequest, { manifest }: Bundle): boolean {
  if (request.extra_body?.enable_thinking !== false) return false;
  if (!labelsOf(request) && !("webconstrain_own" in request)) return true;
  const sources = Object.values(manifest.chat_template?.templates ?? {});
  return (
    manifest.template?.reasoning?.end === "</think>" || sources.some((source) => source.includes("</think>"))
  );
}

/** What web-llm means by `enable_thinking: false`, for a Jinja template that has no meaning for it. */
export function withEmptyThought(pieces: PromptPiece[], { manifest }: Bundle): PromptPiece[] {
  const sources = Object.values(manifest.chat_template?.templates ?? {});
  const isHandled = sources.some((source) => source.includes("enable_thinking"));
  const endsInThought = /think>\s*$/.test(pieces.at(-1)?.text ?? "");
  return isHandled || endsInThought ? pieces : [...pieces, { text: EMPTY_THOUGHT, literal: false }];
}

export async function encodeMessages(
  model: Model,
  messages: Message[],
  skipsThought: boolean,
): Promise<Entry[]> {
  model.checkLoaded();
  const { conversation, lastMessage } = await rehearse(model.engine, {
    model: model.id,
    messages: messages.map((message) => withDollarsEscaped(model.pipeline, message)),
  });
  conversation.appendMessage(...lastMessage);
  if (skipsThought) {
    conversation.appendEmptyThinkingReplyHeader("assistant", EMPTY_THOUGHT);
  } else {
    conversation.appendReplyHeader("assistant");
  }
  return model.encode(conversation);
}

/** web-llm fills templates with `String.replace`, which reads `$&` and its like as patterns. */
function withDollarsEscaped({ conversation, artifact }: Pipeline, message: Message): Message {
  const { role, content } = message;
  if (role !== "system" && (artifact || conversation.config.role_templates?.[role] === undefined))
    return message;
  const escaped = (text: unknown) => (typeof text === "string" ? text.replaceAll("$", "$$$$") : text);
  const parts = Array.isArray(content) && content.map((part) => ({ ...part, text: escaped(part.text) }));
  return { ...message, content: parts || escaped(content) } as Message;
}

/** Has web-llm refuse a prompt of this size. It exports no error class, and apps catch this one by its name. */
export async function refuseLong(pipeline: Pipeline, promptSize: number): Promise<never> {
  const conversation = {
    isTextCompletion: true,
    getPromptArrayTextCompletion: () => Array(promptSize).fill(""),
  };
  const oneTokenEach = { conversation, tokenizer: { encode: () => [0] }, filledKVCacheLength: 0 };
  return (await standIn(pipeline, oneTokenEach).getInputData()) as never;
}
