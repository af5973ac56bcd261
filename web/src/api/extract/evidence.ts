/** Weighs each value that the model wrote against the piece of text that it read. */

import type { Outline } from "../../chat/outline.ts";
import type { Confidence } from "../../decode/value-report.ts";
import { isClockPattern, isTemporalFormat } from "../../grammar/front-ends/json-schema/formats.ts";
import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import { quotePlaces } from "../../grammar/quotes/places.ts";
import { branchOf, type Key, keyOf, Leaf, leavesOf, type Tree } from "./findings.ts";
import type { Source } from "./pieces.ts";
import { likeliestPlace, mentionsKey } from "./place-choice.ts";
import { makeFinal, openEndedLists } from "./rows.ts";
import { spelledPlaces } from "./spellings/index.ts";
import { isUnquoted } from "./unquoted.ts";

/** The least likelihood of a value that stands in the text. */
const LIKELY = 0.15;
/** A longer quote has more tokens to lose likelihood in: one of this length needs the square of the above. */
const LONG_QUOTE = 60;
/** The least likelihood of a choice that the text does not spell, or of a value whose place another field has. */
const SURE = 0.95;

/** The model's answer so far. */
export interface Written {
  value: unknown;
  /** The pointers of the values that are complete. */
  finished: ReadonlySet<string>;
  /** As a leaf's. */
  confidence: Record<string, Confidence>;
}

export interface Reading {
  text: string;
  piece: Source;
  outline: Outline;
  unquoted: readonly string[];
}

interface Candidate {
  leaf: Leaf;
  keys: Key[];
}

/** Leaves out unfinished values, and the nulls that stand for a missing key. */
export function weighed(written: Written, { text, piece, outline, unquoted }: Reading): Tree {
  const read = text.slice(piece.start, piece.end);
  const candidates: Candidate[] = [];

  function grow(value: unknown, outline: Outline, keys: Key[], isRequired = true): Tree | undefined {
    if (value === null) return outline.fits(null) ? null : undefined;
    if (typeof value === "object") {
      const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
      const required: Key[] = outline.required;
      const grown = entries.map(([key, inner]) => [
        key,
        grow(inner, outline.child(key), [...keys, key], required.includes(key)),
      ]);
      return branchOf(value, grown.filter(([, tree]) => tree !== undefined) as [Key, Tree][]);
    }
    const pointer = pointerOf(keys);
    if (!written.finished.has(pointer)) return undefined;
    const { kind, places } = lookUp(value as Leaf["value"], outline, read);
    const isFixed = isRequired && kind === "choice" && outline.isConstant;
    const { probability, masked } = written.confidence[pointer];
    // Told to copy, a model wants a date as the text spells it. That the mask refuses this is no sign of absence.
    const isRespelled = kind === "converted" && typeof value === "string" && places.length > 0;
    const leaf = new Leaf(
      value as Leaf["value"],
      isFixed || isUnquoted(unquoted, keys) ? "free" : kind,
      { probability: isRespelled ? Math.min(1, probability / (1 - masked)) || 0 : probability, masked },
      places.map(({ start, end }) => ({ start: start + piece.start, end: end + piece.start })),
    );
    candidates.push({ leaf, keys });
    return leaf;
  }

  const tree = grow(written.value, outline, []) ?? null;
  const lists = openEndedLists(tree, outline);
  sharePlaces(candidates, lists.flat(), text, read);
  // A list's last row may be unfinished, or cut short by the budget or by the piece's end.
  for (const rows of lists) makeFinal(rows.slice(0, -1));
  return tree;
}

function lookUp(value: Leaf["value"], outline: Outline, text: string): Pick<Leaf, "kind" | "places"> {
  if (typeof value === "boolean") return { kind: "choice", places: [] };
  if ([...outline.stated("const"), ...outline.stated("enum").flat()].includes(value))
    return { kind: "choice", places: spelledPlaces(text, value) };
  const format = outline.stated("pattern").some(isClockPattern)
    ? "time"
    : outline.stated("format").map(String).find(isTemporalFormat);
  if (format || typeof value === "number")
    return { kind: "converted", places: spelledPlaces(text, value, format) };
  return { kind: "quote", places: quotePlaces(text, value) };
}

const pointerOf = (keys: Key[]) => keys.map(String).reduce(pointerTo, "");
const fieldOf = ({ keys }: Candidate) => JSON.stringify(keys.filter((key) => typeof key === "string"));
const parentOf = ({ keys }: Candidate) => JSON.stringify(keys.slice(0, -1));
const isItem = ({ keys }: Candidate) => typeof keys.at(-1) === "number";

/**
 * A small model writes one name under several fields. So each place goes to one field, that of the likeliest value,
 * though all the rows of a list may share it, as they do a currency that is named once. `rows` go first, in their
 * order, so that nothing written later changes one.
 */
function sharePlaces(
  candidates: readonly Candidate[],
  rows: readonly Tree[],
  text: string,
  read: string,
): void {
  const families = groupBy(candidates, parentOf);
  const rivals = groupBy(candidates, ({ leaf }) => JSON.stringify(leaf.places[0]));
  const owners = new Map<string, Candidate>();
  const items: Candidate[] = [];
  const ownerOf = (place: Source) => owners.get(JSON.stringify(place));
  /** Having written a text once makes the model sure of it, so its repeats in a list count for nothing. */
  const isRepeat = (candidate: Candidate) =>
    isItem(candidate) &&
    typeof candidate.leaf.value === "string" &&
    families.get(parentOf(candidate))?.find(({ leaf }) => keyOf(leaf) === keyOf(candidate.leaf)) !==
      candidate;
  /** Rows take the places of a value in their order, so one field's values all have the rank of its first. */
  const rankOf = (candidate: Candidate) => {
    const alike = rivals.get(JSON.stringify(candidate.leaf.places[0])) ?? [];
    return (alike.find((rival) => fieldOf(rival) === fieldOf(candidate)) ?? candidate).leaf.likelihood;
  };
  const ranks = new Map(candidates.map((candidate) => [candidate, rankOf(candidate)]));
  const lead = (a: Candidate, b: Candidate) => Number(ranks.get(a)) - Number(ranks.get(b));
  const turns = new Map(rows.flatMap((row, turn) => leavesOf(row).map((leaf) => [leaf, turn])));
  const turnOf = ({ leaf }: Candidate) => turns.get(leaf) ?? rows.length;

  for (const candidate of candidates.toSorted((a, b) => turnOf(a) - turnOf(b) || lead(b, a))) {
    const { leaf, keys } = candidate;
    const open = ownPlaces(leaf, candidates).filter((place) => !ownerOf(place));
    const neighbours = (families.get(parentOf(candidate)) ?? []).filter((other) => other !== candidate);
    const landmarks = neighbours.flatMap(({ leaf: { places } }) => (places.length === 1 ? places : []));
    leaf.source = likeliestPlace(text, open.length > 0 ? open : leaf.places, keys, landmarks);
    if (isRepeat(candidate) || (isItem(candidate) && items.some((item) => isRecut(item, candidate))))
      continue;
    const owner = leaf.source && ownerOf(leaf.source);
    const isBest = !owner || lead(candidate, owner) > 0;
    if (leaf.source && isBest && leaf.kind !== "free") owners.set(JSON.stringify(leaf.source), candidate);
    const isTaken = !isBest && fieldOf(owner) !== fieldOf(candidate);
    leaf.isSupported = isTaken ? !isItem(candidate) && leaf.likelihood >= SURE : standsAlone(candidate, read);
    if (leaf.isSupported && isItem(candidate) && leaf.kind !== "free") items.push(candidate);
  }
}

/** If the text has "York" by itself, that is its place, and not the one inside another value's "New York". */
function ownPlaces({ value, places }: Leaf, candidates: readonly Candidate[]): readonly Source[] {
  if (typeof value !== "string" || places.length < 2) return places;
  const longer = candidates.flatMap(({ leaf }) =>
    leaf.value !== value && String(leaf.value).includes(value) ? leaf.places : [],
  );
  const own = places.filter(
    ({ start, end }) => !longer.some((each) => each.start <= start && end <= each.end),
  );
  return own.length > 0 ? own : places;
}

/** One name with other ends, as "Hey Jude" and "the song Hey Jude". A far longer quote, such as a sentence, may hold a name. */
function isRecut(item: Candidate, other: Candidate): boolean {
  const [a, b] = [item.leaf.source, other.leaf.source];
  const isOfAnotherRow = fieldOf(item) === fieldOf(other) && parentOf(item) !== parentOf(other);
  if (!a || !b || isOfAnotherRow) return false;
  const shared = Math.min(a.end, b.end) - Math.max(a.start, b.start);
  return shared > Math.max(a.end - a.start, b.end - b.start) / 3;
}

function standsAlone({ leaf, keys }: Candidate, text: string): boolean {
  const { kind, value, source, likelihood } = leaf;
  if (kind === "free") return true;
  if (source) return likelihood >= LIKELY ** (1 + String(value).length / LONG_QUOTE);
  if (kind !== "choice") return false;
  // No word spells a yes or a no. A model is sure of "no" wherever the text is silent, so the subject must come up.
  if (/^(true|false|yes|no)$/i.test(String(value)) && mentionsKey(text, keys)) return likelihood >= LIKELY;
  return likelihood >= SURE && !/^(false|no|\d+)$/i.test(String(value));
}

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}
