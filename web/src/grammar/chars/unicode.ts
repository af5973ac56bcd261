/** Unicode properties and case folding, read from the host's own RegExp so that no tables ship. */

import { type CharSet, charsOf, intersect, union } from "./char-set.ts";

const properties = new Map<string, CharSet>();

/** The members of `\p{name}`. The first use of each name scans every code point. */
export function propertyChars(name: string): CharSet {
  let chars = properties.get(name);
  if (!chars) {
    chars = scan(new RegExp(`\\p{${name}}+`, "gu"));
    properties.set(name, chars);
  }
  return chars;
}

function scan(run: RegExp, end = 0x110000): CharSet {
  const BLOCK = 0x800; // divides both ends of the surrogate range, which is skipped
  const set: number[] = [];
  const block: number[] = new Array(BLOCK);
  for (let base = 0; base < end; base += BLOCK) {
    if (base === 0xd800) continue;
    for (let offset = 0; offset < BLOCK; offset++) block[offset] = base + offset;
    const unitsPerChar = base < 0x10000 ? 1 : 2;
    for (const match of String.fromCodePoint(...block).matchAll(run)) {
      const start = base + match.index / unitsPerChar;
      if (set.at(-1) === start) set.pop();
      else set.push(start);
      set.push(start + match[0].length / unitsPerChar);
    }
  }
  return set;
}

/** Every character with another case. None lies past the second plane. */
let cased: { chars: CharSet; text: string } | undefined;

function codePointsOf(chars: CharSet): number[] {
  const codePoints: number[] = [];
  for (let index = 0; index < chars.length; index += 2) {
    for (let codePoint = chars[index]; codePoint < chars[index + 1]; codePoint++) codePoints.push(codePoint);
  }
  return codePoints;
}

/** Adds every character that the `i` flag treats as equal to a member. */
export function foldCase(chars: CharSet, unicodeFlag: boolean): CharSet {
  if (!cased) {
    const all = scan(/[\p{Cased}\p{Changes_When_Casemapped}]+/gu, 0x20000);
    cased = { chars: all, text: String.fromCodePoint(...codePointsOf(all)) };
  }
  // Without the `u` flag, RegExp folds no character beyond the first plane.
  const members = codePointsOf(intersect(chars, cased.chars)).filter((char) => unicodeFlag || char <= 0xffff);
  if (members.length === 0) return chars;
  const partners = cased.text.match(
    new RegExp(`[${String.fromCodePoint(...members)}]`, unicodeFlag ? "giu" : "gi"),
  );
  return union(chars, charsOf(partners?.join("") ?? ""));
}
