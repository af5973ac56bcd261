/** The quotes of one text that fit a pattern and a length, as a character automaton. It is built as far as it is read. */

import type { CharEdge, CharState } from "../chars/automaton.ts";
import { charRange } from "../chars/char-set.ts";
import type { WorkBudget } from "../limits.ts";
import { afterChar, Endings } from "./endings.ts";
import { canStartAt, forEachMove } from "./spelling.ts";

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
    const distance = source.endings.distance(pattern, places[index], owed);
    if (distance < least) [nearest, least] = [places[index], distance];
  }
  if (nearest < 0 || least > room) return null;
  return new QuoteState(least === 0, source, pattern, places, nearest, owed, room);
}

const NO_PLACES: readonly number[] = [];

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
    const placesByChar = new Map<number, number[]>();
    const add = (char: number, next: number) => {
      if (!placesByChar.get(char)?.push(next)) placesByChar.set(char, [next]);
    };
    for (const place of this.places) forEachMove(source.text, place, add);
    const edges: CharEdge[] = [];
    for (const [char, places] of placesByChar) {
      const pattern = afterChar(this.pattern, char);
      const target = pattern && liveState(source, pattern, places, Math.max(this.owed - 1, 0), this.room - 1);
      if (target) edges.push({ chars: charRange(char, char), target });
    }
    this.places = NO_PLACES;
    this.edgeList = edges;
    return edges;
  }

  shortest(): string {
    return this.source.endings.shortest(this.pattern, this.nearest, this.owed);
  }
}
