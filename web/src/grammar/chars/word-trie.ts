/** A finite set of words as a character automaton. It is built only as far as it is read, and is persistent. */

import type { CharEdge, CharState } from "./automaton.ts";
import { charRange } from "./char-set.ts";

export class WordTrie implements CharState {
  private children: Map<number, WordTrie> | undefined;
  private edgeList: CharEdge[] | undefined;
  accepting: boolean;

  /** Every word shares its first `offset` UTF-16 units with the others. */
  constructor(
    private readonly words: string[],
    private readonly offset = 0,
  ) {
    this.accepting = words.some((word) => word.length === offset);
  }

  edges(): readonly CharEdge[] {
    this.edgeList ??= Array.from(this.expand(), ([char, target]) => ({
      chars: charRange(char, char),
      target,
    }));
    return this.edgeList;
  }

  shortest(): string {
    return this.words.reduce((best, word) => (word.length < best.length ? word : best)).slice(this.offset);
  }

  /** A trie with one more word. It copies one path, whatever the number of words. */
  with(word: string): WordTrie {
    const root = new WordTrie([word], this.offset);
    let copy = root;
    for (let old: WordTrie | undefined = this; old; ) {
      copy.accepting ||= old.accepting;
      copy.children = new Map(old.expand());
      const char = word.codePointAt(copy.offset);
      if (char === undefined) break;
      const child = new WordTrie([word], copy.after(char));
      old = copy.children.get(char);
      copy.children.set(char, child);
      copy = child;
    }
    return root;
  }

  private after(char: number): number {
    return this.offset + (char > 0xffff ? 2 : 1);
  }

  private expand(): Map<number, WordTrie> {
    if (this.children) return this.children;
    const groups = new Map<number, string[]>();
    for (const word of this.words) {
      const char = word.codePointAt(this.offset);
      if (char !== undefined && !groups.get(char)?.push(word)) groups.set(char, [word]);
    }
    this.children = new Map();
    for (const [char, words] of groups) this.children.set(char, new WordTrie(words, this.after(char)));
    return this.children;
  }
}
