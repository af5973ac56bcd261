/** Guesses a reply's next token from the prompt and the grammar, and learns how often each kind of guess holds. */

import type { LoadedBundle } from "../bundle/payload.ts";
import { ROOT } from "../bundle/token-trie.ts";
import type { ByteString } from "../grammar/lexemes/bytes.ts";
import type { TokenMatcher } from "../matcher/matcher.ts";
import type { Bundle, Matcher } from "../types.ts";
import { allows } from "./probabilities.ts";

export interface Guess {
  id: number;
  /** The source of the guess and the situation. Guesses of one kind are right about equally often. */
  kind: string;
  /** How often that is, until it has been counted. */
  assumedRate: number;
}

/** The lengths in bytes at which the reply's end is looked up, and how often a copy then holds. */
const LOOKUPS = [
  [24, 0.85],
  [12, 0.7],
  [6, 0.6],
  [3, 0.4],
];
/** How many places with the same text are tried for one that the mask allows. */
const MAX_PLACES = 16;

export class Guesser {
  readonly #bundle: LoadedBundle;
  /** The prompt's bytes. */
  readonly #source: ByteString;
  /** The token that starts at each offset of the source. */
  readonly #tokenAt = new Map<number, number>();

  constructor(bundle: Bundle, prompt: readonly number[]) {
    this.#bundle = bundle as LoadedBundle;
    let source = "";
    for (const id of prompt) {
      this.#tokenAt.set(source.length, id);
      source += this.spell(id);
    }
    this.#source = source;
  }

  /** A token with no text is spelt as a byte that UTF-8 never has. */
  spell(id: number): ByteString {
    return (id < this.#bundle.vocabSize && String.fromCharCode(...this.#bundle.tokenBytes(id))) || "\xff";
  }

  /** `reply` is the bytes so far. Each guess is one that `mask` allows. */
  guesses(reply: ByteString, matcher?: Matcher, mask?: Int32Array): Guess[] {
    const copy = this.#copy(reply, mask);
    if (!matcher || !mask) return copy ? [copy] : [];
    const { forced, completion } = (matcher as TokenMatcher).outlook();
    const situation = `${completion[0]} ${copy?.kind}`;
    const closers = completion.startsWith('"') ? '",' : ",";
    return [
      copy,
      { id: this.#longestToken(forced), kind: `forced ${forced.slice(-2)}`, assumedRate: 0.85 },
      { id: this.#longestToken(completion), kind: `close ${situation}`, assumedRate: copy ? 0.2 : 0.4 },
      { id: this.#longestToken(closers), kind: `comma ${situation}`, assumedRate: copy ? 0.2 : 0.4 },
    ].filter((guess): guess is Guess => guess !== undefined && guess.id >= 0 && allows(mask, guess.id));
  }

  #copy(reply: ByteString, mask?: Int32Array): Guess | undefined {
    const text = this.#source + reply;
    for (const [length, assumedRate] of LOOKUPS) {
      const ending = text.slice(-length);
      let place = text.length - length;
      for (let tried = 0; tried < MAX_PLACES && place > 0; tried++) {
        place = text.lastIndexOf(ending, place - 1);
        if (place < 0) break;
        const id = this.#tokenAt.get(place + length) ?? this.#longestToken(text.substr(place + length, 32));
        if (id >= 0 && (!mask || allows(mask, id))) return { id, kind: `copy ${length}`, assumedRate };
      }
    }
    return undefined;
  }

  /** -1 if no token begins these bytes. */
  #longestToken(bytes: ByteString): number {
    const { trie } = this.#bundle;
    let id = -1;
    for (let offset = 0, node = ROOT; offset < bytes.length; offset++) {
      node = trie.child(node, bytes.charCodeAt(offset));
      if (node === ROOT) break;
      if (trie.isToken(node)) id = trie.sortedIds[trie.firstToken[node]];
    }
    return id;
  }
}
