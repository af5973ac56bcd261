/** How the labels of `choose` are put to a model. docs/labels.md has the measurements. */

export interface LabelSet {
  labels: readonly string[];
  /** One for each label, which may be empty. */
  descriptions?: readonly string[];
}

/** A small model loses its way in a longer list, and each label would cost more for every other one. */
const [MAX_LISTED_TOPICS, MAX_LISTED_OTHERS] = [5, 20];
const MAX_SPOKEN_LENGTH = 100;
const WORD = /\p{L}{3}|[\p{sc=Han}\p{sc=Hang}]{2}/u;
/** They answer a question, and say nothing of a message's topic. */
const VERDICT = /^(yes|no|true|false|maybe|oui|non|nein|não|нет|はい|いいえ|不是|아니요)$/i;
/** Nor do these. "I do not love it" is most like a text of the opposite label. */
const SENTIMENT = /^(very[ _-])?(positive|negative|neutral|mixed|good|bad)$/i;

export function isListed(set: LabelSet): boolean {
  return set.labels.length <= (areTopics(set) ? MAX_LISTED_TOPICS : MAX_LISTED_OTHERS);
}

/** To a blank message, no is a true answer and no bias, so such labels are right more often with their priors left in. */
export function answersYesOrNo({ labels }: LabelSet): boolean {
  return labels.length <= 3 && labels.some((label) => VERDICT.test(label));
}

/** A model knows what these mean, and one "not" can turn a text from one into another. */
export function areOpposites(set: LabelSet): boolean {
  return answersYesOrNo(set) || 2 * set.labels.filter(isOpposite).length > set.labels.length;
}

function isOpposite(label: string): boolean {
  return VERDICT.test(label) || SENTIMENT.test(label);
}

function areTopics({ labels, descriptions }: LabelSet): boolean {
  const topics = labels.filter((label, at) => !isOpposite(label) && (descriptions?.[at] || WORD.test(label)));
  return 2 * topics.length > labels.length;
}

/** Whatever it is told, a model writes these two with a capital. */
function areYesAndNo({ labels, descriptions }: LabelSet): boolean {
  return !descriptions?.some(Boolean) && labels.length === 2 && /^(yes,no|no,yes)$/i.test(labels.join());
}

/** Sorted, so that the order in which an app lists them does not sway the choice. */
export function listOf({ labels, descriptions }: LabelSet): string {
  if (!descriptions?.some(Boolean)) return labels.toSorted().join(", ");
  const lines = labels.map((label, at) => `\n- ${label}${descriptions[at] && `: ${descriptions[at]}`}`);
  return lines.sort().join("");
}

export function labelWording(set: LabelSet): string {
  if (areYesAndNo(set)) return "Answer yes or no.";
  return isListed(set)
    ? `Answer with exactly one of these labels: ${listOf(set)}`
    : "Answer with only a short label.";
}

/** The reply that stands for each label. A model that has not seen the labels would write words, not identifiers. */
export function repliesOf(set: LabelSet, instructions: boolean | string): readonly string[] {
  if (instructions !== true) return set.labels;
  if (areYesAndNo(set)) return set.labels.map((label) => (/yes/i.test(label) ? "Yes" : "No"));
  if (isListed(set)) return set.labels;
  return set.labels.map((label, at) => {
    const isCode = !WORD.test(label) || /\d/.test(label);
    const description = Array.from(set.descriptions?.[at] ?? "").slice(0, MAX_SPOKEN_LENGTH);
    return `Label: ${(isCode && description.join("")) || inWords(label)}`;
  });
}

/** For each label, a text that is like its messages. There are none for labels such as yes and no, or numbers. */
export function topicsOf(set: LabelSet): string[] {
  if (!areTopics(set)) return [];
  return set.labels.map((label, at) => [inWords(label), set.descriptions?.[at]].filter(Boolean).join(": "));
}

/** `lost_card`, `lostCard` and `LOST_CARD` are all "lost card". */
function inWords(label: string): string {
  if (!/^[\p{L}\p{N}_-]+$/u.test(label) || !WORD.test(label)) return label;
  const words = label.replace(/(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})|_+|(?<=\p{Ll})-(?=\p{Ll})/gu, " ").trim();
  const isShouted = label === label.toUpperCase() && label.length > 4;
  return words !== label || isShouted ? words.toLowerCase() : label;
}
