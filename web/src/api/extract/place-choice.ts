/** Tells which of a value's places the model meant, from the field's name and the values beside it. */

import type { Key } from "./findings.ts";
import type { Source } from "./pieces.ts";

/** How far before a value its label may stand, as in "Total due: 12.50". */
const LABEL_REACH = 30;
/** What the end of a line or a sentence between two values adds to their distance, in characters. */
const BREAK_DISTANCE = 100;
/** Words with this start in common count as one, such as "outdoor" and "outdoors". */
const STEM_LENGTH = 5;

/** `landmarks` are the places of its row's other values. The first place wins a tie. */
export function likeliestPlace(
  text: string,
  places: readonly Source[],
  keys: readonly Key[],
  landmarks: readonly Source[],
): Source | undefined {
  if (places.length <= 1) return places[0];
  const isInRow = keys.some((key) => typeof key === "number") && typeof keys.at(-1) === "string";
  const costs = places.map((place) => {
    if (isInRow && landmarks.length > 0)
      return Math.min(...landmarks.map((each) => distance(text, place, each)));
    const before = stemsOf(text.slice(Math.max(0, place.start - LABEL_REACH), place.start)).reverse();
    const labelAt = before.findIndex((stem) => stemsOfField(keys).includes(stem));
    return labelAt < 0 ? LABEL_REACH : labelAt;
  });
  return places[costs.indexOf(Math.min(...costs))];
}

/** Short words such as "is" and "has" say nothing of the subject. */
export function mentionsKey(text: string, keys: readonly Key[]): boolean {
  const stems = stemsOfField(keys);
  const longest = Math.min(STEM_LENGTH - 1, Math.max(...stems.map(({ length }) => length)));
  const given = stemsOf(text);
  return stems.some((stem) => stem.length >= longest && given.some((word) => word.startsWith(stem)));
}

function distance(text: string, a: Source, b: Source): number {
  const between = text.slice(Math.min(a.end, b.end), Math.max(a.start, b.start));
  return between.length + BREAK_DISTANCE * (between.match(/\n|[.;!?]\s|[。；！？]/g)?.length ?? 0);
}

function stemsOfField(keys: readonly Key[]): string[] {
  const name = String(keys.findLast((key) => typeof key === "string") ?? "");
  return stemsOf(name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2"));
}

function stemsOf(text: string): string[] {
  return (text.toLowerCase().match(/\p{L}+/gu) ?? []).map((word) => word.slice(0, STEM_LENGTH));
}
