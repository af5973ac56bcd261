/**
 * What the vocabulary does in a lexeme state: which tokens stay inside it, and where others leave it.
 * None of this depends on context, so all fields and grammars of one bundle share it.
 */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { CharSet } from "../grammar/chars/char-set.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { FINISHED, type Lexeme } from "../grammar/lexemes/lexeme.ts";
import { BoundedCache } from "./bounded-cache.ts";
import { InsideWalk, type Shortcuts } from "./inside-walk.ts";
import { type Shortcut, ShortcutFinder } from "./shortcuts.ts";
import { CAPITAL, GROUP_OF_BYTE, QUOTE, TokenGroups, UPPER } from "./token-groups.ts";
import { compact, holds, setBits, type TokenSet } from "./token-set.ts";

export interface LexemeEntry {
  readonly lexeme: Lexeme;
  /** The tokens that the lexeme reads whole. */
  readonly inside: TokenSet;
  readonly isFromGpu: boolean;
  /** The walked tokens end in `ends`, and the others in the states of `shortcuts`. */
  readonly ends: readonly Lexeme[];
  readonly shortcuts: Shortcuts;
  /** By the arguments of `exitsOf`. */
  readonly exits: Map<number, readonly number[]>;
  longestCompletion: number;
  byCompletion: ReadonlyMap<ByteString, TokenSet> | null;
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
  private shortcutFinder: ShortcutFinder | undefined;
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
  standInOf(lexeme: Lexeme, anyShortest: boolean): Lexeme {
    const { text } = lexeme;
    const standIn = text?.state.standInWithin?.(this.trie.maxTokenLength + 1, anyShortest);
    return text && standIn && standIn !== text.state ? text.lexemeFor(standIn) : lexeme;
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
    const shortcuts = [
      this.#shortcutFrom(lexeme),
      this.#shortcutFrom(lexeme.text && lexeme.step(SPACE)),
    ] as const;
    const entry = this.classify(
      lexeme,
      shortcuts,
      shortcuts.some(Boolean) ? this.index.tokensOf(...shortcuts) : null,
      false,
    );
    this.onLookup?.(entry, performance.now() - began);
    return entry;
  }

  #shortcutFrom(lexeme: Lexeme | null): Shortcut | null {
    if (!lexeme?.text || !mayBeWide(lexeme)) return null;
    this.shortcutFinder ??= new ShortcutFinder(this.index);
    return this.shortcutFinder.find(lexeme.text.state, lexeme.text.quoted);
  }

  /** `decided` has the verdicts on the tokens of `shortcuts`, and becomes the entry's. The other tokens are walked. */
  classify(
    lexeme: Lexeme,
    shortcuts: Shortcuts,
    decided: Int32Array | null,
    isFromGpu: boolean,
  ): LexemeEntry {
    const { ids, ends } = this.insideWalk.walk(
      lexeme,
      shortcuts,
      shortcuts.some(Boolean) ? this.index : null,
    );
    const inside = decided ? setBits(decided, ids) : compact(ids, this.wordCount);
    return this.entries.set(lexeme, {
      lexeme,
      inside,
      isFromGpu,
      ends: [...new Set(ends)],
      shortcuts,
      exits: new Map(),
      longestCompletion: -1,
      byCompletion: null,
    });
  }

  /**
   * The nodes whose byte is in `following` and comes right after a place where the lexeme can end. With `skipsInside`,
   * only those that lead to a token which the lexeme does not read whole.
   */
  exitsOf(entry: LexemeEntry, following: number, skipsInside: boolean): readonly number[] {
    const key = following * 2 + Number(skipsInside);
    const known = entry.exits.get(key);
    if (known) return known;
    const { byte, subtreeEnd, firstToken, sortedIds } = this.trie;
    /** The index in `sortedIds` of the next token that is not inside. Nodes are visited in that order. */
    let outside = 0;
    const isInside = (node: number) => {
      outside = Math.max(outside, firstToken[node]);
      while (outside < sortedIds.length && holds(entry.inside, sortedIds[outside])) outside++;
      return outside >= firstToken[subtreeEnd[node]];
    };
    const skips = skipsInside && entry.inside instanceof Int32Array;
    const groups = mayBeWide(entry.lexeme) ? this.index.subtreeGroups : null;
    const closing = entry.lexeme.text?.quoted ? QUOTE : -1;
    const wanted = following & UPPER ? following | CAPITAL : following;
    const exits: number[] = [];
    const visit = (parent: number, lexeme: Lexeme) => {
      const canEnd = lexeme.accepting && parent !== ROOT;
      for (let node = parent + 1, end = subtreeEnd[parent]; node < end; node = subtreeEnd[node]) {
        if (skips && isInside(node)) continue;
        if (canEnd && GROUP_OF_BYTE[byte[node]] & following) exits.push(node);
        if (subtreeEnd[node] === node + 1 || lexeme === FINISHED) continue;
        if (groups && !(groups[node] & wanted && groups[node] & closing)) continue;
        const next = lexeme.step(byte[node]);
        if (next) visit(node, next);
      }
    };
    if (following !== 0) visit(ROOT, entry.lexeme);
    entry.exits.set(key, exits);
    this.entries.charge(4 * exits.length);
    return exits;
  }

  /** No token inside the lexeme leaves more than this many bytes to finish it. */
  longestCompletionOf(entry: LexemeEntry): number {
    if (entry.longestCompletion < 0) {
      const { ends, shortcuts, lexeme } = entry;
      const skipped = shortcuts
        .flatMap((shortcut) => shortcut?.states ?? [])
        .map((state) => lexeme.text?.lexemeFor(state) as Lexeme);
      entry.longestCompletion = [...ends, ...skipped].reduce(
        (most, end) => Math.max(most, end.shortest.length),
        0,
      );
    }
    return entry.longestCompletion;
  }

  /** The tokens inside the lexeme, by the bytes that would then finish it. */
  tokensByCompletion(entry: LexemeEntry): ReadonlyMap<ByteString, TokenSet> {
    if (entry.byCompletion) return entry.byCompletion;
    const idsByCompletion = new Map<ByteString, number[]>();
    const { ids, starts, ends } = this.insideWalk.walk(entry.lexeme, [null, null], null);
    for (const [stretch, { shortest }] of ends.entries()) {
      const group = idsByCompletion.get(shortest) ?? [];
      idsByCompletion.set(shortest, group);
      for (let index = starts[stretch]; index < (starts[stretch + 1] ?? ids.length); index++)
        group.push(ids[index]);
    }
    entry.byCompletion = new Map(
      Array.from(idsByCompletion, ([completion, ids]) => [completion, compact(ids, this.wordCount)]),
    );
    for (const tokens of entry.byCompletion.values()) this.entries.charge(4 * tokens.length);
    return entry.byCompletion;
  }
}
