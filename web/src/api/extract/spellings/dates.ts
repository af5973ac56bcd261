/** Reads the dates in a text. */

import { FILL, inDigits } from "./number-words.ts";
import { fold, LANGUAGES, LETTER, type Place, placeOf, remembered, textAfter, textBefore } from "./text.ts";

/** One reading of a date. `year` is as written: four digits, two or none. It `isSure` if it can be nothing else. */
interface Day extends Place {
  year?: string;
  month: number;
  day: number;
  isSure: boolean;
}

/** A name `isClear` unless it is short and foreign, and so may be an English word, such as `out` or `set`. */
const monthNames = remembered(() => {
  const names = new Map<string, { month: number; isClear: boolean }[]>([
    ["sept", [{ month: 9, isClear: true }]],
  ]);
  // With a day, some languages put the month in another case.
  const styles = [
    { month: "long", day: "numeric" },
    { month: "long" },
    { month: "short", day: "numeric" },
    { month: "short" },
  ] as const;
  for (const language of LANGUAGES) {
    for (const style of styles) {
      const format = new Intl.DateTimeFormat(language, { ...style, calendar: "gregory", timeZone: "UTC" });
      for (let month = 1; month <= 12; month++) {
        const part = format.formatToParts(Date.UTC(2001, month - 1, 15)).find(({ type }) => type === "month");
        const name = fold(part?.value ?? "").replace(".", "");
        const known = names.get(name) ?? [];
        if (known.some((other) => other.month === month)) continue;
        names.set(name, [...known, { month, isClear: language === "en" || style.month === "long" }]);
      }
    }
  }
  return names;
});

const YEAR = "(?:1[5-9]|2[01])\\d\\d";
const DAY = `(\\d\\d?)(${FILL}+|\\s?(?:st|nd|rd|th)|er|[º°])?`;
const NO_MORE = "(?![.,:]?\\d|\\s?[ap]\\.?m\\b)";
const DAY_BEFORE = new RegExp(`(?<![a-z\\d]|\\d[.,:])${DAY}(\\s+day)?(\\s+(?:of|de))?[\\s_]*[./-]?\\s*$`);
const RANGE_BEFORE = new RegExp(`(?<![a-z\\d]|\\d[.,:/-])${DAY}\\.?(?:-|\\s(?:-|to|and)\\s)$`);
const WORDS = new RegExp(`(?:${LETTER}\\p{M}*){2,}`, "gu");
const DAY_AFTER = new RegExp(
  `^\\.?[\\s_/-]*(?:the\\s+)?${DAY}(?![a-z]|\\d|[.:]\\d\\d?(?!\\d)|\\s?[ap]\\.?m\\b)(?:\\s?-\\s?(\\d\\d?)(?=,?\\s+${YEAR}))?`,
);
const YEAR_BEFORE = new RegExp(`(?<!\\d)(${YEAR})[./-]\\s?$`);
const YEAR_AFTER = new RegExp(
  `^(?:[\\s_,./-]*(?:(?:of|del?|\\d\\d:\\d\\d:\\d\\d)\\s+)?(${YEAR})(?!\\d)|(?:[./-]|,? ?')?(\\d\\d)${NO_MORE}|,? (\\d\\d)${NO_MORE}(?! ?[a-z]))`,
);

/** The dates around one month's name. The text up to `usedTo` belongs to an earlier date. */
function namedDates(text: string, name: Place, month: number, isClear: boolean, usedTo: number): Day[] {
  const plain = inDigits(text);
  const before = textBefore(plain, name.start);
  const dated = (start: number, end: number, day: string, isMarked: boolean) => {
    const [written = "", ...years] = YEAR_AFTER.exec(textAfter(plain, end)) ?? [];
    const year = years.find(Boolean);
    const strength = (year?.length ?? 0) + Number(isMarked);
    return { start, end: end + written.length, year, month, day: Number(day), isSure: true, strength };
  };
  const found = [];
  const first = DAY_BEFORE.exec(before);
  if (first && name.start - first[0].length >= usedTo) {
    const date = dated(name.start - first[0].length, name.end, first[1], /[a-z]/.test(first[0]));
    // In "2 may come", it is a verb.
    if (date.strength > 0 || text.slice(name.start, name.end) !== "may") found.push(date);
    const range = RANGE_BEFORE.exec(textBefore(plain, date.start));
    if (range)
      found.push({ ...date, start: date.start - range[0].length, day: Number(range[1]), isSure: false });
  }
  const second = DAY_AFTER.exec(textAfter(plain, name.end));
  if (second) {
    const [written, day, ordinal, lastDay] = second;
    const date = dated(name.start, name.end + written.length, day, Boolean(ordinal));
    const year = date.year ? null : YEAR_BEFORE.exec(before);
    found.push(year ? { ...date, start: date.start - year[0].length, year: year[1], strength: 4 } : date);
    if (lastDay) found.push({ ...date, day: Number(lastDay) });
  }
  // With a number on each side, as in "for 2 March 5th", the day is the one that looks more like it.
  const possible = found.filter(({ day }) => day >= 1 && day <= 31);
  const best = Math.max(
    isClear || plain[name.end] === "." ? 0 : 2,
    ...possible.map(({ strength }) => strength),
  );
  return possible.filter(({ strength }) => strength === best);
}

/** Each form names its groups in order, once for each way of reading it. */
const NUMERIC_FORMS: { form: RegExp; orders: string[]; isSure: boolean }[] = [
  {
    form: /(?<!\d[./]?)(\d\d?)(\u200f?\s?[./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d|\2\d)/g,
    orders: ["d-my", "m-dy"],
    isSure: true,
  },
  {
    form: /(?:(?<!\d[./]?)|(?<=-\d\d\/))(\d{4}|\d\d)([./-]) ?(\d\d?)\2 ?(\d\d?)(?!\d|\2\d)/g,
    orders: ["y-md"],
    isSure: true,
  },
  {
    form: /(?<!\d)(?:(\d{4}|\d\d)\s?[年년]\s?)?(\d\d?|十)\s?[月월]\s?(\d\d?|十)\0*\s?[日号일]/g,
    orders: ["ymd"],
    isSure: true,
  },
  { form: /(?<![\w.])(\d{4})(\d\d)(\d\d)(?![.,]?\d)/g, orders: ["ymd"], isSure: false },
  { form: /(?<![\w.])(\d\d)(\d\d)(\d{4})(?![.,]?\d)/g, orders: ["dmy", "mdy"], isSure: false },
  { form: /(?<![\w/.])(\d\d?)\/(\d\d?)(?![/.,]?\d)/g, orders: ["dm", "md"], isSure: false },
  { form: /(?<![\w.])(\d\d?)\.(\d\d?)\.(?! ?\d{4}|\d)/g, orders: ["dm"], isSure: false },
];

export const dates = remembered((text): Day[] => {
  const plain = inDigits(text);
  let usedTo = 0;
  const named = [...plain.matchAll(WORDS)].flatMap((word) => {
    const months = monthNames().get(word[0].replace(/[\u0300-\u036f]/g, "")) ?? [];
    const found = months.flatMap(({ month, isClear }) =>
      namedDates(text, placeOf(word), month, isClear, usedTo),
    );
    if (found.length > 0) usedTo = Math.min(...found.map(({ end }) => end));
    return found;
  });
  const numeric = NUMERIC_FORMS.flatMap(({ form, orders, isSure }) =>
    [...plain.matchAll(form)].flatMap((match) =>
      orders.map((order) => {
        const part = (letter: string) =>
          order.includes(letter) ? match[order.indexOf(letter) + 1]?.replace("十", "10") : undefined;
        return {
          ...placeOf(match),
          year: part("y"),
          month: Number(part("m")),
          day: Number(part("d")),
          isSure,
        };
      }),
    ),
  );
  return [
    ...named,
    ...numeric.filter(({ month, day }) => month >= 1 && month <= 12 && day >= 1 && day <= 31),
  ];
});

/** `date` is as in `2026-12-18`. */
export function datePlaces(text: string, date: string): Place[] {
  const [year, month, day] = date.split("-");
  return dates(text).filter(
    (found) => found.month === Number(month) && found.day === Number(day) && year.endsWith(found.year ?? ""),
  );
}
