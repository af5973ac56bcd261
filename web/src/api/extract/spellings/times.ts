/** Reads the times of day in a text. Zones play no part: a time is what the clock shows. */

import { FILL, inDigits } from "./number-words.ts";
import { isWhole, type Place, placeOf, remembered, textAfter, textBefore } from "./text.ts";

/** One reading of a time. It `isSure` if it can be nothing else. */
interface Time extends Place {
  minuteOfDay: number;
  second?: number;
  isSure: boolean;
}

const DAY_MINUTES = 24 * 60;
const CLOCK = new RegExp(
  "(?<!\\d[.:]?)(?:(?<!\\d,)|(?=\\d\\d?:))" +
    `(?<lead>(?<shift>0\\.5|quarter|\\d\\d?)${FILL}*\\s?(?:minutes\\s)?(?<side>past|to|-|(?<=[rs]\\s)after)\\s?)?` +
    `(?<hour>\\d\\d?)${FILL}*` +
    `(?:(?<mark>[:.h]|(?<=${FILL})[ -]|[時时点시] ?)(?<minute>\\d\\d)${FILL}*[分분]?(?::(?<second>\\d\\d)(?:\\.\\d+)?)?)?` +
    `(?<unit>\\s?(?:o['"]?\\s?clock|u[hu]r\\b|h(?![a-z])|heures?|[時时点시](?![間间간])半?))?(?![.,:]?\\d)`,
  "g",
);
const HALF_AFTER =
  /^\s?(?:([ap])(?:\.\s?m\.?|m)|(?:in\sthe|at|this)\s(morning|afternoon|evening|night)|(tonight|noon|midnight))(?![a-z])/;
const HALF_BEFORE =
  /(?:\b(morning|afternoon|evening|night)\s(?:at\s)?|(午前|上午|早上|오전|午後|下午|晚上|오후)\s?)$/;
const MORNING = /^(?:a|morning|midnight|午前|上午|早上|오전)$/;

function clockTimes(plain: string, match: RegExpMatchArray): Time[] {
  const { lead = "", shift, side, hour, mark, minute, second, unit = "" } = match.groups ?? {};
  const place = placeOf(match);
  const before = textBefore(plain, place.start);
  const [suffix = "", ...named] = HALF_AFTER.exec(textAfter(plain, place.end)) ?? [];
  const half = [...named, ...(HALF_BEFORE.exec(before)?.slice(1) ?? [])].find(Boolean);
  const isSure = Boolean(
    named[0] || mark === ":" || /clock|uhr|[時时시]/.test(unit + mark) || /^(?:0\.5|q)/.test(shift),
  );
  const isTime =
    isSure ||
    half ||
    unit ||
    side === "past" ||
    /^[h点]/.test(mark) ||
    /\b(?:at|by|around|until|um|las|kl\.?)\s$/.test(before);
  if (!isTime || Number(hour) > 24 || Number(minute) > 59) return [];
  // The offset of `15:00:00+02:00` is no time.
  if (!second && /\d:\d\d:\d\d(?:\.\d+)?[+-]$|\+$/.test(before)) return [];
  if (!isSure && !isWhole(plain, { start: place.start, end: place.end + suffix.length })) return [];

  // An hour that is padded, or past noon, is on a 24-hour clock.
  let hours = /^[1-9]$|^1[0-2]$/.test(hour) ? [Number(hour) % 12, (Number(hour) % 12) + 12] : [Number(hour)];
  if (half && Number(hour) <= 12) {
    const isEarly = MORNING.test(half) || (/night/.test(half) && Number(hour) % 12 < 4);
    hours = [(Number(hour) % 12) + (isEarly ? 0 : 12)];
  }
  const time = {
    start: place.start,
    end: place.end + suffix.length,
    isSure,
    second: second ? Number(second) : undefined,
  };
  const at = (minutes: number, start = time.start) =>
    hours.map((whole) => ({
      ...time,
      start,
      minuteOfDay: (whole * 60 + minutes + DAY_MINUTES) % DAY_MINUTES,
    }));
  const minutes = unit.endsWith("半") ? 30 : Number(minute ?? 0);
  if (!shift) return at(minutes);
  const offset = shift === "0.5" ? 30 : shift === "quarter" ? 15 : Number(shift);
  const shifted = minute ? [] : at(side === "to" ? -offset : offset);
  if (!/^(?:to|-)$/.test(side) || !/^\d+$/.test(shift)) return shifted;
  // `5 to 6 pm` may also be from one hour to the other, and `party of 5 to 6 pm` has only one time.
  const from = offset > 24 ? [] : offset > 12 ? [offset] : [offset % 12, (offset % 12) + 12];
  const starts = from.map((whole) => ({
    start: time.start,
    end: time.start + lead.search(/[^\d\0]/),
    minuteOfDay: whole * 60,
  }));
  const unsure = [...(side === "to" ? shifted : []), ...starts].map((other) => ({ ...other, isSure: false }));
  return [...unsure, ...at(minutes, time.start + lead.length)];
}

export const times = remembered((text): Time[] => {
  const plain = inDigits(text);
  const named = [...plain.matchAll(/\b(?:noon|midday|(midnight))\b/g)];
  return [
    ...[...plain.matchAll(CLOCK)].flatMap((match) => clockTimes(plain, match)),
    ...named.map((match) => ({
      ...placeOf(match),
      minuteOfDay: match[1] ? 0 : DAY_MINUTES / 2,
      isSure: true,
    })),
  ];
});

/** `time` is as in `15:00` or `15:00:30`. A value may leave out the seconds that the text has. */
export function timePlaces(text: string, time: string): Place[] {
  const [hour, minute, second] = time.split(":").map(Number);
  return times(text).filter(
    (found) => found.minuteOfDay === hour * 60 + minute && (!second || found.second === second),
  );
}
