/** Finds a length of time, in whatever units the text gives it. */

import { FILL, inDigits } from "./number-words.ts";
import { escaped, fold, LANGUAGES, LETTER, type Place, placeOf, remembered, textAfter } from "./text.ts";

const DAY = 86_400;
/** In the order of ISO 8601. A month is a twelfth of a year, so that no count of days equals it by chance. */
const SECONDS = {
  year: 365 * DAY,
  month: (365 * DAY) / 12,
  week: 7 * DAY,
  day: DAY,
  hour: 3600,
  minute: 60,
  second: 1,
};
const SHORT = {
  year: "y yr yrs anniversary",
  month: "mo mos ヶ月 ヵ月",
  week: "w wk wks",
  day: "d",
  hour: "h hr hrs",
  minute: "m min mins",
  second: "s sec secs",
};
const part = (letter: string) => `(?:([\\d.,]+)${letter})?`;
const ISO = new RegExp(`^[+-]?P${[..."YMWD"].map(part).join("")}(?:T${[..."HMS"].map(part).join("")})?$`);

const vocabulary = remembered(() => {
  const units = new Map<string, number>();
  for (const [unit, seconds] of Object.entries(SECONDS)) {
    const names = SHORT[unit as keyof typeof SHORT].split(" ");
    for (const language of LANGUAGES) {
      const format = new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "long" });
      const parts = [1, 2, 5].flatMap((count) => format.formatToParts(count));
      names.push(...parts.filter(({ type }) => type === "unit").map(({ value }) => fold(value)));
    }
    for (const name of names) if (!units.has(name)) units.set(name, seconds);
  }
  const names = [...units.keys()].sort((a, b) => b.length - a.length).map(escaped);
  const amount = `(?<![\\d.,])(\\d+(?:[.,]\\d+)?)${FILL}*(?:st|nd|rd|th)?(?:\\s*\\(\\d+[a-z]{0,2}\\)|\\)|\\san?(?=\\s))?|\\ban?(?=\\s[a-z]{3})`;
  const kind = "(?:(?:calendar|business|working|full|consecutive)\\s+)?";
  return { units, form: new RegExp(`(?:${amount})[\\s-]*${kind}(${names.join("|")})(?!${LETTER})`, "gu") };
});

const durations = remembered((text) => {
  const plain = inDigits(text);
  const { units, form } = vocabulary();
  const found: (Place & { seconds: number; unit: number })[] = [];
  for (const match of plain.matchAll(form)) {
    const [, amount = "1", name] = match;
    const unit = units.get(name) as number;
    const count = Number(amount.replace(/,(?=\d{3}$)/, "").replace(",", "."));
    const { start, end } = placeOf(match);
    const half = /^\sand\sa\s0\.5\0/.exec(textAfter(plain, end))?.[0] ?? "";
    const next = { start, end: end + half.length, seconds: (count + (half ? 0.5 : 0)) * unit, unit };
    const last = found.at(-1);
    if (last && last.unit > unit && /^,?\s*(?:and\s+)?$/.test(plain.slice(last.end, next.start)))
      Object.assign(last, { end: next.end, seconds: last.seconds + next.seconds, unit });
    else found.push(next);
  }
  return found;
});

/** `duration` is as in `P2Y` or `PT1H30M`. */
export function durationPlaces(text: string, duration: string): Place[] {
  const counts = ISO.exec(duration)?.slice(1) ?? [];
  const seconds = Object.values(SECONDS).reduce(
    (total, unit, index) => total + unit * Number(counts[index]?.replace(",", ".") ?? 0),
    0,
  );
  return counts.length > 0 ? durations(text).filter((found) => Math.abs(found.seconds - seconds) < 1e-6) : [];
}
