/** A bundle as the matcher sees it, with the caches that all its grammars share. */

import { LoadedBundle } from "../bundle/payload.ts";
import type { TokenTrie } from "../bundle/token-trie.ts";
import { WebConstrainError } from "../errors.ts";
import type { Bundle } from "../types.ts";
import { LexemeCache } from "./lexeme-cache.ts";
import { type Spellable, spellableBy } from "./spellable.ts";

export interface Vocabulary {
  readonly bundle: Bundle;
  readonly trie: TokenTrie;
  /** The length of a mask. */
  readonly wordCount: number;
  readonly alphabet: Spellable;
  readonly lexemes: LexemeCache;
}

const vocabularies = new WeakMap<Bundle, Vocabulary>();

export function vocabularyOf(bundle: Bundle): Vocabulary {
  if (!(bundle instanceof LoadedBundle)) {
    throw new WebConstrainError(
      "invalid-argument",
      "This is not a bundle. Pass the result of `await loadBundle(url)`.",
    );
  }
  let vocabulary = vocabularies.get(bundle);
  if (!vocabulary) {
    const { trie } = bundle;
    const wordCount = Math.ceil(bundle.vocabSize / 32);
    const alphabet = spellableBy(bundle);
    vocabulary = {
      bundle,
      trie,
      wordCount,
      alphabet,
      lexemes: new LexemeCache(trie, alphabet.chars, wordCount),
    };
    vocabularies.set(bundle, vocabulary);
  }
  return vocabulary;
}
