/**
 * What the vocabulary does in a lexeme state: which tokens stay inside it, and where others leave it.
 * None of this depends on context, so all fields and grammars of one bundle share it.
 */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/bytes.ts";
import type { CharSet } from "../grammar/chars/char-set.ts";
import { FINISHED, type Lexeme } from "../grammar/lexeme.ts";
import { BoundedCache } from "./bounded-cache.ts";
import { type Run, RunFinder } from "./runs.ts";
import { CONTROL, GROUP_OF_BYTE, QUOTE, TokenGroups } from "./token-groups.ts";
import { addTo, compact, pushTokensAt, type TokenSet } from "./token-set.ts";

/** For the tokens that do not start with a space, and for those that do. */
type Runs = readonly [Run | null, Run | null];

export interface LexemeEntry {
  readonly lexeme: Lexeme;
  /** The tokens that the lexeme reads whole. */
  readonly inside: TokenSet;
  readonly isFromGpu: boolean;
  /** The walked tokens end in `ends`, and the others in the states of `runs`. */
  readonly ends: readonly Lexeme[];
  readonly runs: Runs;
  /** By the groups that can follow the lexeme. */
  readonly exits: Map<number, readonly number[]>;
  longestEnding: number;
  endings: ReadonlyMap<ByteString, TokenSet> | null;
}

const SPACE = 0x20;
const MAX_CACHE_BYTES = 16 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 1000;

/** Whitespace and numbers are not, which keeps the building of the index out of a grammar's first mask. */
const mayBeWide = (lexeme: Lexeme) => lexeme.text !== null && lexeme.high > SPACE;

export class LexemeCache {
  private readonly entries = new BoundedCache<Lexeme, LexemeEntry>(
    MAX_CACHE_BYTES,
    ({ inside, ends }) => ENTRY_OVERHEAD_BYTES + 4 * (inside.length + ends.length),
  );
  private builtIndex: TokenGroups | undefined;
  private runFinder: RunFinder | undefined;

  constructor(
    private readonly trie: TokenTrie,
    private readonly spellable: CharSet,
    private readonly wordCount: number,
  ) {}

  get index(): TokenGroups {
    this.builtIndex ??= new TokenGroups(this.trie, this.spellable, this.wordCount);
    return this.builtIndex;
  }

  /** A string that is far from its length limits shares the entry of one that has none. */
  twinOf(lexeme: Lexeme, anyShortest: boolean): Lexeme {
    const { text } = lexeme;
    const twin = text?.state.twinWithin?.(this.trie.maxTokenLength + 1, anyShortest);
    return text && twin && twin !== text.state ? text.lexemeFor(twin) : lexeme;
  }

  has(lexeme: Lexeme): boolean {
    return this.entries.get(lexeme) !== undefined;
  }

  entryOf(lexeme: Lexeme): LexemeEntry {
    const known = this.entries.get(lexeme);
    if (known) return known;
    const runs = [this.runFrom(lexeme), this.runFrom(lexeme.text && lexeme.step(SPACE))] as const;
    return this.classify(lexeme, runs, runs.some(Boolean) ? this.index.tokensOf(...runs) : null, false);
  }

  private runFrom(lexeme: Lexeme | null): Run | null {
    if (!lexeme?.text || !mayBeWide(lexeme)) return null;
    this.runFinder ??= new RunFinder(this.index);
    return this.runFinder.find(lexeme.text.state, lexeme.text.quoted);
  }

  /** `decided` has the verdicts on the tokens of `runs`, and becomes the entry's. The other tokens are walked. */
  classify(lexeme: Lexeme, runs: Runs, decided: Int32Array | null, isFromGpu: boolean): LexemeEntry {
    const ids: number[] = [];
    const ends = new Set<Lexeme>();
    let latest: Lexeme | undefined;
    this.forEachInside(lexeme, runs, (node, end) => {
      pushTokensAt(this.trie, node, ids);
      if (end !== latest) ends.add(end);
      latest = end;
    });
    if (decided) addTo(decided, ids);
    const inside = decided ?? compact(ids, this.wordCount);
    return this.entries.set(lexeme, {
      lexeme,
      inside,
      isFromGpu,
      ends: [...ends],
      runs,
      exits: new Map(),
      longestEnding: -1,
      endings: null,
    });
  }

  /** The nodes whose byte is in `following` and comes right after a place where the lexeme can end. */
  exitsOf(entry: LexemeEntry, following: number): readonly number[] {
    const known = entry.exits.get(following);
    if (known) return known;
    const { byte, subtreeEnd } = this.trie;
    const groups = mayBeWide(entry.lexeme) ? this.index.subtreeGroups : null;
    const closing = entry.lexeme.text?.quoted ? QUOTE : -1;
    const exits: number[] = [];
    const visit = (parent: number, lexeme: Lexeme) => {
      const canEnd = lexeme.accepting && parent !== ROOT;
      for (let node = parent + 1, end = subtreeEnd[parent]; node < end; node = subtreeEnd[node]) {
        if (canEnd && GROUP_OF_BYTE[byte[node]] & following) exits.push(node);
        if (subtreeEnd[node] === node + 1 || lexeme === FINISHED) continue;
        if (groups && !(groups[node] & following && groups[node] & closing)) continue;
        const next = lexeme.step(byte[node]);
        if (next) visit(node, next);
      }
    };
    if (following !== 0) visit(ROOT, entry.lexeme);
    entry.exits.set(following, exits);
    this.entries.charge(4 * exits.length);
    return exits;
  }

  /** No token inside the lexeme leaves more than this many bytes to finish it. */
  longestEndingOf(entry: LexemeEntry): number {
    if (entry.longestEnding < 0) {
      const { ends, runs, lexeme } = entry;
      const skipped = runs
        .flatMap((run) => run?.states ?? [])
        .map((state) => lexeme.text?.lexemeFor(state) as Lexeme);
      entry.longestEnding = [...ends, ...skipped].reduce(
        (most, end) => Math.max(most, end.shortest.length),
        0,
      );
    }
    return entry.longestEnding;
  }

  /** The tokens inside the lexeme, by the bytes that would then finish it. */
  endingsOf(entry: LexemeEntry): ReadonlyMap<ByteString, TokenSet> {
    if (entry.endings) return entry.endings;
    const idsByEnding = new Map<ByteString, number[]>();
    let latest: Lexeme | undefined;
    let ids: number[] = [];
    this.forEachInside(entry.lexeme, [null, null], (node, end) => {
      if (end !== latest) {
        ids = idsByEnding.get(end.shortest) ?? [];
        idsByEnding.set(end.shortest, ids);
        latest = end;
      }
      pushTokensAt(this.trie, node, ids);
    });
    entry.endings = new Map(
      Array.from(idsByEnding, ([ending, ids]) => [ending, compact(ids, this.wordCount)]),
    );
    for (const tokens of entry.endings.values()) this.entries.charge(4 * tokens.length);
    return entry.endings;
  }

  /** Calls `found` for each token that the lexeme reads whole, but for subtrees that a run has decided. */
  private forEachInside(start: Lexeme, runs: Runs, found: (node: number, end: Lexeme) => void): void {
    const { byte, subtreeEnd, firstToken } = this.trie;
    const index = runs.some(Boolean) ? this.index : null;
    const visit = (first: number, end: number, lexeme: Lexeme, undecided: number, decidedChars: number) => {
      const { high } = lexeme;
      for (let node = first; node < end && byte[node] <= high; node = subtreeEnd[node]) {
        if (index && !(index.subtreeGroups[node] & undecided) && index.subtreeChars[node] <= decidedChars)
          continue;
        const next = lexeme.step(byte[node]);
        if (!next) continue;
        if (firstToken[node] < firstToken[node + 1]) found(node, next);
        if (subtreeEnd[node] > node + 1) visit(node + 1, subtreeEnd[node], next, undecided, decidedChars);
      }
    };
    // No JSON string holds a raw control character.
    const refused = start.text?.quoted ? CONTROL : 0;
    const visitUnder = (run: Run | null, first: number, end: number) =>
      run
        ? visit(first, end, start, ~(run.groups | refused), run.isExact ? 0xff : run.maxChars)
        : visit(first, end, start, -1, -1);
    const space = this.trie.child(ROOT, SPACE) || subtreeEnd[ROOT];
    const afterSpace = subtreeEnd[space] ?? space;
    visitUnder(runs[0], 1, space);
    visitUnder(runs[1], space, afterSpace);
    visitUnder(runs[0], afterSpace, subtreeEnd[ROOT]);
  }
}
