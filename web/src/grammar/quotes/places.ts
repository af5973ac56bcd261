/** Finds a quote in its text. */

import { canEndAt, canStartAt, forEachMove } from "./spelling.ts";

export { isQuoteEdge } from "./edges.ts";

/** Every place where `quote` stands in `text`, in order and in UTF-16 units. Places may overlap. */
export function quotePlaces(text: string, quote: string): { start: number; end: number }[] {
  const chars = Array.from(quote, (char) => char.codePointAt(0) as number);
  const places: { start: number; end: number }[] = [];
  if (chars.length === 0) return places;
  const first = String.fromCodePoint(chars[0]);
  for (let start = text.indexOf(first); start >= 0; start = text.indexOf(first, start + 1)) {
    const end = canStartAt(text, start) ? endOf(text, start, chars) : -1;
    if (canEndAt(text, end)) places.push({ start, end });
  }
  return places;
}

/** -1 if the text does not go on with `chars`. */
function endOf(text: string, start: number, chars: readonly number[]): number {
  let place = start;
  for (let index = 0; index < chars.length && place >= 0; index++) {
    const from = place;
    place = -1;
    forEachMove(text, from, (char, next) => {
      if (char === chars[index]) place = next;
    });
  }
  return place;
}
