/** Finds where a text gives a number, a date or an enum's value, however it is spelled there. */

import { datePlaces } from "./dates.ts";
import { durationPlaces } from "./durations.ts";
import { isoCodePlaces } from "./iso-codes.ts";
import { numberPlaces } from "./numbers.ts";
import { isShortCode, shortCodePlaces } from "./short-codes.ts";
import type { Place } from "./text.ts";
import { timePlaces } from "./times.ts";
import { namePlaces, phrasePlaces } from "./words.ts";

/** The most characters between a date and its time, as in "May 2, starting at 3 pm". */
const MAX_GAP = 20;

/** Every place that gives the value, in order and without overlaps. `format` is JSON Schema's. */
export function spelledPlaces(text: string, value: string | number, format?: string): Place[] {
  const places: Place[] = [];
  const found = typeof value === "number" ? numberPlaces(text, value) : stringPlaces(text, value, format);
  for (const { start, end } of found.sort((a, b) => a.start - b.start || b.end - a.end))
    if (start >= (places.at(-1)?.end ?? 0)) places.push({ start, end });
  return places;
}

function stringPlaces(text: string, value: string, format = ""): Place[] {
  if (format === "duration") return [...durationPlaces(text, value), ...namePlaces(text, [value])];
  const date = /^\d{4}-\d\d-\d\d/.exec(value)?.[0];
  const time = /(?<=^|^.{10}[T ])\d\d:\d\d(?::\d\d)?/i.exec(value)?.[0];
  if (/^(?:date|time)/.test(format)) {
    if (date) return time ? momentPlaces(text, date, time) : datePlaces(text, date);
    if (time) return timePlaces(text, time);
  }
  if (/^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(value)) return numberPlaces(text, Number(value));
  const literal = isShortCode(value) ? shortCodePlaces(text, value) : phrasePlaces(text, value);
  return [...literal, ...isoCodePlaces(text, value)];
}

/** The text must give both the date and the time, except that midnight stands for no time. */
function momentPlaces(text: string, date: string, time: string): Place[] {
  const [days, clocks] = [datePlaces(text, date), timePlaces(text, time)];
  if (clocks.length === 0) return /[1-9]/.test(time) ? [] : days;
  const joined = days.flatMap((day) =>
    clocks
      .filter((clock) => Math.max(clock.start - day.end, day.start - clock.end) <= MAX_GAP)
      .map((clock) => ({ start: Math.min(day.start, clock.start), end: Math.max(day.end, clock.end) })),
  );
  return joined.length > 0 ? joined : days;
}
