/** Finds a large family of tokens that a text state is sure to admit, so that they need no walk. */

import type { CharEdge, CharState } from "../grammar/chars/automaton.ts";
import { ALL_CHARS, type CharSet, subtract } from "../grammar/chars/char-set.ts";
import {
  CAPITAL,
  IRREGULAR,
  LOWER,
  PLAIN,
  type TokenFamily,
  type TokenGroups,
  UPPER,
} from "./token-groups.ts";

/** Every token of the family is admitted. */
export interface Shortcut extends TokenFamily {
  /** No longer token of those groups is admitted. */
  readonly isExact: boolean;
  /** Every state that a token of the family can end in is here. */
  readonly states: readonly CharState[];
}

/** Tokens longer than this are few enough to walk. */
const MAX_SEARCHED_CHARS = 24;
/** New states cost tens of microseconds each, so a wider search would cost more than the walk that it saves. */
const MAX_STATES = 100;

export class ShortcutFinder {
  private readonly coverage = new WeakMap<CharState, number>();
  private readonly coverageBySet = new WeakMap<CharSet, number>();

  constructor(private readonly index: TokenGroups) {}

  find(start: CharState, quoted: boolean): Shortcut | null {
    if (!(this.#covered(start) & LOWER)) return null;
    const groups = quoted ? PLAIN : ~IRREGULAR;
    return this.#search(start, groups, false) ?? this.#search(start, groups, true);
  }

  /**
   * Most of a vocabulary is lower-case letters, so a shortcut keeps them and gives up whatever stands in their way.
   * If `isNarrow`, it also gives up all but capitals that does not lead where they do. If not, it may fail for its size.
   */
  #search(start: CharState, startGroups: number, isNarrow: boolean): Shortcut | null {
    const leadsOn = (edge: CharEdge) => (this.#covered(edge.target) & LOWER) !== 0;
    // The start is not among them at first: reached again, it reads upper case as `UPPER`.
    const seen = new Set<CharState>();
    let groups = startGroups;
    let level = [start];
    let hasLoop = false;
    for (let length = 1; ; length++) {
      const [upperHere, upperElsewhere] = length === 1 ? [CAPITAL, UPPER] : [UPPER, CAPITAL];
      const here = (found: number) => (found & ~(UPPER | CAPITAL)) | (found & UPPER ? upperHere : 0);
      const touchedBy = (edge: CharEdge) => here(this.index.touchedBy(edge.chars));
      const edges: CharEdge[] = [];
      for (const state of level) {
        groups &= here(this.#covered(state)) | upperElsewhere;
        for (const edge of state.edges()) edges.push(edge);
      }
      const isLast = edges.some((edge) => touchedBy(edge) & LOWER && !leadsOn(edge));
      for (const edge of isLast ? [] : edges) {
        const touched = touchedBy(edge);
        if (!(touched & groups) || touched & LOWER) continue;
        if (!leadsOn(edge)) groups &= ~touched;
        else if (isNarrow) groups &= ~touched | CAPITAL;
      }
      level = [];
      for (const edge of edges) {
        if (!(touchedBy(edge) & groups)) continue;
        if (!seen.has(edge.target)) level.push(edge.target);
        else hasLoop ||= !level.includes(edge.target);
        seen.add(edge.target);
      }

      const shortcut = (maxChars: number, isExact: boolean) => ({
        groups,
        maxChars,
        isExact,
        states: [start, ...seen],
      });
      if (level.length === 0 || length >= this.index.longestToken) return shortcut(Infinity, true);
      // A plain counter is cheap to follow to its end.
      if (seen.size === length && !isLast) continue;
      if (seen.size > MAX_STATES && !isNarrow) return null;
      if (isLast || length >= MAX_SEARCHED_CHARS || seen.size > MAX_STATES) {
        const goesOn = (state: CharState) =>
          state.edges().some(({ chars }) => this.index.touchedBy(chars) & groups);
        return shortcut(length, isLast && !hasLoop && !level.some(goesOn));
      }
    }
  }

  /** The groups whose every member can come next. */
  #covered(state: CharState): number {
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
