/** Reads numbers that are written as words. */

import { folded, LETTER, type Place, placeOf, remembered, textAfter, textBefore } from "./text.ts";

export interface NumberWord extends Place {
  value: number;
}

function counted(words: string, first: number, step = 1): [string, number][] {
  return words.split(" ").map((word, index) => [word, first + index * step]);
}

/** Words that multiply the number before them. */
export const SCALES = new Map([
  ...Object.entries({ dozen: 12, hundred: 100, thousand: 1e3, lakh: 1e5, million: 1e6, crore: 1e7 }),
  ...Object.entries({
    billion: 1e9,
    trillion: 1e12,
    十: 10,
    百: 100,
    千: 1e3,
    万: 1e4,
    萬: 1e4,
    億: 1e8,
    亿: 1e8,
  }),
]);

const TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety";

const ORDINALS = new Map([
  ...counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1),
  ...counted(TEENS.replaceAll("teen", "teenth"), 13),
  ...counted(TENS.replaceAll("ty", "tieth"), 20, 10),
]);

const COUNTS = new Map([
  ...counted(`zero one two three four five six seven eight nine ten eleven twelve ${TEENS}`, 0),
  ...counted(TENS, 20, 10),
  ...counted("零 一 二 三 四 五 六 七 八 九", 0),
  ...Object.entries({ 两: 2, 兩: 2 }),
  ...ORDINALS,
]);

/** Words that are a whole number by themselves. Other languages' words for one are also their articles. */
const LONE = new Map([
  ...Object.entries({ half: 0.5, single: 1, couple: 2, pair: 2, twice: 2 }),
  ...counted("dos tres cuatro cinco seis siete ocho nueve diez", 2),
  ...counted("deux trois quatre cinq", 2),
  ...counted("huit neuf dix", 8),
  ...counted("zwei drei vier funf sechs sieben acht neun zehn", 2),
]);

const WORDS = new RegExp(
  `(?:${LETTER}|[\\d\\u0300-\\u036f])+|[${[...COUNTS.keys(), ...SCALES.keys()].filter((word) => word.length === 1).join("")}]`,
  "gu",
);

export const numberWords = remembered((text): NumberWord[] => {
  const plain = folded(text);
  const found: NumberWord[] = [];
  /** The parts of the last number, largest first. A further count must be less than `room`. */
  let [parts, room] = [[] as number[], 0];
  for (const match of plain.matchAll(WORDS)) {
    const [word] = match;
    const [scale, count, lone] = [SCALES.get(word), COUNTS.get(word), LONE.get(word)];
    if ((scale ?? count ?? lone) === undefined) continue;
    const place = placeOf(match);
    const before = textBefore(plain, place.start);
    if (word === "one" && /\b(?:no|which|this|that|any|each|every)\s$/.test(before)) continue;
    if (word === "tres" && text[place.start + 2] === "è") continue;
    if (scale && /\d\s?$/.test(before)) continue;

    const last = found.at(-1);
    if (last && last.end >= place.end) continue;
    const gap = last ? plain.slice(last.end, place.start) : "";
    const fits = scale ? scale !== room : count !== undefined && count < room;
    const joiner = scale ? /^(?:\s*|-|\sa\s)$/ : room < 100 ? /^(?:\s*|-)$/ : /^(?:\s*|-|\s+and\s+)$/;
    // In "between one hundred and two hundred", the scale comes again.
    const isNext =
      /and/.test(gap) && SCALES.get(/^\s(\w+)/.exec(textAfter(plain, place.end))?.[1] ?? "") === room;
    if (last && fits && !isNext && parts.length > 0 && joiner.test(gap))
      place.start = (found.pop() as Place).start;
    else {
      parts = [];
      if (scale && /\ba\s$/.test(before)) place.start -= 2;
    }

    if (scale) {
      const smaller = parts.filter((part) => part < scale);
      parts = [...parts.filter((part) => part >= scale), (smaller.length ? sum(smaller) : 1) * scale];
    } else parts.push(count ?? (lone as number));
    room = scale ?? (count && count >= 20 ? 10 : 0);
    const half = /^\sand\sa\shalf\b/.exec(textAfter(plain, place.end));
    if (half) parts.push(0.5);

    found.push({ start: place.start, end: place.end + (half?.[0].length ?? 0), value: sum(parts) });
    if (ORDINALS.has(word)) parts = [];
  }
  return found;
});

function sum(parts: number[]): number {
  return parts.reduce((total, part) => total + part, 0);
}

/** Fills up the room of a word that `inDigits` has shortened. */
export const FILL = "\0";

/** The folded text with digits in place of its number words. Everything else keeps its offset. */
export const inDigits = remembered((text): string => {
  const plain = folded(text);
  let result = "";
  for (const { start, end, value } of numberWords(text)) {
    const digits = String(value).padEnd(end - start, FILL);
    if (digits.length === end - start) result += plain.slice(result.length, start) + digits;
  }
  return result + plain.slice(result.length);
});
