/** Joins the answer about one field to the answer about the whole form. */

import type { Outline } from "../../chat/outline.ts";
import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import type { Written } from "./evidence.ts";

/** From this likelihood on, the second answer is the better one even where the first was likelier. */
const TRUSTED = 0.5;
/** An item this likely costs the later ones nothing, so a long list does not fade. */
const FREE_STEP = 0.9;

export function withField(
  form: Written,
  key: string,
  answer: Written,
  outline: Outline,
  hasExamples: boolean,
): Written {
  const pointer = pointerTo("", key);
  const [first, second] = [form, answer].map(({ value }) => Object(value)[key]);
  if (second === undefined) return form;
  const joined = (value: unknown, confidence: Written["confidence"]): Written => {
    const fields = { ...Object(form.value), [key]: value };
    const keys = [...outline.keys, ...Object.keys(fields)].filter((each) => Object.hasOwn(fields, each));
    return {
      value: Object.fromEntries(keys.map((each) => [each, fields[each]])),
      finished: new Set([...form.finished, ...answer.finished]),
      confidence: { ...form.confidence, ...confidence },
    };
  };
  if (Array.isArray(second)) return joined(second, chained(pointer, second, answer));
  if (first === undefined || typeof second === "object") return joined(second, answer.confidence);

  const [p, q] = [form, answer].map(({ confidence }) => confidence[pointer]?.probability ?? 0);
  const { masked } = answer.confidence[pointer];
  // The question was which choice, so a wish for null does not count against the answer.
  if (outline.child(key).stated("enum").length > 0)
    return joined(second, { [pointer]: { probability: Math.min(1, q / (1 - masked)) || 0, masked } });
  // The second answer alone counts half, as the model had to name something.
  if (first === null) return joined(second, { [pointer]: { probability: Math.min(1 - p, q / 2), masked } });
  // Two answers that agree bear each other out. A model that has seen examples needs no such support.
  const [agreed, alone] = hasExamples ? [p + q - p * q, p] : [Math.sqrt(p * q), 0];
  const probability = Math.max(overlaps(first, second) ? agreed : alone, q / 2);
  const [value, from] = q >= TRUSTED || q > p ? [second, answer] : [first, form];
  return joined(value, { [pointer]: { probability, masked: from.confidence[pointer].masked } });
}

/** Once a model has begun a list it is sure of each next item, so an item is only as likely as the way to it. */
function chained(pointer: string, items: unknown[], { confidence }: Written): Written["confidence"] {
  let way = 1;
  return Object.fromEntries(
    items.flatMap((_, index) => {
      const at = `${pointer}/${index}`;
      if (!confidence[at]) return [];
      const probability = way * confidence[at].probability;
      way = Math.min(way, probability / FREE_STEP);
      return [[at, { ...confidence[at], probability }]];
    }),
  );
}

function overlaps(a: unknown, b: unknown): boolean {
  if (typeof a !== "string" || typeof b !== "string") return a === b;
  const [x, y] = [a, b].map((text) => text.replaceAll("\n", " "));
  return x.includes(y) || y.includes(x);
}
