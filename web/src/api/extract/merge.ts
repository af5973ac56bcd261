/** Joins what was found in a piece to what was found before it. If both fit the schema, so does the result. */

import type { Outline } from "../../chat/outline.ts";
import { isBranch, isSupported, keyOf, sharesPlaces, sourcesOf, type Tree, weightOf } from "./findings.ts";
import { isFinal } from "./rows.ts";

type Members = { [key: string]: Tree };

export interface LaterPiece {
  start: number;
  /** The model is still writing its answer. */
  isDraft?: boolean;
}

export function merged(earlier: Tree, later: Tree, outline: Outline, piece: LaterPiece): Tree {
  if (isBranch(earlier) && isBranch(later) && !outline.isTuple) {
    const isList = Array.isArray(earlier);
    if (isList === Array.isArray(later)) {
      const joined = isList
        ? joinedLists(earlier, later as Tree[], outline, piece)
        : joinedObjects(earlier, later as Members, outline, piece);
      if (outline.isPlain || outline.fits(joined)) return joined;
    }
  }
  return weightOf(later) > weightOf(earlier) ? later : earlier;
}

function joinedObjects(earlier: Members, later: Members, outline: Outline, piece: LaterPiece): Tree {
  const keys = new Set([...outline.keys, ...Object.keys(earlier), ...Object.keys(later)]);
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const [first, second] = [earlier, later]
        .filter((each) => Object.hasOwn(each, key))
        .map((each) => each[key]);
      if (first === undefined) return [];
      return [[key, second === undefined ? first : merged(first, second, outline.child(key), piece)]];
    }),
  );
}

function joinedLists(earlier: Tree[], later: Tree[], outline: Outline, { start, isDraft }: LaterPiece): Tree {
  // Both pieces have read the overlap. Of two readings of one row, the one from the piece that holds its start is whole.
  const overlapping = earlier.filter((row) => factsOf(row).isSupported && factsOf(row).end > start);
  const rivalsOf = (row: Tree) =>
    overlapping.filter((old) => sharesPlaces(row, old) && keyOf(old) !== keyOf(row));
  const stays = (old: Tree) => isDraft || isFinal(old) || factsOf(old).start < start;
  const fresh = later.filter((row) => !rivalsOf(row).some(stays));
  const outdone = new Set(fresh.filter(isSupported).flatMap(rivalsOf));
  const kept = earlier.filter((row) => !outdone.has(row));
  const known = new Set(kept.filter((row) => factsOf(row).isSupported).map((row) => factsOf(row).key));
  const rows = [...kept, ...fresh.filter((row) => !known.has(keyOf(row)))];

  const [fewest, most] = [
    Math.max(0, ...limits(outline, "minItems")),
    Math.min(...limits(outline, "maxItems")),
  ];
  const supportedCount = rows.filter((row) => factsOf(row).isSupported).length;
  const count = Math.min(most, Math.max(fewest, supportedCount));
  if (rows.length < count) return earlier;
  if (rows.length === count && count === supportedCount) return rows;
  const rank = (row: Tree) => (factsOf(row).isSupported ? Number.MAX_SAFE_INTEGER / 1e6 : 0) + weightOf(row);
  const best = new Set(rows.toSorted((a, b) => rank(b) - rank(a)).slice(0, count));
  const chosen = rows.filter((row) => best.has(row));
  return outline.fits(chosen) ? chosen : earlier;
}

const limits = (outline: Outline, keyword: string) => outline.stated(keyword).map(Number);

const knownFacts = new WeakMap<object, { key: string; start: number; end: number; isSupported: boolean }>();

/** Worked out once for each row, since every later piece looks at it again. */
function factsOf(row: Tree) {
  const known = row && knownFacts.get(row);
  if (known) return known;
  const sources = sourcesOf(row);
  const facts = {
    key: keyOf(row),
    start: Math.min(...sources.map(({ start }) => start)),
    end: Math.max(...sources.map(({ end }) => end)),
    isSupported: isSupported(row),
  };
  if (row) knownFacts.set(row, facts);
  return facts;
}
