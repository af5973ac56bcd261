/** The quotes of one text that fit a pattern and a length, as a character automaton. It is built as far as it is read. */

import type { CharEdge, CharState } from "../chars/automaton.ts";
import { charRange, fromCodePoints } from "../chars/char-set.ts";
import type { WorkBudget } from "../limits.ts";
import { afterChar, Endings } from "./endings.ts";
import { canStartAt, forEachMove, LINE_FEED, SPACE } from "./spelling.ts";

export class QuotedText {
  readonly endings: Endings;
  private readonly startPlaces: number[] = [];
  /** By pattern, then by bounds, so that fields of one kind share their states and what is cached about them. */
  private readonly starts = new Map<CharState, Map<string, CharState | null>>();

  constructor(
    readonly text: string,
    work: WorkBudget,
  ) {
    this.endings = new Endings(text, work);
    for (let place = 0; place < text.length; place++)
      if (canStartAt(text, place)) this.startPlaces.push(place);
  }

  /** The start state for quotes of `min` to `max` characters that `pattern` accepts; null if there are none. */
  start(pattern: CharState, min: number, max: number): CharState | null {
    const known = this.starts.get(pattern) ?? new Map<string, CharState | null>();
    const owed = Math.max(min, 1);
    const key = `${owed} ${max}`;
    if (!known.has(key)) known.set(key, liveState(this, pattern, this.startPlaces, owed, max));
    this.starts.set(pattern, known);
    return known.get(key) as CharState | null;
  }
}

/** Null if the quote can end from none of `places` within `room` characters. */
function liveState(
  source: QuotedText,
  pattern: CharState,
  places: readonly number[],
  owed: number,
  room: number,
): QuoteState | null {
  let nearest = -1;
  let least = Infinity;
  for (let index = 0; index < places.length && least > owed; index++) {
    const distance = source.endings.distance(pattern, places[index], owed, least);
    if (distance < least) {
      nearest = places[index];
      least = distance;
    }
  }
  if (nearest < 0 || least > room) return null;
  return new QuoteState(least === 0, source, pattern, places, nearest, owed, room);
}

const NO_PLACES: readonly number[] = [];
const BLANKS = fromCodePoints([SPACE, LINE_FEED]);

class QuoteState implements CharState {
  private edgeList: CharEdge[] | undefined = undefined;

  constructor(
    readonly accepting: boolean,
    private readonly source: QuotedText,
    private readonly pattern: CharState,
    /** Where the text goes on, after each occurrence of what is written. They pass to the next states. */
    private places: readonly number[],
    /** The place from which the quote can end soonest. */
    private readonly nearest: number,
    /** How many more characters the quote must have, and may have. */
    private readonly owed: number,
    private readonly room: number,
  ) {}

  edges(): readonly CharEdge[] {
    if (this.edgeList) return this.edgeList;
    const { source } = this;
    const owed = Math.max(this.owed - 1, 0);
    const edges: CharEdge[] = [];
    const groups = placesByChar(source.text, this.places);
    // Where every space is a line break, the two spellings lead to one state, or each would keep a copy of the places.
    const areAlike =
      groups.has(LINE_FEED) &&
      groups.get(LINE_FEED)?.length === groups.get(SPACE)?.length &&
      afterChar(this.pattern, LINE_FEED) === afterChar(this.pattern, SPACE);
    if (areAlike) groups.delete(LINE_FEED);
    groups.forEach((places, char) => {
      const pattern = afterChar(this.pattern, char);
      const target = pattern && liveState(source, pattern, places, owed, this.room - 1);
      if (target) edges.push({ chars: areAlike && char === SPACE ? BLANKS : charRange(char, char), target });
    });
    this.places = NO_PLACES;
    this.edgeList = edges;
    return edges;
  }

  shortest(): string {
    return this.source.endings.shortest(this.pattern, this.nearest, this.owed);
  }
}

/** For each character that can be written at one of `places`, the places after it. */
function placesByChar(text: string, places: readonly number[]): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  const add = (char: number, next: number) => {
    if (!groups.get(char)?.push(next)) groups.set(char, [next]);
  };
  for (const place of places) forEachMove(text, place, add);
  return groups;
}
