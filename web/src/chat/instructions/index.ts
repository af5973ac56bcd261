/** Tells the model what to write, since a mask cannot say what a field means. */

import type { Shown } from "../examples/pool.ts";
import { textOf } from "../messages.ts";
import type { Settings } from "../options.ts";
import type { Message } from "../request.ts";
import { exampleTurns } from "./examples.ts";
import { type AnswerForm, defaultWording, isStatedIn, sourceOf } from "./wording.ts";

const PLACEHOLDER = "{constraint}";

/** All but a list of labels comes before the conversation, so that requests with one constraint share a cached start. */
export function withInstructions(
  messages: readonly Message[],
  form: AnswerForm,
  settings: Settings,
  examples: readonly Shown[],
): readonly Message[] {
  const { constraint } = form;
  const { instructions } = settings.prompt;
  let text = "";
  if (typeof instructions === "string") text = instructions.split(PLACEHOLDER).join(sourceOf(constraint));
  else if (instructions && !isStatedIn(constraint, textOfApp(messages))) text = defaultWording(form);

  const last = messages.at(-1);
  // Told of labels before the text that they are for, a small model favours the last one listed.
  if (
    instructions === true &&
    "labels" in constraint &&
    last?.role === "user" &&
    typeof last.content === "string"
  ) {
    messages = [...messages.slice(0, -1), { ...last, content: appended(last, text) }];
    text = "";
  }

  const [first] = messages;
  const system = first?.role === "system" || first?.role === "developer" ? first : undefined;
  const opening = text ? { role: "system" as const, ...system, content: appended(system, text) } : system;
  return [...(opening ? [opening] : []), ...exampleTurns(examples), ...messages.slice(system ? 1 : 0)];
}

function appended(message: Message | undefined, text: string): string {
  return [textOf(message?.content), text].filter(Boolean).join("\n\n");
}

/** Without what models and tools wrote. */
function textOfApp(messages: readonly Message[]): string {
  return messages
    .filter(({ role }) => role !== "assistant" && role !== "tool")
    .map(({ content }) => textOf(content))
    .join("\n");
}
