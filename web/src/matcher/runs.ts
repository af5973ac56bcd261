/** Finds a large family of tokens that a text state is sure to admit, so that they need no walk. */

import type { CharState } from "../grammar/chars/automaton.ts";
import { ALL_CHARS, subtract } from "../grammar/chars/char-set.ts";
import { IRREGULAR, LOWER, PLAIN, type TokenGroups } from "./token-groups.ts";

/** Every text of up to `maxChars` characters, all in `groups`, is admitted. */
export interface Run {
  readonly groups: number;
  readonly maxChars: number;
  /** No longer text of those groups is admitted. */
  readonly isExact: boolean;
  /** Every state that such a text can end in is here. */
  readonly states: readonly CharState[];
}

/** A search costs about a microsecond for each state; a walk of the whole vocabulary costs milliseconds. */
const MAX_STATES = 400;

export class RunFinder {
  private readonly coverage = new WeakMap<CharState, number>();

  constructor(private readonly index: TokenGroups) {}

  /** Most of a vocabulary is lower-case letters, so a run keeps them and gives up whatever stands in their way. */
  find(start: CharState, quoted: boolean): Run | null {
    const { index } = this;
    const touches = (state: CharState, groups: number) =>
      state.edges().some((edge) => (index.touchedBy(edge.chars) & groups) !== 0);
    let groups = this.covered(start) & (quoted ? PLAIN : ~IRREGULAR);
    if (!(groups & LOWER)) return null;
    const seen = new Set([start]);
    let level = [start];
    let hasLoop = false;
    for (let length = 1; ; length++) {
      for (const state of level) groups &= this.covered(state);
      const edges = level.flatMap((state) => state.edges());
      const isLast = edges.some(
        (edge) => index.touchedBy(edge.chars) & LOWER && !(this.covered(edge.target) & LOWER),
      );
      if (!isLast) {
        for (const edge of edges)
          if (!(this.covered(edge.target) & LOWER)) groups &= ~index.touchedBy(edge.chars);
      }
      const reached = new Set<CharState>();
      for (const edge of edges) if (index.touchedBy(edge.chars) & groups) reached.add(edge.target);
      level = [...reached].filter((state) => !seen.has(state));
      hasLoop ||= level.length < reached.size;
      for (const state of level) seen.add(state);

      const isEndless = level.length === 0 || length >= index.subtreeChars[0];
      if (isEndless || isLast || seen.size > MAX_STATES) {
        const isExact = isEndless || (!hasLoop && !level.some((state) => touches(state, groups)));
        return { groups, maxChars: isEndless ? Infinity : length, isExact, states: [...seen] };
      }
    }
  }

  /** The groups whose every member can come next. */
  private covered(state: CharState): number {
    let groups = this.coverage.get(state);
    if (groups === undefined) {
      groups = ~this.index.touchedBy(
        state.edges().reduce((rest, edge) => subtract(rest, edge.chars), ALL_CHARS),
      );
      this.coverage.set(state, groups);
    }
    return groups;
  }
}
