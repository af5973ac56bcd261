/** What the matcher derives from a bundle, once for all its grammars. */

import { requireBundle } from "../bundle/argument.ts";
import { inSlices, nextTask } from "../bundle/slices.ts";
import type { TokenTrie } from "../bundle/token-trie.ts";
import type { Bundle } from "../types.ts";
import { LexemeCache } from "./lexeme-cache.ts";
import { type Spellable, spellableBy } from "./spellable.ts";

export interface BundleTables {
  readonly bundle: Bundle;
  readonly trie: TokenTrie;
  /** The length of a mask. */
  readonly wordCount: number;
  readonly alphabet: Spellable;
  readonly lexemes: LexemeCache;
}

const tablesByBundle = new WeakMap<Bundle, BundleTables>();

export function tablesOf(bundle: Bundle): BundleTables {
  requireBundle(bundle);
  let tables = tablesByBundle.get(bundle);
  if (!tables) {
    const { trie } = bundle;
    const wordCount = Math.ceil(bundle.vocabSize / 32);
    const alphabet = spellableBy(bundle);
    tables = {
      bundle,
      trie,
      wordCount,
      alphabet,
      lexemes: new LexemeCache(trie, alphabet.chars, wordCount),
    };
    tablesByBundle.set(bundle, tables);
  }
  return tables;
}

/**
 * Builds the index of a bundle's tokens in short tasks. The first mask inside a string would otherwise build it in one
 * long task, and finishes whatever is left. Nothing else is done ahead: it would hold up every other task of the page,
 * to save tens of milliseconds once.
 */
export async function indexTokens(bundle: Bundle): Promise<void> {
  await nextTask();
  await inSlices(tablesOf(bundle).lexemes.indexing);
}
