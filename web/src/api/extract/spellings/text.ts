/** What every kind of spelling needs of a text: a plain copy with the same offsets, and the edges of its words. */

export interface Place {
  start: number;
  end: number;
}

/** The languages whose names for months, units, currencies and countries are known. */
export const LANGUAGES = "en es fr de it pt nl sv da nb fi pl cs ro ru uk el tr id ms ar hi zh ja ko".split(
  " ",
);

const UNSPACED = ["Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");

/** A letter that continues a word. In scripts without spaces, a word may end anywhere. */
export const LETTER = `[^\\P{L}${UNSPACED}ー]`;
const WORD_END = new RegExp(`(?:${LETTER}|\\d)\\p{M}*$`, "u");
const WORD_START = new RegExp(`^(?:${LETTER}|[\\d\\u0300-\\u036f])`, "u");

export const textBefore = (text: string, index: number): string => text.slice(Math.max(0, index - 40), index);
export const textAfter = (text: string, index: number): string => text.slice(index, index + 40);

export function isWhole(text: string, { start, end }: Place): boolean {
  const isInWord = (index: number) =>
    WORD_END.test(text.slice(Math.max(0, index - 3), index)) && WORD_START.test(text.slice(index, index + 2));
  return !isInWord(start) && !isInWord(end);
}

export function placeOf(match: RegExpMatchArray): Place {
  const start = match.index ?? 0;
  return { start, end: start + match[0].length };
}

export const escaped = (literal: string): string => literal.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Keeps the latest result, since one text is asked about many values in a row. */
export function remembered<Result>(read: (text: string) => Result): (text?: string) => Result {
  let last: { text: string; result: Result } | undefined;
  return (text = "") => {
    if (last?.text !== text) last = { text, result: read(text) };
    return last.result;
  };
}

const PLAIN_SIGNS: Record<string, string> = {
  "−": "-",
  "‐": "-",
  "‑": "-",
  "–": "-",
  "’": "'",
  "٫": ".",
  "॰": ".",
  "٬": ",",
  "٪": "%",
  "￥": "¥",
  "\u2009": "\u00a0",
  "\u202f": "\u00a0",
  ς: "σ",
};

/** Lower case, no accents, and ASCII for digits and full-width forms. Every character keeps its offset. */
export function fold(text: string): string {
  return text.replace(/[A-Z]+|[^\0-\x7f]/g, (part) => {
    const code = part.charCodeAt(0);
    if (code < 0x80) return part.toLowerCase();
    if (code > 0xff00 && code < 0xff5f) return String.fromCharCode(code - 0xfee0).toLowerCase();
    // A script's zero is at a multiple of 16, except in India, where it is 6 further on.
    if (/\p{Nd}/u.test(part)) return String((code - (code > 0x900 && code < 0xe00 ? 6 : 0)) % 16);
    const bare = part
      .toLowerCase()
      .normalize("NFD")
      .replace(/[\u0300-\u036f]/g, "");
    return PLAIN_SIGNS[part] ?? (bare.length === 1 ? bare : part);
  });
}

export const folded = remembered(fold);
