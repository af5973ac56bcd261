/** Checks a request's messages, and gives each earlier call an id and its arguments as JSON text. */

import { INPUT } from "./custom-tool.ts";
import { invalidRequest } from "./errors.ts";
import type { EarlierCall, EarlierCustomCall, Message } from "./request.ts";

const ROLES = ["system", "developer", "user", "assistant", "tool"];
/** What other APIs call them. */
const OTHER_ROLES = new Map([
  ["model", "assistant"],
  ["ai", "assistant"],
  ["bot", "assistant"],
  ["human", "user"],
  ["ipython", "tool"],
]);
const EXAMPLE = '{ role: "user", content: "..." }';

type Fields = Record<string, unknown>;

export interface CheckedCall extends EarlierCall {
  id: string;
  function: { name: string; arguments: string };
}

/** A tool's result becomes text. */
export function checkedMessages(messages: unknown): Message[] {
  if (!Array.isArray(messages) || messages.length === 0) {
    throw invalidRequest("/messages", `messages must be a list of at least one message, as in [${EXAMPLE}].`);
  }
  /** Of the latest calls, those that have no result yet. */
  let unanswered: string[] = [];
  let callCount = 0;
  return Array.from(messages, (given, index): Message => {
    const path = `/messages/${index}`;
    const { tool_calls, ...message } = checkedRole(given, path);
    if (message.role === "tool") {
      const id = String(message.tool_call_id ?? unanswered[0] ?? "");
      unanswered = unanswered.filter((other) => other !== id);
      return {
        ...message,
        tool_call_id: id,
        content: resultText(message.content, `${path}/content`),
      } as Message;
    }
    checkContent(message, path);
    if (Array.isArray(message.content) && message.content.length === 0) message.content = "";
    if (message.role !== "assistant" || tool_calls == null) return message as Message;
    if (!Array.isArray(tool_calls))
      throw invalidRequest(`${path}/tool_calls`, "tool_calls must be a list of calls.");
    const calls = tool_calls.map((call, place) =>
      (call?.type === "custom" ? customCall : checkedCall)(
        call,
        `${path}/tool_calls/${place}`,
        callId(callCount++),
      ),
    );
    unanswered = calls.map(({ id }) => id);
    return (calls.length > 0 ? { ...message, tool_calls: calls } : message) as Message;
  });
}

/** Nine letters and digits, the only shape that every template takes. */
export const callId = (count: number) => `call${String(count).padStart(5, "0")}`;

export const randomCallId = () =>
  crypto.getRandomValues(new Uint8Array(9)).reduce((id, byte) => id + (byte % 36).toString(36), "");

export const callsOf = (message: Message) =>
  ((message.role === "assistant" && message.tool_calls) || []) as readonly CheckedCall[];

function checkedRole(message: unknown, path: string): Fields {
  const fields: Fields = Object(message);
  const { role } = fields;
  if (ROLES.includes(role as string)) return fields;
  if (role === undefined) {
    const meant =
      "choices" in fields
        ? "a completion: pass its choices[0].message"
        : "message" in fields
          ? "a choice: pass its message"
          : "not one";
    throw invalidRequest(path, `A message is as ${EXAMPLE}. This is ${meant}.`);
  }
  const lower = String(role).toLowerCase();
  const meant = ROLES.includes(lower) ? lower : OTHER_ROLES.get(lower);
  const advice = meant ? `Write "${meant}".` : `The roles are ${ROLES.join(", ")}.`;
  throw invalidRequest(`${path}/role`, `There is no role ${JSON.stringify(role)}. ${advice}`);
}

function checkContent(message: Fields, path: string): void {
  const { role, content, reasoning_content } = message;
  if (typeof (reasoning_content ?? "") !== "string") {
    throw invalidRequest(`${path}/reasoning_content`, "reasoning_content must be a string.");
  }
  if (typeof content === "string" || (content == null && role === "assistant")) return;
  if (!Array.isArray(content)) {
    const other = ["parts", "text", "contents", "message"].find((field) => field in message);
    const isValue = content != null && typeof content === "object";
    const advice = other
      ? ` Rename ${other} to content.`
      : isValue
        ? " To send a value, pass it through JSON.stringify."
        : "";
    throw invalidRequest(
      `${path}/content`,
      `A ${role} message's content must be a string or a list of parts.${advice}`,
    );
  }
  for (const [index, part] of content.entries()) {
    if (isTextPart(part) || (role === "user" && /^(?:input_)?(?:image|audio|video)/.test(part?.type)))
      continue;
    const advice = /tool/.test(part?.type)
      ? ' Put calls in tool_calls, and each result in a message of role "tool".'
      : "";
    throw invalidRequest(
      `${path}/content/${index}`,
      `A part is { type: "text", text }, or a user's image or sound.${advice}`,
    );
  }
}

function checkedCall(call: EarlierCall, path: string, spareId: string): CheckedCall {
  if (typeof call?.function?.name !== "string") {
    throw invalidRequest(path, 'A call is { id, type: "function", function: { name, arguments } }.');
  }
  const given = call.function.arguments;
  const text = typeof given === "string" ? given : jsonOf(given ?? {}, `${path}/function/arguments`);
  return {
    ...call,
    id: call.id ?? spareId,
    type: "function",
    function: { ...call.function, arguments: text.trim() ? text : "{}" },
  };
}

/** The model reads it as it wrote it: as the call of a function. */
function customCall({ id, custom }: EarlierCustomCall, path: string, spareId: string): CheckedCall {
  const { name, input } = Object(custom);
  if (typeof name !== "string" || typeof input !== "string")
    throw invalidRequest(
      path,
      'A custom call is { id, type: "custom", custom: { name, input } }, with text as input.',
    );
  return checkedCall({ id, function: { name, arguments: { [INPUT]: input } } }, path, spareId);
}

export const isTextPart = (
  part: { type?: unknown; text?: unknown } | null,
): part is { type: "text"; text: string } => part?.type === "text" && typeof part.text === "string";

/** The place of the first part that is not text. */
export function mediaPath(messages: readonly Message[]): string | undefined {
  for (const [index, { role, content }] of messages.entries()) {
    const place =
      role === "user" && Array.isArray(content) ? content.findIndex((part) => !isTextPart(part)) : -1;
    if (place >= 0) return `/messages/${index}/content/${place}`;
  }
  return undefined;
}

/** Of a checked message, without its images and sounds. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part) => (isTextPart(part) ? part.text : [])).join("\n");
}

/** The protocol says text or a list of text parts, but apps also pass a value, which may be `null` or `[]`. */
function resultText(content: unknown, path: string): string {
  const inParts = Array.isArray(content) && content.length > 0 && content.every(isTextPart);
  return inParts || content === undefined || typeof content === "string"
    ? textOf(content)
    : jsonOf(content, path);
}

/** Stands for a file in a tool's result, so that the model does not answer as if it had seen it. */
export const unseen = (mediaType: string) => `[A file of type ${mediaType}, which cannot be shown to you]`;

function jsonOf(value: unknown, path: string): string {
  try {
    return spacedJson(JSON.stringify(value).toString());
  } catch (cause) {
    throw invalidRequest(path, `This value cannot be written as JSON (${cause}). Pass plain data, or text.`);
  }
}

/** One line with a space after each `:` and `,`, as the families' own templates write JSON. */
export function spacedJson(text: string): string {
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\s+|[:,]/g, (part) =>
    part[0] === '"' ? part : part.trim() && `${part} `,
  );
}
