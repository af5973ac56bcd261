/** Unicode properties and case folding, read from the host's own RegExp so that no tables ship. */

import { type CharSet, fromCodePoints, has, union } from "./char-set.ts";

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

function scan(run: RegExp): CharSet {
  const BLOCK = 0x800; // divides both ends of the surrogate range, which is skipped
  const set: number[] = [];
  const block: number[] = new Array(BLOCK);
  for (let base = 0; base < 0x110000; base += BLOCK) {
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

let casedChars: string | undefined;

/** Adds every character that the `i` flag treats as equal to a member. */
export function foldCase(chars: CharSet, unicodeFlag: boolean): CharSet {
  if (casedChars === undefined) {
    const cased = propertyChars("Changes_When_Casemapped");
    casedChars = "";
    for (let index = 0; index < cased.length; index += 2) {
      for (let char = cased[index]; char < cased[index + 1]; char++) casedChars += String.fromCodePoint(char);
    }
  }
  const codePointOf = (char: string) => char.codePointAt(0) as number;
  // Without the `u` flag, RegExp folds no character beyond the first plane.
  const members = [...casedChars].filter(
    (char) => has(chars, codePointOf(char)) && (unicodeFlag || char.length < 2),
  );
  const partners = casedChars.match(new RegExp(`[${members.join("")}]`, unicodeFlag ? "giu" : "gi")) ?? [];
  return union(chars, fromCodePoints(partners.map(codePointOf)));
}
