/** Puts an OpenAI-shaped conversation into the shape that one template wants. */

import { invalidRequest } from "../errors.ts";
import { JsonText } from "../jinja/json.ts";
import { type CheckedCall, callId, callsOf, textOf } from "../messages.ts";
import type { Tool } from "../offer.ts";
import type { Message } from "../request.ts";

/** What probing has shown of a template. Guessing these wrong would lose text without an error. */
export interface Wants {
  argumentsAsText: boolean;
  /** The contents with which a message shows its calls, if it has no text. `undefined` leaves the field out. */
  emptyContents: (string | null | undefined)[];
  /** Whether text parts are joined, kept as they were sent, or made of plain text too. */
  textParts: "joined" | "kept" | "required";
}

/**
 * Further changes, tried in turn while the template raises. With the first, ids have nine characters, results carry
 * their tool's name, `tools` is a list even if empty, and no tool lacks a description or properties. With the second, a message holds one call.
 */
export const REPAIRS = ["none", "fields", "single calls"] as const;
export type Repair = (typeof REPAIRS)[number];

export function wireMessages(messages: readonly Message[], wants: Wants, repair: Repair): object[] {
  const ids = new Map<string, string>();
  const names = new Map<string, string>();
  const idOf = (id: string) => {
    if (repair === "none" || /^[a-zA-Z\d]{9}$/.test(id)) return id;
    if (!ids.has(id)) ids.set(id, callId(90_000 + ids.size));
    return ids.get(id);
  };
  return (repair === "single calls" ? withSingleCalls(messages) : messages).map((message, index) => {
    const path = `/messages/${index}`;
    const fields = Object.fromEntries(Object.entries(message).filter(([, value]) => value != null));
    const { content } = message;
    fields.content = wants.textParts !== "joined" && Array.isArray(content) ? content : textOf(content);
    if (message.role === "developer") fields.role = "system";
    if (message.role === "tool") {
      fields.tool_call_id = idOf(message.tool_call_id);
      if (repair !== "none") fields.name ??= names.get(message.tool_call_id);
    }
    const calls = callsOf(message);
    if (calls.length > 0) {
      fields.tool_calls = calls.map((call, place) => {
        names.set(call.id, call.function.name);
        const given = wants.argumentsAsText
          ? call.function.arguments
          : argumentsOf(call, `${path}/tool_calls/${place}`);
        return { ...call, id: idOf(call.id), function: { ...call.function, arguments: given } };
      });
      const asSent = content === "" ? "" : undefined;
      // A template that shows calls only beside a null content loses the text, which matters less than the calls.
      const dropsText = !wants.emptyContents.includes("");
      if (!fields.content || dropsText)
        fields.content = wants.emptyContents.includes(asSent) ? asSent : wants.emptyContents[0];
    }
    if (wants.textParts === "required" && typeof fields.content === "string") {
      fields.content = [{ type: "text", text: fields.content }];
    }
    // Templates read a thought under several names.
    const reasoning = fields.reasoning_content ?? fields.thinking ?? fields.reasoning;
    return reasoning === undefined
      ? fields
      : { thinking: reasoning, reasoning, tool_plan: reasoning, ...fields, reasoning_content: reasoning };
  });
}

function argumentsOf({ function: { name, arguments: text } }: CheckedCall, path: string): JsonText {
  let problem = "is not an object";
  try {
    if (JSON.parse(text) && text.trimStart().startsWith("{")) return new JsonText(text);
  } catch (error) {
    problem = `is not JSON (${(error as Error).message})`;
  }
  throw invalidRequest(
    `${path}/function/arguments`,
    `The text of the arguments to "${name}" ${problem}. Pass it as the model gave it.`,
  );
}

/** Each call gets a message of its own, followed by its result. */
function withSingleCalls(messages: readonly Message[]): Message[] {
  const moved = new Set<Message>();
  return messages.flatMap((message, index) => {
    const calls = callsOf(message);
    if (calls.length < 2) return moved.has(message) ? [] : [message];
    return calls.flatMap((call, place): Message[] => {
      const single: Message = {
        ...(place === 0 && message),
        role: "assistant",
        tool_calls: [call],
      } as Message;
      const result = messages
        .slice(index)
        .find((other) => other.role === "tool" && other.tool_call_id === call.id && !moved.has(other));
      if (result) moved.add(result);
      return result ? [single, result] : [single];
    });
  });
}

export function wireTools(tools: readonly Tool[], repair: Repair): object[] | null {
  if (tools.length === 0 && repair === "none") return null;
  return tools.map(({ given, parameters, description = "" }) => {
    if (repair === "none") {
      return {
        ...given,
        function: {
          ...given.function,
          parameters: given.function.parameters && new JsonText(given.function.parameters),
        },
      };
    }
    const hasProperties = "properties" in JSON.parse(parameters);
    const whole = hasProperties ? parameters : parameters.replace("{", '{"properties":{},');
    return { ...given, function: { ...given.function, description, parameters: new JsonText(whole) } };
  });
}
