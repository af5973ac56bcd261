/** Refuses a whole number that a bound such as that of `z.int()` would cut down to the digits that JavaScript can hold. */

import { WebConstrainError } from "../errors.ts";
import { bytesOf } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import type { Decoder } from "./decoder.ts";
import type { Logits } from "./host.ts";
import { jsonSpans } from "./json-spans.ts";
import { likeliest, logTotal } from "./probabilities.ts";
import type { MaskedPlace } from "./token-choice.ts";

/** A model that only wanders through digits is less sure of the next ones. */
const LOG_SURE = Math.log(0.5);

/** A token has at most three digits, and no number of 15 is unsafe. The model must be asked whether such a one ends. */
export const endsInLongInteger = (text: string) => /^\d{13}$/.test(text.slice(-13));

export async function refuseLongInteger(
  bundle: Bundle,
  logits: Logits,
  { json, matcher }: MaskedPlace,
  decoder: Decoder,
): Promise<void> {
  if (!json || !/^-?\d{13,}$/.test(json.number)) return;
  const scores = await logits.read();
  const id = likeliest(scores);
  const digits = /^\d+/.exec(bytesOf(bundle, id))?.[0];
  if (!digits || Number.isSafeInteger(Number(json.number + digits)) || matcher.canRead(digits)) return;
  if (scores[id] - logTotal(scores) < LOG_SURE) return;
  const { content, calls } = decoder.read(true);
  const call = calls.at(-1);
  const spans = call ? jsonSpans(call.arguments, `/${calls.length - 1}/arguments`) : jsonSpans(content);
  const pointer = spans.at(-1)?.pointer ?? "";
  const message =
    `The model began ${json.number}${digits} at "${pointer}", which is too long for its schema and for a ` +
    "JavaScript number. Ask for a string of digits there. The text so far is in this error's cause.";
  throw new WebConstrainError("inexact-number", message, pointer, { cause: { text: decoder.text } });
}
