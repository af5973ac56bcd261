/** Finds a large family of tokens that a text state is sure to admit, so that they need no walk. */

import type { CharEdge, CharState } from "../grammar/chars/automaton.ts";
import { ALL_CHARS, type CharSet, subtract } from "../grammar/chars/char-set.ts";
import { IRREGULAR, LOWER, PLAIN, type TokenFamily, type TokenGroups } from "./token-groups.ts";

/** Every token of the family is admitted. */
export interface Run extends TokenFamily {
  /** No longer token of those groups is admitted. */
  readonly isExact: boolean;
  /** Every state that a token of the family can end in is here. */
  readonly states: readonly CharState[];
}

/** Tokens longer than this are few enough to walk. */
const MAX_SEARCHED_CHARS = 24;
/** New states cost tens of microseconds each, so a wider search would cost more than the walk that it saves. */
const MAX_STATES = 100;

export class RunFinder {
  private readonly coverage = new WeakMap<CharState, number>();
  private readonly coverageBySet = new WeakMap<CharSet, number>();

  constructor(private readonly index: TokenGroups) {}

  find(start: CharState, quoted: boolean): Run | null {
    const groups = this.covered(start) & (quoted ? PLAIN : ~IRREGULAR);
    return groups & LOWER ? (this.search(start, groups, false) ?? this.search(start, groups, true)) : null;
  }

  /**
   * Most of a vocabulary is lower-case letters, so a run keeps them and gives up whatever stands in their way.
   * If `isNarrow`, it also gives up all that does not lead where they do. If not, it may fail for its size.
   */
  private search(start: CharState, startGroups: number, isNarrow: boolean): Run | null {
    const { index } = this;
    const leadsOn = (edge: CharEdge) => (this.covered(edge.target) & LOWER) !== 0;
    const seen = new Set([start]);
    let groups = startGroups;
    let level = [start];
    let hasLoop = false;
    for (let length = 1; ; length++) {
      const edges: CharEdge[] = [];
      for (const state of level) {
        groups &= this.covered(state);
        for (const edge of state.edges()) edges.push(edge);
      }
      const isLast = edges.some((edge) => index.touchedBy(edge.chars) & LOWER && !leadsOn(edge));
      for (const edge of isLast ? [] : edges) {
        const touched = index.touchedBy(edge.chars);
        if (touched & groups && !(touched & LOWER) && (isNarrow || !leadsOn(edge))) groups &= ~touched;
      }
      level = [];
      for (const { chars, target } of edges) {
        if (!(index.touchedBy(chars) & groups)) continue;
        if (!seen.has(target)) level.push(target);
        else hasLoop ||= !level.includes(target);
        seen.add(target);
      }

      if (level.length === 0 || length >= index.longestToken)
        return { groups, maxChars: Infinity, isExact: true, states: [...seen] };
      // A plain counter is cheap to follow to its end.
      if (seen.size === length + 1 && !isLast) continue;
      if (seen.size > MAX_STATES && !isNarrow) return null;
      if (isLast || length >= MAX_SEARCHED_CHARS || seen.size > MAX_STATES) {
        const goesOn = (state: CharState) =>
          state.edges().some(({ chars }) => index.touchedBy(chars) & groups);
        return {
          groups,
          maxChars: length,
          isExact: isLast && !hasLoop && !level.some(goesOn),
          states: [...seen],
        };
      }
    }
  }

  /** The groups whose every member can come next. */
  private covered(state: CharState): number {
    let groups = this.coverage.get(state);
    if (groups === undefined) {
      const edges = state.edges();
      groups = edges.length === 1 ? this.coverageBySet.get(edges[0].chars) : undefined;
      groups ??= ~this.index.touchedBy(edges.reduce((rest, edge) => subtract(rest, edge.chars), ALL_CHARS));
      if (edges.length === 1) this.coverageBySet.set(edges[0].chars, groups);
      this.coverage.set(state, groups);
    }
    return groups;
  }
}
