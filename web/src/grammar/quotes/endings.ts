/** Finds how soon a quote that has reached some place can end, under a pattern and a least length. */

import type { CharState } from "../chars/automaton.ts";
import { has } from "../chars/char-set.ts";
import type { WorkBudget } from "../limits.ts";
import { canEndAt, forEachMove, isInk } from "./spelling.ts";

/** A quote under way. `owed` is how many more characters it must have. */
interface Cursor {
  readonly pattern: CharState;
  readonly place: number;
  readonly owed: number;
}

/** Searches stop to look each other's results up at white space, and this often in a text that has none. */
const STRETCH = 64;

export function afterChar(pattern: CharState, char: number): CharState | null {
  for (const { chars, target } of pattern.edges()) if (has(chars, char)) return target;
  return null;
}

export class Endings {
  /** By pattern state, then by `keyOf`. Without it, a pattern that the text never meets would take quadratic time. */
  private readonly known = new Map<CharState, Map<number, number>>();
  /** By place: 0 until it is known, then 1 if a quote can end there and 2 if not. */
  private readonly ends: Uint8Array;
  /** The cursors whose distances the search in progress needs, the most urgent last. */
  private readonly pending: Cursor[] = [];

  constructor(
    private readonly text: string,
    private readonly work: WorkBudget,
  ) {
    this.ends = new Uint8Array(text.length + 1);
  }

  /** The fewest characters after which the quote can end; Infinity if it never can. */
  distance(pattern: CharState, place: number, owed: number): number {
    const { pending } = this;
    const distance = this.follow(pattern, place, owed);
    if (!Number.isNaN(distance)) return distance;
    try {
      // A search may run to the end of the text, which is too deep for recursion.
      while (pending.length > 0) this.settle(pending[pending.length - 1]);
    } finally {
      pending.length = 0;
    }
    return this.follow(pattern, place, owed);
  }

  /** Those characters, where `distance` is finite. */
  shortest(pattern: CharState, place: number, owed: number): string {
    let text = "";
    let cursor: Cursor = { pattern, place, owed };
    for (let left = this.distance(pattern, place, owed) - 1; left >= 0; left--) {
      const isBest = (next: Cursor) => this.distance(next.pattern, next.place, next.owed) === left;
      const move = this.movesFrom(cursor).find(isBest) as Cursor & { char: number };
      text += String.fromCodePoint(move.char);
      cursor = move;
    }
    return text;
  }

  /** As `distance`, but NaN if that depends on a cursor that is not settled, which then becomes pending. */
  private follow(start: CharState, from: number, owed: number): number {
    const { text, ends } = this;
    let pattern: CharState | null = start;
    for (let place = from, count = 0; pattern && owed - count <= text.length - place; count++) {
      if (pattern.accepting && count >= owed) {
        ends[place] ||= canEndAt(text, place) ? 1 : 2;
        if (ends[place] === 1) return count;
      }
      const char = text.codePointAt(place);
      if (char === undefined) break;
      if (char > 0xffff || !isInk(char) || place % STRETCH === 0) {
        const cursor = { pattern, place, owed: Math.max(owed - count, 0) };
        const rest = this.known.get(pattern)?.get(this.keyOf(cursor));
        if (rest === undefined) this.pending.push(cursor);
        return count + (rest ?? Number.NaN);
      }
      pattern = afterChar(pattern, char);
      place++;
    }
    return Infinity;
  }

  /** Records the distance of the last pending cursor, or adds those that it waits for. */
  private settle(cursor: Cursor): void {
    this.work.spend(1);
    let distance = Infinity;
    for (const { pattern, place, owed } of this.movesFrom(cursor))
      distance = Math.min(distance, 1 + this.follow(pattern, place, owed));
    if (Number.isNaN(distance)) return;
    const known = this.known.get(cursor.pattern) ?? new Map<number, number>();
    this.known.set(cursor.pattern, known.set(this.keyOf(cursor), distance));
    this.pending.pop();
  }

  private movesFrom(cursor: Cursor): (Cursor & { char: number })[] {
    const moves: (Cursor & { char: number })[] = [];
    forEachMove(this.text, cursor.place, (char, place) => {
      const pattern = afterChar(cursor.pattern, char);
      if (pattern) moves.push({ char, pattern, place, owed: Math.max(cursor.owed - 1, 0) });
    });
    return moves;
  }

  private keyOf({ place, owed }: Cursor): number {
    return owed * (this.text.length + 1) + place;
  }
}
