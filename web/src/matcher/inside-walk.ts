/** The hot loop: finds the tokens that a lexeme reads whole. It allocates nothing for a node or a token. */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { Lexeme } from "../grammar/lexemes/lexeme.ts";
import type { Shortcut } from "./shortcuts.ts";
import { CONTROL, type TokenGroups } from "./token-groups.ts";

/** For the tokens that do not start with a space, and for those that do. */
export type Shortcuts = readonly [Shortcut | null, Shortcut | null];

/** Tokens in trie order. From each of `starts` up to the next, they end in the matching one of `ends`. */
export interface Found {
  /** Valid until the next walk. */
  readonly ids: Int32Array;
  readonly starts: readonly number[];
  readonly ends: readonly Lexeme[];
}

const NO_GROUPS = new Int32Array(0);
const NO_CHARS = new Uint8Array(0);

export class InsideWalk {
  private readonly ids: Int32Array;
  private count = 0;
  private starts: number[] = [];
  private ends: Lexeme[] = [];
  private latestEnd: Lexeme | null = null;
  private subtreeGroups: Int32Array = NO_GROUPS;
  private subtreeChars: Uint8Array = NO_CHARS;

  constructor(private readonly trie: TokenTrie) {
    this.ids = new Int32Array(trie.sortedIds.length);
  }

  /** Leaves out the subtrees that a shortcut has decided. `index` is needed only with one. */
  walk(start: Lexeme, shortcuts: Shortcuts, index: TokenGroups | null): Found {
    const { subtreeEnd, nodeCount } = this.trie;
    this.count = 0;
    this.starts = [];
    this.ends = [];
    this.latestEnd = null;
    this.subtreeGroups = index?.subtreeGroups ?? NO_GROUPS;
    this.subtreeChars = index?.subtreeChars ?? NO_CHARS;
    // No JSON string holds a raw control character.
    const refused = start.text?.quoted ? CONTROL : 0;
    // `maxChars` may be stored as a double, which would have `visit` compiled again.
    const visitUnder = (shortcut: Shortcut | null, first: number, end: number) =>
      shortcut
        ? this.visit(
            first,
            end,
            start,
            ~(shortcut.groups | refused),
            shortcut.isExact ? 0xff : shortcut.maxChars | 0,
          )
        : this.visit(first, end, start, -1, -1);
    const space = this.trie.child(ROOT, 0x20) || nodeCount;
    const afterSpace = space < nodeCount ? subtreeEnd[space] : nodeCount;
    visitUnder(shortcuts[0], 1, space);
    visitUnder(shortcuts[1], space, afterSpace);
    visitUnder(shortcuts[0], afterSpace, nodeCount);
    return { ids: this.ids.subarray(0, this.count), starts: this.starts, ends: this.ends };
  }

  /** The siblings from `first` up to `end`. A subtree is decided if it has no `undecided` group and is short. */
  private visit(first: number, end: number, lexeme: Lexeme, undecided: number, decidedChars: number): void {
    const { byte, subtreeEnd, firstToken, sortedIds } = this.trie;
    const { subtreeGroups, subtreeChars, ids } = this;
    const { low, high } = lexeme;
    for (let node = first; node < end; node = subtreeEnd[node]) {
      const code = byte[node];
      if (code > high) break;
      if (code < low) continue;
      if (decidedChars >= 0 && !(subtreeGroups[node] & undecided) && subtreeChars[node] <= decidedChars)
        continue;
      const next = lexeme.step(code);
      if (next === null) continue;
      for (let index = firstToken[node]; index < firstToken[node + 1]; index++) {
        if (next !== this.latestEnd) {
          this.latestEnd = next;
          this.starts.push(this.count);
          this.ends.push(next);
        }
        ids[this.count++] = sortedIds[index];
      }
      if (subtreeEnd[node] > node + 1) this.visit(node + 1, subtreeEnd[node], next, undecided, decidedChars);
    }
  }
}
