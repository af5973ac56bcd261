/** Finds a number, in digits or in words, outside the text's dates and times. */

import { dates } from "./dates.ts";
import { numberWords } from "./number-words.ts";
import { numerals } from "./numerals.ts";
import { folded, type Place, remembered, textAfter, textBefore } from "./text.ts";
import { times } from "./times.ts";

const numbers = remembered((text) => {
  const taken = new Uint8Array(text.length);
  for (const { start, end, isSure } of [...dates(text), ...times(text)])
    if (isSure) taken.fill(1, start, end);
  // The year of `May 2, 2026` is a number in its own right.
  const isYear = ({ start, end }: Place) =>
    end - start === 4 &&
    /^(?![./-]\d)/.test(textAfter(text, end)) &&
    !/\d[./-]$/.test(textBefore(text, start));
  return [
    ...numerals(text).filter((place) => !taken[place.start] || isYear(place)),
    ...numberWords(text).filter((place) => !taken[place.start]),
  ];
});

/** Signs do not count: a text may say "a loss of 5" for -5, and list a payment of 5 as "-5". */
export function numberPlaces(text: string, value: number): Place[] {
  const places = numbers(text).filter((number) => number.value === Math.abs(value));
  return value < 0 ? places.map((place) => withSign(folded(text), place)) : places;
}

function withSign(plain: string, { start, end }: Place): Place {
  const [before, after] = [textBefore(plain, start), textAfter(plain, end)];
  const minus = /(?<![\p{L}\d])(?:-\p{Sc}?|(?:minus|negative)\s)$/u.exec(before);
  if (minus) return { start: start - minus[0].length, end };
  const bracket = after[0] === ")" && /\(\p{Sc}?$/u.exec(before);
  return bracket ? { start: start - bracket[0].length, end: end + 1 } : { start, end };
}
