/** Checks the labels that `choose` is given. */

import { invalidRequest } from "../chat/errors.ts";

const MAX_LABELS = 1000;
const MAX_LABEL_LENGTH = 1000;

export function checkedLabels(labels: readonly string[]): string[] {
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
  return [...labels];
}
