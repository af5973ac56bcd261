/** Prompts in web-llm's own conversation template: for media, and where the model's Jinja template is not to be had. */

import type { HostTemplate } from "../../chat/host-template.ts";
import type { Message } from "../../chat/request.ts";
import { TOKEN_BREAK } from "../../chat/turn.ts";
import { encodeApart } from "../../decode/prompt-tokens.ts";
import type { Bundle } from "../../types.ts";
import { dryRun } from "./dry-run.ts";
import type { Conversation, Pipeline } from "./internals.ts";
import type { Model } from "./model.ts";
import type { Entry } from "./routes.ts";

export function hostTemplate({ config }: Conversation, customised: boolean): HostTemplate {
  return {
    defaultSystem: config.system_template.includes("{system_message}") ? (config.system_message ?? "") : null,
    hasToolRole: "tool" in config.roles,
    replyHeader: config.roles.assistant + (config.role_empty_sep ?? ""),
    stopStrings: config.stop_str,
    emptyThought: "<think>\n\n</think>\n\n",
    customised,
  };
}

export async function encodeMessages(
  model: Model,
  bundle: Bundle,
  { messages, replyStart }: { messages: Message[]; replyStart?: string },
): Promise<Entry[]> {
  model.checkLoaded();
  const { conversation, lastMessage } = await dryRun(model.engine, {
    model: model.id,
    messages: messages.map((message) => withDollarsEscaped(model.pipeline, message)),
  });
  conversation.appendMessage(...lastMessage);
  if (replyStart) conversation.appendEmptyThinkingReplyHeader("assistant", replyStart);
  else conversation.appendReplyHeader("assistant");
  const encode = (text: string) => model.tokenizer.encode(text);
  return model.encode(conversation, (text) => encodeApart(bundle, encode, text.split(TOKEN_BREAK)));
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
