/** Reads numbers that are written in digits, in any country's way. */

import { SCALES } from "./number-words.ts";
import { folded, LETTER, type Place, placeOf, remembered, textAfter, textBefore } from "./text.ts";

/** `value` has no sign. A numeral that can be read in two ways is listed twice. */
export interface Numeral extends Place {
  value: number;
}

const RUN = /(?:(?<![\p{L}\d.,)])\.)?\d+(?:[.,']\d+)*(?:e[+-]?\d{1,3}(?![a-z\d]))?/gu;
const SPACED = /(?<!\d[.,':/-]?)[1-9]\d{0,2}(?:[ \u00a0]\d{3})+(?:[.,]\d+)?(?![.,:/-]?\d)/g;
const WITH_POINT =
  /^(?:\d*|[1-9]\d{0,2}(?:[,' \u00a0]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[+-]?\d+)?$/;
const WITH_COMMA = /^(?:\d+|[1-9]\d{0,2}(?:[.' \u00a0]\d{3})+)(?:,\d+)?$/;

const SHORT_SCALES = { k: 1e3, m: 1e6, mn: 1e6, mio: 1e6, b: 1e9, bn: 1e9, mrd: 1e9 };
const FACTORS = new Map([...SCALES, ...Object.entries(SHORT_SCALES)]);
const SCALE = new RegExp(
  `^\\s?(${[...FACTORS.keys()].join("|")})(?:(?<=[a-z]{4})(?:s|en|es))?(?!${LETTER})`,
  "u",
);
const HUNDREDTHS = /^\s?(?:[%¢]|(?:per\s?cent|cents?|pence)\b)/;
const FRACTION = /(?<![\d/.,])(?:(\d+)[ -]?)??(?:(?<!\d)([1-7])\/([2-8])(?![/.,]?\d)|([¼-¾⅓-⅞]))/g;
const PREFIX = new RegExp(`\\d?${LETTER}+$`, "u");
const SUFFIX = new RegExp(`^${LETTER}+\\d?`, "u");

/** What may stand right before a number, and not make a name of it such as `B12`. */
const marks = remembered(
  () =>
    new Set([
      ..."rm rs rp r kr x no".split(" "),
      ...Intl.supportedValuesOf("currency").map((code) => code.toLowerCase()),
    ]),
);

function readings(digits: string): number[] {
  const values = new Set<number>();
  if (WITH_POINT.test(digits)) values.add(Number(digits.replace(/[,'\s]/g, "")));
  if (WITH_COMMA.test(digits)) values.add(Number(digits.replace(/[.'\s]/g, "").replace(",", ".")));
  return [...values];
}

/** Whether the digits are part of a word or a code, such as `A4`, `3D` or `1-800-555`. */
function isInName(text: string, { start, end }: Place): boolean {
  const plain = folded(text);
  if (/[.,]\d\d$/.test(plain.slice(start, end))) return false;
  const [before, after] = [textBefore(plain, start), textAfter(plain, end)];
  if (/\d[-/]\d+[-/]#|\d[-/]#[-/]\d|#[-/]\d+[-/]\d/.test(`${before.slice(-12)}#${after.slice(0, 12)}`))
    return true;
  const [prefix, suffix = ""] = [PREFIX.exec(before)?.[0], SUFFIX.exec(after)?.[0]];
  if (prefix && !marks().has(prefix) && !/^\dx$/.test(prefix)) return true;
  return /^(?!x\d|c?m[23]).*\d/.test(suffix) || (suffix.length === 1 && /[ADEH-JN-UYZ]/.test(text[end]));
}

function numeralsAt(text: string, place: Place): Numeral[] {
  const plain = folded(text);
  const digits = plain.slice(place.start, place.end);
  const values = readings(digits);
  const items = () =>
    [...digits.matchAll(/[^,]+/g)]
      .map(placeOf)
      .flatMap(({ start, end }) => numeralsAt(text, { start: place.start + start, end: place.start + end }));
  // Commas that fit no way of grouping part a list. In a row of CSV, they may do either.
  if (values.length === 0 && digits.includes(",")) return items();
  if (isInName(text, place)) return [];
  const after = textAfter(plain, place.end);
  const [unit, name] = SCALE.exec(after) ?? HUNDREDTHS.exec(after) ?? [];
  const bare = values.map((value) => ({ ...place, value }));
  if (!unit) return plain[place.start - 1] === "," && digits.includes(",") ? [...bare, ...items()] : bare;
  const factor = name ? (FACTORS.get(name) as number) : 0.01;
  const scaled = values.map((value) => ({
    start: place.start,
    end: place.end + unit.length,
    value: Number((value * factor).toPrecision(15)),
  }));
  // `12%` is 12 as much as 0.12, and `5m` may be metres.
  return !name || /^(?:\s?m|b|\sk)$/.test(unit) ? [...bare, ...scaled] : scaled;
}

export const numerals = remembered((text): Numeral[] => {
  const plain = folded(text);
  const spaced = [...plain.matchAll(SPACED)];
  // `2 100.00` may be a quantity and a price. `2 100,00`, `2 000`, `2 100 100` and `2 100 €` are one number.
  const isOneNumber = (match: RegExpMatchArray) =>
    /[,\u00a0]| 0| .* /.test(match[0]) || /^\s?\p{Sc}/u.test(textAfter(plain, placeOf(match).end));
  const taken = new Uint8Array(plain.length);
  for (const { start, end } of spaced.filter(isOneNumber).map(placeOf)) taken.fill(1, start, end);
  const runs = [...plain.matchAll(RUN)].filter(({ index }) => !taken[index]);
  const found = [...spaced, ...runs].flatMap((match) => numeralsAt(text, placeOf(match)));
  return [...withMyriadsJoined(plain, found), ...[...plain.matchAll(FRACTION)].map(fraction)];
});

/** `1万2000` is one number. */
function withMyriadsJoined(plain: string, parts: Numeral[]): Numeral[] {
  const joined: Numeral[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last?.end === part.start && SCALES.has(plain[part.start - 1]) && part.value < last.value)
      Object.assign(last, { end: part.end, value: last.value + part.value });
    else joined.push(part);
  }
  return joined;
}

function fraction(match: RegExpMatchArray): Numeral {
  const [, whole = 0, top, bottom, sign] = match;
  const [above, below] = sign ? sign.normalize("NFKD").split("⁄") : [top, bottom];
  return { ...placeOf(match), value: Number(whole) + Number(above) / Number(below) };
}
