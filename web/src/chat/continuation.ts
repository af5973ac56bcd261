/** `continue_final_message`: the template writes the assistant's last message, and the prompt ends where its text does. */

import { WebConstrainError } from "../errors.ts";
import type { AnswerConstraint } from "./constraint.ts";
import { invalidRequest } from "./errors.ts";
import { callsOf, textOf } from "./messages.ts";
import type { Message } from "./request.ts";
import type { Thinking, ThinkingWishes } from "./thinking.ts";
import { closerOf, type ThoughtMarkers } from "./thought.ts";
import type { Prompt, Thought } from "./turn.ts";

const PATH = "/continue_final_message";
/** Follows the message's text, so that its end is found however the template changes it. */
const END = "zqcontinuezq";

export class Continuation {
  readonly text: string;

  /** Throws unless the last of the checked `messages` can be continued. */
  constructor(messages: readonly Message[], answer?: AnswerConstraint) {
    const last = messages[messages.length - 1];
    if (last.role !== "assistant" || callsOf(last).length > 0)
      throw invalidRequest(PATH, "The message to continue comes last, is the assistant's, and has no calls.");
    this.text = textOf(last.content);
    if (answer && "schema" in answer && this.text.split(/[[{]/).length > this.text.split(/[\]}]/).length) {
      const message =
        "The schema applies to the new text alone, so the model would begin its JSON again. " +
        "Remove the JSON from the last message, and fix its values with const in the schema.";
      throw invalidRequest(PATH, message);
    }
  }

  marked(messages: readonly Message[]): Message[] {
    return messages.with(-1, { ...messages[messages.length - 1], content: this.text + END });
  }

  /** Takes the prompt for the `marked` messages. */
  cut(prompt: Prompt): Prompt {
    if ("messages" in prompt) {
      const replyStart = textOf(prompt.messages.at(-1)?.content).slice(0, -END.length);
      return { messages: prompt.messages.slice(0, -1), replyStart };
    }
    const index = prompt.pieces.findLastIndex(({ text }) => text.includes(END));
    if (index < 0) {
      const message = "The model's chat template leaves the last message out, so it cannot be continued.";
      throw new WebConstrainError("template-error", message, PATH);
    }
    const { text, literal } = prompt.pieces[index];
    const last = { text: text.slice(0, text.lastIndexOf(END)), literal };
    return { pieces: [...prompt.pieces.slice(0, index), last].filter((piece) => piece.text) };
  }

  /** The reply has a thought only if the message has left one open. */
  after(
    own: ThoughtMarkers | undefined,
    reasoning: ThinkingWishes["reasoning"],
  ): ReturnType<Thinking["after"]> {
    const { begin, end, maxTokens = Infinity } = { ...own, ...(reasoning || {}) } as Partial<Thought>;
    if (!begin?.trim() || !end) return {};
    const isOpen = this.text.lastIndexOf(begin.trim()) > this.text.lastIndexOf(closerOf(end));
    return isOpen ? { thought: { begin: "", end, maxTokens, isOptional: false } } : {};
  }
}
