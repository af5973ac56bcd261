/** The app's side of `choose`. */

import { invalidRequest } from "../chat/errors.ts";
import type { LabelSet } from "../chat/labels.ts";
import type { ChoiceOptions } from "../chat/request.ts";
import { isRecord, pointerTo } from "../grammar/front-ends/json-text.ts";
import { senderTo } from "./envelope.ts";
import { type AnswerRequest, requireOneAnswer } from "./helpers.ts";
import { submit } from "./job-client.ts";
import { plainRequest } from "./plain-request.ts";
import type { ChatEngine, Chosen } from "./types.ts";

const MAX_LABELS = 1000;
const MAX_LABEL_LENGTH = 1000;

/**
 * The likeliest label, and the probability of each. `labels` is a list, or an object that describes each label.
 * Nothing is sampled, and the model does not think first.
 */
export async function choose<const Label extends string>(
  engine: ChatEngine,
  labels: readonly Label[] | Readonly<Record<Label, string>>,
  request: AnswerRequest & Pick<ChoiceOptions, "top">,
): Promise<Chosen<Label>> {
  const set = checkedLabels(labels);
  requireOneAnswer(request);
  const { top = request.extra_body?.webconstrain?.top, ...rest } = request;
  const plain = plainRequest(rest);
  if (plain.constraint)
    throw invalidRequest(
      "/response_format",
      "The labels are this request's constraint. Remove the other one.",
    );
  plain.extra_body = { ...plain.extra_body, webconstrain: { ...plain.extra_body?.webconstrain, top } };
  const task = { kind: "choose", set, request: plain } as const;
  const shares = await submit(senderTo(engine, request.model), task, request);
  const probabilities = Object.fromEntries(set.labels.map((label, index) => [label, shares[index]]));
  return { label: set.labels[shares.indexOf(Math.max(...shares))], probabilities } as Chosen<Label>;
}

function checkedLabels(given: unknown): LabelSet {
  const labels: unknown = isRecord(given) ? Object.keys(given) : given;
  if (!Array.isArray(labels) || labels.length === 0 || labels.length > MAX_LABELS) {
    throw invalidRequest(
      "/labels",
      `labels must be a list of 1 to ${MAX_LABELS} texts, such as ["yes", "no"], or an object with a description for each.`,
    );
  }
  const seen = new Set<string>();
  for (const [index, label] of labels.entries()) {
    if (!isShortText(label) || label.trim() === "") {
      const message = `Label ${index} is empty, too long or no text. Give each a text of 1 to ${MAX_LABEL_LENGTH} characters.`;
      throw invalidRequest(`/labels/${index}`, message);
    }
    if (seen.has(label))
      throw invalidRequest(
        `/labels/${index}`,
        `The label ${JSON.stringify(label)} is repeated. List it once.`,
      );
    seen.add(label);
  }
  if (!isRecord(given)) return { labels: [...seen] };
  const descriptions = [...seen].map((label) => {
    const description = given[label];
    if (isShortText(description)) return description.trim();
    const message = `The description of ${JSON.stringify(label)} must be a text of up to ${MAX_LABEL_LENGTH} characters.`;
    throw invalidRequest(pointerTo("/labels", label), message);
  });
  return { labels: [...seen], descriptions };
}

function isShortText(text: unknown): text is string {
  return typeof text === "string" && text.length <= MAX_LABEL_LENGTH;
}
