/**
 * What the vocabulary does in a lexeme state: which tokens stay inside it, and where others leave it.
 * None of this depends on context, so all fields and grammars of one bundle share it.
 */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { CharSet } from "../grammar/chars/char-set.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { FINISHED, type Lexeme } from "../grammar/lexemes/lexeme.ts";
import { BoundedCache } from "./bounded-cache.ts";
import { InsideWalk, type Runs } from "./inside-walk.ts";
import { type Run, RunFinder } from "./runs.ts";
import { CAPITAL, GROUP_OF_BYTE, QUOTE, TokenGroups, UPPER } from "./token-groups.ts";
import { compact, setBits, type TokenSet } from "./token-set.ts";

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
  private readonly insideWalk: InsideWalk;
  private groups: TokenGroups | undefined;
  private runFinder: RunFinder | undefined;
  /** Told of each entry that a mask asks for, and how long it took to make, if it was not cached. */
  onLookup: ((entry: LexemeEntry, walkMs?: number) => void) | undefined;

  constructor(
    private readonly trie: TokenTrie,
    private readonly spellable: CharSet,
    private readonly wordCount: number,
  ) {
    this.insideWalk = new InsideWalk(trie);
  }

  /** The steps that remain in building `index`. */
  get indexing(): Generator<void> {
    this.groups ??= new TokenGroups(this.trie, this.spellable, this.wordCount);
    return this.groups.building;
  }

  get index(): TokenGroups {
    for (const _ of this.indexing);
    return this.groups as TokenGroups;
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
    if (known) {
      this.onLookup?.(known);
      return known;
    }
    const began = performance.now();
    const runs = [this.runFrom(lexeme), this.runFrom(lexeme.text && lexeme.step(SPACE))] as const;
    const entry = this.classify(
      lexeme,
      runs,
      runs.some(Boolean) ? this.index.tokensOf(...runs) : null,
      false,
    );
    this.onLookup?.(entry, performance.now() - began);
    return entry;
  }

  private runFrom(lexeme: Lexeme | null): Run | null {
    if (!lexeme?.text || !mayBeWide(lexeme)) return null;
    this.runFinder ??= new RunFinder(this.index);
    return this.runFinder.find(lexeme.text.state, lexeme.text.quoted);
  }

  /** `decided` has the verdicts on the tokens of `runs`, and becomes the entry's. The other tokens are walked. */
  classify(lexeme: Lexeme, runs: Runs, decided: Int32Array | null, isFromGpu: boolean): LexemeEntry {
    const { ids, ends } = this.insideWalk.walk(lexeme, runs, runs.some(Boolean) ? this.index : null);
    const inside = decided ? setBits(decided, ids) : compact(ids, this.wordCount);
    return this.entries.set(lexeme, {
      lexeme,
      inside,
      isFromGpu,
      ends: [...new Set(ends)],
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
    const wanted = following & UPPER ? following | CAPITAL : following;
    const exits: number[] = [];
    const visit = (parent: number, lexeme: Lexeme) => {
      const canEnd = lexeme.accepting && parent !== ROOT;
      for (let node = parent + 1, end = subtreeEnd[parent]; node < end; node = subtreeEnd[node]) {
        if (canEnd && GROUP_OF_BYTE[byte[node]] & following) exits.push(node);
        if (subtreeEnd[node] === node + 1 || lexeme === FINISHED) continue;
        if (groups && !(groups[node] & wanted && groups[node] & closing)) continue;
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
    const { ids, starts, ends } = this.insideWalk.walk(entry.lexeme, [null, null], null);
    for (const [stretch, { shortest }] of ends.entries()) {
      const group = idsByEnding.get(shortest) ?? [];
      idsByEnding.set(shortest, group);
      for (let index = starts[stretch]; index < (starts[stretch + 1] ?? ids.length); index++)
        group.push(ids[index]);
    }
    entry.endings = new Map(
      Array.from(idsByEnding, ([ending, ids]) => [ending, compact(ids, this.wordCount)]),
    );
    for (const tokens of entry.endings.values()) this.entries.charge(4 * tokens.length);
    return entry.endings;
  }
}
