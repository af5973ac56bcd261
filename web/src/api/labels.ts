/** How `choose` travels as a chat request and its reply, so that it also reaches an engine in a worker. */

import { fromResponseFormat } from "../chat/constraint.ts";
import { invalidRequest } from "../chat/errors.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Choice } from "./types.ts";

const MAX_LABELS = 1000;
const MAX_LABEL_LENGTH = 1000;

export interface ScoredChoice extends Choice {
  /** In the order of the labels. */
  probabilities: number[];
}

export function labelsFormat(labels: readonly string[]): ChatRequest["response_format"] {
  if (!Array.isArray(labels) || labels.length === 0 || labels.length > MAX_LABELS) {
    throw invalidRequest(
      "/labels",
      `labels must be a list of 1 to ${MAX_LABELS} texts, such as ["yes", "no"].`,
    );
  }
  for (const [index, label] of labels.entries()) {
    if (typeof label !== "string" || label.trim() === "" || label.length > MAX_LABEL_LENGTH) {
      const message = `Label ${index} is empty, too long or no text. Give each a text of 1 to ${MAX_LABEL_LENGTH} characters.`;
      throw invalidRequest(`/labels/${index}`, message);
    }
    if (labels.indexOf(label) < index) {
      throw invalidRequest(
        `/labels/${index}`,
        `The label ${JSON.stringify(label)} is repeated. List it once.`,
      );
    }
  }
  const format = { type: "grammar", webconstrain: { labels: [...labels] } } as const;
  return format;
}

export function labelsOf(request: ChatRequest): string[] | undefined {
  const constraint = fromResponseFormat(request.response_format);
  return constraint && "labels" in constraint ? constraint.labels : undefined;
}

export function scoredChoice(labels: string[], probabilities: number[]): ScoredChoice {
  const content = labels[probabilities.indexOf(Math.max(...probabilities))];
  const message = { role: "assistant", content } as const;
  return { index: 0, finish_reason: "stop", message, logprobs: null, probabilities };
}
