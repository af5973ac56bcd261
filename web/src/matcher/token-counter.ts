/** Splits a completion into as few tokens as the vocabulary allows. */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import { FIRST_MARK } from "./spellable.ts";

export class TokenCounter {
  // The tables describe the latest text, by the length of each suffix. Completions mostly differ only at
  // their start, so the next text reuses them for the suffix that the two share.
  private text: ByteString = " ";
  private readonly counts = [0];
  private readonly firstIds = [-1];
  private readonly firstLengths = [0];

  constructor(
    private readonly trie: TokenTrie,
    private readonly markedTokenIds: readonly number[],
  ) {}

  count(completion: ByteString): number {
    // Reading a concatenation flattens it. Long completions share their parts, so a copy is flattened instead.
    const text = ` ${completion}`;
    const { trie, counts, firstIds, firstLengths } = this;
    const known = Math.min(sharedSuffix(text, this.text), this.text.length - 1);
    for (let size = known + 1; size < text.length; size++) {
      const start = text.length - size;
      const mark = text.charCodeAt(start) - FIRST_MARK;
      counts[size] = mark < 0 ? Infinity : counts[size - 1] + 1;
      firstIds[size] = mark < 0 ? -1 : this.markedTokenIds[mark];
      firstLengths[size] = 1;
      for (let length = 1, node = ROOT; length <= size; length++) {
        const byte = text.charCodeAt(start + length - 1);
        node = byte < FIRST_MARK ? trie.child(node, byte) : ROOT;
        if (node === ROOT) break;
        if (trie.isToken(node) && counts[size - length] + 1 <= counts[size]) {
          counts[size] = counts[size - length] + 1;
          // Of equal tokens the last is the ordinary one: byte-fallback pieces come first in a vocabulary.
          firstIds[size] = trie.sortedIds[trie.firstToken[node + 1] - 1];
          firstLengths[size] = length;
        }
      }
    }
    this.text = text;
    return counts[completion.length];
  }

  /** The first token of that split, and the text after it. */
  first(text: ByteString): { id: number; rest: ByteString } {
    this.count(text);
    return { id: this.firstIds[text.length], rest: this.text.slice(1 + this.firstLengths[text.length]) };
  }
}

const BLOCK = 256;

function sharedSuffix(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  const blockOf = (text: string, shared: number) =>
    text.slice(text.length - shared - BLOCK, text.length - shared);
  let shared = 0;
  while (shared + BLOCK <= most && blockOf(a, shared) === blockOf(b, shared)) shared += BLOCK;
  while (shared < most && a.charCodeAt(a.length - 1 - shared) === b.charCodeAt(b.length - 1 - shared))
    shared++;
  return shared;
}
