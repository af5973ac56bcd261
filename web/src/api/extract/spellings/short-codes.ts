/** Finds a value so short that it may be taken for an ordinary word, such as `US`, `M` or `no`. */

import { folded, isWhole, type Place, placeOf, textAfter, textBefore } from "./text.ts";

const ENGLISH = "a i am an as at be by do go he hi id if in is it me my no of oh on or pm so to up us we";
const FOREIGN = "al da de du el en es et il la le ma ne se si un";
const CURRENCIES = "all bob cop cup gel mad mop pen rub top try";
const ORDINARY = new Set(`${ENGLISH} ${FOREIGN}`.split(" "));
const ORDINARY_CURRENCIES = new Set(CURRENCIES.toUpperCase().split(" "));

export function isShortCode(value: string): boolean {
  return /^[a-z]{1,2}$/i.test(value) || ORDINARY_CURRENCIES.has(value);
}

export function shortCodePlaces(text: string, code: string): Place[] {
  const plain = folded(text);
  const lower = code.toLowerCase();
  const isOrdinary = ORDINARY.has(lower) || code.length === 3;
  const dotted = code.length > 1 ? `|${[...lower].join("\\.")}\\.?` : "";
  return [...plain.matchAll(new RegExp(lower + dotted, "g"))].map(placeOf).filter((place) => {
    const written = text.slice(place.start, place.end);
    const [before, after] = [textBefore(text, place.start), textAfter(text, place.end)];
    // A unit may touch its number, as in `5kg`.
    const isUnit =
      written === code && /\d$/.test(before) && isWhole(plain, { start: place.end, end: place.end });
    if (isUnit) return code === lower;
    // As in `I'm`, `p.m.`, `e-mail` and `C++`.
    const isJoined =
      /\p{L}['’.&]$/u.test(before) ||
      /^(?:['’.&]\p{L}|[+#])/u.test(after) ||
      (code.length === 1 && /^-\p{Ll}/u.test(after));
    if (isJoined || !isWhole(plain, place)) return false;
    if (written.includes(".")) return true;

    const startsClause = /(?:^|[\n.,;:!?=("“])\s*$/.test(before);
    const endsClause = /^[ \t]*(?:$|[\r\n,;!?)"”]|\.(?!\s*\d))/.test(after);
    if (
      endsClause &&
      (startsClause || /^(?:no|on)$/.test(lower) || /(?:\d|\b(?:size|grade|type|class))\s$/i.test(before))
    )
      return true;
    if (written !== written.toUpperCase()) return !isOrdinary && (code.length > 1 || written === code);
    if (!isOrdinary) return true;
    if (code.length === 1)
      return !/^\s+\p{L}/u.test(after) || (lower === "a" && !startsClause && !/^\s+\p{Lu}{2}/u.test(after));
    // Capitals mark a code, unless the words next to it have them too.
    return (
      !/\p{Lu}{2} $/u.test(before) &&
      !/^ \p{Lu}{2}/u.test(after) &&
      !(lower === "no" && /^[.:\s]*\d/.test(after))
    );
  });
}
