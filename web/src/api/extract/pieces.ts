/** Cuts a long text into overlapping pieces, at the strongest break that is near. */

import { isQuoteEdge } from "../../grammar/quotes/places.ts";

/** `text.slice(start, end)` is the place's text. */
export interface Source {
  start: number;
  end: number;
}

/** Of a piece's length. A value or a row that is no longer than this lies whole in some piece. */
const OVERLAP = 1 / 8;
/** Strongest first: a blank line, a line's end, a sentence's end, any space. */
const BREAKS = [/\n\s*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /\s/g];

export function pieceFrom(text: string, start: number, length: number): Source {
  const isLast = start + length >= text.length;
  return { start, end: isLast ? text.length : breakBefore(text, start + length, length * OVERLAP) };
}

export function startAfter(text: string, { start, end }: Source): number {
  const overlap = Math.ceil((end - start) * OVERLAP);
  return breakBefore(text, end - overlap, overlap);
}

function breakBefore(text: string, limit: number, reach: number): number {
  const from = Math.ceil(limit - reach);
  const near = text.slice(from, limit);
  for (const pattern of BREAKS) {
    const last = [...near.matchAll(pattern)].at(-1);
    if (last) return from + last.index + last[0].length;
  }
  for (let length = near.length - 1; length > 0; length--)
    if (isQuoteEdge(near, length)) return from + length;
  return limit;
}
