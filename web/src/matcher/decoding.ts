/** What a decoding loop may ask of the matcher beyond its public types. decode/ knows the matcher by this file alone. */

import type { LoadedBundle } from "../bundle/payload.ts";
import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import type { Bundle, Grammar, Matcher, MatcherOptions } from "../types.ts";
import { pushTokensAt } from "./token-set.ts";

export { type ByteString, fromBytes, utf8 } from "../grammar/lexemes/bytes.ts";
export { clearBit, setBit } from "./token-set.ts";

export interface DecodingGrammar extends Grammar {
  matcher(options?: MatcherOptions): DecodingMatcher;
}

export interface DecodingMatcher extends Matcher {
  fork(): DecodingMatcher;
  /** A fork that may write any number of further tokens. */
  withoutBudget(): DecodingMatcher;
  /** The text that the grammar forces next, and a short one that completes the output. */
  outlook(skipsLayout?: boolean): { forced: ByteString; completion: ByteString };
  /** Whether the grammar can go on with these bytes, whatever the budget. */
  canRead(bytes: ByteString): boolean;
}

/** Empty for a token that has no text. */
export function bytesOf(bundle: Bundle, id: number): ByteString {
  const { trie } = bundle as LoadedBundle;
  return trie.pathTo(trie.nodeOf[id] ?? ROOT);
}

/** The tokens that begin with these bytes. */
export function tokensBeginning(bundle: Bundle, bytes: ByteString): Int32Array {
  const { trie } = bundle as LoadedBundle;
  let node = ROOT;
  for (let offset = 0; offset < bytes.length; offset++) {
    node = trie.child(node, bytes.charCodeAt(offset));
    if (node === ROOT) return new Int32Array();
  }
  return trie.sortedIds.subarray(trie.firstToken[node], trie.firstToken[trie.subtreeEnd[node]]);
}

/** The tokens that hold one of the bytes of `marks`, or else consist of those of `alphabet`. */
export function tokensWith(bundle: Bundle, marks: ByteString, alphabet: ByteString): number[] {
  const { trie } = bundle as LoadedBundle;
  const [isMark, isLetter] = [marks, alphabet].map((bytes) =>
    Array.from({ length: 256 }, (_, byte) => bytes.includes(String.fromCharCode(byte))),
  );
  const ids: number[] = [];
  // A subtree is one run of nodes, so each of these says how far a byte on the path holds.
  let [markedUntil, foreignUntil] = [0, 0];
  for (let node = ROOT + 1; node < trie.nodeCount; node++) {
    if (isMark[trie.byte[node]]) markedUntil = Math.max(markedUntil, trie.subtreeEnd[node]);
    if (!isLetter[trie.byte[node]]) foreignUntil = Math.max(foreignUntil, trie.subtreeEnd[node]);
    if (node < markedUntil || node >= foreignUntil) pushTokensAt(trie, node, ids);
  }
  return ids;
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
