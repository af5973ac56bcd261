/** How a quote spells its text. Places are UTF-16 offsets into the text as it was given. */

import { isQuoteEdge } from "./edges.ts";

const SPACE = 0x20;
const LINE_FEED = 0x0a;

/** Soft hyphens, zero-width spaces and marks of direction. Joiners are not among them: they change what is shown. */
const UNSEEN = String.raw`\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff`;
const UNSEEN_RUN = new RegExp(`(?<![${UNSEEN}])[${UNSEEN}]+`, "y");
const BLANK_RUN = new RegExp(String.raw`[\p{White_Space}][\p{White_Space}${UNSEEN}]*`, "uy");
const LINE_BREAK = /[\n-\r\u0085\u2028\u2029]/;
const NO_INK = new RegExp(String.raw`[\p{White_Space}\p{Cc}${UNSEEN}]`, "u");

/** By UTF-16 unit: 0 until it is known, then 1 for ink and 2 for none. */
const inkOfUnit = new Uint8Array(0x10000);

/** Whether the unit is, or is part of, a character that shows. Such a character has one spelling: itself. */
export function isInk(unit: number): boolean {
  inkOfUnit[unit] ||= NO_INK.test(String.fromCharCode(unit)) ? 2 : 1;
  return inkOfUnit[unit] === 1;
}

export const canStartAt = (text: string, place: number): boolean =>
  place < text.length && isInk(text.charCodeAt(place)) && isQuoteEdge(text, place);

export const canEndAt = (text: string, place: number): boolean =>
  place > 0 && isInk(text.charCodeAt(place - 1)) && isQuoteEdge(text, place);

/**
 * Tells `visit` of each character that a quote may write at `place`, and of the place after it. No character comes
 * twice. A run of white space is one space, or one line feed if it breaks the line. A run of unseen characters is
 * written whole or left out.
 */
export function forEachMove(text: string, place: number, visit: (char: number, next: number) => void): void {
  const char = text.codePointAt(place);
  if (char === undefined) return;
  if (char > 0xffff || isInk(char)) {
    if (char < 0xd800 || char > 0xdfff) visit(char, place + (char > 0xffff ? 2 : 1));
  } else if (char === SPACE && isInk(text.charCodeAt(place + 1) || 0)) visit(SPACE, place + 1);
  else {
    BLANK_RUN.lastIndex = UNSEEN_RUN.lastIndex = place;
    const blank = BLANK_RUN.exec(text)?.[0];
    const unseen = UNSEEN_RUN.exec(text)?.[0];
    visit(blank ? SPACE : char, place + (blank?.length ?? 1));
    if (blank && LINE_BREAK.test(blank)) visit(LINE_FEED, place + blank.length);
    if (unseen) forEachMove(text, place + unseen.length, visit);
  }
}
