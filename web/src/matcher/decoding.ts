/** What a decoding loop may ask of the matcher beyond its public types. decode/ knows the matcher by this file alone. */

import type { LoadedBundle } from "../bundle/payload.ts";
import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import type { Bundle, Grammar, Matcher, MatcherOptions } from "../types.ts";

export { type ByteString, fromBytes, utf8 } from "../grammar/lexemes/bytes.ts";

export interface DecodingGrammar extends Grammar {
  matcher(options?: MatcherOptions): DecodingMatcher;
}

export interface DecodingMatcher extends Matcher {
  fork(): DecodingMatcher;
  /** A fork that may write any number of further tokens. */
  withoutBudget(): DecodingMatcher;
  /** The text that the grammar forces next, and a short one that completes the output. */
  outlook(skipsLayout?: boolean): { forced: ByteString; completion: ByteString };
}

/** The longest token that begins these bytes, or -1. */
export function longestTokenAt(bundle: Bundle, bytes: ByteString): number {
  const { trie } = bundle as LoadedBundle;
  let id = -1;
  for (let offset = 0, node = ROOT; offset < bytes.length; offset++) {
    node = trie.child(node, bytes.charCodeAt(offset));
    if (node === ROOT) break;
    if (trie.isToken(node)) id = trie.sortedIds[trie.firstToken[node]];
  }
  return id;
}

/** No token spells more UTF-16 units than this. */
export function maxTokenLength(bundle: Bundle): number {
  const names = [...bundle.controlTokens.values()];
  return names.reduce(
    (most, name) => Math.max(most, name.length),
    (bundle as LoadedBundle).trie.maxTokenLength,
  );
}
