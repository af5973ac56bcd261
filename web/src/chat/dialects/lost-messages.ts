/** Finds the app's words, or a tool's result, that a template has left out of a prompt. */

import { WebConstrainError } from "../../errors.ts";
import { isTextPart } from "../messages.ts";

const QUOTED_LENGTH = 40;

type RoleText = { role: string; text: string };

/**
 * A short text such as "yes" can be in `prompt` by chance, so each is looked for by marks that are put around it.
 * `render` gives an empty text if the template raises, as one that parses its messages may do on those marks.
 */
export function lostMessage(
  prompt: string,
  messages: readonly object[],
  render: (marked: object[]) => string,
): RoleText | undefined {
  const texts: RoleText[] = [];
  const marked = messages.map((message) => {
    const { role, content } = message as { role: string; content: unknown };
    if (role === "assistant") return message;
    const mark = (text: string) => {
      if (!text.trim()) return text;
      const index = texts.push({ role, text }) - 1;
      return `zqopen${index}zq${text}zqshut${index}zq`;
    };
    const markPart = (part: object) => (isTextPart(part) ? { ...part, text: mark(part.text) } : part);
    return { ...message, content: Array.isArray(content) ? content.map(markPart) : mark(String(content)) };
  });
  const other = render(marked);
  if (prompt && !other) return undefined;
  const shown = new Set(other.toLowerCase().match(/zq(?:open|shut)\d+(?=zq)/g));
  return texts.find((_, index) => !shown.has(`zqopen${index}`) || !shown.has(`zqshut${index}`));
}

export function lossError(lost: RoleText): WebConstrainError {
  return new WebConstrainError(
    "template-error",
    `The model's chat template leaves all or part of the ${lost.role} message ` +
      `${JSON.stringify(lost.text.slice(0, QUOTED_LENGTH))} out of the prompt, so the model would answer without it. ` +
      "Send only the messages that the template writes, or package the model with another --chat-template.",
    "/messages",
  );
}
