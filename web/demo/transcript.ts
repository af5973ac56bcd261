/** Shows generated text token by token, each marked with how it came to be chosen. */

import { type Child, h } from "./dom.ts";

export interface ShownToken {
  id: number;
  text: string;
  kind: "sampled" | "forced" | "drafted" | "budget" | "control";
}

const EXPLANATIONS = {
  sampled: "",
  forced: ", forced by the grammar",
  drafted: ", guessed beforehand and confirmed by the model",
  budget: ", from a mask that the budget narrowed",
  control: ", a control token",
};

export function tokenSpan({ id, text, kind }: ShownToken): HTMLElement {
  return h(
    "span",
    { class: `token ${kind}`, title: `#${id}${EXPLANATIONS[kind]}` },
    ...withMarkedBreaks(text),
  );
}

/** A run of blank lines would otherwise look like no output. The marks are styling, so they are not copied. */
export function withMarkedBreaks(text: string): Child[] {
  return text.split(/(\n)/).map((part) => (part === "\n" ? h("span", { class: "break" }, part) : part));
}

/** Follows the end of the text, unless the reader has scrolled away from it. */
export function keepingUp(transcript: HTMLElement, change: () => void): void {
  const wasAtEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 8;
  change();
  if (wasAtEnd) transcript.scrollTop = transcript.scrollHeight;
}
