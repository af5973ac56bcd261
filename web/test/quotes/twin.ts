import { isQuoteEdge } from "../../src/grammar/quotes/places.ts";

const BLANK = /^\s/;
const UNSEEN = /^[\u00ad\u200b]/;
const NO_INK = /[\s\u00ad\u200b\p{Cc}]/u;

function spellingsOf(part: string): string[] {
  const pieces = part.match(/\s[\s\u00ad\u200b]*|[\u00ad\u200b]+|[^\s\u00ad\u200b]+/g) ?? [];
  const ways = (piece) => {
    if (BLANK.test(piece)) return /[\r\n]/.test(piece) ? [" ", "\n"] : [" "];
    return UNSEEN.test(piece) ? [piece, ""] : [piece];
  };
  return pieces.reduce((texts, piece) => texts.flatMap((text) => ways(piece).map((way) => text + way)), [""]);
}

/** The slow twin of the quote automaton and of `quotePlaces`: every quote of a short text, with its places. */
export function allQuotes(text: string): Map<string, { start: number; end: number }[]> {
  const quotes = new Map();
  for (let start = 0; start < text.length; start++) {
    for (let end = start + 1; end <= text.length; end++) {
      const part = text.slice(start, end);
      if (!isQuoteEdge(text, start) || !isQuoteEdge(text, end) || !part.isWellFormed()) continue;
      if (NO_INK.test(text[start]) || NO_INK.test(text[end - 1])) continue;
      for (const quote of spellingsOf(part))
        quotes.set(quote, [...(quotes.get(quote) ?? []), { start, end }]);
    }
  }
  return quotes;
}
