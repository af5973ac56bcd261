/** The inside of Python's string literals. An escape that Python does not know, or refuses, keeps its backslash. */

import { escapeRegex } from "./format.ts";

const UNIT = String.raw`(?:[^\\]|\\[^])`;
const HEX = "[\\da-fA-F]";
const ESCAPE = new RegExp(
  String.raw`\\(?:(x${HEX}{2}|u${HEX}{4}|U00(?:0${HEX}|10)${HEX}{4})|([0-7]{1,3})|([^]))`,
  "g",
);
/** An escape that the next character could change. */
const OPEN_ESCAPE = new RegExp(String.raw`\\(?:x${HEX}?|u${HEX}{0,3}|U${HEX}{0,7}|[0-7]{1,2})?$`);
const LETTERS: Record<string, string> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** The source of a pattern for one line in which each such quote is escaped. */
export const lineWithin = (quote: string) => String.raw`(?:[^${quote}\\\0-\x1f]|\\[^\0-\x1f])*`;

/** The source of a pattern for the texts that do not end in the middle of an escape. */
export const WHOLE_ESCAPES = `${UNIT}*`;

/** The source of a pattern for the texts that hold one of the stops with no backslash in front of it. */
export const holdingAny = (stops: readonly string[]) => `${UNIT}*(?:${stops.map(escapeRegex).join("|")})[^]*`;

/** A text of the same length, in which no escaped character can be taken for a delimiter. */
export const withoutEscapes = (written: string) => written.replace(/\\./gs, "\\_");

/** JSON's strings stand in double quotes too, so there `\/` is a slash. */
export function unescaped(written: string, isWhole: boolean, inDoubleQuotes = false): string {
  const last = withoutEscapes(written).lastIndexOf("\\");
  const isOpen = !isWhole && last >= 0 && written.slice(last).search(OPEN_ESCAPE) === 0;
  const text = (isOpen ? written.slice(0, last) : written).replace(ESCAPE, (whole, hex, octal, letter) => {
    if (letter) return letter === "/" && inDoubleQuotes ? "/" : (LETTERS[letter] ?? whole);
    return String.fromCodePoint(hex ? Number.parseInt(hex.slice(1), 16) : Number.parseInt(octal, 8));
  });
  return isWhole ? text : text.replace(/[\ud800-\udbff]$/, "");
}
