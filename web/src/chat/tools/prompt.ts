/** Writes tool definitions, earlier calls and their results into messages that any chat template takes. */

import type { HostTemplate } from "../host-template.ts";
import type { Message } from "../request.ts";
import { type ToolFormat, writeCalls } from "./formats.ts";
import type { Offer } from "./offer.ts";

export function withTools(
  messages: readonly Message[],
  offer: Offer | undefined,
  format: ToolFormat,
  template: HostTemplate,
): Message[] {
  const written = writeHistory(messages, format, template);
  if (!offer) return written;
  const definitions = offer.tools.map(({ name, description, parameters }) =>
    spacedJson({ type: "function", function: { name, description, parameters } }),
  );
  const example = writeCalls(format, [{ name: "<function name>", arguments: "<arguments object>" }]);
  const instructions = format.describe(definitions, example);
  const system = written[0]?.role === "system" ? text(written.shift()?.content) : template.defaultSystem;
  const role = template.defaultSystem === null ? "user" : "system";
  const lead = paragraphs(system, template.literal(role, instructions));
  if (role === "system") return [{ role, content: lead }, ...written];

  // The template has no place for a system message, so it goes in front of the first user message.
  const first = written.findIndex((message) => message.role === "user");
  return written.map((message, index) => (index === first ? withLead(message, lead) : message));
}

function writeHistory(messages: readonly Message[], format: ToolFormat, template: HostTemplate): Message[] {
  const inToolRole = format.usesToolRole && template.hasToolRole;
  const resultRole = inToolRole ? "tool" : "user";
  const names = new Map<string, string>();
  const written: Message[] = [];
  messages.forEach((message, index) => {
    if (message.role === "assistant" && message.tool_calls?.length) {
      for (const { id, function: call } of message.tool_calls) names.set(id ?? "", call.name);
      const calls = message.tool_calls.map(({ function: call }) => ({
        ...call,
        arguments: text(call.arguments) || "{}",
      }));
      const content = [text(message.content), writeCalls(format, calls)].filter(Boolean).join("\n");
      written.push({ role: "assistant", content: template.literal("assistant", content) });
    } else if (message.role === "tool") {
      const call = { id: message.tool_call_id, name: names.get(message.tool_call_id) };
      const result = template.literal(resultRole, format.result(text(message.content), call, inToolRole));
      // Templates expect turns to alternate, so the results of parallel calls share one.
      const earlier = messages[index - 1]?.role === "tool" ? `${written.pop()?.content}\n` : "";
      written.push({ role: resultRole, content: earlier + result, tool_call_id: call.id } as Message);
    } else {
      written.push(message);
    }
  });
  return written;
}

function withLead(message: Message, lead: string): Message {
  const { content } = message;
  if (!Array.isArray(content)) return { ...message, content: paragraphs(lead, content as string) };
  // web-llm allows one text part in a message.
  const own = content.find((part) => part.type === "text");
  const others = content.filter((part) => part !== own);
  return { ...message, content: [...others, { type: "text", text: paragraphs(lead, own?.text) }] } as Message;
}

function paragraphs(...texts: (string | null | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

/** The protocol says text or a list of text parts, but apps also pass a result or arguments as a value. */
function text(value: unknown): string {
  if (typeof value === "string" || value == null) return value ?? "";
  const isTextPart = (part: { type?: unknown; text?: unknown }) =>
    part?.type === "text" && typeof part.text === "string";
  const inParts = Array.isArray(value) && value.length > 0 && value.every(isTextPart);
  return inParts ? value.map((part) => part.text).join("\n") : spacedJson(value);
}

/** One line with a space after each `:` and `,`, as the families' own templates write JSON. */
function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_break, comma) => (comma ? ", " : ""));
}
