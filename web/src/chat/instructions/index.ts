/** Tells the model what to write, since a mask cannot say what a field means. */

import type { Grammar } from "../../types.ts";
import type { PlainConstraint } from "../constraint.ts";
import { isTextPart, textOf } from "../messages.ts";
import type { Settings } from "../options.ts";
import type { Message } from "../request.ts";
import { exampleTurns } from "./examples.ts";
import { describe } from "./wording.ts";

const PLACEHOLDER = "{constraint}";

export interface Instructed {
  messages: readonly Message[];
  /** The messages gained default instructions, which can be dropped to make room. */
  hasInstructions: boolean;
}

export interface AnswerForm {
  constraint: PlainConstraint;
  /** Of the answer alone, without a thought or calls. */
  grammar(): Grammar;
  /** The prompt of a request with tools is the template's own, unless the app words its instructions. */
  besideTools: boolean;
}

/** All but a list of labels comes before the conversation, so that requests with one constraint share a cached start. */
export function withInstructions(
  messages: readonly Message[],
  answer: AnswerForm | undefined,
  settings: Settings,
): Instructed {
  if (!answer) return { messages, hasInstructions: false };
  // A faulty constraint is refused in the compiler's words, before anything here reads it.
  const grammar = answer.grammar();
  const { instructions } = settings;
  let text = "";
  if (typeof instructions === "string") {
    text = instructions.split(PLACEHOLDER).join(describe(answer.constraint).source);
  } else if (instructions && !answer.besideTools) {
    const { wording, isStatedIn } = describe(answer.constraint);
    if (!isStatedIn(textOfApp(messages))) text = wording;
  }

  const hasInstructions = instructions === true && text !== "";
  const last = messages.at(-1);
  // Told of labels before the text that they are for, a small model favours the last one listed.
  if (
    hasInstructions &&
    "labels" in answer.constraint &&
    last?.role === "user" &&
    typeof last.content === "string"
  ) {
    messages = [...messages.slice(0, -1), { ...last, content: appended(last, text) }];
    text = "";
  }

  const [first] = messages;
  const system = first?.role === "system" || first?.role === "developer" ? first : undefined;
  const opening = text ? { role: "system" as const, ...system, content: appended(system, text) } : system;
  const examples = exampleTurns(answer.constraint, grammar, settings);
  return {
    messages: [...(opening ? [opening] : []), ...examples, ...messages.slice(system ? 1 : 0)],
    hasInstructions,
  };
}

function appended(message: Message | undefined, text: string): string {
  return [textOf(message?.content), text].filter(Boolean).join("\n\n");
}

/** Without what models and tools wrote, or a user's images. */
function textOfApp(messages: readonly Message[]): string {
  return messages
    .filter(({ role }) => role !== "assistant" && role !== "tool")
    .flatMap(({ content }) =>
      Array.isArray(content) ? content.filter(isTextPart).map(({ text }) => text) : content,
    )
    .join("\n");
}
