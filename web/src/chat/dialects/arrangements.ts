/** Other orders of a conversation's turns, for a template that raises on the app's own, or loses a part of it. */

import { callsOf, textOf } from "../messages.ts";
import type { Message } from "../request.ts";
import { paragraphs, withSystemText } from "./wordings.ts";

export type SystemRole = "refused" | "optional" | "required";

const isSystem = ({ role }: Message) => role === "system" || role === "developer";

/** The least changed first, and none twice. Each keeps all of the app's words, in their order. */
export function* arrangementsOf(
  given: readonly Message[],
  system: SystemRole,
): Generator<readonly Message[]> {
  const fitted = (messages: readonly Message[]): readonly Message[] => {
    if (system === "refused") return inUsersTurn(messages);
    return system === "required" && !isSystem(messages[0])
      ? [{ role: "system", content: "" }, ...messages]
      : messages;
  };
  yield fitted(given);
  let messages = given;
  // The last is for templates that write the system message only in front of a last message that is the user's.
  for (const change of [withOneSystem, takingTurns, withResultsAnswered, inUsersTurn]) {
    const changed = change(messages);
    if (changed.length === messages.length && changed.every((message, index) => message === messages[index]))
      continue;
    messages = changed;
    yield fitted(messages);
  }
}

/** The system messages at the start become one, and a later one is said by the user. */
function withOneSystem(messages: readonly Message[]): Message[] {
  const count = [...messages.map(isSystem), false].indexOf(false);
  const lead = count > 0 ? [messages.slice(0, count).reduce(joined)] : [];
  const asUsers = (message: Message) =>
    isSystem(message) ? ({ ...message, role: "user" } as Message) : message;
  return [...lead, ...messages.slice(count).map(asUsers)];
}

/** A speaker's messages in a row become one, and a greeting follows an empty message of the user's. */
function takingTurns(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === "assistant" && (!last || isSystem(last))) turns.push({ role: "user", content: "" });
    const goesOn = last?.role === message.role && last.role !== "tool" && callsOf(last).length === 0;
    turns.push(goesOn ? joined(turns.pop() as Message, message) : message);
  }
  return turns;
}

/** Templates that count turns expect the model to speak between a result and the user's next words. */
function withResultsAnswered(messages: readonly Message[]): Message[] {
  return messages.flatMap((message, index): Message[] =>
    message.role === "user" && messages[index - 1]?.role === "tool"
      ? [{ role: "assistant", content: "" }, message]
      : [message],
  );
}

function inUsersTurn(messages: readonly Message[]): readonly Message[] {
  return isSystem(messages[0])
    ? withSystemText(messages, "", { defaultSystem: null, hasToolRole: false })
    : messages;
}

function joined(first: Message, second: Message): Message {
  return { ...first, ...second, content: paragraphs(textOf(first.content), textOf(second.content)) };
}
